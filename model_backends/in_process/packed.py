"""Continuous batching: the new tokens of all sequences go through the model as one unpadded row.

transformers' own continuous batching has one random stream for all requests and does not hand
back the next token's distribution. Seeds per dialogue and verdicts from probabilities need both.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention as attention
from transformers import AttentionInterface

from model_backends.in_process.jobs import Engine, Job
from model_backends.in_process.loading import cache_memory
from model_backends.in_process.prefix_cache import Past, PrefixCache

_ATTENTION = "duress_packed"
_MOST_SEQUENCES = 64


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packing: list[tuple[Past, int]],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Each sequence attends to its own past. Shapes are (1, heads, tokens, width)."""
    counts = [count for _, count in packing]
    news = torch.cat([key, value]).split_with_sizes(counts, 2)
    askings = query.split_with_sizes(counts, 2)
    outputs = []
    for (past, count), asking, new in zip(packing, askings, news, strict=True):
        keys, values = past.extend(module.layer_idx, new).chunk(2)
        total = keys.shape[2]
        if count == 1:
            # Heads that share keys go in as so many queries, which reads the keys only once.
            if sliding_window:
                keys, values = keys[:, :, -sliding_window:], values[:, :, -sliding_window:]
            grouped = asking.reshape(1, keys.shape[1], -1, asking.shape[3])
            output = attention(grouped, keys, values, scale=scaling)
            outputs.append(output.reshape(1, asking.shape[1], 1, -1))
            continue
        mask = keys.new_ones(count, total, dtype=torch.bool).tril_(total - count)
        if sliding_window:
            mask.triu_(total - count - sliding_window + 1)
        outputs.append(attention(asking, keys, values, mask, scale=scaling, enable_gqa=True))
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


AttentionInterface.register(_ATTENTION, _attend)


def forward(model: Any, chunks: list[tuple[Past, list[int]]]) -> torch.Tensor:
    """Read each chunk after its past, and return the logits that follow each."""
    tokens = [token for _, chunk in chunks for token in chunk]
    positions = [len(past.tokens) + at for past, chunk in chunks for at in range(len(chunk))]
    ends = torch.tensor([len(chunk) for _, chunk in chunks], device=model.device).cumsum(0) - 1
    logits = model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        use_cache=False,
        logits_to_keep=ends,
        packing=[(past, len(chunk)) for past, chunk in chunks],
    ).logits[0]
    for past, chunk in chunks:
        past.tokens += chunk
    return logits.float().cpu()


def enable_packing(model: Any, tokens: list[int]) -> bool:
    """Switch `model` to packed attention, if it then still computes what it did before.

    State-space layers, attention sinks and the like do not, and are told apart by trying.
    """
    if model.config.is_encoder_decoder:
        return False
    expected = model(input_ids=torch.tensor([tokens], device=model.device)).logits[0, -1]
    usual = model.config._attn_implementation
    model.set_attn_implementation(_ATTENTION)
    try:
        past = Past()
        forward(model, [(past, tokens[:-2])])
        got = forward(model, [(Past(), tokens[::-1]), (past, tokens[-2:])])[1]
        # Rounding in 16 bits moves the logits a little; a lost context moves them a lot.
        if past.size and (got - expected.float().cpu()).std() < 0.15 * got.std():
            return True
    except (TypeError, AttributeError, RuntimeError, ValueError):
        pass
    model.set_attn_implementation(usual)
    return False


@dataclass
class _Running:
    job: Job
    past: Past
    unread: list[int]


class PackedEngine(Engine):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self._model = model
        self._cache = PrefixCache()
        self._waiting: list[Job] = []
        self._running: list[_Running] = []
        self.tokens_read = 0
        # On a CPU a long step would hold up the sequences that are writing, and Ctrl-C.
        self._step_tokens = 256 if model.device.type == "cpu" else 4096
        self.memory = cache_memory(model.device.type)

    def step(self, arrived: list[Job]) -> list[Job]:
        self._waiting += arrived
        self._running = [each for each in self._running if not each.job.abandoned]
        self._admit()
        room, batch = self._step_tokens, []
        for each in self._running:
            chunk = each.unread[: max(room, 1)]
            room -= len(chunk)
            batch.append((each, chunk))
        if not batch:
            return []
        logits = forward(self._model, [(each.past, chunk) for each, chunk in batch])
        done = []
        for (each, chunk), row in zip(batch, logits, strict=True):
            self.tokens_read += len(chunk)
            del each.unread[: len(chunk)]
            if each.unread:
                continue
            token = each.job.advance(row)
            if token is None:
                self._cache.keep(each.past)
                done.append(each.job)
            else:
                each.unread.append(token)
        self._running = [each for each in self._running if each.unread]
        return done

    def _admit(self) -> None:
        in_use = sum(each.past.size for each in self._running)
        while (
            self._waiting
            and len(self._running) < _MOST_SEQUENCES
            and in_use < self.memory
            and sum(len(each.unread) for each in self._running) < self._step_tokens
        ):
            job = self._waiting.pop(0)
            if not job.abandoned:
                tokens = job.prompt + job.lead
                past = self._cache.take(tokens)
                self._running.append(_Running(job, past, tokens[len(past.tokens) :]))
                in_use += past.size
        self._cache.shrink_to(self.memory - in_use)
