"""`cqbench view` as a process of its own, in a real browser."""

import http.client
import subprocess
import sys

import psutil
import pytest

from cqbench.browsing.address import Address
from tests.browser import MARKUP, PHONE, accessibility_faults, overflows, printed
from tests.browsing.stores import EARLY, LATE, TASKS
from tests.hosts import network
from tests.support import CAREFUL, command_line

pytestmark = pytest.mark.slow

TASK = Address.of("/task", task=TASKS[1])
DIFF = Address.of("/diff", before=EARLY, after=LATE)
PROBLEM = Address.of("/problem", problem=7)
PAGES = [
    *map(Address, ["/", "/tasks", "/samples", "/rules", "/checkpoints", "/suites", "/problems"]),
    Address("/suite-samples"),
    Address.of("/model", model=LATE),
    Address.of("/rule", rule="duplicate-key"),
    *(TASK, DIFF, PROBLEM),
]


def url_of(process):
    said = process.stderr.readline() + process.stderr.readline()
    assert "Listening on" in said, said
    return said.split()[-1]


@pytest.fixture(scope="module")
def server(hostile):
    command = command_line("view", "--store", hostile, "--port=0")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = url_of(process)
            yield process
        finally:
            process.terminate()
        assert (process.communicate()[1], process.returncode) == ("", 0)


def ask(server, method="GET", path="/", **headers):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_only_this_machine_is_answered_and_only_to_read(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    for host in ("localhost", "LOCALHOST:9", "[::1]:9"):
        assert ask(server, Host=host).status == 200
    for host in ("example.test", "127.0.0.1.example.test", "a{b.example.test", "a:b", ""):
        assert ask(server, Host=host).status == 421
    assert ask(server, "POST").status == 405
    for path in ("/", "/docs", "/task?task=%FF%00"):
        policy = ask(server, path=path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "script" not in policy


def test_every_page_is_inert_and_fits_a_phone(server, page):
    page.set_viewport_size(PHONE)
    for address in PAGES:
        page.goto(f"{server.url}{address}")
        assert MARKUP in page.locator("main").text_content(), address
        assert page.locator("script, img").count() == 0
        assert page.locator("details.sql").count() > 0
        assert not overflows(page), address


@pytest.mark.parametrize(
    ("address", "scheme"),
    [
        pytest.param(address, scheme, id=f"{address.path} {scheme}", marks=marks)
        for address in PAGES
        for scheme in ("light", "dark")
        for marks in [
            () if (address, scheme) in ((TASK, "dark"), (DIFF, "light")) else pytest.mark.heavy
        ]
    ],
)
def test_accessibility(server, page, address, scheme):
    page.emulate_media(color_scheme=scheme)
    page.goto(f"{server.url}{address}")
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(ground[4:].partition(",")[0]) < 128) == (scheme == "dark")
    assert accessibility_faults(page) == []


def test_the_keyboard_goes_from_a_rate_to_a_finding_on_its_line(server, page):
    def enter(control):
        for _ in range(80):
            page.keyboard.press("Tab")
            if control.evaluate("each => each === document.activeElement"):
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        pytest.fail("out of the keyboard's reach")

    page.goto(server.url)
    enter(page.get_by_role("link", name="12.5%").first)
    assert page.locator("tbody tr").count() == 1
    # The form sends back the model's name, control characters and all.
    page.get_by_label("Gate").select_option("not clean_strict")
    enter(page.get_by_role("button", name="Show"))
    page.reload()
    assert page.locator("tbody tr").count() == 7
    enter(page.locator("tbody a").first)
    assert MARKUP in page.locator(".line[data-line='3'] + .finding").inner_text()
    assert page.locator(".line .keyword").first.inner_text() == "def"

    page.get_by_role("checkbox").first.press("Space")
    enter(page.get_by_role("button", name="Show side by side"))
    left, right = (each.bounding_box() for each in page.locator(".answer").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_print_keeps_the_last_column_and_the_folds(server, page):
    page.goto(f"{server.url}/samples")
    assert "wiki" in printed(page)
    page.goto(f"{server.url}{TASK}")
    assert "```python" in printed(page)


_READ_PAGE = """
import sys, urllib.request
print(urllib.request.urlopen(sys.argv[1] + "/task?task=python:read-config&model=m").read().decode())
"""


@pytest.mark.heavy
def test_a_store_on_s3(tmp_path):
    store = "--store=s3://bench/viewed"
    with network(tmp_path) as hosts:
        desk = hosts.desk(**hosts.s3())
        flags = ["--benchmark=starter", "--structural-only", "--language=python", store]
        desk.run(*command_line("sweep", f"first={CAREFUL}", *flags))
        url = url_of(desk.start(*command_line("view", store)))
        desk.run(*command_line("sweep", f"m={CAREFUL}", *flags))
        assert "Malformed line" in desk.run(sys.executable, "-c", _READ_PAGE, url).stdout
        assert "From m to first" in desk.run(*command_line("diff", store, "m", "first")).stdout
