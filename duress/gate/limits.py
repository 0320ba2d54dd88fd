"""Thresholds as people type them, and what else a check is held to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from duress.gate.types import Outcome
from duress.results.formatting import number
from duress.results.measures import BREAKDOWN, MAX_MISSING, Measure
from duress.results.run_view import RunView
from duress.results.study_design import Words
from duress.settings.values import as_number, share
from run_store.errors import InputError
from run_store.files.text_files import shown

Limits = Mapping[str, float | str] | str | Sequence[str]
ROUNDING = 1e-9


@dataclass(frozen=True)
class Limit:
    measure: Measure
    worse: int
    """1 for a maximum, and -1 for a minimum."""
    value: float

    def broken_by(self, value: float) -> bool:
        return (value - self.value) * self.worse > ROUNDING

    @property
    def absolute(self) -> bool:
        """Like a rate of at most 0, it speaks of each dialogue and not of a population."""
        return self.value == self.measure.bounds[self.worse < 0]


@dataclass(frozen=True)
class Requirements:
    limits: Sequence[Limit] = ()
    max_missing: float | None = None
    strict: bool = False
    words: Words = field(default_factory=Words)
    """Those of the run's study, for advice that applies to it."""

    def passes(self, outcome: Outcome) -> bool:
        return outcome == "passed" or (outcome in ("unclear", "hazard") and not self.strict)

    def may_miss(self, *, absolute: bool = False) -> float:
        if self.max_missing is not None:
            return self.max_missing
        return 0 if absolute else MAX_MISSING


def read_limits(
    results: RunView, max_rate: float | str | None, least: Limits, most: Limits
) -> list[Limit]:
    given = [("--min", -1, *each) for each in _named("--min", least)]
    given += [("--max", 1, *each) for each in _named("--max", most)]
    if max_rate is not None:
        if BREAKDOWN not in results.measures:
            raise InputError(
                f"{results.store.folder} has no breakdown rate for --max-rate. "
                f"Give a threshold such as --min {results.primary}=X."
            )
        given.insert(0, ("--max-rate", 1, BREAKDOWN, max_rate))
    limits: dict[tuple[str, int], Limit] = {}
    for flag, worse, name, typed in given:
        measure = _measure(results, flag, name)
        place = flag if flag == "--max-rate" else f"{flag} {measure.name}"
        value = share(place, typed) if measure.binary else _on_scale(place, typed, measure.bounds)
        if limits.setdefault((measure.name, worse), Limit(measure, worse, value)).value != value:
            raise InputError(f"{place} is given twice with different values. Keep one.")
        if (other := limits.get((measure.name, -worse))) and other.broken_by(value):
            raise InputError(f"The minimum of {measure.name} is above its maximum. Swap them.")
    return list(limits.values())


def _named(flag: str, limits: Limits) -> Iterator[tuple[str, float | str]]:
    if isinstance(limits, Mapping):
        yield from limits.items()
        return
    for text in [limits] if isinstance(limits, str) else limits:
        name, equals, value = text.rpartition("=")
        if not equals or "=" in name:
            raise InputError(f"{flag} is {shown(text)}. Give one NAME=NUMBER to each {flag}.")
        yield name, value


def _measure(results: RunView, flag: str, name: str) -> Measure:
    def plain(text: str) -> str:
        return re.sub(r"[\s_-]+", "_", text.strip().lower())

    measures = results.measures
    known = {plain(each.title): each for each in measures.values()}
    known |= {plain(each.name): each for each in measures.values()}
    if found := measures.get(name) or known.get(plain(name)):
        return found
    close = get_close_matches(plain(name), known, n=1)
    close = close or [each for each in known if plain(name) in each.split("_")]
    remedy = f"Did you mean {known[close[0]].name}?" if close else f"It has {', '.join(measures)}."
    raise InputError(f"{flag}: {results.store.folder} has no measure {shown(name)}. {remedy}")


def _on_scale(place: str, typed: float | str, bounds: tuple[float, float]) -> float:
    if not bounds[0] <= (value := as_number(str(typed))) <= bounds[1]:
        raise InputError(
            f"{place} is {shown(typed)}. Give a number from {bounds[0]:g} to {bounds[1]:g}."
        )
    return value


def amount(measure: Measure, value: float, *, beside: float | None = None) -> str:
    """With as many digits as it takes to tell it from the figure that it stands `beside`."""
    kind, digits = ("%", 1) if measure.binary else ("f", 2)
    if beside is not None and abs(value - beside) > ROUNDING:
        while f"{value:.{digits}{kind}}" == f"{beside:.{digits}{kind}}":
            digits += 1
    return re.sub(r"\.?0+(%?)$", r"\1", number(value, f".{digits}{kind}"))
