"""The package works when installed away from the checkout, and tools install safely."""

import os
import subprocess
import sys

import pytest

from cqbench.core.paths import home
from tests.support import ROOT, STARTER, benchmark_flags, command_line, cqbench, read_rows


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_runs_from_a_clean_environment(tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        [wheel] = tmp_path.glob("*.whl")
        requirement = f"{wheel}[analysis]"
    elif (ROOT / ".git").exists():
        requirement = f"cqbench[analysis] @ git+file://localhost{ROOT}"  # an older pip needs a host
    else:
        pytest.skip("this copy is not a git checkout")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    binaries = tmp_path / "env/bin"
    run(binaries / "pip", "install", "--no-compile", requirement)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    printed = run(binaries / "cqbench", "demo", cwd=tmp_path, env=env)
    assert "careless" in printed
    assert (tmp_path / "cqbench-demo/report/summary.json").exists()


def test_several_processes_install_one_environment_at_once(tmp_path):
    (tmp_path / "downloads").symlink_to(home() / "downloads")
    flags = [
        *benchmark_flags(STARTER),
        "--structural-only",
        "--predictions",
        STARTER / "baselines/careful.jsonl",
    ]
    runs = [
        subprocess.Popen(
            command_line("evaluate", *flags, "--output", tmp_path / f"{number}.jsonl"),
            env={**os.environ, "CQBENCH_HOME": str(tmp_path)},
        )
        for number in range(3)
    ]
    assert [each.wait() for each in runs] == [0, 0, 0]
    first, *others = (read_rows(tmp_path / f"{number}.jsonl") for number in range(3))
    assert others == [first, first]
    assert {
        (row["static_analysis_status"], row["defects_total"], row["clean_strict"]) for row in first
    } == {("skipped", None, None)}
    assert len([each for each in (tmp_path / "tools").iterdir() if each.is_dir()]) == 1


def test_a_failed_install_says_why_and_is_not_taken_for_done(tmp_path):
    env = {"CQBENCH_HOME": tmp_path, "CQBENCH_CONDA_CHANNEL": (tmp_path / "no-channel").as_uri()}
    assert "Could not install" in cqbench("doctor", "--install", env=env, status=1).stderr
    assert cqbench("doctor", env=env).stdout.count("not installed") == 5
