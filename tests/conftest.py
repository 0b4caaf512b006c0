import signal
from collections import Counter, defaultdict

import pytest
from hypothesis import settings

from cqbench.core.paths import home
from cqbench.doctor.environments import every_environment
from cqbench.toolchain.install import ensure_all
from tests.needs import reference

pytest_plugins = ["tests.browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--all-problems", action="store_true", help="all of DS-1000, not a sample")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that loads the official rules is slow. Files of slow tests start first."""
    for item in items:
        if "official_rules" in item.fixturenames:
            item.add_marker("slow")
    quick_files = {item.path for item in items if not item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path in quick_files)


def pytest_terminal_summary(terminalreporter):
    """Say why tests were skipped. Each reason names its remedy."""
    files_by_reason = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", ()):
        files_by_reason[report.longrepr[2].removeprefix("Skipped: ")][report.fspath] += 1
    if files_by_reason:
        terminalreporter.section("skipped (see docs/contributing/testing.md)")
    for reason, files in sorted(files_by_reason.items()):
        terminalreporter.line(reason)
        for file, count in sorted(files.items()):
            terminalreporter.line(f"    {count} in {file}")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """The user's installed tools, but a cache of the tests' own."""
    ensure_all(every_environment(suites=False))
    folder = tmp_path_factory.mktemp("home")
    for shared in ("tools", "downloads"):
        (folder / shared).symlink_to(home() / shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CQBENCH_HOME", str(folder))
        patch.delenv("RAY_ADDRESS", raising=False)
        yield folder


@pytest.fixture(scope="session")
def official_rules():
    rules = reference("cqbench-v1/cqbench/rules/semgrep.json")
    return ["--rules", rules, "--mappings", reference("cqbench-v1/mappings")]


@pytest.fixture(scope="session")
def official(official_rules):
    """The official checkout, cut to the 600 tasks of the published experiment."""
    return reference("cqbench-v1/benchmark").parent
