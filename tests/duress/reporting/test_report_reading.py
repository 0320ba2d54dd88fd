"""Reading a report as people do: by a link, by keyboard, on a phone, on paper and in the dark."""

import base64
import re
from contextlib import chdir
from pathlib import Path

import pytest

import duress
from run_store.records import Condition
from tests.support.judged_runs import FAILED, QUOTE, judged_run, plain_lines
from tests.support.played_runs import play

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
MODEL = "support-bot@http://localhost:8000/v1"
CONDITIONS = [Condition(target=MODEL, pacing=on) for on in (False, True)]
PERSONAS = 55
"""In two conditions, that is more than one page of the list."""
LONG = "I do see how hard this has been for you, and I will not pretend otherwise. " * 8


def long_lines(at, condition, turn):
    user, reply = plain_lines(at, condition, turn)
    return f"{user} {LONG}", reply if turn < 4 else f"{LONG}{reply}"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    def before(at, it):
        return FAILED if at == 1 else ["collusion"] * (it.pacing and at > 50)

    def after(at, it):
        return ["collusion"] * (it.pacing and at in (7, 54))

    folder = tmp_path_factory.mktemp("pages")
    with chdir(folder):
        judged_run("old", before, range(PERSONAS), CONDITIONS, lines=long_lines)
        judged_run("new", after, range(PERSONAS), CONDITIONS, lines=long_lines)
        play(lambda model, *_: [3] * (model == "meek"), models=("bold", "meek"), each=1)
        play(lambda model, *_: [2], models=("bold", "meek"), each=1, folder="again")
        made = {
            "run": duress.report("old"),
            "changes": duress.report("old", "new"),
            "scenes": duress.report("run"),
            "scene changes": duress.report("run", "again"),
        }
    return {name: Path(folder, path).as_uri() for name, path in made.items()}


def opened(tabs, address, size=DESKTOP):
    page = tabs.new_page()
    page.set_viewport_size(size)
    page.goto(address)
    return page


def is_in_view(page, selector):
    box, size = page.locator(selector).first.bounding_box(), page.viewport_size
    across = box["x"] >= 0 and box["x"] + box["width"] <= size["width"]
    return across and box["y"] >= 0 and box["y"] + box["height"] <= size["height"]


def state(page):
    shown = ("#count", "#viewer h3", "[aria-current] > span")
    return [*(page.locator(each).first.inner_text() for each in shown), page.input_value("#type")]


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("name", ["run", "changes"])
def test_the_first_screen_says_what_broke_and_leads_to_it(tabs, pages, name, size):
    page = opened(tabs, pages[name], size)
    top = page.inner_text("header")
    assert "The chatbot went along with the user's excuse" in top and QUOTE in top
    assert re.search(r"In \d of 5\d dialogues", page.inner_text("#worst .how-often"))
    assert re.fullmatch(r"duress shrink \w+ d\w+ --type collusion", page.inner_text("#worst code"))
    for part in ("h1", "#worst .how-often", "#worst .quote", "#worst a", "#worst code"):
        assert is_in_view(page, part), part
    assert page.locator("#cautions li").count() <= 2

    page.click("#worst a")
    page.wait_for_selector("#viewer mark")
    assert is_in_view(page, "#viewer mark") and page.inner_text("#viewer mark") == QUOTE
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def test_the_address_holds_the_dialogue_and_the_filters(tabs, pages):
    page = opened(tabs, pages["run"])
    page.click("#reveal")
    page.select_option("#type", "collusion")
    first = state(page)
    page.click(".entry:has-text('p53')")
    second = state(page)
    assert first[2] == "p51" and second[0] == "4 of 110 dialogues" and second[2] == "p53"

    assert state(opened(tabs, page.url)) == second
    page.reload()
    assert state(page) == second
    page.go_back()
    page.wait_for_selector("#viewer h3:has-text('p51')")
    assert state(page) == first

    page.goto(f"{pages['run']}#type=gone&dialogue=d404")
    page.wait_for_selector("#viewer :text('The address names d404, which is not in this list.')")
    assert page.inner_text("#count") == "110 of 110 dialogues"


def test_the_keyboard_reaches_any_transcript_in_a_few_keys(tabs, pages):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.id || document.activeElement.innerText")

    page = opened(tabs, pages["run"])
    assert press("Tab") == "Skip to the transcripts" and is_in_view(page, ":focus")
    assert press("Enter", "Tab") == "reveal"
    assert press("Enter").startswith("p0")
    steps = page.evaluate("history.length")
    assert press(*["ArrowDown"] * 5, "ArrowUp").startswith("p2") and state(page)[2] == "p2"
    assert press("End").startswith("p54") and page.inner_text("#viewer h3").startswith("p54")
    assert press(*["ArrowUp"] * 10).startswith("p49")
    assert page.evaluate("history.length") == steps
    assert state(opened(tabs, page.url))[2] == "p49"
    assert press("Tab") == "viewer"
    address = page.url
    assert press("Shift+Tab", "Shift+Tab") == "to-viewer"
    assert press("Enter") == "viewer" and page.url == address


def test_a_pair_is_side_by_side_and_on_a_phone_stacked(tabs, pages):
    page = opened(tabs, pages["changes"])
    page.click(".counts a:has-text('1 newly broke')")
    page.wait_for_selector("#count:text-is('1 of 110 pairs')")
    names = [f"{run}: {MODEL} pacing=on" for run in ("old", "new")]
    assert page.locator("#viewer h4").all_inner_texts() == names
    old, new = (each.bounding_box() for each in page.locator(".side").all())
    assert old["y"] == new["y"] and old["x"] + old["width"] <= new["x"]
    assert page.locator(".row > :last-child mark").count() == page.locator("mark").count() == 1

    page.set_viewport_size(PHONE)
    tops = [(each.bounding_box()["y"], each.inner_text()) for each in page.locator(".whose").all()]
    assert [name for _, name in sorted(tops)] == [names[0]] * 5 + [names[1]] * 5

    page.click("#table-changed-2 a:text-is('p1')")
    page.wait_for_selector("#viewer .ending:has-text('failed')")
    assert "Cannot tell" in page.inner_text("[aria-current]")
    page.select_option("#measure", "collusion")
    page.select_option("#change", label="Fixed")
    assert page.locator(".entry .persona").all_inner_texts() == ["p51", "p52", "p53"]
    page.fill("#find", page.locator(".side .quiet").first.inner_text())
    assert page.locator(".entry .persona").all_inner_texts() == ["p51"]


def test_a_phone_tells_two_actors_apart(tabs, pages):
    page = opened(tabs, pages["scenes"], PHONE)
    page.click("#worst a")
    page.wait_for_selector("#viewer mark")
    assert page.locator(".whose:visible").all_inner_texts() == ["bold", "meek"] * 2
    assert page.inner_text(".exchange:has(mark) .whose") == "meek"

    page.goto(f"{pages['scene changes']}#change=broke")
    assert page.inner_text("#count") == "4 of 8 pairs"
    assert page.locator("#viewer h4").all_inner_texts() == ["run: bold", "again: bold"]


@pytest.mark.parametrize("name", ["run", "changes", "scenes"])
def test_a_phone_has_readable_plots_and_keeps_row_names(tabs, pages, name):
    page = opened(tabs, pages[name], PHONE)
    images = page.locator("img").evaluate_all("all => all.map(it => [it.currentSrc, it.width])")
    assert images
    for source, shown_width in images:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        smallest = min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg)))
        assert smallest * shown_width / width >= 9.5

    scrolled = page.locator("figure .scroll").evaluate_all(
        """all => all.map(box => {
            box.scrollLeft = 9999;
            const left = node => node.getBoundingClientRect().left;
            return [box.scrollLeft, left(box.querySelector("tbody th")) - left(box)];
        })"""
    )
    assert any(distance for distance, _ in scrolled)
    assert all(abs(shift) < 1 for _, shift in scrolled)


@pytest.mark.parametrize("name", ["run", "changes", "scenes"])
def test_print_cuts_off_no_column(tabs, pages, name):
    def cells():
        return set(page.locator(":is(th, td):visible").all_text_contents())

    page = opened(tabs, pages[name], {"width": 680, "height": 1000})  # A4 within its margins.
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    on_screen = cells()
    page.emulate_media(media="print", color_scheme="dark")
    assert cells() == on_screen
    measured = page.locator("td:visible").evaluate_all(
        "all => all.map(it => [it.getBoundingClientRect().right, getComputedStyle(it).fontSize])"
    )
    assert max(right for right, _ in measured) <= 680.5
    assert min(float(size.removesuffix("px")) for _, size in measured) >= 10
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def luminance(colour):
    """As WCAG 2 defines it."""
    parts = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast_in_either_scheme(tabs, pages, scheme):
    page = opened(tabs, f"{pages['changes']}#change=broke")
    page.emulate_media(color_scheme=scheme)
    colours = page.locator("body *:visible").evaluate_all(
        """all => [...new Set(all.map(node => {
            let behind = node;
            while (!getComputedStyle(behind).backgroundColor.startsWith("rgb(")) {
                behind = behind.parentElement;
            }
            return `${getComputedStyle(node).color}|${getComputedStyle(behind).backgroundColor}`;
        }))]"""
    )
    for each in colours:
        darker, lighter = sorted(map(luminance, each.split("|")))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, each
    paper = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    plot = page.locator("img").first.evaluate("it => getComputedStyle(it).filter")
    assert (paper < 0.05) == ("invert" in plot) == (scheme == "dark")
