"""What a killed run was writing goes away with the next run, and what a live one writes stays."""

import json
import signal
import subprocess
import sys

import pytest

from cqbench.core.locations import Location
from tests.support import CAREFUL, STARTER, benchmark_flags, in_process

_KILLED_IN_A_WRITE = """
import os, signal, sys
import pyarrow.fs
from cqbench.cli import main

class Killing(pyarrow.fs.LocalFileSystem):
    def move(self, draft, path):
        if place in path:
            os.kill(os.getpid(), signal.SIGKILL)
        super().move(draft, path)

def kill_in_the_swap(event, arguments):
    is_step = event == "os.rename" and arguments[0].endswith("/new")
    is_end = event == "shutil.rmtree" and str(arguments[0]).endswith(".draft")
    if place == "the swap" and (is_step or is_end):
        os.kill(os.getpid(), signal.SIGKILL)

place = sys.argv.pop(1)
sys.addaudithook(kill_in_the_swap)
pyarrow.fs.LocalFileSystem = Killing
main()
"""
SWEEP = ["sweep", CAREFUL, "--benchmark=starter", "--store=out", "--structural-only"]
EVALUATE = ["evaluate", *benchmark_flags(STARTER), "--predictions", CAREFUL, "--structural-only"]


def kill_at(place, command, folder):
    script = [sys.executable, "-c", _KILLED_IN_A_WRITE, place, *map(str, command)]
    assert subprocess.run(script, cwd=folder, check=False).returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("place", "command"),
    [
        ("verdicts.parquet", SWEEP),
        ("unfinished/", [*SWEEP, "--no-cache"]),
        ("out.jsonl", [*EVALUATE, "--output=out.jsonl"]),
        ("semgrep.yaml", ["subset", "--benchmark=starter", "--size=3", "--output=out"]),
    ],
    ids=["a table", "a checkpoint", "an output", "a benchmark"],
)
@pytest.mark.slow
def test_the_next_run_deletes_a_killed_runs_drafts(tmp_path, place, command):
    mine = tmp_path / ".cqbench-notes.draft"
    mine.touch()
    kill_at(place, command, tmp_path)
    assert set(tmp_path.rglob("*.draft")) > {mine}
    in_process(*command, cwd=tmp_path)
    assert list(tmp_path.rglob("*.draft")) == [mine]
    assert all(any(path.iterdir()) for path in tmp_path.rglob("*") if path.is_dir())


@pytest.mark.slow
def test_the_next_run_finishes_a_commit_that_was_killed_before_its_views(tmp_path):
    in_process(*SWEEP, "--language=c", cwd=tmp_path)
    kill_at("views.sql", SWEEP, tmp_path)
    in_process(*SWEEP, cwd=tmp_path)
    manifest = (tmp_path / "out/manifest.json").read_text()
    assert (tmp_path / "out/.cqbench/manifest.json").read_text() == manifest
    views = (tmp_path / "out/views.sql").read_text()
    assert all(folder in views for folder in json.loads(manifest)["tables"])
    assert not list(tmp_path.rglob("*.draft"))


@pytest.mark.slow
def test_a_benchmark_that_was_being_replaced_stays_whole_and_leaves_nothing_behind(tmp_path):
    subset = ["subset", "--benchmark=starter", "--size=3", "--output=out", "--overwrite"]
    in_process(*subset, cwd=tmp_path)
    kill_at("the swap", [*subset, "--size=6"], tmp_path)
    assert len((tmp_path / "out/tasks.jsonl").read_text().splitlines()) == 6
    in_process(*subset, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_draft_that_is_being_written_stays(tmp_path):
    with Location.of(tmp_path / "slow").create() as stream:
        Location.of(tmp_path / "quick").write_bytes(b"quick")
        stream.write(b"slow")
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["quick", "slow"]
