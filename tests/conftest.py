import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from cqbench.analyzers.protocols import LANGUAGES, PROTOCOLS
from cqbench.core.paths import home
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.pins import PMD_VERSION, analyzer_environments, python_environment
from tests.support import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--all-problems", action="store_true", help="all of DS-1000, not a sample")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """The user's installed tools, but a cache of the tests' own."""
    pythons = map(python_environment, PROTOCOLS.values())
    ensure_all([*pythons, *analyzer_environments(LANGUAGES, PMD_VERSION)])
    folder = tmp_path_factory.mktemp("home")
    for shared in ("tools", "downloads"):
        (folder / shared).symlink_to(home() / shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CQBENCH_HOME", str(folder))
        patch.delenv("RAY_ADDRESS", raising=False)
        yield folder


@pytest.fixture(scope="session")
def reference_data():
    """Other people's data, which is read in place."""
    folder = Path(os.environ.get("CQBENCH_REFERENCE_DATA") or ROOT.parent / "shared")
    if not (folder / "data").is_dir():
        reason = f"no reference data at {folder}; set CQBENCH_REFERENCE_DATA"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return folder / "data"


@pytest.fixture(scope="session")
def official(reference_data):
    return reference_data / "cqbench-v1"


@pytest.fixture(scope="session")
def official_rules(official):
    return ["--rules", official / "cqbench/rules/semgrep.json", "--mappings", official / "mappings"]
