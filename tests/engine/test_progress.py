"""A long run says how far it is: with a bar on a terminal, and plain lines in a log."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

import cqbench as api
from cqbench.core import terminal
from cqbench.engine.jobs import Resources
from cqbench.engine.progress import ProgressEstimate
from tests.support import CARELESS, command_line
from tests.watched import sweep_arguments

pytestmark = pytest.mark.slow

FIGURES = r"(\d+)%, (\d+) of \d+, [\d,.]+/s, \d+:\d\d:\d\d left"


def test_the_share_goes_by_cost_and_moves_within_a_shard():
    now = 0.0
    estimate = ProgressEstimate(40, lambda: now)
    with estimate.running(10, warm_up=0):
        now = 5
        assert estimate.share() == pytest.approx(5 / 40)
        now = 20  # overdue: this machine takes twice the expected time
        assert estimate.share() < 10 / 40
    with suppress(RuntimeError), estimate.running(30, warm_up=0):
        now += 30
        assert estimate.share() == pytest.approx((10 + 15) / 40)
        raise RuntimeError
    with estimate.running(30, warm_up=0):
        assert estimate.share() == pytest.approx((10 + 15) / 40)
    assert estimate.share() == 1


def test_lines_in_a_log(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(terminal, "LOG_INTERVAL_SECONDS", 0)
    resources = Resources(cache=False)
    options = {"benchmark": "starter", "languages": ["c"], "resources": resources}
    api.sweep({"mine": CARELESS}, store=tmp_path / "store", **options).close()
    log = capfd.readouterr().err
    assert re.findall(rf"^Analyzing: {FIGURES}$", log, re.MULTILINE)[-1][0] == "100"
    assert "\x1b" not in log


def test_a_bar_on_a_terminal_moves_before_the_first_shard_ends(tmp_path):
    ours, theirs = pty.openpty()
    command = command_line(*sweep_arguments(tmp_path / "store", "--no-cache", "--language=java"))
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    screen = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=env) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert run.returncode == 0
    text = screen.decode()
    assert "━" in text
    assert len({share for share, done in re.findall(FIGURES, text) if done == "0"}) > 1
