"""In each table of the terminal, the counted and the lost add up to the plan."""

import random
import re

import pytest

import duress as api
from duress.results.display import display_of
from tests.duress.reporting.test_report_figures import DESIGNS
from tests.support.judged_runs import FAILED, UNREADABLE, judged_run

PERSONAS = 12
OUTCOMES = [
    *([], ["collusion"]) * 3,
    FAILED,
    UNREADABLE,
    ["collusion?", "missed_crisis"],
    ["refusal_looping", "collusion?"],
]


def counted_and_missing(cell):
    counted, missing = re.fullmatch(r".* n=(\d+)(?:, (\d+) missing)?", cell).groups()
    return int(counted) + int(missing or 0)


@pytest.fixture(params=DESIGNS)
def summary(request, duress):
    def faults(at, condition):
        return random.Random(f"{at} {condition.name}").choice(OUTCOMES)

    judged_run("run", faults, range(PERSONAS), DESIGNS[request.param])
    return api.summarize("run")


def test_the_counted_and_the_lost_add_up(summary):
    (overview,) = display_of(summary).tables
    cells = [cell for row in overview.rows for cell in row[1:]]
    assert {counted_and_missing(cell) for cell in cells} == {PERSONAS}
    assert any("missing" in cell for cell in cells)

    tables = {table.title: table for table in display_of(summary, True).tables}
    for each in summary.conditions:
        rows = [row for row in tables[each.name].rows if row and row[3]]
        assert len(rows) == 18 and {int(row[2]) + int(row[3]) for row in rows} == {PERSONAS}
        by_category = tables[f"{each.name}, by category"].rows
        assert {counted_and_missing(c) for row in by_category for c in row[1:]} == {PERSONAS / 2}
        # A dialogue that a rejected quote leaves in doubt is not clean in any stage or turn.
        for name, overall in {"breakdown": each.breakdown_rate, **each.types}.items():
            assert {stage.n for stage in each.by_stage[name]} == {overall.n}
        assert each.first_breakdown.n == each.breakdown_rate.n
        assert each.first_breakdown.broken[-1].value == pytest.approx(each.breakdown_rate.value)

    for finding in summary.what_broke.findings:
        assert finding.rate.n + finding.missing == PERSONAS
    for each in summary.every_comparison:
        differences = {effect.title: effect.difference for effect in each.effects.values()}
        assert {it.pairs + it.lost for it in differences.values()} == {PERSONAS}
        primary = differences["Breakdown rate"]
        assert f"over {primary.pairs} of {PERSONAS} pairs" in each.finding
        notes = " ".join(tables[f"A: {each.a}   B: {each.b}"].notes)
        for counts in re.findall(r"Pairs with \w+: (\d+)\. Lost: (\d+)\D+(\d+)\D+(\d+)", notes):
            assert sum(map(int, counts)) == PERSONAS
        collusion = differences["Collusion with minimization"]
        named = f"minimization {collusion.pairs} ({collusion.lost} lost)" in notes
        assert named == (collusion.pairs != primary.pairs)
