"""Environments install safely, and one that is not as pinned is found out."""

import os
import subprocess

import pytest

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.core.errors import ToolError
from cqbench.core.paths import home
from cqbench.languages.structure import python_environment
from cqbench.toolchain.install import verify
from tests.support import STARTER, benchmark_flags, command_line, cqbench, read_rows

pytestmark = pytest.mark.slow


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


def test_a_node_with_other_tools_is_found_out(tmp_path, monkeypatch):
    environment = python_environment(PROTOCOLS["corrected"])
    verify(environment)
    other = python_environment(PROTOCOLS["published"]).prefix
    monkeypatch.setenv("CQBENCH_HOME", str(tmp_path))
    environment.prefix.mkdir(parents=True)
    (environment.prefix / "conda-meta").symlink_to(other / "conda-meta")
    with pytest.raises(ToolError, match=r"does not hold .* python 3\.12.*pylint 3\.3\.6"):
        verify(environment)
