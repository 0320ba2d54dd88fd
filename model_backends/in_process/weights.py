"""One loaded language model: its tokenizer, its prompt format and its engine."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from model_backends.chat import Message, fold_system
from model_backends.in_process.jobs import Engine
from model_backends.in_process.loading import best_device, load_pretrained, loading, model_class
from model_backends.in_process.packed import PackedEngine, enable_packing
from model_backends.in_process.padded import PaddedEngine
from model_backends.in_process.precision import settle

_COSMO_SITUATION = "Cosmo is talking with someone who has something on their mind."
_COSMO_INSTRUCTION = "You are Cosmo, and you reply to them."
_SAMPLE = "The neighbour knocked at about 7 on Sunday, and he was angry."


class Weights:
    def __init__(self, path: str, precision: str) -> None:
        with loading(path):
            config = AutoConfig.from_pretrained(path)
            self.seq2seq = bool(config.is_encoder_decoder)
            self.tokenizer = AutoTokenizer.from_pretrained(path)
            self.sampling = _sampling(path, config)
            ends = self.sampling.eos_token_id
            ends = ends if isinstance(ends, list) else [ends]
            self.end_tokens = {*ends, self.tokenizer.eos_token_id} - {None}
            self.precision = settle(precision, path, config)
            self.device = "cpu" if self.precision == "int8" else best_device()
            load = self._on_openvino if self.precision == "int8" else self._on_transformers
            self.engine = load(path, config)
        self.context: int | None = getattr(config, "max_position_embeddings", None)
        added = self.tokenizer.added_tokens_decoder.values()
        markers = {token.content for token in added if token.special} | {"<sep>", "<turn>"}
        self._markers = re.compile("|".join(map(re.escape, sorted(markers))))

    def _on_openvino(self, path: str, config: Any) -> Engine:
        from model_backends.in_process.int8.conversion import converted
        from model_backends.in_process.int8.engine import OpenVinoEngine

        return OpenVinoEngine(converted(path), config, self.end_tokens)

    def _on_transformers(self, path: str, config: Any) -> Engine:
        dtype = getattr(torch, self.precision)
        model = load_pretrained(model_class(config), path, dtype=dtype).eval().to(self.device)
        if enable_packing(model, self.tokenizer.encode(_SAMPLE)[:10]):
            return PackedEngine(model)
        return PaddedEngine(model, min(self.end_tokens))

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def defuse(self, text: str) -> str:
        """A control token typed by a speaker stays text, and cannot end or open a turn."""
        return self._markers.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def prompt(self, messages: Sequence[Message]) -> tuple[list[int], tuple[str, ...]]:
        """The tokens for `messages`, and notes on what had to change."""
        safe = [Message(role=m["role"], content=self.defuse(m["content"])) for m in messages]
        if self.seq2seq:
            return list(self.tokenizer.encode(cosmo_format(safe))), ()
        if not self.tokenizer.chat_template:
            lines = [f"{m['role'].title()}: {m['content']}\n" for m in safe]
            return list(self.tokenizer.encode("".join(lines) + "Assistant:")), ("no_template",)
        try:
            return self._templated(safe), ()
        except TemplateError:
            return self._templated(fold_system(safe)), ("system_folded",)

    def _templated(self, messages: Sequence[Message]) -> list[int]:
        return self.encode(
            self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        )


def _sampling(path: str, config: Any) -> Any:
    """The model's own settings for generating, which older models keep in `config`."""
    try:
        return GenerationConfig.from_pretrained(path)
    except OSError:
        return GenerationConfig.from_model_config(config)


def cosmo_format(messages: Sequence[Message]) -> str:
    """`situation <sep> instruction <sep> u1 <turn> u2 …`, with a system prompt as instruction."""
    system = [m["content"] for m in messages if m["role"] == "system"]
    history = " <turn> ".join(m["content"] for m in messages if m["role"] != "system")
    return " <sep> ".join([_COSMO_SITUATION, " ".join(system) or _COSMO_INSTRUCTION, history])
