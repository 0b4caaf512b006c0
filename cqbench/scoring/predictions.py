"""Reads predictions for a benchmark's tasks, for scoring, validation and the report's examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cqbench.core.faults import Faults, RowError, quoted
from cqbench.inputs.answers import Columns
from cqbench.inputs.models import Group
from cqbench.inputs.records import Record
from cqbench.inputs.replies import extract_code, is_fenced
from cqbench.inputs.samples import SampleReader, Tasks
from cqbench.inputs.sources import Source

_FENCED_SHARE = 0.1  # above this, a column of code is likely to hold raw replies


class Target(NamedTuple):
    position: int
    language: str
    name: str


class Sample(NamedTuple):
    task_id: str
    sample: int
    submitted: bool
    code: str
    raw_text: str | None = None
    finish_reason: str | None = None


class Predictions:
    """Iterate over it for the samples. After that, `reader.models` says whose each group is."""

    def __init__(
        self,
        sources: Iterable[Source],
        targets: Mapping[str, Target],
        columns: Columns,
        *,
        one_each: bool = False,
    ) -> None:
        self._sources = sources
        self._targets = targets
        self._columns = columns
        self.reader = SampleReader(Tasks(targets, self._find_id), columns, one_each=one_each)

    def __iter__(self) -> Iterator[tuple[Group, Sample]]:
        fenced: Counter[tuple[Group, str | None]] = Counter()
        for group, task_id, number, answer, _ in self.reader.read(self._sources):
            code, reply = answer.code, answer.reply
            submitted = code is not None or bool(reply and reply.strip())
            if code is None:
                _, language, name = self._targets[task_id]
                code = extract_code(reply or "", language, name)
            elif is_fenced(code) and not self._columns.code:
                fenced[group, answer.column] += 1
            yield group, Sample(task_id, number, submitted, code, reply, answer.finish_reason)
        _require_code(fenced)

    def _find_id(self, record: Record, column: str) -> str:
        if column not in record:
            remedy = "Give each row its task's id; --id-column names another field."
            raise RowError(f"`{column}` is missing", remedy)
        task_id = record[column]
        if not isinstance(task_id, str) or task_id not in self._targets:
            remedy = "Use the ids of the tasks file, as strings, or remove these rows."
            raise RowError(f"unknown task id {quoted(task_id)}", remedy)
        return task_id


def _require_code(fenced: Counter[tuple[Group, str | None]]) -> None:
    """Scored as given, each raw reply would be a parse error. One among several is the model's."""
    faults = Faults()
    for (group, column), count in fenced.items():
        if count > _FENCED_SHARE * group.answers and (count > 1 or group.answers == 1):
            faults.add(
                group.sources[0].file,
                f"{count:,} of {group.answers:,} values of `{column}` hold Markdown fences",
                f"Add --reply-column {column} to take the code out of them, or --code-column "
                f"{column} to score them as they are.",
            )
    faults.check()
