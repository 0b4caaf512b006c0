"""In a batch, each request gets the reply that it would get alone, whatever its neighbours do."""

import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from cqbench.core.paths import PACKAGE
from cqbench.runtime import supervisor
from cqbench.runtime.supervisor import Server, Supervisor

# It runs each request, and says whether it had the room of a new process.
SCRIPT = """
import os
from .runtime.scripts import serving

serving._RESTART_ABOVE_BYTES = 40 << 20
kept = []

def analyze(request):
    had_room = not kept
    exec(request)
    return {"request": request, "had_room": had_room}

serving.serve(lambda _: analyze)
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "runtime").symlink_to(PACKAGE / "runtime")
    (tmp_path / "obedient.py").write_text(SCRIPT)
    monkeypatch.setattr(supervisor, "PACKAGE", tmp_path)
    environment = SimpleNamespace(python=sys.executable, packages=lambda _: tmp_path)
    with closing(Supervisor()) as own:
        yield Server(own, environment, "", "obedient", {})


@pytest.mark.parametrize(
    ("culprit", "failure"),
    [
        ("kept.append(b'x' * (48 << 20))", None),
        ("raise serving.UnfinishedError('gave up')", "gave up"),
        ("kept.append(1); 1 / 0", "ZeroDivisionError: division by zero"),
        ("os._exit(3)", "crashed or ran out of memory (exit status 3)"),
        ("os.kill(os.getpid(), 24)", "used more than 30 s of CPU time"),
    ],
)
def test_a_neighbour_changes_no_reply(server, culprit, failure):
    requests = ["1", culprit, "2", "3"]
    replies = [each if isinstance(each, dict) else str(each) for each in server.ask_each(requests)]
    expected = [{"request": request, "had_room": True} for request in requests]
    expected[1] = failure or expected[1]
    assert replies == expected
