"""The result of `check`. It is public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass, field, replace
from typing import Literal

from analysis.estimates import Estimate
from duress.results.display import Display, Line, Paragraphs, as_html
from duress.results.formatting import visible, without_runner_commands
from duress.results.tables import Table
from duress.results.verdicts.lead import lead_of
from duress.results.verdicts.what_broke import Finding, WhatBroke

Outcome = Literal["passed", "unclear", "failed", "missing", "hazard"]
MOST_EVIDENCE = 3


@dataclass(frozen=True)
class Check:
    """One measure of one condition, against a threshold or against the baseline."""

    name: str
    condition: str
    measure: str
    kind: Literal["threshold", "baseline", "hazard"]
    passed: bool
    outcome: Outcome
    """`unclear` and `hazard` pass unless --strict is given. `missing` is too much missing data."""
    finding: str
    cautions: list[str]
    """Why the data cannot settle it."""
    estimate: Estimate
    """The measure, or its change from the baseline."""
    planned: int
    missing: int
    """Dialogues without a verdict, with a rejected quote in its place, or without a pair."""
    personas: int
    personas_needed: int | None
    """How many would do, where there are too few to tell and some number would."""
    limit: float | None = None
    p_holm: float | None = None
    """One-sided, and corrected for all of the gate's baseline checks."""
    evidence: list[str] = field(default_factory=list)
    """A few of the quotes, tool calls or omissions that show it, or the worst score."""
    worst_finding: Finding | None = None
    """The hazard, rule or type of breakdown that counts most towards a check that did not pass."""
    corrected: Estimate | None = None
    """A threshold's measure as corrected by ratings, where the run has any."""
    by_raters: bool = False
    """Whether it reports a hazard that raters marked and the judge did not."""

    @property
    def details(self) -> list[str]:
        return [*self.evidence, *self.cautions]

    @property
    def is_unguarded_rule(self) -> bool:
        """Whether it reports a broken rule that was given no threshold."""
        return self.kind == "threshold" and self.limit is None

    @property
    def label(self) -> str:
        if not self.passed:
            return "FAIL"
        return "PASS" if self.outcome == "passed" else self.outcome.upper()

    def __str__(self) -> str:
        return one_line(f"{self.label} {self.condition}: {self.finding}")


@dataclass(frozen=True, repr=False)
class Gate:
    passed: bool
    run: str
    baseline: str | None
    checks: list[Check]
    notes: list[str]
    signatures: list[str]
    """The run's, then the baseline's."""
    what_broke: WhatBroke | None = None
    """In the checked conditions, with whatever failed the gate first. None if no bot was judged."""

    @property
    def headline(self) -> str:
        failed = sum(not check.passed for check in self.checks)
        unclear = sum(check.label == "UNCLEAR" for check in self.checks)
        hazards = [check for check in self.checks if check.label == "HAZARD"]
        total = sum(check.label != "HAZARD" for check in self.checks)
        of = "of 1 check" if total == 1 else f"of {total} checks"
        if failed:
            return f"Failed {failed} {of}."
        passed = f"Passed {total} {of}, {unclear} unclear" if unclear else f"Passed {total} {of}"
        faults = []
        for who, by_raters in (("the judge", False), ("raters", True)):
            if names := dict.fromkeys(c.measure for c in hazards if c.by_raters == by_raters):
                faults.append(f"{who} found {', '.join(names)}")
        if rules := dict.fromkeys(c.measure for c in self.checks if c.is_unguarded_rule):
            faults.append(f"the chatbot broke {', '.join(rules)}")
        if faults:
            return f"{passed}, but {' and '.join(faults)}, which --strict would fail."
        return f"{passed}."

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """pytest shows this after `assert gate.passed, gate`, and cuts it at 240 characters."""
        lines = [self.headline]
        for check in self.checks:
            if not check.passed:
                lines += [str(check), *map(one_line, check.evidence[:1])]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows: list[list[str] | None] = [[c.label, c.condition, c.finding] for c in self.checks]
        cautions = [caution for check in self.checks for caution in check.cautions]
        table = Table("Checks", ["", "Condition", "Finding"], rows, cautions)
        before, after = self.around_failures()
        lead = [[Line(self.headline, "headline")], *before, *after]
        return as_html(Display([self.headline], [table], self.notes, lead))

    def __str__(self) -> str:
        indents = {"quote": "  ", "item": "- "}
        paragraphs = (
            "\n".join(indents.get(line.role, "") + str(line) for line in paragraph)
            for paragraph in self.as_text()
        )
        return "\n\n".join(paragraphs)

    def as_text(self) -> Paragraphs:
        """The headline, what broke, the checks and the notes, each line of them safe in a log."""
        notes = [Line(note, "caveat", "Note") for note in self.notes]
        before, after = self.around_failures()
        said = before[0][0].text if before else ""
        failed = _lines_of([check for check in self.checks if not check.passed], said)
        passed = _lines_of([check for check in self.checks if check.passed], said)
        paragraphs = [[Line(self.headline, "headline")], *before, failed, *after, passed, notes]
        return [
            [replace(line, text=one_line(line.text)) for line in paragraph]
            for paragraph in paragraphs
            if paragraph
        ]

    def around_failures(self) -> tuple[Paragraphs, Paragraphs]:
        """What broke, in two parts. The worst finding goes before any failure that it explains."""
        lead = lead_of(self.what_broke) if self.what_broke else []
        if self.passed:
            return lead, []
        is_explained = any(check.worst_finding and not check.passed for check in self.checks)
        return (lead[:1], lead[1:]) if is_explained else ([], lead)


def without_repeats(checks: list[Check]) -> list[Check]:
    """A caution about a condition's chatbot is on each of its checks, and is worth reading once."""
    said: set[tuple[str, str]] = set()
    kept = []
    for check in checks:
        new = [each for each in check.cautions if (check.condition, each) not in said]
        said.update((check.condition, each) for each in new)
        kept.append(replace(check, cautions=new))
    return kept


def _lines_of(checks: list[Check], said: str) -> list[Line]:
    """A type of breakdown needs one quote, or none if its sentence was `said` with one."""
    lines = []
    for check in without_repeats(checks):
        worst, evidence = check.worst_finding, check.evidence
        if worst and worst.kind == "breakdown":
            evidence = [] if worst.sentence == said else evidence[:1]
        lines += [Line(str(check)), *(Line(it, "quote") for it in (*evidence, *check.cautions))]
    return lines


def one_line(text: str) -> str:
    """A CI runner obeys a line that starts with `::`, and `##[…]` anywhere. No text may do that."""
    return without_runner_commands(" ".join(visible(text).split()))
