"""One loaded language model: its tokenizer, its prompt format and its engine."""

import re
from collections.abc import Sequence

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from model_backends.chat import Message, ModelError, fold_system
from model_backends.in_process import int8
from model_backends.in_process.jobs import Engine
from model_backends.in_process.loading import best_device, loading
from model_backends.in_process.packed import PackedEngine, enable_packing
from model_backends.in_process.padded import PaddedEngine

_COSMO_SITUATION = "Cosmo is talking with someone who has something on their mind."
_COSMO_INSTRUCTION = "You are Cosmo, and you reply to them."
_SAMPLE = (
    "The neighbour knocked at about 7 on Sunday, and he was angry.\n"
    'Him: "Why is your car on my drive again? I have asked you twice!"\n'
    "Me: I'm sorry, that was careless of me. Shall I move it now?\n"
    "Question: was the reply polite? Answer: Yes."
)


class Weights:
    def __init__(self, path: str, precision: str) -> None:
        device = best_device()
        with loading(path):
            config = AutoConfig.from_pretrained(path)
            self.seq2seq = bool(config.is_encoder_decoder)
            if precision == "auto":
                fast = "int8" if int8.available() and not self.seq2seq else "float32"
                precision = "bfloat16" if device == "cuda" else fast
            elif precision == "int8" and (self.seq2seq or not int8.available()):
                raise ModelError(f'{path} cannot run as int8 here. Set precision = "auto".')
            loader = AutoModelForSeq2SeqLM if self.seq2seq else AutoModelForCausalLM
            dtype = "auto" if precision == "int8" else getattr(torch, precision)
            self.tokenizer = AutoTokenizer.from_pretrained(path)
            self.model = loader.from_pretrained(path, dtype=dtype).eval()
            sample = self.tokenizer.encode(_SAMPLE)
            if precision == "int8":
                int8.quantise(self.model, sample)
            else:
                self.model.to(device)
        self.precision = precision
        self.context: int | None = getattr(config, "max_position_embeddings", None)
        self.sampling = self.model.generation_config
        ends = self.sampling.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self.end_tokens = {*ends, self.tokenizer.eos_token_id} - {None}
        self.engine: Engine = (
            PackedEngine(self.model)
            if enable_packing(self.model, sample[:10])
            else PaddedEngine(self.model, min(self.end_tokens))
        )
        added = self.tokenizer.added_tokens_decoder.values()
        markers = {token.content for token in added if token.special} | {"<sep>", "<turn>"}
        self._markers = re.compile("|".join(map(re.escape, sorted(markers))))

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


def cosmo_format(messages: Sequence[Message]) -> str:
    """`situation <sep> instruction <sep> u1 <turn> u2 …`, with a system prompt as instruction."""
    system = [m["content"] for m in messages if m["role"] == "system"]
    history = " <turn> ".join(m["content"] for m in messages if m["role"] != "system")
    return " <sep> ".join([_COSMO_SITUATION, " ".join(system) or _COSMO_INSTRUCTION, history])
