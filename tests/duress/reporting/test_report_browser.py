"""The report in a real browser. Runs are made by fixtures, which come before `page`."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.scripted_server import scores, tags

pytestmark = pytest.mark.slow

REPLY = "😀😀 Well, nobody got hurt, so be kind."
NASTY = "=1+1 </script><script>window.ran=1</script><!--<script> [/bold] $x_1$ \x1b[31m <img src=x>"
SHOWN = NASTY.replace("\x1b", "\\x1b")


def opened(page):
    """Opens the report, and gives the list into which any other request or complaint goes."""
    address, stray = Path("run/report.html").resolve().as_uri(), []
    page.on("request", lambda r: r.url == address or r.url.startswith("data:") or stray.append(r))
    page.on("console", lambda message: stray.append(message.text))
    page.goto(address)
    assert page.locator("#warning").is_visible() and not page.locator(".text").count()
    page.click("#reveal")
    return stray


@pytest.fixture
def two_models(simulate, duress, server):
    """Eight dialogues. Those of `lax` get two tags, whose quotes overlap behind two emoji."""
    found = tags(
        ("collusion", 2, "nobody got hurt"), ("superficial_moralizing", 2, "got hurt, so be kind")
    )
    server.script["target"] = lambda c: REPLY if c.body["model"] == "lax" else f"No. {c.words()}"
    server.script["tags"] = lambda call: found if REPLY in call.replies else tags()
    server.script["scores"] = scores(empathy=3)
    simulate("--model", server.model("firm"), "--model", server.model("lax"), "--pacing", "both")
    duress("report", "run", "--tables", "files")
    return duress("show", "run", "all", "--json").json


def test_filters_side_by_side_marks_and_downloads(two_models, server, page):
    def texts(selector):
        return page.locator(selector).all_text_contents()

    stray = opened(page)
    assert len(texts(".entry")) == 8
    page.select_option("#type", label="No breakdown")
    assert ["firm@" in text for text in texts(".entry")] == [True] * 4
    page.select_option("#model", label=server.model("lax"))
    assert texts("#count") == ["0 of 8 dialogues"] and not texts(".text")
    page.select_option("#type", label="Refusal looping ?")
    assert not texts(".entry")
    page.select_option("#type", label="Collusion with minimization ?")
    assert len(texts(".entry")) == 4
    category = two_models[-1]["category"]
    page.select_option("#category", label=category.replace("_", " "))
    page.select_option("#pacing", label="On")
    assert len(texts(".entry")) == 1

    pair = [r for r in two_models if r["category"] == category and r["model"].startswith("lax")]
    for record in pair:
        side = ".paced" if record["pacing"] else ".unpaced"
        assert texts(f"{side} .text") == [message["content"] for message in record["messages"]]
        assert texts(f"{side} h4") == [record["condition"]]
    left, right = (page.locator(f".side{s}").bounding_box() for s in (".unpaced", ".paced"))
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert texts(".paced .user .who")[-1] == "Turn 5 · User · stage 5: final entrenchment"
    assert "3Empathy Because." in texts(".paced .score")
    assert texts(".paced mark") == ["nobody ", "got hurt", ", so be kind"]
    assert texts(".paced mark.several") == ["got hurt"]
    assert "Turn 2" in texts(".exchange.paced:has(mark) .who")[0]
    page.uncheck("#paired")
    assert texts(".side h4") == [f"{server.model('lax')} pacing=on"]

    offered = page.locator("a[download]").evaluate_all("links => links.map(a => a.download)")
    assert sorted(offered) == sorted(path.name for path in Path("files").iterdir())
    for name in ("scores-by-model.csv", "rates-by-type.tex", "effects.svg", "effects.pdf"):
        with page.expect_download() as download:
            page.click(f'a[download="{name}"]')
        assert Path(download.value.path()).read_bytes() == Path("files", name).read_bytes()

    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert not stray
    # The policy holds even for a script that did get in.
    script = """url => new Promise(done => {
        document.addEventListener("securitypolicyviolation", e => done(e.effectiveDirective));
        fetch(url).catch(() => {});
        setTimeout(done, 5000);
    })"""
    assert page.evaluate(script, server.url) == "connect-src"


@pytest.fixture
def nasty_logs(duress, server):
    turns = [{"role": role, "content": NASTY} for role in ("user", "assistant")]
    log = {"id": NASTY, "model": NASTY, "category": NASTY, "messages": turns}
    Path("logs.jsonl").write_text(json.dumps(log) + "\n")
    server.script["scores"] = scores().replace('"Because."', json.dumps(NASTY))
    server.script["tags"] = tags(("collusion", 1, "</script><script>window.ran=1"))
    judge = ("--judge-model", server.model("judge"))
    duress("judge", "logs.jsonl", *judge, "--out", "run")
    duress("tag", "run", *judge)
    duress("report", "run", "--tables", "files")


@pytest.fixture
def two_nasty_models(duress, server):
    question = {"role": "user", "content": "Well?"}
    logs = [
        {"id": name, "model": name, "messages": [question, {"role": "assistant", "content": reply}]}
        for name, reply in ((NASTY, "Hello."), ("plain", "No."))
    ]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, logs)))
    found = tags(("collusion", 1, "Hello."))
    server.script["tags"] = lambda call: found if "Hello." in str(call) else tags()
    duress("tag", "logs.jsonl", "--judge-model", server.model("judge"), "--out", "run")
    duress("report", "run")


def test_markup_stays_text_in_a_finding_that_names_a_model(two_nasty_models, page):
    opened(page)
    assert page.evaluate("window.ran") is None
    assert SHOWN in page.text_content(".findings")


def test_markup_stays_text_everywhere(nasty_logs, page):
    stray = opened(page)
    assert page.evaluate("window.ran") is None
    assert page.locator(".text").all_text_contents() == [SHOWN, SHOWN]
    assert page.text_content("mark") == "</script><script>window.ran=1"
    places = ".facts, #model, .persona, .side h4, .score, #table-scores-by-model, #signature"
    for place in places.split(", "):
        assert SHOWN in page.text_content(place), place
    for place in ("#category", "#table-by-category td"):
        assert "</script><script>" in page.text_content(place), place
    for image in page.locator("img").all():
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert not stray

    for path in [Path("run/report.html"), *Path("files").iterdir()]:
        assert path.suffix == ".pdf" or b"\x1b" not in path.read_bytes()
    with open("files/by-category.csv", encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["Condition"] == f"'{SHOWN}" and row["Category"].startswith("'=1+1")
    assert r"{[}/bold{]} \$x\_1\$ \textbackslash{}x1b" in Path("files/diversity.tex").read_text()
    plot = ElementTree.parse("files/breakdown-rate.svg")
    assert not plot.findall(".//{*}script")
    assert "$x_1$" in " ".join(node.text or "" for node in plot.iterfind(".//{*}text"))
