"""A real browser for the tests of pages, with checks that every page has to pass."""

import shutil
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.needs import lack

MARKUP = "</pre><script>document.title = 'run'</script><img src=x>"
PHONE = {"width": 400, "height": 800}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def program(name, package):
    if not (path := shutil.which(name)):
        lack(f"no {name}: install {package}, and put it on PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def page(browser):
    """A page that may load nothing from elsewhere, and about which the browser may not complain."""
    page, events = browser.new_page(), []

    def note(request):
        own_server = request.url.startswith(("http://127.0.0.1:", "http://localhost:"))
        if not (own_server or (request.is_navigation_request() and request.url[:5] == "file:")):
            events.append(request.url)

    page.on("request", note)
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    yield page
    title = page.title()
    page.close()
    assert events == []
    assert title != "run"


def accessibility_faults(page, rules=None):
    """What axe-core holds to be serious or critical in what shows; with `rules`, by those only."""
    options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
    return [
        (fault["id"], node["html"][:200], node["failureSummary"])
        for fault in Axe().run(page, options=options).response["violations"]
        for node in fault["nodes"][:3]
        if node["impact"] in ("serious", "critical")
    ]


def overflows(page):
    """Whether the whole page scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def printed(page):
    """The text that is on the sheets when the page is printed on A4."""
    command = [program("pdftotext", "poppler-utils"), "-layout", "-", "-"]
    sheets = page.pdf(format="A4")
    return subprocess.run(command, input=sheets, capture_output=True, check=True).stdout.decode()
