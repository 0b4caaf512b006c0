"""A rollout as trainers describe it, and its verdict. `Reward` and the server share both."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field

from cqbench.core.errors import InputError, ToolError
from cqbench.execution.trials import control_for
from cqbench.rewards.runnable import runnable
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.task_tests import TESTED_LANGUAGE
from cqbench.scoring.verdict import Verdict

_LABEL_FIELDS = ("task_id", "language", "tests")


class Rollout(BaseModel, extra="forbid"):
    text: str = Field(description="A model's reply, or bare code.")
    task_id: str | None = Field(None, description="Used only if there is a benchmark.")
    language: str | None = Field(None, description="Without a task; by default, the fence's.")
    tests: str | list[str] | dict[str, Any] | None = Field(
        None, description="In place of the task's: code that raises if the reply is wrong."
    )
    prompt: str | None = Field(None, description="If the reply may continue the prompt's code.")
    label: str | None = Field(None, description="`task_id` with a benchmark, or else `tests`.")


def plain(value: Any) -> Any:
    """Without NumPy's and pandas' arrays, numbers and NaN for null, as data sets hold them."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return None if isinstance(value, float) and math.isnan(value) else value


def labelled(label: object) -> dict[str, Any]:
    """The fields of a rollout that verl's `ground_truth` or OpenRLHF's label stands for.

    An object has such fields, and a list is of tests; either may be written as JSON.
    """
    label = plain(label)
    if isinstance(label, str) and label.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            label = json.loads(label)
    if isinstance(label, dict):
        fields = {name: plain(label.get(name)) for name in _LABEL_FIELDS}
        return {name: value for name, value in fields.items() if value is not None}
    return {"tests" if isinstance(label, list | tuple) else "label": label}


def verdicts_of(
    evaluator: Evaluator, rollouts: Sequence[Rollout], *, run_tests: bool
) -> list[Verdict]:
    """Raises for a fault of the machine, which must never read as a bad answer."""
    has_tasks = evaluator.has_tasks
    rollouts = [_with_label_as("task_id" if has_tasks else "tests", each) for each in rollouts]
    if has_tasks and not all(each.task_id or each.language or each.tests for each in rollouts):
        raise InputError("There is a benchmark, so each completion needs its `task_id`.")
    verdicts = evaluator.score_batch(
        [(each.task_id if has_tasks else None, each.text) for each in rollouts],
        # With tests the language is settled, whatever the model writes on its fence.
        language=[each.language or (TESTED_LANGUAGE if each.tests else None) for each in rollouts],
        extract=True,
        prompts=[each.prompt for each in rollouts],
        tests=[_tests(each.tests) for each in rollouts] if run_tests else False,
    )
    for verdict in verdicts:
        if verdict.failed_by_machine:
            raise ToolError(f"The analysis keeps being ended from outside: {verdict.failure}")
    doubts = (each.test_error or "" for each in verdicts if each.test_outcome == "inconclusive")
    for control in set(map(control_for, doubts)):
        code = f"def control():\n    {control}  # {uuid4()}, which keeps the cache out of it\n"
        verdict = evaluator.score_text(code, TESTED_LANGUAGE, tests={"code": "control()"})
        if verdict.test_outcome == "inconclusive":
            raise ToolError(f"Tests cannot run on this machine: {verdict.test_error}")
    return verdicts


def _with_label_as(field: str, rollout: Rollout) -> Rollout:
    is_wanted = rollout.label and not getattr(rollout, field)
    return rollout.model_copy(update={field: rollout.label}) if is_wanted else rollout


def _tests(given: str | list[str] | dict[str, Any] | None) -> dict[str, Any] | None:
    if not isinstance(given, dict):
        given = {"code": ("\n".join(given) if isinstance(given, list) else given) or None}
    # Arrow gives a column of objects every row's fields, with null where a row has none.
    tests = {name: value for name, value in given.items() if value is not None}
    if isinstance(tests.get("code"), str):
        tests["code"] = runnable(tests["code"])
    return tests or None
