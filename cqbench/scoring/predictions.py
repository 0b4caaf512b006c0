"""Reads predictions for a benchmark's tasks, for scoring, validation and the report's examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from cqbench.core.faults import Faults, RowError, quoted
from cqbench.core.locations import Location
from cqbench.inputs.answers import Answer, Columns
from cqbench.inputs.groups import Group
from cqbench.inputs.models import Model
from cqbench.inputs.records import Record, read_records, well_formed
from cqbench.inputs.replies.extraction import continued_code, extract_code
from cqbench.inputs.replies.scanner import is_fenced
from cqbench.inputs.samples import SampleReader, Tasks
from cqbench.inputs.sources import Source
from cqbench.languages.registry import LANGUAGES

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

    @classmethod
    def of(cls, task_id: str, number: int, answer: Answer, code: str) -> Self:
        reply = answer.reply
        submitted = bool(answer.column or (reply and reply.strip()))
        raw_text = None if answer.column == "completion" and reply == code else reply
        return cls(task_id, number, submitted, code, raw_text, answer.finish_reason)


class Predictions:
    """Iterate over it for the samples. After that, `reader.models` says whose each group is."""

    def __init__(
        self,
        sources: Iterable[Source],
        targets: Mapping[str, Target],
        columns: Columns,
        tasks_file: Location | None,
        *,
        one_each: bool = False,
    ) -> None:
        """`tasks_file` has the prompts and signatures, for answers that continue them."""
        self._sources = sources
        self._targets = targets
        self._columns = columns
        self._tasks_file = tasks_file
        self.reader = SampleReader(Tasks(targets, self._find_id), columns, one_each=one_each)

    def __iter__(self) -> Iterator[tuple[Group, Sample]]:
        check = CodeCheck(self._columns)
        for group, task_id, number, answer, _ in self.reader.read(self._sources):
            _, language, name = self._targets[task_id]
            code = self._code_in(answer, task_id) if answer.code is None else answer.code
            check.add(group, answer, code, language, name)
            yield group, Sample.of(task_id, number, answer, code)
        check.require_code(self.reader.models)

    def _code_in(self, answer: Answer, task_id: str) -> str:
        _, language, name = self._targets[task_id]
        syntax, text = LANGUAGES[language].reply_syntax, answer.reply or ""
        if not answer.continues:
            return extract_code(text, syntax, name)
        prompt, signature = self._openings.get(task_id, ("", ""))
        return continued_code(text, syntax, name, prompt, signature)

    @cached_property
    def _openings(self) -> dict[str, tuple[str, str]]:
        """Each task's prompt and signature."""
        tasks = read_records(self._tasks_file, Faults()) if self._tasks_file else ()
        return {
            task["task_id"]: (
                well_formed(str(task.get("prompt") or "")),
                well_formed(task["signature"].get("text", "")),
            )
            for _, task in tasks
        }

    def _find_id(self, record: Record, column: str) -> str:
        if column not in record:
            remedy = "Give each row its task's id; --id-column names another field."
            raise RowError(f"`{column}` is missing", remedy)
        task_id = record[column]
        if type(task_id) is int and str(task_id) in self._targets:  # as MBPP's ids are
            return str(task_id)
        if not isinstance(task_id, str) or task_id not in self._targets:
            remedy = "Use the ids of the tasks file, as strings, or remove these rows."
            raise RowError(f"unknown task id {quoted(task_id)}", remedy)
        return task_id


class CodeCheck:
    """A file that is not understood must not be scored as a bad model."""

    def __init__(self, columns: Columns) -> None:
        self._is_told = bool(columns.code)  # that the texts are code, whatever they look like
        self._fenced: Counter[tuple[Group, str | None]] = Counter()
        self._with_code: set[Group] = set()

    def add(self, group: Group, answer: Answer, code: str, language: str, target: str = "") -> None:
        if answer.code is not None and is_fenced(code):
            self._fenced[group, answer.column] += 1
        if group in self._with_code or not code.strip():
            return
        # A reply without code is taken whole, and may be an error's text or a list in a cell.
        syntax = LANGUAGES[language].reply_syntax
        is_marked = answer.code is not None or is_fenced(answer.reply or "")
        if is_marked or syntax.looks_like_code(code) or syntax.defines(target, code):
            self._with_code.add(group)

    def require_code(self, models: Iterable[Model]) -> None:
        if self._is_told:
            return
        faults = Faults()
        for (group, column), count in self._fenced.items():
            # One fenced answer among several is the model's own fault.
            if count > _FENCED_SHARE * group.answers and (count > 1 or group.answers == 1):
                faults.add(
                    group.source.file,
                    f"{count:,} of {group.answers:,} values of `{column}` hold Markdown fences",
                    f"Add --reply-column {column} to take the code out of them, or --code-column "
                    f"{column} to score them as they are.",
                )
        for model in models:
            if self._with_code.isdisjoint(model.groups):
                faults.add(
                    model.groups[0].source.file,
                    f"no reply of {quoted(model.name)} holds code, only reasoning or other text",
                    "If the replies were cut off, generate them again with more tokens. To score "
                    "the texts as they are, name their column with --code-column.",
                )
        faults.check()
