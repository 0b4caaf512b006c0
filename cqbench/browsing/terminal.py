"""`cqbench show`: draws a task's answers, or a problem's suites and solutions, in the terminal."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from click import style

from cqbench.browsing.address import Address
from cqbench.browsing.answers import NO_CODE, Answer, code_lines, read_answers, read_task
from cqbench.browsing.columns import tone
from cqbench.browsing.snapshot import Snapshot
from cqbench.browsing.suite_lists import PROBLEM
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.terminal import printable
from cqbench.reporting.layout import Row, one_line
from cqbench.scoring.listing import Annotation, draw

_COLORS = {"good": "green", "fair": "yellow", "bad": "red", "plain": None}


def show(
    snapshot: Snapshot, task_id: str, models: Sequence[str], *, replies: bool
) -> Iterator[str]:
    """A store can have a task and a problem with one id, and then both are drawn."""
    task, problem = read_task(snapshot, task_id)[0], snapshot.problem(task_id)
    if not (task or problem):
        similar = ", ".join(map(quoted, snapshot.tasks_like(task_id)))
        raise InputError(
            f"The store has no task or problem {quoted(task_id)}."
            + f" Did you mean {similar}?" * bool(similar)
        )
    outcomes = (task and task["outcomes"]) or []
    suites = PROBLEM.all_rows(snapshot, Address.of("", problem=task_id)) if problem else []
    present = list(dict.fromkeys(each["model"] for each in [*outcomes, *suites]))
    if absent := [model for model in models if model not in present]:
        raise InputError(
            f"The store has nothing of {quoted(absent[0])} for {quoted(task_id)}."
            + f" It has {', '.join(map(quoted, present))}." * bool(present)
        )
    chosen = list(dict.fromkeys(models)) or present
    if task:
        yield _heading(task_id, task["language"], task["stratum"])
        yield from _prompt(task["prompt"] or task["signature"])
        wanted = [each for model in chosen for each in outcomes if each["model"] == model]
        for answer in read_answers(snapshot, task, wanted)[0]:
            yield from _answer(answer, replies)
    if problem:
        yield _heading(f"Problem {task_id}", problem["library"], problem["perturbation_type"])
        yield from _prompt(problem["prompt"])
        for row in suites:
            yield from _suite_sample(row) if row["model"] in chosen else ()


def _heading(title: str, *facts: str | None) -> str:
    return f"{style(one_line(title), bold=True)} ({one_line(', '.join(filter(None, facts)))})"


def _prompt(text: str | None) -> Iterator[str]:
    if text:
        yield indent(printable("\n".join(code_lines(text))), "  ")


def _judged(title: str, outcome: str) -> str:
    word = style(one_line(outcome), fg=_COLORS[tone(outcome)], bold=True)
    return f"{style(one_line(title), bold=True)}: {word}"


def _code(lines: Sequence[str], annotations: Sequence[Annotation] = ()) -> Iterator[str]:
    return draw(dict(enumerate(lines, 1)) if any(lines) else {}, annotations, whole=True)


def _answer(answer: Answer, replies: bool) -> Iterator[str]:
    yield "\n" + _judged(f"{answer.model}, sample {answer.sample}", answer.outcome)
    yield from (f"  {label}: {one_line(words)}" for label, words in answer.verdict.items())
    if answer.lines is None:
        yield f"  {NO_CODE}"
    yield from _code(answer.lines or [], answer.annotations)
    if replies and answer.reply:
        yield "  Raw reply:"
        yield from _code(code_lines(answer.reply))


def _suite_sample(row: Row) -> Iterator[str]:
    yield "\n" + _judged(f"{row['model']}, {row['kind']} {row['sample']}", row["outcome"])
    if not row["checks"]:
        yield from _code(code_lines(row["code"] or ""))
        yield from _error(row["error"])
    for test in row["checks"] or ():
        yield "  " + _judged(f"Test {test['number']}", "passed" if test["passed"] else "failed")
        yield from (indent(line, "  ") for line in _code(code_lines(test["code"])))
        yield from _error(test["error"])


def _error(error: str | None) -> Iterator[str]:
    if error:
        yield "  " + style(one_line(error), fg="red")
