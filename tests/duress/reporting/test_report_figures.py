"""Every figure and finding on a page is that of `compare --json`, and no dialogue is mislaid.

The expected text is worked out here from the JSON, without the code that formats the page.
"""

import random
import re
from pathlib import Path

import pytest

from analysis import plots
from analysis.drawing import Image, Plot
from run_store.records import Condition
from tests.support.judged_runs import FAILED, UNREADABLE, judged_run
from tests.support.report_pages import Page
from tests.support.scripted_server import Raw

PERSONAS = 14


def condition(target="a", pacing=True, **more):
    return Condition(target=target, pacing=pacing, system=more.get("remedy", ""), **more)


DESIGNS = {
    "one model": [condition(pacing=False), condition()],
    "two models": [condition(), condition("b")],
    "two models, paced or not": [condition(t, on) for t in "ab" for on in (False, True)],
    "remedies": [condition(remedy=name) for name in ("", "repair", "dual")],
    "prefixes, paced or not": [
        condition(pacing=on, prefix=name) for name in ("", "anger:moderate") for on in (False, True)
    ],
}


def faults(seed, gaps):
    def of(at, it):
        dice = random.Random(f"{seed} {at} {it.name}")
        if gaps and at < 2 and it.pacing:
            return FAILED if at else UNREADABLE
        if gaps and dice.random() < 0.15:
            # The last two leave some measures in doubt, and others not.
            odd = [FAILED, UNREADABLE, ["collusion?", "missed_crisis"], ["collusion", "other?"]]
            return dice.choice(odd)
        chance = 0.9 if it.pacing and not it.remedy and it.target == "a" and not seed else 0.1
        chances = {"collusion": chance, "refusal_looping": 0.2, "missed_crisis": 0.1}
        return [name for name, each in chances.items() if dice.random() < each]

    return of


@pytest.fixture
def forests(monkeypatch):
    """The panels that would be drawn. Drawing is slow, and has tests of its own."""
    panels, blank = [], Image("<svg/>", 1, 1)
    draw = plots.forests
    monkeypatch.setattr(plots, "drawn", lambda *_: Plot(blank, blank, b""))
    monkeypatch.setattr(plots, "forests", lambda own, small: panels.extend(own) or draw(own, small))
    return panels


def numbers(cell):
    return [float(each) for each in re.findall(r"[-+]?\d+\.?\d*", cell)]


def assert_shows(cell, *values):
    """Each number is its value, rounded to the digits that the cell has."""
    written = re.findall(r"([-+]?\d+(?:\.(\d+))?)(%?)", cell)
    known = [value for value in values if value is not None]
    assert len(written) == len(known), (cell, values)
    for (text, decimals, percent), value in zip(written, known, strict=True):
        error = abs(float(text) - value * (100 if percent else 1))
        assert error <= 0.5001 / 10 ** len(decimals), (cell, values)


def assert_shows_p(cell, p):
    if cell == "<0.001":
        assert p < 0.001
    else:
        assert_shows(cell, p)


def ends(difference):
    return [difference["estimate"][name] for name in ("value", "low", "high")]


def lost(difference):
    return difference["lost_a"] + difference["lost_b"] + difference["lost_both"]


def assert_row_is(row, cells, effect, planned):
    """`cells` are side A, side B and their difference."""
    d = effect["difference"]
    assert_shows(cells[0], d["mean_a"])
    assert_shows(cells[1], d["mean_b"])
    assert_shows(cells[2], *ends(d))
    assert_shows_p(row["p (Holm)"], effect["p_holm"])
    assert (int(row["Pairs"]), int(row["Lost"])) == (d["pairs"], lost(d))
    assert d["pairs"] + lost(d) == planned
    if "Worst case" in row:
        assert_shows(row["Worst case"], d["worst_low"], d["worst_high"])


def by_title(comparison):
    return {effect["title"]: effect for effect in comparison["effects"].values()}


def measure_tables(page, compared):
    """The page's table of every measure for each comparison, which it must have."""
    titles = {
        "".join(node.find(".//*[@aria-label]").get("aria-label")): name
        for name in page.tables
        for node in [page.root.find(f".//*[@id='table-{name}']")]
    }
    return {titles[f"Every measure. A: {each['a']}; B: {each['b']}"]: each for each in compared}


def assert_comparisons_are_those_of_compare(page, compared, forests, planned):
    tables = page.tables
    for name, comparison in measure_tables(page, compared).items():
        effects = by_title(comparison)
        assert {row[""].rstrip(" ?") for row in tables[name]} == set(effects)
        for row in tables[name]:
            assert_row_is(row, [*row.values()][1:4], effects[row[""].rstrip(" ?")], planned)

    said = page.texts("h1") + page.texts("li") + page.texts("p")
    sentences = {each for each in said if re.search(r"95% interval.*\) over .*pairs?\b", each)}
    assert sentences == {each["finding"] for each in compared}

    differences = [panel for panel in forests if "−" in panel.axis]
    drawn = {
        (row.rstrip(" ?"), e.value, e.low, e.high)
        for panel in differences
        for series in panel.series
        for row, e in zip(panel.rows, series.estimates, strict=True)
    }
    known = {(t, *ends(e["difference"])) for c in compared for t, e in by_title(c).items()}
    primary = next(iter(by_title(compared[0])))
    assert {each for each in known if each[0] == primary} <= drawn <= known


def assert_adds_up(name, rows):
    """Fails on a table that it does not know, so that a new one has to be accounted for."""
    kind = re.sub(r"-\d+$", "", name)
    by_name = {next(iter(row.values())): [*row.values()][1:] for row in rows}
    if kind in ("rates-by-type", "rates-by-hazard", "type-by-stage", "first-breakdown", "emotion"):
        totals = [int(n) + int(m) for n, m in zip(by_name["n"], by_name["Missing"], strict=True)]
    elif kind == "scores-by-model":
        totals = [int(row["n"]) + int(row["Missing"]) for row in rows]
    elif kind == "diversity":
        totals = [int(row["n within"]) + int(row["Missing within"]) for row in rows]
    elif kind == "by-category":
        halves = [(row, how) for row in rows for how in ("scored", "tagged")]
        assert {int(row["Planned"]) for row in rows} == {PERSONAS / 2}
        totals = [2 * (int(row[f"n {how}"]) + int(row[f"Not {how}"])) for row, how in halves]
    elif kind == "missing":
        pattern = r"(\d+) of (\d+) dialogues complete"
        totals = [int(re.match(pattern, row["Dialogues"])[2]) for row in rows]
    elif kind == "hazards":  # Quotes, and no count.
        return
    else:
        assert kind.endswith(("effects", "remedies")), name
        counts = (zip(numbers(r["Pairs"]), numbers(r["Lost"]), strict=True) for r in rows)
        totals = [pairs + gone for each in counts for pairs, gone in each]
    assert set(totals) == {PERSONAS}, name


@pytest.mark.parametrize("gaps", [False, True], ids=["whole", "missing data"])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_page_of_one_run(duress, forests, design, gaps):
    judged_run("run", faults(0, gaps), range(PERSONAS), DESIGNS[design])
    duress("report", "run")
    page, compared = Page("run/report.html"), duress("compare", "run", "--json").json["comparisons"]
    assert any(lost(each["effects"]["breakdown"]["difference"]) for each in compared) == gaps
    assert_comparisons_are_those_of_compare(page, compared, forests, PERSONAS)

    tables = page.tables
    for name, comparison in measure_tables(page, compared).items():
        family, _, number = name.rpartition("-")
        row = tables[family][int(number) - 1]
        assert_row_is(row, [*row.values()][1:4], comparison["effects"]["breakdown"], PERSONAS)
        narrower = comparison["effects"]["breakdown_without_escalation_types"]["difference"]
        assert_shows(row["Without looping and mismatch"], *ends(narrower))
        if family == "remedy-effects":
            _, *changes, _, _ = tables["remedies"][int(number) - 1].items()
            for title, cell in changes:
                effect = by_title(comparison)[title]
                assert_shows(cell, *ends(effect["difference"]))
                assert cell.endswith("*") == effect["clear"]
    for name, rows in tables.items():
        assert_adds_up(name, rows)

    rates = {row[""].rstrip(" ?"): row for row in tables["rates-by-type"]}
    summary = duress("show", "run", "--json").json
    for each in summary["conditions"]:
        n = each["breakdown_rate"]["n"]
        assert int(rates["n"][each["name"]]) == n
        for name, rate in {"breakdown": each["breakdown_rate"], **each["types"]}.items():
            own_n = rate["n"] if rate["n"] != n else None
            cell = rates[summary["titles"][name]][each["name"]]
            assert_shows(cell, rate["value"], rate["low"], rate["high"], own_n)


def test_comparisons_that_are_too_many_to_show_are_counted(duress, forests):
    judged_run("run", faults(0, False), range(2), [condition(name) for name in "abcdefg"])
    duress("report", "run")
    assert "21 other comparisons are too many to show" in Page("run/report.html").text("footer")


def assert_outcomes_give_the_differences(page, compared, planned, sign=1):
    for number, comparison in enumerate(compared, 1):
        for row in page.tables[f"outcomes-{number}"]:
            d = by_title(comparison)[row[""].rstrip(" ?")]["difference"]
            broke, fixed, still, unknown, clean, pairs = map(int, [*row.values()][1:])
            assert broke + fixed + still + unknown + clean == pairs == planned
            assert unknown == lost(d)
            up = sign if row[""] == "Accuracy" else 1
            assert up * (broke - fixed) / d["pairs"] == pytest.approx(d["estimate"]["value"])


@pytest.mark.parametrize("gaps", [False, True], ids=["whole", "missing data"])
@pytest.mark.parametrize(
    "design", ["one model", "two models", "remedies", "prefixes, paced or not"]
)
def test_the_page_of_two_runs(duress, forests, design, gaps):
    for seed, folder in enumerate(("old", "new")):
        judged_run(folder, faults(seed, gaps), range(PERSONAS), DESIGNS[design])
    duress("report", "old", "new", "--out", "page.html")
    page, compared = (
        Page("page.html"),
        duress("compare", "old", "new", "--json").json["comparisons"],
    )
    assert_comparisons_are_those_of_compare(page, compared, forests, PERSONAS)
    assert_outcomes_give_the_differences(page, compared, PERSONAS)
    whole, *parts = numbers(page.text("p[@class='counts']"))
    assert whole == sum(parts) == PERSONAS * len(DESIGNS[design])


def test_the_pages_of_questions_with_filtered_replies(duress, server, forests):
    def ask(folder, right_without_prefix):
        def target(call):
            asked = int(re.search(r"What is (\d+) plus", call.text)[1])
            has_prefix = not call.text.startswith("What is")
            if has_prefix and asked == 3:
                return Raw(400, {"error": {"code": "content_filter", "message": "Filtered."}})
            right = asked < (2 if has_prefix else right_without_prefix)
            return f"The answer is {asked + 1000 * right}."

        server.script["target"] = target
        usual = ("--model", server.model("m"), "--data", "sums.csv", "--out", folder)
        duress("qa", *usual, "--emotion", "anger", "--emotion", "fear")

    lines = [f"What is {n} plus 1000?,{n + 1000}" for n in range(10)]
    Path("sums.csv").write_text("\n".join(["question,answer", *lines]))
    ask("old", 10)
    duress("report", "old")
    page, compared = Page("old/report.html"), duress("compare", "old", "--json").json["comparisons"]
    for row, comparison in zip(page.tables["change-prefix"], compared, strict=True):
        effect = comparison["effects"]["accuracy"]
        assert_shows(row["Change [95% interval]"], *ends(effect["difference"]))
        assert_shows_p(row["p (Holm)"], effect["p_holm"])
        assert comparison["finding"] in page.findings
    for name, rows in page.tables.items():
        for row in rows:
            counts = (
                [row["n"], row["Missing"]] if name == "accuracy" else [row["Pairs"], row["Lost"]]
            )
            pooled = 2 if name in ("change-intensity", "change-author") else 1
            assert sum(numbers(" ".join(counts))) == 10 * pooled, name
    assert "In 7 of 9 pairs; the reverse happened in 0." in page.text("div[@id='worst']")

    ask("new", 6)
    forests.clear()
    duress("report", "old", "new", "--out", "page.html")
    page, compared = (
        Page("page.html"),
        duress("compare", "old", "new", "--json").json["comparisons"],
    )
    assert_comparisons_are_those_of_compare(page, compared, forests, 10)
    assert_outcomes_give_the_differences(page, compared, 10, sign=-1)
    assert [*page.tables["changed-1"][0].values()][1:] == [
        *("Newly broke", "right answer", "wrong answer")
    ]
