"""Reads solutions: DS-1000's published answers, or code rollouts."""

import pyarrow as pa

from cqbench.core.faults import Faults, quoted
from cqbench.inputs.records import Record, well_formed
from cqbench.inputs.replies import fences_in, without_reasoning
from cqbench.inputs.sources import Given
from cqbench.suites.problems import Problems
from cqbench.suites.rows import RowReader, sources_of
from cqbench.suites.staging import Stage, Staged

_FIELDS = ("code", "extracted_code", "raw_text")
_PYTHON = ("python", "python3", "py")
_REMEDY = "Put each solution in `code` or `extracted_code`, or a raw reply in `raw_text`, as text."


def read_solutions(given: Given, problems: Problems) -> list[Staged]:
    faults, stage = Faults(), Stage(code=pa.large_string())
    reader = RowReader(problems, faults, of_tests=False)
    for row in reader.read(sources_of(given, of_tests=False)):
        code = _solution(row.record)
        if not any(field in row.record for field in _FIELDS):
            faults.add(row.place, "there is no solution", _REMEDY)
        elif not isinstance(code, str):
            faults.add(row.place, f"the solution is {quoted(code)}", _REMEDY)
        elif reader.is_first(row):
            stage.add(row, code=well_formed(code))
    faults.check()
    return stage.finish()


def _solution(record: Record) -> object:
    answer, extracted, reply = map(record.get, _FIELDS)
    if isinstance(answer, list):
        answer = answer[0] if answer else ""
    if answer is not None:
        return published_answer(answer) if isinstance(answer, str) else answer
    # Where extraction failed, the data sets repeat the whole reply in `extracted_code`.
    if extracted is not None and extracted != reply:
        return extracted
    return _from_reply(reply) if isinstance(reply, str) else "" if reply is None else reply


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
