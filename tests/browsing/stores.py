"""The stores that the tests browse, and a reader of the viewer's pages that needs no browser."""

import html
import re
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from cqbench import judge_correctness, judge_faithfulness, sweep
from cqbench.browsing.address import Address
from tests.browser import MARKUP
from tests.support import reply_with, write_rows

HOSTILE = f"{MARKUP} '\"; -- $model | [l](u) \x1b[2J\u202e"
EARLY, LATE = (f"{HOSTILE}/step-{step}" for step in (900, 1000))
SOURCE = f"source {MARKUP}"
CLEAN = "def double(n):\n    total = n + n\n    return total\n"
# pylint quotes the repeated key in its message.
FAULTY = f"def table(n):\n    # {HOSTILE}\n    return {{{MARKUP!r}: n, {MARKUP!r}: 2}}\n"
TASKS = [f"{HOSTILE} {number}" for number in range(8)]


@cache
def hostile_store(session_folder):
    """No benchmark. Two checkpoints, of which the later breaks a rule on seven of eight tasks."""
    folder = session_folder / "hostile"
    rows = [
        {"model": model, "task_id": task, "language": "python"}
        | {"raw_text": f"{HOSTILE}\n```python\n{FAULTY if model == LATE and number else CLEAN}```"}
        | {SOURCE: HOSTILE[-20:] if number < 3 else "wiki", "prompt": f"{HOSTILE} and more"}
        for model in (LATE, EARLY)
        for number, task in enumerate(TASKS)
    ]
    sweep(write_rows(folder / "rows.jsonl", rows), store=folder / "store").close()
    add_suites(folder)
    return folder / "store"


def add_suites(folder):
    raising, settings = f"raise ValueError({HOSTILE!r})", {"store": folder / "store"}
    problem = {
        "metadata": {"problem_id": 7, "library": MARKUP, "perturbation_type": "Origin"},
        "prompt": f"Double it. {HOSTILE}",
        "reference_code": "result = 2 * n\n",
        "code_context": (
            'exec_context = r"""\nn = test_input\n[insert]\n"""\n\n\n'
            "def test_execution(solution):\n"
            "    names = {'test_input': 2}\n"
            "    exec(exec_context.replace('[insert]', solution), names)\n"
            "    assert names['result'] == 4\n"
        ),
    }
    settings["problems"] = write_rows(folder / "problems.jsonl", [problem])
    right = {"setup": "n = 1", "check": "assert result == 2"}
    replies = [reply_with(right), reply_with(right, right | {"check": raising}), "No tests."]
    for judge, column, texts in (
        (judge_faithfulness, "raw_text", replies),
        (judge_correctness, "code", ["result = n + n", raising]),
    ):
        rows = [{"instance_id": 7, "sample": n, column: text} for n, text in enumerate(texts)]
        judge({HOSTILE: write_rows(folder / f"{column}.jsonl", rows)}, **settings).close()


def address_of(link):
    parts = urlsplit(link)
    return Address(parts.path, parse_qsl(parts.query))


def links_in(page):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*?href="(/[^"]*)"', page)]


def text_of(page):
    """Without the SQL."""
    return " ".join(html.unescape(re.sub(r"(?s)<pre>.*?</pre>|<[^>]*>", "", page)).split())
