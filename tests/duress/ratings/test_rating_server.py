"""The rating page's server, over HTTP on loopback."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.rated_runs import DIMENSIONS, TYPES, build_run, stored

RATER = "<b>ann</b> [/bold]"


@pytest.mark.slow
def test_the_data_is_blind_and_only_the_page_may_write(annotate):
    build_run(range(4), pacings=(False, True))
    site = annotate("--n", "2", "--rater", RATER)
    data = site.ask("data")
    assert "script-src 'self'" in data.headers["Content-Security-Policy"]
    for word in ("secret", "pacing", "stage", "category"):
        assert word not in data.text + site.ask("").text
    first, _ = json.loads(data.text)["dialogues"]
    assert first["rating"] == {"scores": {}, "tags": {}, "note": "", "done": False}

    step = {"id": first["id"], "scores": {"empathy": 3}}
    for wrong in (
        {"Origin": "http://other.invalid"},
        {"Origin": None},
        {"Host": "other.invalid", "Origin": "http://other.invalid"},
        {"path": "/guess/"},
    ):
        assert site.ask("save", step, **wrong).status == 403
    assert site.ask("data", Host="other.invalid").status == 403
    assert site.ask("salt", path="/", Host="other.invalid").status == 403
    salt = json.loads(site.ask("salt", path="/").text)["salt"]
    for name in ("data", "progress"):
        assert site.ask(name, path="/guess/").status == 403
        assert site.ask(name, path=f"/{salt}/").status == 403
    undrawn = min(stored("statuses").keys() - {each.dialogue for each in stored("draws")})
    for bad in (
        {"scores": {"empathy": 11}},
        {"tags": {"x": True}},
        {"finish": True},
        {"id": undrawn},
        {"seen": {"transcript": "of an earlier run in this folder"}},
    ):
        assert site.ask("save", step | bad).status == 400
    assert stored("ratings") == []
    assert site.ask("save", step).status == 200
    assert [(r.rater, r.scores) for r in stored("ratings")] == [(RATER, {"empathy": 3})]

    if sys.platform != "win32":
        site.process.terminate()
        assert (
            f"{RATER} has finished 0 of 2. Begun and not finished: 1." in site.process.stdout.read()
        )
        assert site.process.wait() == 0


@pytest.mark.slow
def test_a_restart_keeps_the_port_and_puts_no_secret_in_the_run(annotate):
    build_run(range(2))
    first = annotate()
    key = json.loads(first.ask("data").text)["key"]
    first.kill()
    second = annotate()
    assert second.parts.port == first.parts.port
    assert second.ask("data", path=first.parts.path).status == 403
    shared = b"".join(file.read_bytes() for file in Path("run").iterdir())
    for secret in (key, first.parts.path.strip("/"), second.parts.path.strip("/")):
        assert secret.encode() not in shared
    (private,) = Path("home/rating-pages").iterdir()
    assert key in private.read_text()
    assert sys.platform == "win32" or private.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_two_processes_lose_and_overwrite_nothing(annotate):
    ids = list(build_run(range(8)).values())
    sites = [annotate(), annotate()]
    assert f"--port {sites[0].parts.port} once it is free" in sites[1].said

    def work(side):
        statuses = []
        for id_ in ids:
            mine = {"scores": {"empathy": 1 + side}, "seen": {"scores": {"empathy": None}}}
            statuses.append(sites[side].ask("save", {"id": id_} | mine).status)
            for name in TYPES[side::2]:
                assert sites[side].ask("save", {"id": id_, "tags": {name: True}}).status == 200
        return statuses

    with ThreadPoolExecutor(2) as pool:
        outcomes = list(zip(*pool.map(work, (0, 1)), strict=True))
    ratings = {rating.dialogue: rating for rating in stored("ratings")}
    for id_, statuses in zip(ids, outcomes, strict=True):
        assert sorted(statuses) == [200, 409]
        assert ratings[id_].scores == {"empathy": 1 + statuses.index(200)}
        assert ratings[id_].tags == dict.fromkeys(TYPES, True)

    # A page that was opened before a type was added does not answer for it.
    finish = {"scores": dict.fromkeys(DIMENSIONS, 5), "finish": True, "seen": {"types": TYPES}}
    view = json.loads(sites[0].ask("save", {"id": ids[0]} | finish).text)
    assert view["tags"].keys() == set(TYPES) and view["open"] and not view["done"]


def test_bad_flags_get_one_line(duress):
    build_run(range(2))
    assert "--rater NAME" in duress("annotate", "run", status=2).error
    assert "1 or more" in duress("annotate", "run", "--rater", "a", "--n", 0, status=2).error
    assert ".xlsx" in duress("annotate", "run", "--sheet", "a.pdf", status=2).error
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = duress("annotate", "run", "--rater", "a", "--port", port, status=2).error
    assert f"Port {port} cannot be used" in error
