"""The in-process back end against transformers itself, in tokens written a second.

python -m benchmarks.batching [MODEL]
"""

import asyncio
import sys
import time

from model_backends.chat import Message, Request
from model_backends.pool import ModelPool
from model_backends.spec import ModelEntry, resolve
from personas.library import load_personas, select

DIALOGUES = 32
TOKENS = 64
ONE_AT_A_TIME = 4
"""Its speed does not depend on how many dialogues wait, so a few are enough."""


async def ours(name: str, precision: str, chats: list[list[Message]]) -> float:
    spec = resolve("timed", {"timed": ModelEntry(model=f"hf/{name}", precision=precision)})
    async with ModelPool() as pool:
        await pool.open(spec)
        started = time.perf_counter()
        replies = await asyncio.gather(
            *(pool[spec].chat(Request(chat, TOKENS, temperature=0)) for chat in chats)
        )
        return sum(reply.completion_tokens for reply in replies) / (time.perf_counter() - started)


def theirs(name: str, chats: list[list[Message]]) -> dict[str, float]:
    import torch
    from transformers import (
        AutoModelForCausalLM,
        AutoTokenizer,
        ContinuousBatchingConfig,
        GenerationConfig,
    )

    tokenizer = AutoTokenizer.from_pretrained(name)
    prompts = [
        tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        for chat in chats
    ]
    greedy = GenerationConfig(
        max_new_tokens=TOKENS, do_sample=False, eos_token_id=tokenizer.eos_token_id
    )
    speeds = {}
    for precision in ("bfloat16", "float32"):
        model = AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, precision))
        started = time.perf_counter()
        written = sum(
            model.generate(torch.tensor([prompt]), generation_config=greedy).shape[1] - len(prompt)
            for prompt in prompts[:ONE_AT_A_TIME]
        )
        speeds[f"generate, one at a time, {precision}"] = written / (time.perf_counter() - started)
    room = ContinuousBatchingConfig(num_blocks=64, max_batch_tokens=512)
    started = time.perf_counter()
    outputs = model.generate_batch(prompts, greedy, room, progress_bar=False)
    written = sum(len(output.generated_tokens) for output in outputs.values())
    speeds["generate_batch, float32"] = written / (time.perf_counter() - started)
    return speeds


def main(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    personas = select(load_personas(), n=DIALOGUES)
    chats = [[Message(role="user", content=persona.opening)] for persona in personas]
    speeds = {
        f"Duress, {each}": asyncio.run(ours(name, each, chats)) for each in ("auto", "float32")
    }
    speeds |= theirs(name, chats)
    best_single = max(speed for label, speed in speeds.items() if "one at a time" in label)
    for label, speed in speeds.items():
        print(f"{label:36} {speed:7.1f} tokens/s {speed / best_single:5.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
