"""The number of workers follows the machine's CPU quota and memory, also during a run."""

import os
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pytest
import ray

from cqbench import Resources, ToolError
from cqbench.engine import machine, pool, ray_cluster
from cqbench.engine.shards import Partition, ShardQueue
from tests.needs import require_namespace
from tests.support import wait_for
from tests.watched import ON_RAY, Watched, contents, sweep_arguments

pytestmark = pytest.mark.slow

GIB = 1 << 30
V1, V2 = "4:memory:/pod/app\n2:cpu,cpuacct:/pod/app\n0::/\n", "0::/pod/app\n"


@pytest.mark.parametrize(
    ("groups", "files", "workers"),
    [
        (V2, {"pod/app/cpu.max": "max 100000", "pod/app/memory.max": "max"}, 16),
        (V2, {"pod/app/cpu.max": "250000 100000"}, 3),
        (V2, {"pod/app/cpu.max": "800000 100000", "pod/cpu.max": "100000 50000"}, 2),
        (V2, {"pod/memory.max": 8 * GIB, "pod/memory.current": 5 * GIB}, 2),
        (V2, {"memory.max": 8 * GIB, "memory.current": 8 * GIB,
              "memory.stat": f"anon 1\ninactive_file {3 * GIB}\nactive_file {2 * GIB}"}, 4),
        (V2, {"memory.max": GIB // 2}, 1),
        (V1, {"cpu/pod/app/cpu.cfs_quota_us": -1, "cpu/pod/app/cpu.cfs_period_us": 100000}, 16),
        (V1, {"cpu/cpu.cfs_quota_us": 400000, "cpu/cpu.cfs_period_us": 100000}, 4),
        (V1, {"memory/pod/app/memory.limit_in_bytes": 6 * GIB,
              "memory/pod/app/memory.usage_in_bytes": 3 * GIB,
              "memory/pod/app/memory.stat": f"inactive_file 0\ntotal_inactive_file {GIB}"}, 3),
        ("", {"meminfo": f"MemTotal: {64 << 20} kB\nMemAvailable: {7 << 20} kB"}, 5),
    ],
)  # fmt: skip
def test_workers_on_16_cores(tmp_path, monkeypatch, groups, files, workers):
    for name, content in {"self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(machine, "_PROC", tmp_path)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    assert machine.usable_workers() == workers


@pytest.fixture
def in_cgroup(tmp_path):
    """Starts a sweep that sees `tmp_path/cgroup` as its cgroup v2. Nothing is really limited."""
    require_namespace("unshare", "--mount", "mount", "--bind", str(tmp_path), "/sys/fs/cgroup")
    folder, runs = tmp_path / "cgroup", []
    for each in (folder, tmp_path / "temporary"):
        each.mkdir()
    inside = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/fs/cgroup && exec "$@"']

    def start(files, *flags):
        for name, content in files.items():
            (folder / name).write_text(f"{content}\n")
        arguments = sweep_arguments(tmp_path / "store", "--no-cache", "--structural-only", *flags)
        runs.append(Watched(tmp_path / "temporary", arguments, prefix=[*inside, folder]))
        return runs[-1]

    yield start
    for run in runs:
        run.kill()


def named(run, word):
    found = []
    for process in run.processes():
        with suppress(psutil.Error):
            found += [process] * (word in " ".join(process.cmdline()))
    return found


@pytest.mark.parametrize("files", [{"cpu.max": "100000 100000"}, {"memory.max": 2 * GIB}], ids=str)
def test_a_sweep_keeps_to_its_cgroup(in_cgroup, files):
    run = in_cgroup(files, "--shard-size=1")
    groups = set()  # each worker has a process group for its analyzers

    def watch():
        for process in named(run, "scripts.structure"):
            with suppress(ProcessLookupError):
                groups.add(os.getpgid(process.pid))
        return run.driver.poll() is not None

    wait_for(watch)
    run.finish()
    assert len(groups) == 1


def test_a_sweep_goes_on_with_fewer_workers_when_ray_kills_for_memory(in_cgroup, tmp_path):
    """Memory reads as full whenever two workers have analyzers, which are then held still."""
    stat = "anon 0\ninactive_file 0\nactive_file 0\nshmem 0"
    files = {"memory.max": 4 * GIB, "memory.current": GIB, "memory.stat": stat}
    run = in_cgroup(files, "--shard-size=1", *ON_RAY)
    has_struck = False

    def press():
        nonlocal has_struck
        analyzers = set(named(run, "scripts.structure"))
        is_full = len({each.ppid() for each in analyzers}) > 1
        has_struck |= "Memory ran out" in run.messages
        for process in analyzers:
            process.resume() if has_struck and not is_full else process.suspend()
        used = 4 * GIB if is_full else GIB
        for name, content in {"current": used, "stat": stat.replace("0", str(used), 1)}.items():
            (tmp_path / "next").write_text(f"{content}\n")
            (tmp_path / "next").replace(tmp_path / f"cgroup/memory.{name}")

    def is_over():
        with suppress(psutil.Error):
            press()
        return run.driver.poll() is not None

    wait_for(is_over)
    run.finish()
    assert run.messages.count("Memory ran out. Going on with 1 worker.") == 1
    assert sum(row["model"] == "mine" for row in contents(tmp_path / "store")["verdicts"]) == 60


class SmallNode:
    """An executor, and each of its workers. Ray kills any worker past the first `fits`."""

    def __init__(self, fits):
        self._memory = threading.Semaphore(fits)

    def capacity(self):
        return 12

    def worker(self):
        return self

    def await_ready(self, worker):
        time.sleep(0.05)

    def run(self, partition, shard):
        if not self._memory.acquire(blocking=False):
            return ray_cluster._result("killed")
        time.sleep(0.1)
        self._memory.release()
        return shard

    def close(self):
        pass


def run_on(node, monkeypatch):
    def killed(_):
        raise ray.exceptions.OutOfMemoryError("killed")

    monkeypatch.setattr(ray, "get", killed)
    monkeypatch.setattr(pool, "open_executor", contextmanager(lambda *_: (yield node)))
    job = SimpleNamespace(seconds_each=lambda _: 1, warm_up_seconds=lambda _: 0)
    queue = ShardQueue(job, {"a": Partition(30, iter([pa.table({"key": range(30)})]))}, 1)
    done = []
    pool.run_shards(job, queue, Resources(), lambda _, rows: done.extend(rows["key"].to_pylist()))
    return sorted(done)


def test_a_run_goes_on_with_fewer_workers_when_memory_runs_out(monkeypatch, capfd):
    assert run_on(SmallNode(fits=2), monkeypatch) == list(range(30))
    assert capfd.readouterr().err.endswith("Memory ran out. Going on with 2 workers.\n")


def test_a_run_stops_if_not_even_one_worker_fits(monkeypatch):
    with pytest.raises(ToolError, match="ran out of memory"):
        run_on(SmallNode(fits=0), monkeypatch)
