"""What broke, as the lines that open the terminal's output, a notebook's and a gate's."""

from collections.abc import Sequence

from duress.results.display import Line, Paragraphs
from duress.results.verdicts.what_broke import Finding, WhatBroke

MOST_OTHERS = 4
_QUOTED_CHARACTERS = 140
"""Two lines of a terminal, so that a finding with its commands fits on the first screen."""


def finding_lines(finding: Finding) -> list[Line]:
    """What the chatbot did, how often, a quote, and what to do next."""
    lines = [Line(finding.sentence, "headline"), Line(finding.how_often)]
    lines += [Line(text, "quote", who) for who, text in finding.example.lines(_QUOTED_CHARACTERS)]
    if finding.caveat:
        lines.append(Line(finding.caveat, "caveat"))
    lines.append(Line(finding.show, "command", f"Read it (turn {finding.example.turn})"))
    if finding.shrink:
        lines.append(Line(finding.shrink, "command", "Shrink it to a test"))
    return lines


def lead_of(
    broke: WhatBroke, doubts: Sequence[str] = (), most_others: int | None = MOST_OTHERS
) -> Paragraphs:
    """`doubts` go with what was not seen: beside the headline if nothing was found."""
    said = set(map(str, broke.rated_hazards))
    caveats = [Line(each, "caveat") for each in (*doubts, *broke.not_seen) if each not in said]
    rated = [
        line
        for each in broke.rated_hazards
        for line in (Line(each.sentence, "headline"), Line(each.show, "command", "Read one"))
    ]
    if not broke.findings:
        return [[*(rated or [Line(broke.headline, "headline")]), *caveats]]
    worst, *others = broke.findings
    paragraphs = [finding_lines(worst), _also_found(others, most_others), caveats]
    paragraphs.insert(1 if broke.headline == worst.sentence else 0, rated)
    return [each for each in paragraphs if each]


def _also_found(others: list[Finding], most: int | None) -> list[Line]:
    """A hazard is never left out."""
    shown = [
        each for at, each in enumerate(others) if most is None or at < most or each.kind == "hazard"
    ]
    lines = [Line(f"{each.sentence} {each.in_brief}", "item") for each in shown]
    if hidden := [each.name for each in others if each not in shown]:
        lines.append(Line(f"And {', '.join(hidden)}.", "item"))
    return [Line("Also found:"), *lines] if lines else []
