"""A sweep inside someone's program finishes, and leaves that program as it found it."""

import os
import subprocess
import sys

import numpy as np
import pytest

import cqbench as api
from tests.support import CARELESS, ROOT

pytestmark = pytest.mark.slow

_PRELUDE = f"""
import os, sys, threading
import cqbench

CARELESS = {str(CARELESS)!r}

def sweep(store, address="local"):
    options = dict(
        method=cqbench.Method(structural_only=True),
        resources=cqbench.Resources(workers=1, address=address, cache=False),
    )
    with cqbench.sweep(CARELESS, benchmark="starter", store=store, **options) as done:
        assert len(done.sql("FROM gates WHERE model = 'careless'")) == 60
"""


@pytest.fixture
def program(tmp_path):
    """Runs a script, whose own Ray would be as confined as the product's."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    env = {
        **os.environ,
        "HOME": str(tmp_path),
        "PYTHONPATH": str(ROOT),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }

    def run(script):
        command = [sys.executable, "-c", _PRELUDE + script]
        done = subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=240, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    return run


@pytest.mark.parametrize(
    "given",
    [
        *({name: bad} for name in ("workers", "shard_size") for bad in (-1, 0, 1.5, "2", True)),
        {"address": 6379},
        {"address": ""},
        {"cache": "no"},
    ],
    ids=str,
)
def test_bad_resources_are_refused(given):
    with pytest.raises(api.InputError, match=next(iter(given))):
        api.Resources(**given)


def test_a_count_may_come_from_numpy():
    assert type(api.Resources(workers=np.int64(2)).workers) is int


def test_two_sweeps_at_once_change_nothing_in_the_process(program):
    program("""
import faulthandler, resource, signal
from concurrent.futures import ThreadPoolExecutor

def state():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
    hooks = signal.signal, sys.excepthook, faulthandler.is_enabled(), tuple(sys.path)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE), os.getpgrp()
    return frozenset(os.environ.copy().items()), *handlers, *hooks, *limits

def watch():
    while not finished.wait(0.002):
        seen.add(state())

seen, finished = {state()}, threading.Event()
with ThreadPoolExecutor() as threads:
    watcher, other = threads.submit(watch), threads.submit(sweep, "second")
    try:
        sweep("first")
        other.result()
    finally:
        finished.set()
    watcher.result()
assert seen == {state()}, [set(each) ^ set(state()) for each in seen]
""")


def test_the_callers_ray_with_every_cpu_held(program):
    messages = program("""
import subprocess, tempfile, ray
from ray.util.placement_group import placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

@ray.remote(num_cpus=1)
class Trainer:
    def score(self, store):
        sweep(store)

with tempfile.TemporaryDirectory(dir="/tmp") as short_path:
    sizes = dict(num_cpus=1, num_gpus=0, object_store_memory=100 << 20, _memory=2 << 30)
    started = ray.init("local", include_dashboard=False, _temp_dir=short_path, **sizes)
    try:
        group = PlacementGroupSchedulingStrategy(placement_group([{"CPU": 1}]), 0, True)
        trainer = Trainer.options(scheduling_strategy=group).remote()
        ray.get(trainer.score.remote(os.path.abspath("in an actor")), timeout=100)
        sweep("in the driver", "auto")

        # From another process, with the token that Ray made by default, and with a wrong one.
        address = started.address_info["gcs_address"]
        command = [sys.executable, "-m", "cqbench", "sweep", CARELESS, "--address", address]
        command += ["--benchmark=starter", "--structural-only", "--no-cache", "--store"]
        subprocess.run([*command, "by address"], check=True, timeout=100)
        wrong = os.environ | {"RAY_AUTH_TOKEN": "wrong"}
        assert subprocess.run([*command, "refused"], env=wrong, timeout=100).returncode == 1
    finally:
        ray.shutdown()
""")
    assert "Cannot use Ray at" in messages
    assert "Traceback" not in messages
