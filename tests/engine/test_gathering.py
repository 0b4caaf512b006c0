"""No caller of a `Gatherer` is left waiting, whatever becomes of its lanes."""

import threading
import time
from concurrent.futures import Future

import pytest

from cqbench.core.errors import CqbenchError
from cqbench.engine.gathering import Gatherer, Request


class Lanes:
    """It is its own lanes, of which only the first few can start."""

    def __init__(self, sound):
        self.sound, self.starts = sound, []

    def capacity(self):
        return 2

    def lane(self):
        return self

    def start(self):
        self.starts.append(threading.current_thread())
        if threading.current_thread() not in self.starts[: self.sound]:
            raise OSError("no room")
        time.sleep(0.05)

    def run(self, _, payloads):
        time.sleep(0.02)
        return [(each, True) for each in payloads]

    def cancel(self, **_):
        pass

    resume = close = cancel


def ask(gatherer, count=1):
    """Raises TimeoutError in place of a hang."""
    answers = Future()

    def call():
        try:
            answers.set_result(gatherer.call([Request(n, "", 4, n) for n in range(count)]))
        except Exception as error:
            answers.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return answers.result(20)


def test_one_lane_that_starts_is_enough_and_the_other_is_not_tried_on_end():
    lanes = Lanes(sound=1)
    assert ask(Gatherer(lanes), 5) == list(range(5))
    assert len(lanes.starts) == 2


def test_the_end_of_a_batch_is_shared_with_a_lane_that_is_still_busy():
    shards = []

    def run(partition, payloads):
        shards.append(partition)
        time.sleep({"a": 0.1, "b": 0.4}.get(partition, 0))
        return [(each, True) for each in payloads]

    lanes = Lanes(sound=2)
    lanes.run = run
    costs = {"a": 0.01, "b": 0.01, "c": 0.03}
    gatherer = Gatherer(lanes)
    gatherer.call([Request((name, n), name, costs[name], n) for name in costs for n in range(100)])
    gatherer.close()
    assert sorted(shards) == ["a", "b", "c", "c"]


def test_with_no_lane_a_call_raises_and_the_next_tries_again():
    gatherer = Gatherer(lanes := Lanes(sound=0))
    with pytest.raises(OSError, match="no room"):
        ask(gatherer, 5)
    lanes.sound = 9
    assert ask(gatherer) == [0]


def test_a_thread_that_cannot_start_is_not_waited_for(monkeypatch):
    gatherer = Gatherer(Lanes(sound=2))
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            gatherer.call([Request(0, "", 4, 0)])
    assert ask(gatherer, 5) == list(range(5))
    gatherer.close()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_fault_of_its_own_thread_reaches_the_callers():
    lanes = Lanes(sound=2)
    lanes.run = lambda *_: []
    gatherer = Gatherer(lanes)
    with pytest.raises(CqbenchError):
        ask(gatherer)
    gatherer.close()
