"""The 8-bit engine, against transformers in 32 bits on tiny random models."""

import asyncio
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("model_backends.in_process.int8")

from huggingface_hub import constants  # noqa: E402

from model_backends.chat import ModelError  # noqa: E402
from model_backends.in_process.int8 import conversion, graph  # noqa: E402
from model_backends.in_process.int8.engine import OpenVinoEngine  # noqa: E402
from model_backends.in_process.jobs import Generate, Peek  # noqa: E402
from tests.support.paths import ROOT  # noqa: E402
from tests.support.tiny_models import END, prompts, run_together, tiny, write  # noqa: E402

pytestmark = pytest.mark.slow

LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


@pytest.fixture(autouse=True)
def assets(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


@pytest.fixture
def folder(tmp_path):
    tiny().save_pretrained(tmp_path / "tiny")
    return str(tmp_path / "tiny")


@pytest.fixture
def engine(folder):
    return OpenVinoEngine(conversion.converted(folder), tiny().config, {END})


def next_log_probs(model, prompt):
    with torch.inference_mode():
        return model(torch.tensor([prompt])).logits[0, -1].log_softmax(-1)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("Llama", {"tie_word_embeddings": True}),
        ("Llama", {"rope_parameters": LLAMA_3, "mlp_bias": True}),
        ("Mistral", {"sliding_window": None}),
        ("Qwen2", {}),
        ("Qwen3", {}),
    ],
)
def test_every_tokens_probability_is_close_to_32_bits(tmp_path, kind, settings):
    model = tiny(kind, **settings)
    for parameter in model.parameters():
        if (
            parameter.ndim == 1
        ):  # Biases start at 0 and norms at 1, where leaving one out is unseen.
            parameter.data += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path / "tiny")
    assert graph.covers(model.config)
    engine = OpenVinoEngine(conversion.converted(str(tmp_path / "tiny")), model.config, {END})
    short, long = prompts(5, 300)
    # The last two begin as the second does, and so come partly from the cache.
    asked, candidates = [short, long, [*long, 7], [*long[:-1], 9]], list(range(2, 128))
    for job in run_together(engine, [Peek(prompt, [], 0, candidates) for prompt in asked]):
        exact = next_log_probs(model, job.prompt)[candidates]
        got = torch.tensor([job.log_probs[token] for token in candidates])
        assert 0 < (got - exact).norm() / (exact - exact.mean()).norm() < 0.15


def test_greedy_replies_take_a_token_that_is_all_but_the_likeliest_in_32_bits(engine):
    model, asked = tiny(), prompts(5, 40, 300, 17)
    replies = write(engine, asked)
    assert max(map(len, replies)) == 6
    for prompt, reply in zip(asked, replies, strict=True):
        for at, token in enumerate(reply):
            exact = next_log_probs(model, prompt + reply[:at])
            assert exact[token] > exact[2:].max() - 0.3


def test_a_reply_follows_its_own_seed_whatever_its_neighbours(engine, folder):
    first, *others = prompts(20, 60, 35)
    (alone,) = write(engine, [first], temperature=1)
    fresh = OpenVinoEngine(conversion.converted(folder), tiny().config, {END})
    assert write(fresh, [*others, first], temperature=1)[-1] == alone
    reseeded = Generate(first, [], 6, 1, 1, 50, random.Random(0), {END}, lambda _: False)
    assert run_together(engine, [reseeded])[0].tokens != alone


def test_a_reply_ends_at_an_end_token_a_stop_or_its_limit(engine, folder):
    (prompt,) = prompts(20)

    def reply(engine, ends, should_stop):
        job = Generate(prompt, [], 6, 0, 1, 50, random.Random(0), ends, should_stop)
        run_together(engine, [job])
        return job.tokens, job.cut_off

    whole, cut_off = reply(engine, {END}, lambda _: False)
    assert len(set(whole)) == 6 and cut_off
    assert reply(engine, {END}, lambda tokens: len(tokens) == 2) == (whole[:2], False)
    ends = {END, whole[3]}
    ending = OpenVinoEngine(conversion.converted(folder), tiny().config, ends)
    assert reply(ending, ends, lambda _: False) == (whole[:3], False)


def test_the_engine_goes_on_after_a_cancelled_call_and_under_new_limits(engine):
    asked = prompts(20, 30)
    expected = write(engine, asked[:1])
    endless = Generate(asked[1], [], 2000, 0, 1, 50, random.Random(0), {END}, lambda _: False, 2000)

    async def cancel():
        call = asyncio.create_task(engine.run(endless))
        while not endless.tokens:
            await asyncio.sleep(0.001)
        call.cancel()
        await asyncio.sleep(0.2)

    asyncio.run(cancel())
    written, engine.memory = len(endless.tokens), 0
    assert write(engine, asked[:1]) == expected and len(endless.tokens) == written
    with pytest.raises(MemoryError, match="does not fit"):
        write(engine, prompts(10_000))


def test_an_engine_left_in_mid_reply_goes_quietly(folder, capfd):
    engine = OpenVinoEngine(conversion.converted(folder), tiny().config, {END})
    stopped, going_on = (
        Generate(prompt, [], 50, 0, 1, 50, random.Random(0), {END}, should_stop, 50)
        for prompt, should_stop in zip(prompts(9, 12), (bool, lambda _: False), strict=True)
    )
    assert engine.step([going_on, stopped]) + engine.step([]) == [stopped]
    capfd.readouterr()
    del engine
    assert capfd.readouterr() == ("", "")


def test_a_model_is_converted_once_and_again_when_it_changes(folder, monkeypatch):
    builds, build = [], graph.build
    monkeypatch.setattr(graph, "build", lambda *given: builds.append(1) or build(*given))
    with ThreadPoolExecutor(2) as two:
        first, second = two.map(conversion.converted, [folder, folder])
    assert first == second and len(builds) == 1
    tiny(mlp_bias=True).save_pretrained(folder)
    assert conversion.converted(folder).is_dir() and len(builds) == 2 and not first.exists()


def test_a_conversion_that_fails_halfway_leaves_nothing(folder, assets, monkeypatch):
    def fill_the_disk(_, path, **__):
        Path(path).write_text("<net")
        raise OSError("No space left on device")

    monkeypatch.setattr(conversion.ov, "save_model", fill_the_disk)
    with pytest.raises(ModelError, match=r"No space left.*HF_ASSETS_CACHE"):
        conversion.converted(folder)
    assert not list(assets.rglob("int8-*"))


def test_a_damaged_conversion_is_named(folder):
    stored = conversion.converted(folder)
    weights = stored / "openvino_model.bin"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(ModelError, match="Delete that folder"):
        OpenVinoEngine(stored, tiny().config, {END})


def test_openvinos_telemetry_is_never_loaded(tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('telemetry was loaded')")

    def imports(module):
        code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import {module}"
        return subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0

    assert imports("model_backends.in_process.int8, openvino_genai")
    assert not imports("openvino_genai")
