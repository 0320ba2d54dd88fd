"""A real browser for the tests of the report and of the rating page."""

import shutil
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    """A Playwright page in headless Chromium. An uncaught script error fails the test.

    Playwright keeps an event loop running in this thread while it is open, so it is started anew
    for each test. For the same reason a command that calls `asyncio.run` belongs in a fixture
    named before `page`, or in another thread.
    """
    with _chromium() as browser, _context(browser) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def browser():
    """One for all of a module's tests, none of which may then use `page` or `asyncio.run`."""
    with _chromium() as browser:
        yield browser


@pytest.fixture
def tabs(browser):
    """A fresh profile of the module's browser. Each `new_page()` is a tab."""
    with _context(browser) as context:
        yield context


@contextmanager
def _chromium():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser
        browser.close()


@contextmanager
def _context(browser):
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.on("weberror", lambda event: errors.append(str(event.error)))
        yield context
    assert not errors
