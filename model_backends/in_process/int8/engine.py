"""Jobs as requests to OpenVINO GenAI, which batches them and caches what it has read."""

import itertools
import weakref
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino_genai as genai
import torch

from model_backends.chat import ModelError
from model_backends.in_process.int8.graph import head_width
from model_backends.in_process.jobs import Engine, Generate, Job, Peek
from model_backends.in_process.loading import cache_memory

_PROPERTIES = {
    # Where the CPU has bfloat16, OpenVINO would choose it, and read prompts more slowly.
    "INFERENCE_PRECISION_HINT": "f32",
    # Each 128 activations get a scale of their own, so an outlier blurs only its neighbours.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
    "KV_CACHE_PRECISION": "u8",
    # Several Ray workers on one machine would all pin themselves to the same cores.
    "ENABLE_CPU_PINNING": False,
}
_BLOCK_TOKENS = 32
_FEWEST_CACHED_TOKENS = 9 * 2**10  # The whole context of `local`, and a margin.
_MOST_CACHED_TOKENS = 2**18
_LIKELIEST = 16
"""How many of the next tokens one request reports. It takes a request more for any other."""


@dataclass
class _Running:
    job: Job
    handles: list[Any]
    has_read_prompt: bool = False


class OpenVinoEngine(Engine):
    holds_interpreter = True

    def __init__(self, folder: Path, config: Any, end_tokens: Collection[int]) -> None:
        super().__init__()
        self._folder, self._config, self._end_tokens = folder, config, set(end_tokens)
        self._waiting: list[Job] = []
        self._running: list[_Running] = []
        self._request_ids = itertools.count()
        self.memory = cache_memory("cpu") // 2  # Its keys and values are a quarter of the size.
        self._start()

    def _start(self) -> None:
        config = self._config
        self._limits = torch.get_num_threads(), self.memory
        heads = 2 * config.num_hidden_layers * config.num_key_value_heads
        tokens = self.memory // (heads * (head_width(config) + 16))  # Scales take up to 16 bytes.
        tokens = min(max(tokens, _FEWEST_CACHED_TOKENS), _MOST_CACHED_TOKENS)
        scheduler = genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        scheduler.num_kv_blocks = tokens // _BLOCK_TOKENS
        properties = {**_PROPERTIES, "INFERENCE_NUM_THREADS": torch.get_num_threads()}
        try:
            self._pipeline = genai.ContinuousBatchingPipeline(
                self._folder, scheduler, "CPU", properties
            )
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1][:200]
            raise ModelError(
                f"OpenVINO could not load {self._folder} ({cause}). Delete that folder to have it "
                'made again, or set precision = "float32".'
            ) from error
        self._finish = weakref.finalize(self, _finish, self._pipeline, self._running)

    def step(self, arrived: list[Job]) -> list[Job]:
        self._waiting = [job for job in self._waiting + arrived if not job.abandoned]
        self._drop([each for each in self._running if each.job.abandoned])
        if not self._running and self._limits != (torch.get_num_threads(), self.memory):
            self._finish()
            del self._pipeline  # So that two copies of the weights are never held.
            self._start()
        # One prompt at a time, so that the next finds in the cache whatever the two share.
        if self._waiting and all(each.has_read_prompt for each in self._running):
            job = self._waiting.pop(0)
            self._running.append(_Running(job, [self._request(job, **self._decoding(job))]))
        self._pipeline.step()
        done = [each for each in self._running if self._collect(each)]
        self._drop(done)
        return [each.job for each in done]

    def _decoding(self, job: Job) -> dict[str, Any]:
        if not isinstance(job, Generate):
            # A beam search of one token gives the likeliest tokens with their probabilities.
            beams = {"num_beams": _LIKELIEST, "num_return_sequences": _LIKELIEST}
            return {"max_new_tokens": 1, **beams}
        lengths = {"min_new_tokens": job.min_tokens, "max_new_tokens": job.max_tokens}
        if job.temperature == 0:
            return {**lengths, "stop_token_ids": self._end_tokens}
        return {
            **lengths,
            "stop_token_ids": self._end_tokens,
            "do_sample": True,
            "temperature": float(job.temperature),
            "top_p": float(job.top_p),
            "top_k": job.top_k,
            "rng_seed": job.rng.getrandbits(31),
        }

    def _request(self, job: Job, **decoding: Any) -> Any:
        tokens = ov.Tensor(np.array([job.prompt + job.lead], np.int64))
        config = genai.GenerationConfig(eos_token_id=min(self._end_tokens), **decoding)
        return self._pipeline.add_request(next(self._request_ids), tokens, config)

    def _request_only(self, job: Job, token: int) -> Any:
        """With every other token barred, the reply is `token`, with its own probability.

        `echo` would be plainer, but gives wrong probabilities after a prefix from the cache.
        """
        others = set(range(self._config.vocab_size)) - {token}
        lengths = {"min_new_tokens": 1, "max_new_tokens": 1}
        return self._request(job, **lengths, stop_token_ids=others, logprobs=1)

    def _collect(self, running: _Running) -> bool:
        """Hand the job what the last step made for it, and say whether it is done."""
        statuses = {handle.get_status() for handle in running.handles}
        if genai.GenerationStatus.IGNORED in statuses:
            raise MemoryError("a prompt does not fit in the cache")
        finished = genai.GenerationStatus.RUNNING not in statuses
        made = [pair for handle in running.handles for pair in _new_tokens(handle)]
        job, was_reading = running.job, not running.has_read_prompt
        running.has_read_prompt |= bool(made)
        if isinstance(job, Generate):
            return any(job.accept(token) is None for token, _ in made) or finished
        assert isinstance(job, Peek)
        job.log_probs |= {token: value for token, value in made if token in job.candidates}
        if not finished:
            return False
        unlikely = [token for token in job.candidates if token not in job.log_probs]
        if unlikely and not was_reading:
            raise RuntimeError("OpenVINO gave no probability for a token")
        running.has_read_prompt = True
        running.handles = [self._request_only(job, token) for token in unlikely]
        return not unlikely

    def _drop(self, ended: list[_Running]) -> None:
        for each in ended:
            self._running.remove(each)
            for handle in each.handles:
                handle.stop()


def _finish(pipeline: Any, running: list[_Running]) -> None:
    """OpenVINO prints errors at the end unless a step has cleared each stopped request."""
    for each in running:
        for handle in each.handles:
            handle.stop()
    if pipeline.has_non_finished_requests():
        pipeline.step()


def _new_tokens(handle: Any) -> list[tuple[int, float]]:
    """Each with its log probability."""
    made: list[tuple[int, float]] = []
    while handle.can_read():
        for output in handle.read().values():
            made += zip(output.generated_ids, output.generated_log_probs, strict=True)
    return made
