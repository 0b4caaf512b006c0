"""A run that is worth a private Ray starts its first worker in the driver, and does not wait."""

import subprocess
import sys

import pytest

from tests.support import cqbench
from tests.watched import contents, sweep_arguments

# Ray is made worth starting, and the first worker waits in its first shard until an actor is up.
DRIVER = """
import threading
from cqbench.cli import main
from cqbench.engine import executors
from cqbench.scoring.worker import Worker

executors.RAY_WORTH_SECONDS = 0
joined, run, await_ready = threading.Event(), Worker.run, executors.RayExecutor.await_ready

def run_here(*arguments):
    print("here", flush=True)
    assert joined.wait(120)
    return run(*arguments)

def await_actor(*arguments):
    await_ready(*arguments)
    print("on Ray", flush=True)
    joined.set()

Worker.run, executors.RayExecutor.await_ready = run_here, await_actor
main()
"""


@pytest.mark.slow
def test_the_driver_and_an_actor_share_the_work(tmp_path):
    flags = ("--structural-only", "--no-cache", "--shard-size=4")
    arguments = map(str, sweep_arguments(tmp_path / "shared", *flags, "--workers=2"))
    printed = subprocess.check_output([sys.executable, "-c", DRIVER, *arguments], text=True)
    assert printed.splitlines()[:2] == ["here", "on Ray"]
    cqbench(*sweep_arguments(tmp_path / "alone", *flags, "--workers=1"))
    assert contents(tmp_path / "shared") == contents(tmp_path / "alone")
