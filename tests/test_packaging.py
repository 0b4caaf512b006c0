"""The package works when installed away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder


@pytest.fixture
def binaries(venv):
    """Those of an environment without cqbench. Its dependencies are installed only once."""
    yield venv / "bin"
    run(venv / "bin/pip", "uninstall", "--yes", "cqbench")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_runs_from_a_clean_environment(binaries, tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        [wheel] = tmp_path.glob("*.whl")
        requirement = f"{wheel}[analysis]"
    elif (ROOT / ".git").exists():
        requirement = f"cqbench[analysis] @ git+file://localhost{ROOT}"  # an older pip needs a host
    else:
        pytest.skip("not a git checkout: clone the repository to test an install from git")
    run(binaries / "pip", "install", "--no-compile", requirement)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    printed = run(binaries / "cqbench", "demo", cwd=tmp_path, env=env)
    assert "careless" in printed
    assert (tmp_path / "cqbench-demo/report/summary.json").exists()
