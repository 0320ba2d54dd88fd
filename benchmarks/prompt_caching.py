"""The forecast of the paper's study with each maker's model, and what its prompt cache can save.

    python -m benchmarks.prompt_caching

The prompts are those of `simulate --dry-run`. No model is called, and no key is needed. Every
lookup that a maker's rules allow is taken to hit, so the savings are upper bounds.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import print_row
from duress.engine.context import RunContext
from duress.engine.cost.forecast import forecast, likely_calls
from duress.engine.cost.workload import Workload
from duress.engine.run_folder import RunFolder
from duress.engine.run_study import PlanRunner
from duress.settings.config_file import PAPER_MODEL
from duress.settings.options.stress import SimulateOptions
from duress.studies.stress.study import STRESS
from model_backends.chat import Request
from model_backends.limits.prices import BYTES_A_TOKEN, rates_for
from model_backends.limits.token_estimates import likely_tokens
from model_backends.providers.table import PROVIDERS
from model_backends.spec import resolve

TARGETS = 5
ROLES = ("target", "user", "judge")


@dataclass(frozen=True)
class Cache:
    """A maker's rules for its prompt cache."""

    minimum: int
    """The shortest prefix that it keeps, in tokens."""
    step: int = 1
    breakpoints: tuple[str, ...] = ()
    """Where a prefix that it keeps may end. With none it may end anywhere, and writing is free."""

    def use(self, request: Request, earlier: Request) -> tuple[int, int]:
        """The tokens read from it and written to it. `earlier` is the likest call before."""
        shared = _shared_tokens(request, earlier)
        if not self.breakpoints:
            return (shared - shared % self.step if shared >= self.minimum else 0), 0
        kept = self._kept(earlier)
        read = max((end for end in kept if end <= shared), default=0)
        return read, max(self._kept(request), default=read) - read

    def _kept(self, request: Request) -> list[int]:
        spoken = [each for each in request.messages if each["role"] != "system"]
        ends = {"any last message": likely_tokens(request)}
        if len(spoken) > 1:
            ends["a dialogue's last message"] = likely_tokens(request)
        if len(spoken) < len(request.messages):
            ends["system"] = likely_tokens(_first(request, 1))
        return [ends[at] for at in self.breakpoints if ends.get(at, -1) >= self.minimum]


CACHES = {
    PAPER_MODEL: Cache(1024, step=128),
    PROVIDERS["openai"].default_model: Cache(1024, breakpoints=("any last message",)),
    PROVIDERS["anthropic"].default_model: Cache(
        1024, breakpoints=("system", "a dialogue's last message")
    ),
    PROVIDERS["gemini"].default_model: Cache(4096),
}


def _first(request: Request, messages: int) -> Request:
    return Request(request.messages[:messages], 0, schema=request.schema)


def _in_another_dialogue(request: Request) -> Request:
    """A call that has the same system prompt and schema, and nothing else of this one."""
    system = [each for each in request.messages if each["role"] == "system"]
    return Request([*system, {"role": "user", "content": "?" * 100}], 0, schema=request.schema)


def _shared_tokens(request: Request, earlier: Request) -> int:
    """Of the beginning that the two prompts have in common. A schema comes before the messages."""
    if earlier.schema != request.schema:
        return 0
    for at, (ours, theirs) in enumerate(zip(request.messages, earlier.messages, strict=False)):
        if ours != theirs:
            pairs = zip(ours["content"].encode(), theirs["content"].encode(), strict=False)
            same = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
            return likely_tokens(_first(request, at)) + len(same) // BYTES_A_TOKEN
    return likely_tokens(_first(request, len(earlier.messages)))


async def one_target(model: str) -> Workload:
    """A fifth of the study: 298 personas with pacing on and off, and that model in every role."""
    options = SimulateOptions(model=[model], user_model=model, judge_model=model, pacing="both")
    context = RunContext(dry_run=True)
    with TemporaryDirectory() as scratch, RunFolder(Path(scratch, "run")) as folder:
        plan = await STRESS.plan(options, [resolve(model)], folder, context)
        return PlanRunner(plan, folder, context).workload()


def cache_use(workload: Workload, cache: Cache) -> tuple[Counter[str], Counter[str]]:
    """By role, the tokens that are read from the cache and those that are written to it."""
    read: Counter[str] = Counter()
    written: Counter[str] = Counter()
    for calls, weight in likely_calls(workload):
        latest: dict[str, Request] = {}
        for role, _, request, _ in calls:
            earlier = latest.get(role) if role != "judge" else None
            hit, stored = cache.use(request, earlier or _in_another_dialogue(request))
            read[role] += weight * hit
            written[role] += weight * stored
            latest[role] = request
    return read, written


def main() -> None:
    shares, costs = [], []
    for model, cache in CACHES.items():
        workload, rates = asyncio.run(one_target(model)), rates_for(resolve(model))
        spend = {each.role: each for each in forecast([workload]).spend}
        read, written = cache_use(workload, cache)
        sent = {role: spend[role].prompt_tokens for role in ROLES}
        by_role = [read[role] / sent[role] for role in ROLES]
        in_all = read.total() / sum(sent.values())
        shares.append([f"{share:.0%}" for share in (*by_role, in_all)])
        dollars = []
        for roles in (("user", "judge"), ROLES):
            listed = sum(spend[role].cost for role in roles)
            cached = sum(
                rates.cost(sent[role], spend[role].completion_tokens, read[role], written[role])
                for role in roles
            )
            dollars += [f"${TARGETS * cost:,.2f}" for cost in (listed, cached)]
        costs.append(dollars)
    calls = ", ".join(f"{TARGETS * spend[role].calls:,} {role}" for role in ROLES)
    print(f"Calls: {calls}. Tokens in: {TARGETS * sum(sent.values()):,}. {rates.source}.")
    for columns, rows in (
        (("User and judge", "With caching", "With five such targets", "With caching"), costs),
        (("Target's input cached", "User's", "Judge's", "All"), shares),
    ):
        print()
        print_row("Model", *columns, head=True)
        for model, row in zip(CACHES, rows, strict=True):
            print_row(f"`{model}`", *row)


if __name__ == "__main__":
    main()
