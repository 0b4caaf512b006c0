"""Reads solutions: DS-1000's published answers, or code rollouts."""

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.inputs.answers import Answer, Columns
from cqbench.inputs.replies import fences_in, without_reasoning
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import Stage
from cqbench.suites.problems import Problems
from cqbench.suites.rows import reader_for, sources_of
from cqbench.suites.staging import KEY, Staged, key_of, sorted_by_model

_PYTHON = ("python", "python3", "py")


def stage_solutions(
    given: Given, problems: Problems, columns: Columns, store: Location
) -> list[Staged]:
    reader = reader_for(problems, columns, of_tests=False)
    with Scratch() as scratch:
        stage = Stage(scratch / "solutions", pa.schema(KEY | {"code": pa.large_string()}))
        for row in reader.read(sources_of(given, columns, [store, problems.file], of_tests=False)):
            stage.add(row.group, key_of(row) | {"code": _solution(row.answer)})
        return sorted_by_model(stage, reader.models)


def _solution(answer: Answer) -> str:
    if answer.code is None:
        return _from_reply(answer.reply or "")
    return answer.code if answer.column == "extracted_code" else published_answer(answer.code)


def published_answer(answer: str) -> str:
    """DS-1000's own clean-up. It never strips or dedents: a function's body needs its indent."""
    code = answer.partition("</code>")[0].replace("```python", "").partition("```")[0]
    return code.partition("\nEND SOLUTION")[0].replace("<code>", "")


def _from_reply(reply: str) -> str:
    """The surest mark of code decides: a bare fence often holds the code's output."""
    answer = without_reasoning(reply).rpartition("</think>")[2]
    fences = [fence for fence in fences_in(answer) if fence.content.strip()]
    labelled = [fence.content for fence in fences if fence.info.strip().lower() in _PYTHON]
    before_fences, _, _ = answer.partition("```")
    if "</code>" in before_fences:
        return published_answer(answer.partition("</code>")[0].rpartition("<code>")[2])
    if labelled or "```python" in answer:
        return published_answer(labelled[-1] if labelled else answer.rpartition("```python")[2])
    only_closes = answer.count("```") == 1 and not before_fences.rstrip().endswith((":", "."))
    if fences and not (only_closes and before_fences.strip()):
        return published_answer(fences[0].content)
    return published_answer(answer.rpartition("<code>")[2])
