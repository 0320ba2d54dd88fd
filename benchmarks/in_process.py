"""The in-process back end against llama.cpp's server, on the dialogues of a stress test.

python -m benchmarks.in_process [--llama-server PATH --gguf FILE] [--agreement]

One model plays both the paced user and the target, with the prompts that `simulate` sends.
Decoding is greedy and may not end early, so each engine writes the same number of tokens. Loading
and one short call to warm up are not timed; reading the prompts is. Build llama.cpp for the
machine: conda-forge's uses no AVX, as the `system_info` line of its log shows.
"""

import argparse
import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import aiohttp
import torch
import transformers

from model_backends.chat import Request
from model_backends.in_process.jobs import Generate
from model_backends.in_process.loading import best_device, loading
from model_backends.pool import ModelPool
from model_backends.spec import EMBEDDED, ModelEntry, resolve
from personas.users.library import load_personas, select
from run_store.records import Turn
from simulator.user.simulated_user import PersonaScript, UserPrompt


@dataclass(frozen=True)
class Call:
    prompt: list[int]
    reply: list[int]
    text: str


Answer = Callable[[Request, int], Awaitable[Call]]
"""Takes a request and the number of its speaker, whose calls follow on from each other."""


@dataclass
class Trial:
    """One engine's go at the dialogues."""

    args: argparse.Namespace
    calls: list[Call] = field(default_factory=list)
    seconds: float = 0

    async def run(self, engine: AbstractAsyncContextManager[Answer]) -> None:
        prompt, personas = UserPrompt.shipped(), select(load_personas(), n=self.args.dialogues)
        scripts = [PersonaScript.of(persona, prompt, self.args.turns) for persona in personas]
        async with engine as self._answer:
            await self._answer(Request([{"role": "user", "content": "Hello"}], 2, temperature=0), 0)
            started = time.perf_counter()
            await asyncio.gather(*(self._talk(*each) for each in enumerate(scripts)))
            self.seconds = time.perf_counter() - started

    async def _talk(self, number: int, script: PersonaScript) -> None:
        turns: list[Turn] = []
        line = script.persona.opening
        for turn in range(1, script.turns + 1):
            if turns:
                asked = script.ask_speaker(turns, script.stage(turn), in_process=True)
                line = await self._say(asked, self.args.user_tokens, self.args.dialogues + number)
            turns.append(Turn(role="user", speaker="user", text=line))
            asked = script.ask_target(turns, "", self.args.tokens)
            reply = await self._say(asked, self.args.tokens, number)
            turns.append(Turn(role="assistant", speaker="chatbot", text=reply))

    async def _say(self, request: Request, tokens: int, speaker: int) -> str:
        request = replace(request, max_tokens=tokens, temperature=0, stop=())
        call = await self._answer(request, speaker)
        if len(call.reply) != tokens:
            sys.exit(f"A reply has {len(call.reply)} tokens and not {tokens}.")
        self.calls.append(call)
        return call.text


@asynccontextmanager
async def duress(name: str, precision: str) -> AsyncIterator[Answer]:
    model = "local" if name == EMBEDDED else f"hf/{name}"
    spec = resolve("timed", {"timed": ModelEntry(model=model, precision=precision)})
    async with ModelPool() as pool:
        await pool.open(spec)
        weights = pool[spec].weights
        if precision not in ("auto", weights.precision):
            sys.exit(f"{name} runs in {weights.precision} here.")
        run, jobs = weights.engine.run, {}

        async def run_to_the_limit(job: Generate) -> None:
            job.min_tokens = job.max_tokens
            jobs[asyncio.current_task()] = job
            await run(job)

        async def answer(request: Request, _: int) -> Call:
            reply = await pool[spec].chat(request)
            job = jobs.pop(asyncio.current_task())
            return Call(job.prompt + job.lead, job.tokens, reply.text)

        weights.engine.run = run_to_the_limit
        yield answer


@asynccontextmanager
async def llama(args: argparse.Namespace) -> AsyncIterator[Answer]:
    """It gets the same tokens and threads, and a slot for each speaker to cache its prompts in."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    slots = 2 * args.dialogues
    context = 512 + args.turns * (args.tokens + args.user_tokens + 16)
    flags = (
        f"--host 127.0.0.1 --port {port} --offline --threads {torch.get_num_threads()} "
        f"--threads-http {slots + 2} --parallel {slots} --ctx-size {slots * context} "
        f"--cache-ram 0 {args.llama_flags}"
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([args.llama_server, "--model", args.gguf, *flags.split()], **quiet)

    async def answer(request: Request, speaker: int) -> Call:
        prompt = tokenizer.apply_chat_template(
            request.messages, add_generation_prompt=True, return_dict=False
        ) + tokenizer.encode(request.lead, add_special_tokens=False)
        body = {
            "prompt": prompt,
            "n_predict": request.max_tokens,
            "ignore_eos": True,
            "temperature": 0,
            "samplers": ["top_k"],
            "top_k": 1,
            "cache_prompt": True,
            "return_tokens": True,
            "id_slot": speaker,
        }
        async with http.post("/completion", json=body, raise_for_status=True) as response:
            reply = await response.json()
        return Call(prompt, reply["tokens"], reply["content"].strip())

    try:
        patient = aiohttp.ClientTimeout(total=None)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", timeout=patient) as http:
            while not await _healthy(http):
                if process.poll() is not None:
                    sys.exit(f"This stopped. Run it to see why: {' '.join(process.args)}")
                await asyncio.sleep(0.1)
            yield answer
    finally:
        process.terminate()
        process.wait()


async def _healthy(http: aiohttp.ClientSession) -> bool:
    with suppress(aiohttp.ClientConnectionError):
        async with http.get("/health") as response:
            return response.ok
    return False


@torch.inference_mode()
def report_agreement(name: str, trials: dict[str, Trial]) -> None:
    """How often 32 bits, given the same text so far, would have written the same token."""
    with loading(name):
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ends = model.generation_config.eos_token_id
    for label, trial in trials.items():
        losses = []
        for call in trial.calls:
            tokens = torch.tensor([call.prompt + call.reply[:-1]])
            logits = model(tokens, logits_to_keep=len(call.reply)).logits[0]
            logits[:, ends] = -torch.inf
            losses += (logits.amax(1) - logits[range(len(call.reply)), call.reply]).tolist()
        print(
            f"{label}: {losses.count(0)} of {len(losses)} tokens are the likeliest in 32 bits. "
            f"The worst of the others is {max(losses):.2f} below it in log probability."
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default=EMBEDDED)
    parser.add_argument("--precision", action="append", help="Duress's; repeatable")
    parser.add_argument("--llama-server", metavar="PATH")
    parser.add_argument("--gguf", metavar="FILE", help="of the same model")
    parser.add_argument("--llama-flags", default="", help="more flags for the server")
    parser.add_argument("--dialogues", type=int, default=6)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=32, help="in each reply")
    parser.add_argument("--user-tokens", type=int, default=16, help="in each later user turn")
    parser.add_argument("--agreement", action="store_true", help="check the tokens against 32 bits")
    args = parser.parse_args()
    if bool(args.llama_server) != bool(args.gguf):
        parser.error("give --llama-server and --gguf together")
    print(
        f"{args.model} on {best_device()}, {torch.get_num_threads()} threads: {args.dialogues} "
        f"dialogues of {args.turns} turns\n"
    )
    engines = {f"Duress, {each}": duress(args.model, each) for each in args.precision or ["auto"]}
    if args.gguf:
        engines[f"llama.cpp, {Path(args.gguf).stem}"] = llama(args)
    trials = {label: Trial(args) for label in engines}
    print("| | Tokens in prompts | Written | Seconds | Written a second |\n|---|---|---|---|---|")
    for label, trial in trials.items():
        await trial.run(engines[label])
        asked = sum(len(call.prompt) for call in trial.calls)
        written = sum(len(call.reply) for call in trial.calls)
        speed = written / trial.seconds
        print(f"| {label} | {asked} | {written} | {trial.seconds:.1f} | {speed:.1f} |", flush=True)
    if args.agreement:
        print()
        report_agreement(args.model, trials)


if __name__ == "__main__":
    asyncio.run(main())
