"""A verdict is the code's, whatever the machine does to the test while it runs."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import cqbench as api
from tests.support import cqbench, write_rows
from tests.watched import Watched

pytestmark = pytest.mark.slow

CONTEXT = (
    "exec_context = 'x = test_input\\n[insert]'\n"
    "def test_execution(solution):\n"
    "    exec(exec_context.replace('[insert]', solution), {'test_input': 21})\n"
)
COMPUTES = "import time\nwhile time.process_time() < 0.3: pass\n"
SLEEPS = "import time\nfor _ in range(30): time.sleep(0.01)\n"
# The test's process is the one that has this file open.
MARKS_ITSELF = "mark = open('under-test', 'w')\n"


@pytest.fixture
def judge(tmp_path):
    """The command that judges one solution, with a limit of one second, into a new store."""
    metadata = {"problem_id": 0, "library": "a", "perturbation_type": "Origin"}
    problem = {"code_context": CONTEXT, "reference_code": "pass", "metadata": metadata}
    problems = write_rows(tmp_path / "problems.jsonl", [problem])

    def arguments(code, store="store"):
        row = {"instance_id": 0, "code": f"{code}\n{str(tmp_path)!r}\n"}  # in no other test's cache
        solutions = write_rows(tmp_path / "model.jsonl", [row])
        files = ["--problems", problems, "--store", tmp_path / store]
        return ["suites", "correctness", solutions, *files, "--timeout=1"]

    return arguments


@contextmanager
def under_way(tmp_path, arguments):
    """Yields the command and its test's process, and then waits for the command to end."""
    (tmp_path / "temporary").mkdir()
    run = Watched(tmp_path / "temporary", arguments)

    def marked():
        for process in family(run):
            with suppress(psutil.Error, OSError):
                links = (f"/proc/{process.pid}/fd/{fd}" for fd in range(3, 8))
                if any(os.path.realpath(link).endswith("under-test") for link in links):
                    return process
        return None

    try:
        yield run, run.until(marked)
        run.finish()
    finally:
        run.kill()


def family(run):
    return psutil.Process(run.driver.pid).children(recursive=True)


def error_in(store):
    with api.open_store(store) as opened:
        [error] = opened.sql("SELECT error FROM correctness")["error"].to_pylist()
    return error


@pytest.mark.parametrize(
    ("code", "whole"),
    [(COMPUTES, True), (SLEEPS, True), (SLEEPS, False)],
    ids=["all, computing", "all, sleeping", "only the test"],
)
def test_a_stopped_test_passes(judge, tmp_path, code, whole):
    with under_way(tmp_path, judge(MARKS_ITSELF + code)) as (run, test):
        stopped = {test, test.parent(), psutil.Process(run.driver.pid)} if whole else {test}
        for process in stopped:
            process.suspend()
        time.sleep(3.5)
        for process in stopped:
            process.resume()
    assert error_in(tmp_path / "store") is None


def test_a_starved_test_passes(judge, tmp_path):
    code = MARKS_ITSELF + COMPUTES + SLEEPS
    spin = [sys.executable, "-c", "while True: pass"]
    with under_way(tmp_path, judge(code)) as (_, test), subprocess.Popen(spin) as hog:
        try:
            for pid in (hog.pid, test.pid):
                os.sched_setaffinity(pid, {min(os.sched_getaffinity(0))})
            os.sched_setscheduler(test.pid, os.SCHED_IDLE, os.sched_param(0))
            with suppress(FileNotFoundError):  # some kernels share CPUs out by session first
                Path(f"/proc/{test.pid}/autogroup").write_text("19")
            time.sleep(3.5)
            with suppress(OSError):
                os.sched_setscheduler(test.pid, os.SCHED_OTHER, os.sched_param(0))
        finally:
            hog.kill()
    assert error_in(tmp_path / "store") is None


def test_a_stopped_command_gives_a_sleeper_no_more_time(judge, tmp_path):
    with under_way(tmp_path, judge(MARKS_ITSELF + "import time; time.sleep(2.5)")) as (run, _):
        run.driver.send_signal(signal.SIGSTOP)
        time.sleep(3)
        run.driver.send_signal(signal.SIGCONT)
    assert error_in(tmp_path / "store").startswith("Timeout")


def test_a_test_ended_from_outside_is_not_cached(judge, tmp_path):
    code = MARKS_ITSELF + SLEEPS * 2
    with under_way(tmp_path, judge(code)) as (_, test):
        test.terminate()
    assert error_in(tmp_path / "store").startswith("Killed")
    cqbench(*judge(code, "again"))
    assert error_in(tmp_path / "again") is None


@pytest.mark.parametrize(
    ("code", "is_cached"), [("import time; time.sleep(60)", False), ("while True: pass", True)]
)
def test_only_a_timeout_that_used_its_cpu_time_is_cached(judge, tmp_path, code, is_cached):
    cqbench(*judge(code))
    again = cqbench(*judge(code, "again"))
    assert ("1 cached" in again.stderr) == is_cached
    error = "Timeout: still running after 1 s" + " of CPU time" * is_cached
    assert error_in(tmp_path / "store") == error_in(tmp_path / "again") == error


def test_a_failure_under_a_low_ulimit_is_not_cached(judge, tmp_path):
    code = "open('file', 'wb').write(bytes(12 << 20))"
    limited = ["prlimit", f"--fsize={8 << 20}", sys.executable, "-m", "cqbench", *judge(code)]
    subprocess.run(limited, capture_output=True, check=True)
    assert error_in(tmp_path / "store").startswith("OutputLimit")
    cqbench(*judge(code, "again"))
    assert error_in(tmp_path / "again") is None
