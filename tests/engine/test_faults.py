"""Whatever happens to a run, the finished store is that of an undisturbed one."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

import cqbench as api
from cqbench.core.locations import Location
from cqbench.core.paths import home
from cqbench.store.transaction import transaction
from tests.needs import require_namespace
from tests.support import benchmark_flags, cqbench, make_benchmark, read_rows, wait_for, write_rows
from tests.watched import ON_RAY, Watched, contents, sweep_arguments

pytestmark = pytest.mark.slow

SMALL_SHARDS = ("--no-cache", "--shard-size=4")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """Also fills the cache."""
    store = tmp_path_factory.mktemp("undisturbed") / "store"
    cqbench(*sweep_arguments(store))
    return contents(store)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def temporary(tmp_path):
    """Longer than a socket's path can be."""
    folder = tmp_path / ("t" * 110)
    folder.mkdir()
    return folder


@pytest.fixture
def start(temporary):
    runs = []

    def start_one(arguments, **options):
        runs.append(Watched(temporary, arguments, **options))
        return runs[-1]

    yield start_one
    for run in runs:
        run.kill()


def finished_shards(store):
    return list(store.glob("unfinished/*/*.parquet"))


def resume(start, store, *flags):
    """Run again, and check that no finished shard is redone."""
    finished = sum(pq.read_metadata(file).num_rows for file in finished_shards(store))
    again = start(sweep_arguments(store, "--no-cache", *flags))
    again.finish()
    assert re.search(rf"\b{finished} resumed", again.messages)
    assert not finished_shards(store)


def test_killed_analyzers(start, store, undisturbed):
    run = start(sweep_arguments(store, "--no-cache", "--workers=1", "--shard-size=2"))
    unharmed = {"scripts.structure", "warm_pylint", "warm_pmd", "-targets", "submission.c --"}
    first_seen = {}

    def kill_one_of_each():
        shards = len(finished_shards(store))
        for process in run.processes():
            with suppress(psutil.Error):
                line = " ".join(process.cmdline())
                for word in [word for word in unharmed if word in line]:
                    # A server is killed once it is at work; the others live for one batch.
                    is_server = "scripts." in line
                    if not is_server or shards > first_seen.setdefault(word, shards) + 1:
                        process.kill()
                        unharmed.remove(word)
        return not unharmed

    run.until(kill_one_of_each)
    run.finish()
    assert contents(store) == undisturbed


def test_a_killed_actor(start, store, undisturbed):
    run = start(sweep_arguments(store, *SMALL_SHARDS, *ON_RAY))
    jvm = run.process("warm_pmd")
    jvm.suspend()  # so that it cannot end by itself
    actor = jvm.parent()
    assert actor.pid != run.driver.pid
    actor.kill()
    run.finish()
    assert contents(store) == undisturbed


@pytest.mark.parametrize(
    ("number", "flags"),
    [(signal.SIGINT, ON_RAY), (signal.SIGTERM, ("--workers=2",))],
    ids=["Ctrl-C on Ray", "SIGTERM"],
)
def test_interrupted_in_a_shard(start, store, undisturbed, number, flags):
    run = start(sweep_arguments(store, *SMALL_SHARDS, *flags))
    run.until(lambda: finished_shards(store))
    impatient_until = time.monotonic() + 10
    while run.driver.poll() is None and time.monotonic() < impatient_until:
        os.killpg(run.driver.pid, number)
        time.sleep(0.1)
    run.finish(130)
    resume(start, store, "--workers=1")
    assert contents(store) == undisturbed


@pytest.mark.parametrize(
    ("number", "moment"), [(signal.SIGINT, "gcs_server"), (signal.SIGTERM, "raylet/raylet")]
)
def test_interrupted_while_ray_starts(start, store, number, moment):
    run = start(sweep_arguments(store, "--no-cache", *ON_RAY))
    run.process(moment)
    run.driver.send_signal(number)
    run.finish(130)
    assert run.messages.endswith("Run the same command again to resume.\n")


def test_interrupted_in_the_commit(start, store, undisturbed):
    run = start(sweep_arguments(store))
    run.until((store / "data").exists)
    run.driver.terminate()
    run.finish(130)
    assert not (store / "manifest.json").exists()
    start(sweep_arguments(store)).finish()
    assert contents(store) == undisturbed


def test_a_killed_driver(start, store, undisturbed):
    run = start(sweep_arguments(store, *SMALL_SHARDS, *ON_RAY))
    run.until(lambda: finished_shards(store))
    run.process("scripts.structure").suspend()
    run.driver.kill()
    wait_for(lambda: not run.processes())
    run.driver.wait()
    resume(start, store, "--workers=1")
    assert contents(store) == undisturbed


def test_truncated_cache_files(store, tmp_path, undisturbed):
    own = tmp_path / "home"
    shutil.copytree(home(), own, symlinks=True)
    for number, file in enumerate(own.glob("cache/*/*.parquet")):
        os.truncate(file, file.stat().st_size // 2 if number % 2 else 0)
    assert "cached" not in cqbench(*sweep_arguments(store), env={"CQBENCH_HOME": own}).stderr
    assert contents(store) == undisturbed


def test_two_writers_and_a_reader(start, store, undisturbed):
    with transaction(Location.of(store)):
        first = start(sweep_arguments(store))
        first.until(lambda: "Waiting for it to finish" in first.messages)
        second = start(sweep_arguments(store, model="yours"))
        second.until(lambda: "Waiting for it to finish" in second.messages)
    wait_for((store / "manifest.json").exists)
    sizes = set()
    while not sizes or first.driver.poll() is None or second.driver.poll() is None:
        with api.open_store(store) as opened:
            counts = opened.sql("SELECT count(*) AS n FROM gates GROUP BY model")["n"].to_pylist()
            assert len(counts) == len(opened.models)
            sizes.update(counts)
    first.finish()
    second.finish()
    assert sizes == {60}
    both = contents(store)
    for table in ("samples", "verdicts", "findings"):
        assert [row for row in both[table] if row["model"] != "yours"] == undisturbed[table]
    assert sum(row["model"] == "yours" for row in both["verdicts"]) == 60


@pytest.fixture
def small_disk():
    """Mounts a tmpfs in a mount namespace of its own. Gives the way in, and the way to see it."""
    require_namespace("unshare", "--mount", "mount", "-t", "tmpfs", "none", tempfile.gettempdir())
    holders = []

    def mount(folder, size):
        folder.mkdir(parents=True, exist_ok=True)
        script = f'mount -t tmpfs -o size={size} none "$0" && echo && read _'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = subprocess.Popen(["unshare", "--mount", "sh", "-c", script, folder], **pipes)
        holders.append(holder)
        assert holder.stdout.readline()
        return ["nsenter", "--mount", f"--target={holder.pid}"], Path(
            f"/proc/{holder.pid}/root{folder}"
        )

    yield mount
    for holder in holders:
        holder.communicate()


def fill(disk, spare=0):
    with (disk / "ballast").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - spare)


def assert_stopped_for_space(run):
    run.finish(1)
    assert "No space left" in run.messages
    assert "Free some disk space" in run.messages


def test_a_full_store_disk(start, store, small_disk, tmp_path, undisturbed):
    inside, disk = small_disk(store.parent / "disk", "8m")
    fill(disk, spare=100_000)
    arguments = sweep_arguments(store.parent / "disk/store")
    assert_stopped_for_space(start(arguments, prefix=inside))
    (disk / "ballast").unlink()
    start(arguments, prefix=inside).finish()
    assert contents(shutil.copytree(disk / "store", store)) == undisturbed


def test_a_full_cache_disk_costs_no_result(start, store, small_disk, undisturbed):
    inside, disk = small_disk(home() / "cache", "4k")
    fill(disk)
    run = start(sweep_arguments(store), prefix=inside)
    run.finish()
    assert "Could not add to the cache" in run.messages
    assert contents(store) == undisturbed


def test_a_full_scratch_disk_fails_no_sample(start, temporary, small_disk, tmp_path):
    """The sample is small when compressed, so it is pylint that finds the disk full."""
    inside, disk = small_disk(temporary, "8m")
    fill(disk, spare=400_000)
    code = "def run(a):\n    return a\n" + f"# {'x' * 70}\n" * 8000
    predictions = write_rows(tmp_path / "p.jsonl", [{"task_id": "python:a", "code": code}])
    output = tmp_path / "out.jsonl"
    flags = benchmark_flags(make_benchmark(tmp_path, ["python:a"]))
    arguments = ["evaluate", *flags, "--predictions", predictions, "--output", output]
    assert_stopped_for_space(start(arguments, prefix=inside))
    assert [file.name for file in disk.iterdir()] == ["ballast"]
    (disk / "ballast").unlink()
    start(arguments, prefix=inside).finish()
    assert read_rows(output)[0]["static_analysis_status"] == "ok"


def test_a_run_needs_and_opens_only_loopback(start, store, undisturbed):
    require_namespace("unshare", "--net", "ip", "link", "set", "lo", "up")
    inside = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    run = start(sweep_arguments(store, "--no-cache", *ON_RAY), prefix=inside)
    run.process("gcs_server")
    network, listening, unroutable = Path(f"/proc/{run.driver.pid}/net"), set(), set()

    def watch():
        with suppress(OSError):
            for table in ("tcp", "tcp6", "udp", "udp6"):
                for line in (network / table).read_text().splitlines()[1:]:
                    listening.add(line.split()[1].partition(":")[0])
            names, counts = map(str.split, (network / "snmp").read_text().splitlines()[:2])
            unroutable.add(int(counts[names.index("OutNoRoutes")]))
        return run.driver.poll() is not None

    wait_for(watch)
    run.finish()
    assert contents(store) == undisturbed
    loopback = {"0100007F", f"{'0' * 16}FFFF00000100007F", f"{'0' * 24}01000000"}
    assert listening
    assert listening <= loopback
    assert unroutable == {0}, "something tried to reach an address outside"
