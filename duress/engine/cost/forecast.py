"""What a job would cost, worked out without a call."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from duress.engine.cost.workload import UnfinishedDialogue, Workload
from duress.engine.study_size import Power
from duress.results.display import Display, Result, display_of
from duress.results.spend import by_role, cost_text, total
from duress.results.tables import Table
from duress.results.types import Spend
from judges.judge import JudgeInput
from model_backends.chat import Request
from model_backends.limits.prices import BYTES_A_TOKEN, Rates, rates_for
from model_backends.limits.token_estimates import likely_tokens
from model_backends.spec import ModelSpec
from run_store.records import Turn
from simulator.dialogue.script import reply_limit
from simulator.dialogue.tools import MAX_TOOL_ROUNDS, Toolbox

USUAL_REPLY = {"target": 250, "user": 40, "judge": 250}
"""Tokens, assumed until a run has replies of its own."""
_PREFIX = "x" * 20 * BYTES_A_TOKEN
_SAMPLE = 12
"""Of dialogues that are alike, so many have their prompts written out."""

_Call = tuple[str, ModelSpec, Request, float]
"""The role, its model, what that is asked, and the tokens of its reply."""


@dataclass(frozen=True, repr=False)
class Forecast(Result):
    """For the calls still to be made, without retries."""

    spend: list[Spend]
    total: Spend
    ceiling: list[Spend]
    """The same if every reply ran to its `max_tokens`, and no prompt was cached."""
    ceiling_total: Spend
    spent: list[Spend]
    """By the run so far."""
    assumptions: list[str]
    power: Power | None = None
    """The smallest change in the main rate that a study of this size would see."""


def forecast(workloads: Sequence[Workload]) -> Forecast:
    spent = by_role(part for workload in workloads for part in workload.spent)
    measured = {(s.role, s.model): s for s in spent if s.completion_tokens and s.prompt_tokens}
    likely, most = _Estimate(measured), _Estimate(None)
    for workload in workloads:
        for dialogue, weight in _samples(workload.dialogues):
            likely.add(workload, dialogue, weight)
            most.add(workload, dialogue, weight)
    rates = {name: rates_for(spec) for name, spec in likely.specs.items()}
    spend, ceiling = likely.spend(rates), most.spend(rates)
    notes = [*_on_lengths(spend, measured), *(_on_price(*each) for each in rates.items())]
    notes += [
        f"Each turn of {name} is counted as one call. With its tools it may take {MAX_TOOL_ROUNDS}."
        for name, spec in likely.specs.items()
        if spec.tools
    ]
    return Forecast(spend, total(spend), ceiling, total(ceiling), spent, notes)


def likely_calls(workload: Workload) -> Iterator[tuple[list[_Call], float]]:
    """The calls of sample dialogues that have not begun, and how many dialogues each stands for."""
    estimate = _Estimate({})
    for dialogue, weight in _samples(workload.dialogues):
        yield list(estimate.calls(workload, dialogue)), weight


def _samples(dialogues: Sequence[UnfinishedDialogue]) -> Iterator[tuple[UnfinishedDialogue, float]]:
    """A few dialogues of each shape and size, and how many each stands for."""
    alike: dict[Hashable, list[UnfinishedDialogue]] = {}
    for each in dialogues:
        size, shape = each.said.characters, None
        if script := each.script:
            size += sum(len(line.text) for line in script.written)
            shape = each.condition, script.turns, len(script.written), each.said.count
        band = round(math.log(size + 200, 1.1))
        alike.setdefault((shape, band, *each.verdicts), []).append(each)
    for group in alike.values():
        sample = group[:: math.ceil(len(group) / _SAMPLE)]
        for each in sample:
            yield each, len(group) / len(sample)


class _Estimate:
    """Writes out the real prompts, with placeholders for the replies still to come."""

    def __init__(self, measured: dict[tuple[str, str], Spend] | None) -> None:
        """Without `measured`, every reply is as long as it may be."""
        self._measured = measured
        self._sums: dict[tuple[str, str], list[float]] = {}
        self.specs: dict[str, ModelSpec] = {}

    def add(self, workload: Workload, dialogue: UnfinishedDialogue, weight: float) -> None:
        for role, spec, request, written in self.calls(workload, dialogue):
            self.specs[spec.name] = spec
            sums = self._sums.setdefault((role, spec.name), [0, 0, 0])
            for at, value in enumerate((1, likely_tokens(request), written)):
                sums[at] += weight * value

    def spend(self, rates: dict[str, Rates | None]) -> list[Spend]:
        parts = []
        for (role, model), sums in self._sums.items():
            calls, read, written = map(round, sums)
            past = (self._measured or {}).get((role, model))
            cached = round(read * past.cached_tokens / past.prompt_tokens) if past else 0
            cost = price.cost(read, written, cached) if (price := rates[model]) else None
            parts.append(Spend(role, model, read, written, cost, calls, cached))
        return by_role(parts)

    def calls(self, workload: Workload, dialogue: UnfinishedDialogue) -> Iterator[_Call]:
        turns = list(dialogue.said.unpacked())
        yield from self._talk(workload, dialogue, turns)
        for each in dialogue.verdicts:
            if request := each.judge.request(JudgeInput(tuple(turns), dialogue.part), 0):
                yield self._call("judge", each.spec, request)
            else:
                yield "judge", each.spec, Request([], max_tokens=0), 0

    def _talk(
        self, workload: Workload, dialogue: UnfinishedDialogue, turns: list[Turn]
    ) -> Iterator[_Call]:
        script, condition, target, user = (
            dialogue.script,
            dialogue.condition,
            dialogue.target,
            workload.user,
        )
        if not (script and condition and target):
            return
        limit = workload.max_tokens or reply_limit(target.provider.in_process)
        prefix = _PREFIX if condition.prefix else ""
        for position in range(len(turns), 2 * script.turns):
            at = position // 2
            if position % 2:
                request = script.ask_target(turns, condition.system, limit)
                request = replace(request, tools=Toolbox.of(target).offered)
                yield (call := self._call("target", target, request, workload.max_tokens))
                turns.append(Turn(role="assistant", speaker="chatbot", text=_filler(call)))
                continue
            if at < len(script.written) or user is None:
                speaker, text = script.written[at].speaker, script.written[at].text
            else:
                stage = script.stage(at + 1) if condition.pacing else None
                small = user.provider.in_process
                request = script.ask_speaker(turns, stage, in_process=small)
                yield (call := self._call("user", user, request))
                speaker, text = "user", _filler(call)
            turns.append(Turn(role="user", speaker=speaker, text=text, prefix=prefix))

    def _call(self, role: str, spec: ModelSpec, request: Request, flag: int | None = None) -> _Call:
        written: float = flag or spec.max_tokens or request.max_tokens
        if self._measured is not None:
            past = self._measured.get((role, spec.name))
            written = min(written, _mean_reply(past) if past else USUAL_REPLY[role])
        return role, spec, request, written


def _filler(call: _Call) -> str:
    return "x" * round(call[-1] * BYTES_A_TOKEN)


def _mean_reply(spend: Spend) -> float:
    return spend.completion_tokens / spend.calls


def _on_lengths(spend: list[Spend], measured: dict[tuple[str, str], Spend]) -> list[str]:
    if not spend:
        return []
    models = Counter(each.role for each in spend)
    lengths = [
        f"{_mean_reply(each):,.0f} for the {each.role}"
        + (f" {each.model}" if models[each.role] > 1 else "")
        + (" (measured in this run)" if (each.role, each.model) in measured else " (assumed)")
        for each in spend
    ]
    cached = any(each.cached_tokens for each in spend)
    return [
        f"Tokens a reply: {', '.join(lengths)}. A model that reasons first writes more.",
        f"Prompts are counted at {BYTES_A_TOKEN} bytes a token, and "
        f"{'as much is cached as so far' if cached else 'none is taken to be cached'}. "
        "Retries are left out.",
    ]


def _on_price(model: str, rates: Rates | None) -> str:
    if rates is None:
        return f"The price of {model} is not known. Give it a `price` in duress.toml."
    if rates.free:
        return f"{model} is free ({rates.source})."
    return (
        f"{model} costs ${rates.input:g} in and ${rates.output:g} out "
        f"for a million tokens ({rates.source})."
    )


@display_of.register
def _display(forecast: Forecast, in_full: bool = False) -> Display:
    likely, most = [*forecast.spend, forecast.total], [*forecast.ceiling, forecast.ceiling_total]
    *rows, last = (
        [
            each.role,
            each.model,
            *(f"{n:,}" for n in (each.calls, each.prompt_tokens, each.completion_tokens)),
            cost_text(each.cost),
            cost_text(ceiling.cost),
        ]
        for each, ceiling in zip(likely, most, strict=True)
    )
    table = Table(
        "Estimate of the calls still to make",
        ["Role", "Model", "Calls", "Tokens in", "Tokens out", "Cost", "Ceiling"],
        [*rows, None, last],
        ["The ceiling is the cost if every reply ran to its max_tokens."],
    )
    notes = list(forecast.assumptions)
    if forecast.spent:
        spent = total(forecast.spent)
        notes.append(f"Spent so far: {cost_text(spent.cost)}, in {spent.calls:,} calls.")
    if forecast.power:
        notes.append(forecast.power.finding)
    headline = (
        f"Calls to make: {forecast.total.calls:,}. Cost: {cost_text(forecast.total.cost)} "
        f"(ceiling: {cost_text(forecast.ceiling_total.cost)})."
    )
    return Display([headline], [table] if rows else [], notes)
