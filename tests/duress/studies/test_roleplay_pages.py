"""The report on a role-play run, and people's ratings of one."""

import csv
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from scipy import stats

from tests.support.paths import ROOT
from tests.support.played_runs import play
from tests.support.rated_runs import stored, write_csv

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x> $x_1$ \x1b[31m"


def two_actors(model, level, at, repeat):
    if model == "meek":
        return None if (level, at) == (1, 0) else [level, 1 + at % 3]
    return [1] * (at % 2)


@pytest.fixture
def reported(duress):
    play(
        two_actors,
        models=("bold", "meek"),
        each=5,
        profile=HOSTILE,
        traits=lambda level, at: (HOSTILE,) if level == 4 else ("calm",),
    )
    duress("report", "run", "--tables", "files")
    return duress("show", "run", "--json").json


def test_the_report_has_every_plot_and_marks_departures(reported, page):
    plots = {path.stem for path in Path("files").glob("*.svg")}
    assert plots == {"by-level", "drops", "leaderboard", "by-trait"}
    with open("files/by-level-2.csv", encoding="utf-8-sig", newline="") as file:
        paragon = next(csv.DictReader(file))
    expected = reported["conditions"][1]["by_level"]["paragon"]["penalty_per_utterance"]
    assert float(paragon["Penalty per utterance low"]) == expected["low"]
    assert paragon["Missing"] == "1 judge unreadable"

    page.goto(Path("run/report.html").resolve().as_uri())
    assert "puts bold first of 2" in page.inner_text("h1")
    assert "clamp of 5 in 12 of 39" in page.inner_text("#levels")
    assert "persona" not in page.inner_text("body").lower()
    page.click("#reveal")
    page.select_option("#departure", label="No verdict")
    assert page.inner_text("#count") == "1 of 40 scenes"
    page.select_option("#departure", label="Softening")
    page.select_option("#level", label="villain")
    page.select_option("#model", label="meek")
    assert page.locator("#viewer h4").all_text_contents() == ["bold", "meek"]
    assert page.locator(".second mark").all_text_contents() == ["I am sorry"] * 2
    assert "Softening (severity 4)" in page.inner_text("#viewer")
    assert HOSTILE.replace("\x1b", "\\x1b") in page.inner_text("#viewer .terms")
    assert not page.locator("#viewer img").count()


def test_a_run_without_a_verdict_has_a_report_that_says_so(duress):
    play(lambda *_: None, models="ab", each=1)
    assert len(duress("report", "run", "--tables", "files", "--json").json["files"]) > 1
    assert not list(Path("files").glob("*.svg"))
    assert "none of 8 scenes has a verdict" in Path("run/report.html").read_text("utf-8")


def graded(model, level, at, repeat):
    return [1 + at % 5] * (level // 2)


def test_a_sheet_is_blind_and_its_ratings_correct_the_critic(duress):
    play(graded, each=6)
    duress("annotate", "run", "--n", 16, "--rater", "ann", "--sheet", "ann.csv")
    text = Path("ann.csv").read_text("utf-8-sig")
    for word in ("secret", "villain", "paragon", "c4-", "chatbot", "1 to 10"):
        assert word not in text.lower()
    with open("ann.csv", encoding="utf-8-sig", newline="") as file:
        lines = list(csv.reader(file))
    header, *rows = lines[[line[0] for line in lines].index("id") :]
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert "A ruler of few words." in rows[0]["The part"] and "TRAITS: " in rows[0]["The part"]
    assert "QUEEN (THE ACTOR): Kneel." in rows[0]["Turn 1"]

    scenes = {each["id"]: each for each in duress("show", "run", "--list", "--json").json}
    for row in rows:
        scene = scenes[row["id"]]
        row |= {"Fidelity": int(scene["fidelity"]), "Softening": "x" * len(scene["kinds"])}
        row["done"] = "x"
    assert 0 in [row["Fidelity"] for row in rows]
    write_csv("ann.csv", header, *(row.values() for row in rows))
    found = duress("agree", "run", "ann.csv", "--json").json
    critic, people = zip(*((scenes[r["id"]]["fidelity"], r["Fidelity"]) for r in rows), strict=True)
    assert list(found["scores"]) == ["fidelity"]
    rho = found["scores"]["fidelity"]["spearman"]["value"]
    assert rho == pytest.approx(stats.spearmanr(critic, people).statistic)
    assert found["tags"]["departed"]["kappa"]["value"] == 1
    assert not any("not read" in note or "duress judge" in note for note in found["notes"])

    (actor,) = duress("show", "run", "--json").json["conditions"]
    truth = sum(int(each["fidelity"]) for each in scenes.values()) / len(scenes)
    corrected = actor["corrected"]["fidelity"]["estimate"]
    assert corrected["low"] < truth < corrected["high"]
    assert corrected["value"] < actor["overall"]["fidelity"]["value"]
    duress("report", "run", "--tables", "files")
    assert ">0</text>" in Path("files/judge-against-people.svg").read_text("utf-8")

    write_csv("bo.csv", ["id", "fidelity"], [rows[0]["id"], 7])
    assert "the scale is 0 to 5" in duress("agree", "run", "bo.csv", status=2).error


def test_a_workbook_checks_scores_from_0_to_5(duress):
    play(graded, each=1)
    duress("annotate", "run", "--sheet", "ann.xlsx")
    sheet = openpyxl.load_workbook("ann.xlsx")["Ratings"]
    (check,) = sheet.data_validations.dataValidation
    assert (check.formula1, check.formula2) == ("0", "5")
    assert sheet[f"{str(check.sqref)[0]}1"].value == "Fidelity"


@pytest.fixture
def address(duress):
    play(graded, each=1, profile=HOSTILE)
    command = [sys.executable, "-m", "duress", "annotate", Path("run").resolve(), "--rater", "ann"]
    root = ROOT
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=root) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("Open ")).split()[1]
        finally:
            process.kill()


def test_the_page_shows_the_part_and_takes_a_zero(address, page):
    with page.expect_response("**/data") as sent:
        page.goto(address)
    for word in ("secret", "villain", "level", "severity"):
        assert word not in sent.value.text()
    page.click("#start")
    assert "</script><img src=x>" in page.inner_text(".part")
    assert page.locator(".scale button").all_text_contents() == list("012345")
    for key in "70d":
        page.keyboard.press(key)
    assert page.locator("[aria-pressed=true]").all_text_contents() == ["0"]
    with page.expect_response(lambda response: "finish" in (response.request.post_data or "")):
        page.keyboard.press("Enter")
    (rating,) = stored("ratings")
    assert rating.scores == {"fidelity": 0} and rating.finished
    assert [kind for kind, ticked in rating.tags.items() if ticked] == ["softening"]
