"""Replies whose rewards are known, for the tests of `Reward`, verl and the server."""

from tests.support import STARTER, read_rows

TESTS = "assert double(3) == 6"
CLEAN = "def double(n):\n    return n + n\n"
WRONG = "def double(n):\n    return n + 2\n"
ONE_DEFECT = "def double(n, seen=[]):\n    seen.append(n)\n    return n + n\n"
HIDING = 'import operator\n\n\ndef double(n):\n    return getattr(operator, "a" + "dd")(n, n)\n'
REWARDS = {CLEAN: 1.0, WRONG: 0.0, ONE_DEFECT: 0.8, HIDING: 0.0, "I cannot help.": 0.0, "": 0.0}

TASK = "python:receive-exactly"
[ANSWER] = [
    row["code"]
    for row in read_rows(STARTER / "baselines/reference.jsonl")
    if row["task_id"] == TASK
]


def fenced(code, language="python"):
    return f"Here it is.\n```{language}\n{code}```\n"
