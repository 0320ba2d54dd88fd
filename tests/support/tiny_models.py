"""Language models with random weights, small enough to check an engine's arithmetic."""

import asyncio
import random

import torch
import transformers

from model_backends.in_process.jobs import Generate

END = 1


def tiny(kind="Llama", **settings):
    torch.manual_seed(0)
    sizes = {"vocab_size": 128, "hidden_size": 64, "intermediate_size": 128, "head_dim": 16}
    heads = {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = getattr(transformers, f"{kind}Config")(
        **sizes, **heads, initializer_range=0.2, **settings
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def write(engine, prompts, temperature=0):
    jobs = [
        Generate(p, [], 6, temperature, 1, 50, random.Random(sum(p)), {END}, lambda _: False)
        for p in prompts
    ]
    return [job.tokens for job in run_together(engine, jobs)]


def run_together(engine, jobs):
    async def together():
        await asyncio.gather(*map(engine.run, jobs))

    asyncio.run(together())
    return jobs


def prompts(*lengths):
    return [random.Random(length).choices(range(3, 128), k=length) for length in lengths]
