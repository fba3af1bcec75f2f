"""Real Chromium for tests of pages: `from tests.browser import chromium, page  # noqa: F401`."""

import os
from urllib.parse import urlsplit

import pytest

from tests import needs

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def chromium():
    """The browser that CHROMIUM names, or else the system's: Playwright's own download is not needed."""
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else ["chromium", "google-chrome"]
    path = needs.program(*names)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A Playwright page that cannot leave this machine. Trying to fails the test, as does a console error.

    A test that expects such problems checks `page.problems` and clears it.
    """
    page = chromium.new_page(viewport={"width": 1280, "height": 800})
    page.problems = problems = []

    def refuse(route):
        problems.append(f"remote request: {route.request.url}")
        route.abort()

    def log(message):
        if message.type == "error":
            problems.append(f"console: {message.text} at {message.location['url']}")

    page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1", "localhost"), refuse)
    page.on("console", log)
    page.on("pageerror", lambda error: problems.append(f"uncaught: {error}"))
    yield page
    page.close()
    assert not problems, "\n".join(problems)
