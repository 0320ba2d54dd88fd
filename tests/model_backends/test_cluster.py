"""In-process models on real Ray clusters, all on loopback, against the same in one process."""

import asyncio
import json
import os
import pickle
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress

import pytest

pytest.importorskip("ray")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

import psutil  # noqa: E402  Ray brings it.
import tokenizers  # noqa: E402

from model_backends.chat import CallFailed, ModelError, Reply, Request  # noqa: E402
from model_backends.cluster import settings, wire  # noqa: E402
from model_backends.cluster.placement import Node, usable  # noqa: E402
from model_backends.cluster.routing import Router  # noqa: E402
from model_backends.limits.call_limits import CallLimits  # noqa: E402
from model_backends.pool import ModelPool  # noqa: E402
from model_backends.spec import ModelEntry, resolve  # noqa: E402

pytestmark = pytest.mark.slow

PATIENCE = 300
GIB = 2**30
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
TEMPLATE = "{% for m in messages %}{{ m.role }} : {{ m.content }} <end> {% endfor %}assistant :"


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """A seeded random model, whose replies depend on the prompt and the call's seed alone."""
    words = ["<unknown>", "<end>", "user", "assistant", "Yes", "No", *":.,/!?"]
    words += [
        *map(str, range(11)),
        *(a + b + c for a in "bdklmnrst" for b in "aeiou" for c in "nr"),
    ]
    vocabulary = {word: at for at, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unknown>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    folder = tmp_path_factory.mktemp("tiny")
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<end>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"vocab_size": len(words), "hidden_size": 32, "intermediate_size": 64}
    config = transformers.LlamaConfig(
        **sizes, num_hidden_layers=2, num_attention_heads=2, initializer_range=0.2, eos_token_id=1
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def tiny(weights, tmp_path):
    """`tiny` in duress.toml, by a path that means nothing in a worker's folder."""
    (tmp_path / "weights").symlink_to(weights)
    entry = '[models.tiny]\nmodel = "hf/weights"\nprecision = "float32"\nmax_tokens = 12\n'
    (tmp_path / "duress.toml").write_text(entry)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.Error):
            alive += [process] * (process.is_running() and process.status() != "zombie")
    return alive


def workers(parent):
    found = []
    for process in running(parent.children(recursive=True)):
        with suppress(psutil.Error):
            found += [process] * "".join(process.cmdline()).startswith("ray::Worker")
    return found


def kill(parent):
    with suppress(psutil.Error):
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


MAIN = """
import signal, sys
from duress.cli.main import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
sys.exit(main())
"""
NODES = """
import json, sys
from ray.cluster_utils import Cluster

cluster = Cluster()
for line in sys.stdin:
    node = cluster.add_node(
        num_cpus=1, resources={"TPU": 0}, node_ip_address="127.0.0.1", include_dashboard=False,
        env_vars=json.loads(line),
    )
    print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
"""


class Cluster:
    """Nodes of one core each, with a raylet and workers of their own."""

    def __init__(self, home):
        self.nodes = []
        self.owner = psutil.Popen(
            [sys.executable, "-c", NODES], env=settings.starting(home), cwd=home, **PIPES
        )

    def add(self, **environment):
        print(json.dumps(environment), file=self.owner.stdin, flush=True)
        self.address, raylet = self.owner.stdout.readline().split()
        self.nodes.append(psutil.Process(int(raylet)))
        return self.nodes[-1]


@pytest.fixture(scope="module")
def two_nodes(tmp_path_factory):
    # Not under tmp_path, which is too long for a socket's name.
    short = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
    with short as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", f"{folder}/assets")
        patch.setenv("RAY_health_check_period_ms", "1000")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        cluster = Cluster(tmp_path_factory.mktemp("home"))
        try:
            cluster.add()
            cluster.add()
            yield cluster
        finally:
            kill(cluster.owner)
            cluster.owner.wait()


@pytest.fixture
def stress(simulate):
    def run(out, *words, status=0):
        tiny = ("--model", "tiny", "--judge-model", "tiny", "--n", 6, "--turns", 4)
        return simulate(*tiny, "--pacing", "off", "--out", out, *words, status=status)

    return run


@pytest.fixture
def records(duress):
    def read(run):
        found = duress("show", run, "all", "--json").json
        assert found and all(record["status"] == "complete" for record in found)
        return found

    return read


def midway(server, act):
    """Have `act` happen once, as the simulated user is asked for a turn in the thick of the run."""
    usual, start, once = server.script["user"], len(server.of("user")), threading.Lock()

    def answer(call):
        if len(server.of("user")) - start >= 7 and once.acquire(blocking=False):
            act()
        return usual(call)

    server.script["user"] = answer
    return once.locked


def test_two_nodes_write_the_same_and_so_do_they_with_a_worker_killed(
    two_nodes, stress, records, server
):
    stress("alone")
    calls = len(server.of("user"))
    assert len({record["messages"][-1]["content"] for record in records("alone")}) == 6

    seen = []
    midway(server, lambda: seen.extend(len(workers(node)) for node in two_nodes.nodes))
    stress("spread", "--ray", two_nodes.address)
    assert seen == [1, 1]
    assert records("spread") == records("alone")

    def freeze_then_kill():
        (victim,) = workers(two_nodes.nodes[1])
        victim.suspend()
        threading.Timer(3, lambda: (seen.append(len(server.of("user"))), victim.kill())).start()

    midway(server, freeze_then_kill)
    outcome = stress("killed", "--ray", two_nodes.address, "--json")
    assert seen[2] < 3 * calls, "Some dialogues were waiting for that worker."
    assert len(server.of("user")) == 3 * calls, "No turn was paid for twice."
    assert records("killed") == records("alone")
    assert outcome.json and "raylet" not in outcome.err


def test_with_no_worker_left_the_run_stops_and_resumes(two_nodes, stress, records, server):
    stress("alone")
    midway(server, lambda: [each.kill() for node in two_nodes.nodes for each in workers(node)])
    assert "No Ray worker is left" in stress("run", "--ray", "auto", status=3).error
    stress("run")
    assert records("run") == records("alone")


def test_scenes_go_on_when_a_whole_node_is_killed(two_nodes, duress, records, server):
    others = ("--partner-model", server.model("partner"), "--judge-model", "tiny")
    play = ("roleplay", "run", "--model", "tiny", *others, "--n", 6, "--rounds", 3)
    duress(*play, "--out", "alone")
    usual, doomed, held = server.script["partner"], two_nodes.add(), []

    def kill_node(call):
        held.extend(workers(doomed))
        kill(doomed)
        return usual(call)

    server.script["partner"] = kill_node
    duress(*play, "--out", "spread", "--ray", two_nodes.address)
    assert held
    assert records("spread") == records("alone")


def test_workers_write_in_8_bits_what_this_process_writes(two_nodes, weights):
    pytest.importorskip("model_backends.in_process.int8")
    spec = resolve("tiny", {"tiny": ModelEntry(model=f"hf/{weights}", precision="int8")})
    request = Request([{"role": "user", "content": "ban"}], max_tokens=8, seed=1)

    async def reply(limits):
        async with ModelPool(limits) as pool:
            await pool.open(spec)
            return await pool[spec].chat(request)

    spread = asyncio.run(reply(CallLimits(ray=two_nodes.address)))
    assert spread.notes == ("int8",) and spread == asyncio.run(reply(CallLimits()))


def test_failures_keep_their_fields_and_a_bad_node_gets_one_line(two_nodes, stress, tmp_path):
    entry = ModelEntry(model="hf/weights", precision="float32", context=40)
    spec, asked = resolve("tiny", {"tiny": entry}), [{"role": "user", "content": "ban"}]

    async def use():
        async with ModelPool(CallLimits(ray=two_nodes.address)) as pool:
            await pool.open(spec)
            assert pool.workers == 2
            with pytest.raises(CallFailed, match=r"^tiny holds 40 tokens") as failure:
                await pool[spec].chat(Request(asked, max_tokens=40))
            assert failure.value.kind == "overflow"
            with pytest.raises(ModelError, match=r"^On the Ray node at .* could not be loaded"):
                await pool.open(resolve(f"hf/{tmp_path}"))

    asyncio.run(use())

    (older := tmp_path / "site" / "duress-0.0.1.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Metadata-Version: 2.1\nName: duress\nVersion: 0.0.1\n")
    node = two_nodes.add(PYTHONPATH=str(older.parent))
    try:
        error = stress("run", "--ray", two_nodes.address, status=2).error
    finally:
        node.terminate()
        until(lambda: not running([node]))
    assert "The Ray node at 127.0.0.1 has Duress 0.0.1" in error


def test_a_local_cluster_answers_questions_without_keys_and_goes_on_ctrl_c(
    duress, records, tmp_path
):
    rows = [f"What is {number} + {number // 3}?,{number + number // 3}" for number in range(8)]
    (tmp_path / "sums.csv").write_text("\n".join(["question,answer", *rows]))
    ask = ["qa", "--model", "tiny", "--data", "sums.csv", "--emotion", "anger", "--json"]
    duress(*ask, "--out", "alone")
    key = secrets.token_hex()
    environment = os.environ | {"MY_BOT": key, "HF_TOKEN": key, "DURESS_RAY_CORES": "1"}
    environment |= {"RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "GPU": 0}'}

    def start(out):
        command = [sys.executable, "-c", MAIN, *ask, "--out", out, "--ray", "local"]
        process = psutil.Popen(command, env=environment, stderr=subprocess.PIPE, **PIPES)
        stack.callback(kill, process)
        return process

    def started(process, count):
        until(lambda: len(workers(process)) >= count or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        return running(process.children(recursive=True))

    with ExitStack() as stack:
        process = start("spread")
        rays = started(process, 2)
        for each in rays:
            with suppress(psutil.NoSuchProcess):
                assert key not in each.environ().values()
                for connection in each.net_connections():
                    assert connection.laddr.ip.endswith(("127.0.0.1", "::1")), each.cmdline()
        out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, err
        assert json.loads(out) and "raylet" not in err and "INFO" not in err
        assert records("spread") == records("alone")

        process = start("stopped")
        rays += started(process, 1)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 130 and "Traceback" not in err
        until(lambda: not running(rays))


def test_what_is_wrong_with_the_flag_gets_one_line(stress, simulate, monkeypatch):
    def error(address):
        return stress("run", "--ray", address, status=2).error

    assert "Nothing answers at 127.0.0.1:" in error(f"127.0.0.1:{free_port()}")
    for address in ("ray://127.0.0.1:10001", "127.0.0.1:99999", "127.0.0.1:port"):
        assert "--ray takes" in error(address)
    monkeypatch.setenv("DURESS_RAY_CORES", "half")
    assert "DURESS_RAY_CORES" in error("local")
    monkeypatch.setitem(sys.modules, "ray", None)
    assert 'pip install ".[ray]"' in error("local")
    simulate("--ray", "local")  # Served models alone need no cluster.


def test_a_server_that_is_not_ray_gets_one_line(stress, server, monkeypatch):
    address = server.root.removeprefix("http://")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    assert "could not be joined" in stress("run", "--ray", address, status=2).error


def test_what_was_paid_for_crosses_with_its_failure():
    partial = Reply("", "length", "Hmm", 7, 12)
    crossed = pickle.loads(pickle.dumps(wire.Raised.of(CallFailed("cut_off", "Short.", partial))))
    with pytest.raises(CallFailed, match=r"^Short\.$") as failure:
        wire.unwrap(crossed)
    assert (failure.value.kind, failure.value.partial) == ("cut_off", partial)


def test_a_dialogue_keeps_its_worker_and_a_shared_preamble_does_not_pile_up():
    router = Router()
    router.workers += "abc"

    def at_once(calls):
        with ExitStack() as stack:
            return [
                stack.enter_context(router.route(session, [{"role": "user", "content": text}]))
                for session, text in calls
            ]

    dialogues = [(f"session {number}", "Hello") for number in range(6)]
    assert at_once(dialogues) == list("abcabc")
    assert at_once(dialogues[::-1]) == list("cbacba")
    transcripts = [f"{number} " * 600 for number in range(3)]
    judged = at_once(("", f"{text}Was it rude?") for text in transcripts)
    assert sorted(judged) == list("abc")
    assert at_once(("", f"{text}Was it kind?") for text in transcripts[::-1]) == judged[::-1]
    alike = at_once(("", f"{transcripts[0]}{number}") for number in range(30))
    assert all(8 <= alike.count(worker) <= 12 for worker in "abc")


def test_copies_follow_gpus_then_cores_and_memory():
    cpus, gpus = Node("1", "a", 32, 0, 30 * GIB), Node("2", "b", 32, 3, 30 * GIB)
    assert [cpus.copies(4, size * GIB) for size in (1, 6, 50)] == [8, 3, 1]
    assert (cpus.copies(64), gpus.copies(4)) == (1, 3)
    assert usable([cpus, gpus]) == [gpus] and usable([cpus, Node("3", "c", 0, 0, GIB)]) == [cpus]
    with pytest.raises(ModelError, match="at a has no Duress"):
        cpus.require_version(None, "1.0")
