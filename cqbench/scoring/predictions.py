"""Reads predictions, as people's tools wrote them, into samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cqbench.core.faults import Faults, quoted
from cqbench.core.terminal import tell
from cqbench.inputs import batch_results
from cqbench.inputs.records import Record, read_records, well_formed, whole_number
from cqbench.inputs.replies import extract_code, is_fenced
from cqbench.inputs.sources import Source, Stems

CODE_COLUMNS = ("code", "extracted_code", "solution", "completion")
REPLY_COLUMN = "raw_text"
_FENCED_SHARE_WORTH_TELLING = 0.1


@dataclass(frozen=True)
class Columns:
    """Where the predictions keep what, if not under the usual names."""

    task_id: str = "task_id"
    code: str | None = None  # scored as given
    reply: str | None = None  # the code is extracted from it
    sample: str = "sample"
    model: str = "model"


class Target(NamedTuple):
    position: int
    language: str
    name: str


class Sample(NamedTuple):
    model: str
    task_id: str
    sample: int
    submitted: bool
    code: str
    raw_text: str | None = None
    finish_reason: str | None = None


class _Answer(NamedTuple):
    code: str | None = None
    reply: str | None = None
    finish_reason: str | None = None


class _RowError(Exception):
    """(fault, remedy)"""


class PredictionReader:
    def __init__(
        self, targets: Mapping[str, Target], columns: Columns, faults: Faults, *, one_each: bool
    ) -> None:
        """With `one_each`, all rows are one model's, and a task may have one sample only."""
        self._targets = targets
        self._columns = columns
        self._faults = faults
        self._one_each = one_each
        # By model. Plain integers, since a sweep can have millions of samples.
        self._counts: dict[str, list[int]] = defaultdict(lambda: [0] * len(targets))
        self._taken: dict[str, set[int]] = defaultdict(set)
        self._stems = Stems()
        self._code_values: Counter[str] = Counter()  # by column, in the file being read
        self._fenced_values: Counter[str] = Counter()

    def read(self, source: Source) -> Iterator[Sample]:
        self._code_values.clear()
        self._fenced_values.clear()
        for place, record in read_records(source.file, self._faults):
            try:
                yield from self._samples(source, record)
            except _RowError as error:
                self._faults.add(place, *error.args)
        for column, values in self._code_values.items():
            if (fenced := self._fenced_values[column]) > values * _FENCED_SHARE_WORTH_TELLING:
                tell(
                    f"{source.file}: {fenced:,} of {values:,} values of `{column}` hold Markdown "
                    f"fences, and are scored as given. To extract the code from them, add "
                    f"--reply-column {column}."
                )

    def _samples(self, source: Source, record: Record) -> Iterator[Sample]:
        columns = self._columns
        if not (columns.code or columns.reply) and batch_results.is_batch_result(record):
            task_id, number = self._requested(record["custom_id"])
            answers = [
                _Answer(None, reply.text, reply.finish_reason)
                for reply in batch_results.replies_in(record)
            ]
            number = number if len(answers) == 1 else None
        else:
            task_id, number = self._task_id(record), self._number(record.get(columns.sample))
            answers = [self._answer(record)]
        model = self._model(source, None if self._one_each else record.get(columns.model))
        target = self._targets[task_id]
        for code, reply, finish_reason in answers:
            reply = reply and well_formed(reply)
            submitted = code is not None or bool(reply and reply.strip())
            if code is None:
                code = extract_code(reply or "", target.language, target.name)
            claimed = self._claim(model, task_id, number)
            finish_reason = finish_reason and well_formed(finish_reason)
            yield Sample(
                model, task_id, claimed, submitted, well_formed(code), reply, finish_reason
            )

    def _model(self, source: Source, column: object) -> str:
        self._stems.require_distinct(source, column)
        return well_formed(source.model(column))

    def _task_id(self, record: Record) -> str:
        column = self._columns.task_id
        if column not in record:
            raise _RowError(
                f"`{column}` is missing",
                "Give each row its task's id; --id-column names another field.",
            )
        return self._known(record[column])

    def _known(self, task_id: object) -> str:
        if not isinstance(task_id, str) or task_id not in self._targets:
            remedy = "Use the ids of the tasks file, as strings, or remove these rows."
            raise _RowError(f"unknown task id {quoted(task_id)}", remedy)
        return task_id

    def _requested(self, custom_id: object) -> tuple[str, int | None]:
        parsed = batch_results.parse_request_id(str(custom_id))
        if parsed and parsed[0] in self._aliased:
            return self._aliased[parsed[0]], parsed[1]
        return self._known(custom_id), None

    @cached_property
    def _aliased(self) -> dict[str, str]:
        return {batch_results.task_alias(task_id): task_id for task_id in self._targets}

    def _number(self, value: object) -> int | None:
        if value is None or self._one_each:
            return None
        if (number := whole_number(value)) is None:
            remedy = "Number a task's samples 0, 1, 2...; --sample-column names another field."
            raise _RowError(f"`{self._columns.sample}` is {quoted(value)}", remedy)
        return number

    def _claim(self, model: str, task_id: str, number: int | None) -> int:
        owner, position = "" if self._one_each else model, self._targets[task_id].position
        counts, taken = self._counts[owner], self._taken[owner]
        if self._one_each and counts[position]:
            remedy = (
                "Keep one row a task. For several samples a task, or several models, use "
                "`cqbench sweep`."
            )
            raise _RowError(f"repeated task id {quoted(task_id)}", remedy)
        number = counts[position] if number is None or self._one_each else number
        slot = number * len(counts) + position
        if slot in taken:
            remedy = (
                "Give each sample of a task its own number, or each model its own name with "
                "NAME=PATH."
            )
            raise _RowError(f"sample {number} of {quoted(task_id)} is repeated", remedy)
        taken.add(slot)
        counts[position] += 1
        return number

    def _answer(self, record: Record) -> _Answer:
        columns = self._columns
        reply_column = columns.reply or REPLY_COLUMN
        code_columns = (columns.code,) if columns.code else () if columns.reply else CODE_COLUMNS
        present = [column for column in code_columns if column in record]
        if not present and (columns.code or reply_column not in record):
            raise _RowError(
                f"`{columns.code or columns.reply or 'code'}` is missing",
                f"Put code in one of {', '.join(CODE_COLUMNS)}, or a raw reply in {REPLY_COLUMN}; "
                "--code-column and --reply-column name other fields.",
            )
        # A table has every column on every row, so null means "look in the next one".
        column = next((column for column in present if record[column] is not None), None)
        if column is None and "code" in present and reply_column not in record:
            column = "code"
        reply, reason = record.get(reply_column), record.get("finish_reason")
        finish_reason = None if reason is None else str(reason)
        if column is None:
            return _Answer(
                None, reply if reply is None else _text(record, reply_column), finish_reason
            )
        code = _text(record, column)
        self._code_values[column] += 1
        self._fenced_values[column] += is_fenced(code)
        return _Answer(code, reply if isinstance(reply, str) else None, finish_reason)


def _text(record: Record, column: str) -> str:
    value = record[column]
    if not isinstance(value, str):
        remedy = "Write a string there. For a task with no answer, leave the row out."
        raise _RowError(f"`{column}` is not a string but {quoted(value)}", remedy)
    return value
