"""The chat interface over a model in this process."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import torch

from model_backends.chat import (
    CallFailed,
    InProcessModel,
    Message,
    ModelError,
    Reply,
    Request,
    require_text,
)
from model_backends.in_process.jobs import Generate, Job, Peek, on_worker
from model_backends.in_process.loading import cause_of
from model_backends.in_process.precision import precision_for
from model_backends.in_process.weights import Weights
from model_backends.reasoning import split_reasoning
from model_backends.spec import ModelSpec

Loaded = dict[tuple[str, str], Weights]


class TransformersModel(InProcessModel):
    weights: Weights

    def __init__(self, spec: ModelSpec, loaded: Loaded) -> None:
        """Roles that name the same weights share them, and their batches, through `loaded`."""
        self.name = spec.name
        self._spec = spec
        self._loaded = loaded

    async def check(self, *requests: Request) -> None:
        key = (self._spec.model, precision_for(self._spec))
        if key not in self._loaded:
            self._loaded[key] = await on_worker(lambda: Weights(*key))
        self.weights = self._loaded[key]
        await self.choose([{"role": "user", "content": "Hello"}], "", ["Hi", "No"])

    async def close(self) -> None:
        self._loaded.clear()

    async def chat(self, request: Request) -> Reply:
        request = self._spec.apply(request)
        weights = self.weights
        prompt, notes = weights.prompt(request.messages)
        lead = weights.encode(weights.defuse(request.lead))
        stops = request.stop + (("\nUser:",) if "no_template" in notes else ())
        own = weights.sampling if weights.sampling.do_sample else None
        temperature = request.temperature
        job = Generate(
            prompt,
            lead,
            request.max_tokens,
            temperature=(own and own.temperature) or 0.7 if temperature is None else temperature,
            top_p=request.top_p or (own and own.top_p) or 0.95,
            top_k=(own and own.top_k) or 50,
            rng=random.Random(request.seed),
            end_tokens=weights.end_tokens,
            should_stop=lambda tokens: bool(stops) and _until(weights.decode(tokens), stops)[1],
        )
        await self._run(job)
        text, reasoning = split_reasoning(_until(weights.decode(job.tokens), stops)[0])
        finish = "length" if job.cut_off else "stop"
        counts = len(prompt) + len(lead), len(job.tokens)
        reply = Reply(text, finish, reasoning, *counts, (weights.precision, *notes))  # type: ignore[arg-type]
        return require_text(replace(reply, model=self._spec.model), self.name)

    async def choose(
        self, messages: Sequence[Message], lead: str, options: Sequence[str]
    ) -> list[float]:
        weights = self.weights
        prompt, _ = weights.prompt(messages)
        paths = [tuple(weights.encode(weights.defuse(lead + option))) for option in options]
        chances = [1.0] * len(paths)
        # Constrained decoding over the options' tokens: only forks need the model.
        forks: dict[tuple[int, ...], set[int]] = {}
        for path in paths:
            for at, token in enumerate(path):
                forks.setdefault(path[:at], set()).add(token)
        for stem, branches in forks.items():
            if len(branches) == 1:
                continue
            ids = sorted(branches)
            job = Peek(prompt, list(stem), 0, ids)
            await self._run(job)
            shares = torch.tensor([job.log_probs[token] for token in ids]).softmax(-1)
            share = dict(zip(ids, shares.tolist(), strict=True))
            for index, path in enumerate(paths):
                if path[: len(stem)] == stem and len(path) > len(stem):
                    chances[index] *= share[path[len(stem)]]
        total = sum(chances)
        if math.isnan(total):
            raise CallFailed("failed", f"{self.name} gave no usable probabilities.")
        return [chance / total for chance in chances]

    async def _run(self, job: Job) -> None:
        limit = self._spec.context or self.weights.context
        needed = len(job.prompt) + len(job.lead) + job.max_tokens
        if limit and needed > limit:
            raise CallFailed("overflow", f"{self.name} holds {limit} tokens and needs {needed}.")
        try:
            await self.weights.engine.run(job)
        except (RuntimeError, MemoryError) as error:
            raise ModelError(
                f"{self.name} stopped ({cause_of(error)}). If memory ran out, lower --concurrency."
            ) from error


def _until(text: str, stops: Sequence[str]) -> tuple[str, bool]:
    """`text` up to its first stop, and whether there was one. Leading space stops nothing."""
    text = text.lstrip()
    ends = [at for stop in stops if (at := text.find(stop)) >= 0]
    return (text[: min(ends)], True) if ends else (text, False)
