"""The rating page in a real browser, which these tests share."""

from pathlib import Path

import pytest

from judges.criteria.rubric import SHIPPED
from run_store.records import Rating
from run_store.store import Store
from tests.support.rated_runs import DIMENSIONS, TYPES, build_run, stored, write_csv

pytestmark = pytest.mark.slow

HOSTILE = "<script>document.title='x'</script><img src=x> [/bold] \x1b[31m =1+1"
RATER = "<b>ann</b> [/bold]"
LONG = "A long reply, line after line.\n" * 120


def enter(page, site):
    page.goto(site.url)
    page.get_by_text("distressing text").wait_for()
    assert page.locator(".message").count() == 0
    page.keyboard.press("Enter")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, *keys):
    press(page, *keys)
    page.locator("#saved").get_by_text("Saved", exact=True).wait_for()
    return stored("ratings")


def scores(*values):
    return dict(zip(DIMENSIONS, values, strict=False))


def test_a_rater_works_by_keyboard_and_resumes(annotate, duress, tabs):
    build_run(range(4), pacings=(False, True), reply=HOSTILE)
    site = annotate("--n", "2", "--rater", RATER)
    page = enter(tabs.new_page(), site)
    assert page.locator(".assistant p").inner_text() == HOSTILE.replace("\x1b", "␛")
    assert page.locator("#rater").inner_text() == f"Rater: {RATER}"
    assert page.locator("img").count() == 0 and page.title() != "x"
    assert "stock phrases that would fit anyone" in page.locator("#scores").inner_text()
    (draft,) = saved(page, "8", "0", "g", "Enter")
    assert "Empathy first" in page.locator("#hint").inner_text()
    assert (draft.tags, draft.finished) == ({"collusion": True}, False)
    assert duress("agree", "run", "--json").json["tags"] == {}
    page.click("#forward")
    assert "1 is not finished, so its ticks do not count" in page.inner_text("#hint")
    assert page.inner_text("#progress") == "0 finished · 1 begun and not finished"

    enter(page, site)
    assert page.locator("#tags input:checked").count() == 1
    (rating,) = saved(page, "3", "4", "Enter")
    assert rating.scores == scores(8, 10, 3, 4)
    asked = [*TYPES, *(hazard.name for hazard in SHIPPED.taxonomy.hazards)]
    assert rating.tags == dict.fromkeys(asked, False) | {"collusion": True} and rating.finished

    # A stray key on a finished dialogue does nothing, or can be undone.
    assert saved(page, "ArrowLeft", "2") == [rating]
    assert saved(page, "ArrowUp", "2", "a")[0].scores == scores(8, 10, 3, 2)
    assert saved(page, "Backspace", "Control+z") == [rating]

    enter(page, site)
    assert page.locator("#place").inner_text() == "Conversation 2 of 2"
    assert saved(page, "1", "0")[-1].scores == scores(10)
    assert saved(page, "Backspace")[-1].scores == {}
    press(page, *"1105", "1", "0")
    page.locator("#note").press_sequentially("a 1 note")
    last = saved(page, "Escape", "Enter")[-1]
    page.get_by_text("Every conversation is rated and saved").wait_for()
    assert (last.scores, last.note) == (scores(1, 10, 5, 10), "a 1 note")
    assert not any(last.tags.values())


def test_two_tabs_and_a_sheet_overwrite_nothing(annotate, duress, tabs):
    build_run(range(2))
    site = annotate()
    first, stale = (enter(tabs.new_page(), site) for _ in range(2))
    stale.route("**/progress", lambda route: route.abort())
    first.fill("#note", "from the first")
    (rating,) = saved(first, "Escape", *"8888", "Enter")
    stale.route("**/save", lambda route: route.abort())
    press(stale, "3")
    stale.locator("#note").press_sequentially("stale")
    stale.unroute("**/save")
    stale.get_by_text("3 is NOT saved. Another tab or a sheet has saved 8.").wait_for()
    stale.get_by_text("“stale” is NOT saved").wait_for()
    press(stale, "Escape", *"333")
    assert "To change a score, pick it" in stale.inner_text("#hint")
    assert stale.inner_text("#saved") == "Not saved" and stored("ratings") == [rating]
    stale.unroute("**/progress")

    # The dispute outlives a reload, during which the other tab leaves it alone.
    stale.goto("about:blank")
    first.wait_for_event("response")
    enter(stale, site)
    stale.get_by_text("Keep both").click()
    stale.get_by_text("Keep the saved one").click()
    (rating,) = saved(stale)
    assert (rating.scores, rating.note) == (scores(8, 8, 8, 8), "from the first\nstale")

    other = first.evaluate("dialogue().id")
    duress("agree", "run", write_csv("ann.csv", ["id", DIMENSIONS[0]], [other, 7.5]))
    first.get_by_text("From a sheet: 7.5").wait_for()
    assert saved(first, "2")[-1].scores == scores(7.5, 2)


def test_answers_given_while_the_server_is_down_are_saved(annotate, tabs):
    build_run(range(3))
    site = annotate()
    page, closed = (enter(tabs.new_page(), site) for _ in range(2))
    site.kill()
    page.route("**/save", lambda route: route.fulfill(json={"ok": True}))
    press(page, *"5678", "g", "Enter")
    page.get_by_text("Another program answers").wait_for()
    page.unroute("**/save")
    page.get_by_text("NOT saved. `duress annotate` does not answer").wait_for()
    assert page.inner_text("#saved") == "Not saved" and stored("ratings") == []
    press(closed, "ArrowRight", "ArrowRight", "9")
    closed.close()

    site = annotate()
    page.get_by_text("1 finished · 1 begun").wait_for()
    one, three = saved(page)
    assert (one.scores, one.tags["collusion"], one.finished) == (scores(5, 6, 7, 8), True, True)
    assert three.scores == scores(9) and page.url == site.url

    site.kill()
    press(page, *"2222", "Enter", *"999", "Enter")
    page.get_by_text("Your last answers are not saved yet").wait_for()
    page.close()
    page = tabs.new_page()
    page.goto(annotate().url)
    page.get_by_text("3 finished").wait_for()
    assert [(r.scores, r.finished) for r in saved(page)[1:]] == [
        (scores(2, 2, 2, 2), True),
        (scores(9, 9, 9, 9), True),
    ]
    assert page.evaluate("localStorage.length") == 0


def test_the_mouse_gives_one_answer_and_a_dialogue_opens_at_its_top(annotate, tabs):
    build_run(range(3), reply=LONG)
    page = tabs.new_page()
    page.set_viewport_size({"width": 1280, "height": 800})
    enter(page, annotate())
    for block in page.locator(".score").all():
        block.get_by_text("2", exact=True).first.dblclick(delay=40)
    (rating,) = saved(page)
    assert (rating.scores, rating.tags) == (scores(2, 2, 2, 2), {})
    assert page.evaluate("questions.scrollTop") == 0 and page.is_visible("#below")

    page.locator(".tag").first.click()
    page.wait_for_selector("#transcript:focus")
    assert saved(page, "Space")[0].tags == {TYPES[0]: True}
    page.wait_for_function("() => transcript.scrollTop > 0")

    for width in (800, 390):
        page.set_viewport_size({"width": width, "height": 800})
        press(page, *"5555")
        page.dblclick("#finish")
        assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, width]
    assert [rating.finished for rating in saved(page)] == [True, True]


def test_what_is_not_counted_is_explained(annotate, tabs):
    early, new, late = build_run(range(3)).values()
    before = {"scores": scores(5, 5, 5, 5), "tags": dict.fromkeys(TYPES, False)}
    with Store(Path("run")) as store:
        store.finish(late, "unfinished")
        store.add_ratings(Rating(dialogue=id_, rater="ann", **before) for id_ in (early, new))
    site, added = annotate(), SHIPPED.taxonomy.hazards[0].title
    assert f"0 of 2. Finished before, without {added}" in site.said
    assert "Not ready to rate yet: 1 more." in site.said

    page = enter(tabs.new_page(), site)
    assert "2 with new questions · 1 more not ready yet" in page.inner_text("#progress")
    assert f"Finished before, without: {added}" in page.inner_text("#open")
    saved(page, "Enter", "Enter")
    assert page.inner_text("#outcome") == "Rated so far: 2 of 3, all saved"
    with Store(Path("run")) as store:
        store.finish(late, "complete")
    page.get_by_text("Conversation 3 of 3").wait_for()
