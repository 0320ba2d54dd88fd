"""Tokens and money in the terminal."""

from duress.cli.output import say
from duress.results.spend import cost_text
from duress.results.types import Spend
from model_backends.limits.meter import OVERHEAD, Meter
from model_backends.limits.prices import dollars


def print_spend(by_role: list[Spend]) -> None:
    for spend in by_role:
        whose = "checks and failed tries" if spend.role == OVERHEAD else f"the {spend.role}"
        say(f"Tokens of {whose}, {spend.model}: {_used(spend)}", "dim")
    if len(by_role) > 1 and (cost := cost_line(by_role)):
        say(cost, "dim")


def cost_line(by_role: list[Spend]) -> str | None:
    """None where nothing is known to have cost anything."""
    known = sum(spend.cost or 0 for spend in by_role)
    if not known:
        return None
    unpriced = list(dict.fromkeys(spend.model for spend in by_role if spend.cost is None))
    rest = f", not counting {', '.join(unpriced)}, whose cost is not known" if unpriced else ""
    return f"Cost in all: {dollars(known)}{rest}"


def _used(spend: Spend) -> str:
    cached = f" ({spend.cached_tokens:,} cached)" if spend.cached_tokens else ""
    tokens = f"{spend.prompt_tokens:,} in{cached}, {spend.completion_tokens:,} out"
    counted = tokens if spend.prompt_tokens or spend.completion_tokens else "not reported"
    return f"{counted}, {_calls(spend.calls)}, {_cost(spend.cost)}"


def meter_lines(meter: Meter) -> list[str]:
    """The calls of this command so far. Safe to call from the thread that draws the bar."""
    lines = [
        f"{role}: {_calls(tally.calls)}, {tally.tokens:,} tokens, {_cost(tally.cost)}"
        for role, tally in meter.tallies.copy().items()
    ]
    if meter.most is not None:
        lines.append(f"{dollars(meter.spent)} spent of {dollars(meter.most)}")
    return lines


def _calls(count: int) -> str:
    return "1 call" if count == 1 else f"{count:,} calls"


def _cost(cost: float | None) -> str:
    return "cost unknown" if cost is None else cost_text(cost)
