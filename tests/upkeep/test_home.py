"""`cqbench cache`, always on a home of the test's own."""

import json
import os
import subprocess
import sys
import time

import pyarrow as pa
import pytest

from cqbench.core.locations import Location
from cqbench.engine.cache import Cache
from cqbench.toolchain.install import build_once
from cqbench.toolchain.suite_pins import SANDBOX
from cqbench.toolchain.use import installing
from tests.support import in_process, snapshot

DIGEST, LONG_AGO = "0123456789abcdef0123", time.time() - 40 * 86_400
_INSTALL = """
import pathlib, sys
from cqbench.toolchain.install import build_once
prefix = pathlib.Path(sys.argv[1])
build_once("tool", prefix, [["mkdir", prefix]], lambda: None)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CQBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def write(file, size=0, when=None):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"x" * size)
    os.utime(file, when and (when, when))
    return file


def environment(prefix, package):
    """As the installers leave it: with a package that it shares with the downloads."""
    download = prefix.parents[1] / "downloads/packages" / package
    for file in (f"{prefix}.lock", f"{download}.lock"):
        write(prefix / file)
    write(prefix / "installed")
    write(prefix / f"conda-meta/{package}.json")
    (prefix / "tool").hardlink_to(write(download / "info/index.json", 1000))
    return prefix, download


def keep(cache, key):
    before = cache.folder.files()
    cache.keep(DIGEST, pa.table({"key": [key], "failure": pa.nulls(1, pa.string())}))
    [file] = [each for each in cache.folder.files() if each not in before]
    os.utime(file.path, (LONG_AGO, LONG_AGO))


def test_prune_keeps_the_facts_that_were_used_lately(home):
    cache = Cache(Location.of(home / "cache"))
    for key in ("used", "forgotten"):
        keep(cache, key)
    assert len(list(cache.claim(DIGEST, {"used"}))) == 1
    assert "Removed 1 cached file" in in_process("cache", "prune").stderr
    list(cache.claim(DIGEST, wanted := {"used", "forgotten"}))
    assert wanted == {"forgotten"}


def test_a_run_goes_on_when_its_cache_is_cleared(home):
    cache = Cache(Location.of(home / "cache"))
    for key in "ab":
        keep(cache, key)
    claiming = cache.claim(DIGEST, wanted := {"a", "b"})
    next(claiming)
    running = write(home / f"unfinished/{DIGEST}/{DIGEST}/{'0' * 24}-0.parquet")
    abandoned = write(running.with_name(f"{'1' * 24}-0.parquet"), when=LONG_AGO)
    in_process("cache", "clear")
    assert (list(claiming), wanted) == ([], {"b"})
    assert (running.exists(), abandoned.exists()) == (True, False)
    keep(cache, "b")


def test_only_unneeded_tools_go_and_the_sizes_add_up(home):
    pinned = environment(SANDBOX.prefix, "new-2-0")
    old = environment(home / "tools/sandbox-0123456789", "old-1-0")
    listed = json.loads(in_process("cache", "info", "--format=json").stdout)
    assert {part["path"]: part["bytes"] for part in listed if part["bytes"]} == {
        f"tools/{prefix.name}": 1000 for prefix, _ in (pinned, old)
    }
    in_process("cache", "clear")
    with installing(home / "tools"):
        assert "being installed" in in_process("cache", "prune").stderr
    assert all(folder.exists() for folder in (*pinned, *old))
    assert "1 tool environment: 1.0 kB" in in_process("cache", "prune").stderr
    assert [folder.exists() for folder in (*pinned, *old)] == [True, True, False, False]
    in_process("cache", "clear", "--tools")
    assert {file.suffix for file in snapshot(home)} == {".lock"}


def test_an_environment_in_use_stays(home):
    prefix = home / "tools/tool-0123456789"
    for _ in ("installs it", "finds it installed"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", _INSTALL, prefix], **pipes) as job:
            job.stdout.readline()
            assert "in use" in in_process("cache", "info").stdout
            assert "is in use, and stays" in in_process("cache", "clear", "--tools").stderr
        assert prefix.exists()
    in_process("cache", "prune")
    assert not prefix.exists()
    build_once("tool", prefix, [["mkdir", prefix]], lambda: None)
    assert (prefix / "installed").exists()


def test_files_of_the_user_stay(home, tmp_path):
    elsewhere = write(tmp_path / f"elsewhere/{'0' * 24}-0.parquet").parent
    write(elsewhere / "installed")
    for name in (
        "notes.txt",
        f"cache/{DIGEST}/mine.parquet",
        f"cache/mine/{'0' * 24}-0.parquet",
        "routes/mine.json",
        "tools/mine-0123456789/installed",
        "tools/linked-0123456789.lock",
        "downloads/packages/mine/info/index.json",
        "downloads/index/mine.json",
        "benchmarks/cqbench-v1/tasks.jsonl",
    ):
        write(home / name, when=LONG_AGO)
    for link in (f"cache/{DIGEST[::-1]}", "tools/linked-0123456789"):
        (home / link).symlink_to(elsewhere)
    before = snapshot(tmp_path), sorted(home.rglob("*"))
    for arguments in (["prune", "--older-than=0"], ["clear", "--tools"]):
        assert "0 cached files and 0 tool environments" in in_process("cache", *arguments).stderr
    assert (snapshot(tmp_path), sorted(home.rglob("*"))) == before


def test_a_linked_folder_of_tools_is_pruned_where_it_lies(home, tmp_path):
    home.mkdir()
    (shared := tmp_path / "shared/tools").mkdir(parents=True)
    (home / "tools").symlink_to(shared)
    pinned, _ = environment(shared / SANDBOX.prefix.name, "new-2-0")
    old, download = environment(shared / "sandbox-0123456789", "old-1-0")
    mine = write(shared / "notes.txt")
    with installing(shared):  # by way of another home
        in_process("cache", "clear", "--tools")
    assert old.exists()
    in_process("cache", "prune")
    assert [each.exists() for each in (pinned, old, download, mine)] == [True, False, True, True]
    assert (home / "tools").is_symlink()


def test_a_home_that_does_not_exist_is_not_made(home):
    assert "holds 0 B" in in_process("cache", "info").stdout
    in_process("cache", "clear", "--tools")
    assert not home.exists()
