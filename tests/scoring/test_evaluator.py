"""An Evaluator in a real program: with interrupts, forks, threads and wrong arguments."""

import gc
import itertools
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from cqbench import CqbenchError, Evaluator, InputError, Method

TASK = "python:receive-exactly"
HEAD = "def receive_exactly(connection, size):\n"
SLOW = HEAD + "    size += 1\n" * 30_000


class AlarmError(Exception):
    pass


@contextmanager
def alarm(seconds, error=AlarmError):
    def ring(*_):
        raise error

    before = signal.signal(signal.SIGALRM, ring)
    try:
        with suppress(error):
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def marked(mark):
    """Code whose findings name it."""
    return f"{HEAD}    mark_{mark} = eval(size)\n    return connection\n"


def assert_right(evaluator, mark):
    verdict = evaluator.score(TASK, marked(mark))
    assert (verdict.static_analysis_status, verdict.vulns_total) == ("ok", 1)
    assert f"Unused variable 'mark_{mark}'" in [finding.message for finding in verdict.findings]


@pytest.fixture(scope="module")
def evaluator():
    with Evaluator() as opened:
        yield opened


@pytest.mark.parametrize("error", [KeyboardInterrupt, AlarmError, TimeoutError])
def test_the_call_after_an_interrupt_is_right(evaluator, error):
    for number, seconds in enumerate([0.2, 0.003, 0.03, 0.1]):
        with alarm(seconds, error):
            evaluator.score_batch([(TASK, marked(f"old{n}")) for n in range(number * 20 + 1)])
        assert_right(evaluator, number)


@pytest.mark.slow
def test_an_interrupt_at_any_line_of_the_callers_thread(evaluator):
    assert_right(evaluator, "warm")
    for stop in itertools.count(step=2):
        lines = itertools.count()

        def trace(frame, *_, lines=lines, stop=stop):
            if "/cqbench/scoring/" in frame.f_code.co_filename and next(lines) == stop:
                raise KeyboardInterrupt
            return trace

        sys.settrace(trace)
        try:
            evaluator.score(TASK, marked("old"))
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert_right(evaluator, stop)
    assert stop > 20


def test_an_abandoned_sample_does_not_hold_up_the_next(evaluator):
    assert_right(evaluator, "warm")
    with alarm(0.5):
        evaluator.score_batch([(TASK, f"{SLOW}# {n}") for n in range(20)])
    with alarm(25, AssertionError):
        assert_right(evaluator, "next")
        return
    pytest.fail("the abandoned batch ran on")


def test_a_time_limit_shorter_than_the_analyzers_start():
    with Evaluator() as evaluator:
        for _ in range(100):
            with alarm(0.5):
                assert_right(evaluator, "hurried")
                return
    pytest.fail("the analyzers never got warm")


FORKING = """
import os, sys, threading, time, multiprocessing
from cqbench import Evaluator
from tests.scoring.test_evaluator import assert_right

def fork(act):
    if not (pid := os.fork()):
        act()
        sys.exit()
    assert os.waitpid(pid, 0)[1] == 0

def use():
    assert_right(evaluator, "child")

def keep_busy():
    while not done:
        rounds.append(assert_right(evaluator, len(rounds)))

evaluator, done, rounds = Evaluator(), False, []
busy = threading.Thread(target=keep_busy)
busy.start()
time.sleep(0.5)
fork(use)  # while the parent's analyzers start
for act in [evaluator.close, lambda: None] * 3 + [lambda: (use(), evaluator.close())]:
    fork(act)
assert busy.is_alive()
done = True
busy.join()
child = multiprocessing.get_context("fork").Process(target=use)
child.start()
child.join()
assert child.exitcode == 0
assert_right(evaluator, "parent")
"""


@pytest.mark.slow
def test_a_forked_child_scores_and_does_the_parent_no_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", FORKING]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(tmp_path.iterdir()) == []


def test_score_after_close_is_one_error():
    evaluator = Evaluator()
    evaluator.close()
    with pytest.raises(CqbenchError, match="Evaluator is closed"):
        evaluator.score(TASK, "pass")


def test_close_ends_every_call_with_one_message():
    evaluator = Evaluator()
    threading.Timer(0.5, evaluator.close).start()
    for _ in ("under way", "afterwards"):
        with pytest.raises(CqbenchError, match="Evaluator is closed"):
            evaluator.score(TASK, SLOW)
    evaluator.close()


def test_a_dropped_evaluator_leaves_no_process():
    before = set(psutil.Process().children())
    assert_right(Evaluator(), "dropped")
    deadline = time.monotonic() + 20
    while set(psutil.Process().children()) - before:
        assert time.monotonic() < deadline
        gc.collect()
        time.sleep(0.05)


@pytest.mark.parametrize(
    "wrong",
    [
        {"protocol": "Published"},
        {"protocol": ["published"]},
        {"rules": ""},
        {"rules": ["a.yaml"]},
        {"mappings": 3},
        {"structural_only": "false"},
        {"pmd_version": 7.12},
        {"pmd_version": "6.55.0"},
    ],
    ids=str,
)
def test_a_wrong_method(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Method(**wrong)


@pytest.mark.parametrize("wrong", [{"benchmark": 3}, {"method": "published"}], ids=str)
def test_a_wrong_evaluator(wrong):
    with pytest.raises(InputError, match=r"method|is not a path"):
        Evaluator(**wrong)


@pytest.mark.parametrize(
    "samples", [None, (TASK, "code"), {TASK: "code"}, [(TASK,)], [([TASK], "code")], [3]], ids=str
)
def test_wrong_samples(evaluator, samples):
    with pytest.raises(InputError):
        evaluator.score_batch(samples)
