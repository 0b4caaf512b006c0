"""The one sample reader: from files, as people's tools wrote them, to numbered samples of models.

Each job tells it how to find a task's id in a row, and may give its own function for the answers.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar, cast

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, RowError, quoted
from cqbench.core.terminal import counted, tell
from cqbench.inputs import limits
from cqbench.inputs.answers import Answer, Columns, answers_in
from cqbench.inputs.formats import batches
from cqbench.inputs.formats.entries import Entry, EntryReader, Payload
from cqbench.inputs.groups import SETTINGS, Failure, Group, Origin, run_mark_in, settings_in
from cqbench.inputs.models import Model, name_models
from cqbench.inputs.records import Record, optional_text, whole_number
from cqbench.inputs.sources import Source

Id = TypeVar("Id", bound=Hashable)

_MOST_GROUPS = 20 * limits.MODELS  # a model may come in several pieces
_POSITION_BITS, _NUMBER_BITS = limits.ROWS.bit_length(), 32
_UNNUMBERED = 1 << 31  # above any number that a row may give


@dataclass(frozen=True)
class Tasks(Generic[Id]):
    """What the reader needs to know of a job's tasks."""

    ids: Collection[Id]  # in order
    find_id: Callable[[Record, str], Id]  # in a row, given its id column; raises RowError
    ignored_folders: Collection[str] = ()  # such as `domain`, to leave `domain=x/` out of names
    always_named: Collection[str] = ()  # settings that are part of every model's name


class Row(NamedTuple, Generic[Id]):
    group: Group
    task: Id
    sample: int
    answer: Answer
    record: Record


class SampleReader(Generic[Id]):
    """Call `read`, which raises at its end if anything is wrong, and then use `models`."""

    def __init__(
        self,
        tasks: Tasks[Id],
        columns: Columns,
        *,
        payload: Payload = answers_in,
        one_each: bool = False,
    ) -> None:
        """With `one_each`, all rows are one model's, and a task may have one sample only."""
        self.models: list[Model] = []
        self._tasks = tasks
        self._columns = columns
        self._one_each = one_each
        self._faults = Faults()
        self._entries = EntryReader(tasks.ids, columns, payload, self._faults)
        self._groups: dict[Hashable, Group] = {}
        self._positions: dict[Id, int] = {}
        self._count = 0
        self._missing_columns = {columns.sample, columns.model} - {Columns.sample, Columns.model}

    def read(self, sources: Iterable[Source], unneeded: Collection[str] = ()) -> Iterator[Row[Id]]:
        for source in sources:
            yield from self._read_file(source, unneeded)
        for column in sorted(self._missing_columns):
            remedy = "Check the spelling in --model-column and --sample-column."
            self._faults.add("the input", f"no row has the column {quoted(column)}", remedy)
        self._faults.check()
        self.models = name_models(self._groups.values(), self._tasks.always_named)
        if len(self.models) > limits.MODELS:
            raise self._too_many_models()
        for model in self.models:
            self._require_answers(model)
            yield from self._unanswered_requests(model)
        self._faults.check()

    def tell_what_was_read(self) -> None:
        groups = self._groups.values()
        if formats := sorted({name for group in groups for name in group.formats}):
            samples = counted(sum(group.counts.total() for group in groups), "sample")
            models, tasks = (
                counted(len(self.models), "model"),
                counted(len(self._positions), "task"),
            )
            tell(f"Read {' and '.join(formats)}: {models}, {tasks}, {samples}.")

    def _read_file(self, source: Source, unneeded: Collection[str]) -> Iterator[Row[Id]]:
        groups: dict[Hashable, Group] = {}
        faults_before = self._faults.count
        for place, entry in self._entries.read(source.file, unneeded):
            if self._missing_columns:
                self._missing_columns -= entry.record.keys()
            try:
                yield from self._rows(self._group(source, entry, groups), entry)
            except RowError as error:
                self._faults.add(place, *error.args)
        if not groups and self._faults.count == faults_before:
            self._faults.add(source.file, "it has no rows", "Leave it out, or check what wrote it.")

    def _rows(self, group: Group, entry: Entry) -> Iterator[Row[Id]]:
        task, number = self._task_and_number(entry)
        if self._one_each:
            number = 0
        if entry.is_batch and (served_by := batches.served_by(entry.ids)):
            group.served_by.add(served_by)
        file, mark = group.sources[-1].file.path, run_mark_in(entry.record)
        for answer in entry.answers:
            if answer.error is None or answer.reply:
                group.answers += answer.error is None and bool(answer.code or answer.reply)
                own = None if len(entry.answers) > 1 and not self._one_each else number
                group.origin = Origin(file, own is not None, mark)
                sample = self._add_sample(group, task, own, answer.item)
                yield Row(group, task, sample, answer, entry.record)
            if answer.error is not None:
                # A batch's `custom_id` names the request even where it holds no sample's number.
                known = 0 if entry.is_batch and number is None else number
                key = self._key(task, _UNNUMBERED + len(group.failures) if known is None else known)
                origin = Origin(file, known is not None, mark)
                group.failures[key] = Failure(task, known, answer, origin)

    def _group(self, source: Source, entry: Entry, groups_of_file: dict[Hashable, Group]) -> Group:
        record = {} if self._one_each else entry.record
        model, settings = (
            optional_text(record.get(self._columns.model)) or None,
            settings_in(record),
        )
        if group := groups_of_file.get((model, settings)):
            return group
        ignored = {"model", *self._tasks.ignored_folders}
        folders = tuple(pair for pair in source.cell.items() if pair[0] not in ignored)
        key = source.given_name or source.run, folders, model, settings
        group = groups_of_file[model, settings] = self._groups.setdefault(
            key, Group(folders, model, settings)
        )
        if len(self._groups) > _MOST_GROUPS:
            raise self._too_many_models()
        group.sources.append(source)
        group.formats.add(entry.format)
        group.is_batch |= entry.is_batch
        return group

    def _task_and_number(self, entry: Entry) -> tuple[Id, int | None]:
        if entry.is_batch:
            requested = batches.parse_request_id(str(entry.ids.get(entry.id_column)))
            if requested and requested[0] in self._tasks_by_alias:
                return self._tasks_by_alias[requested[0]], requested[1]
        task = self._tasks.find_id(entry.ids, entry.id_column)
        value = entry.record.get(self._columns.sample)
        if value is None or self._one_each:
            return task, None
        if (number := whole_number(value)) is None:
            remedy = "Number a task's samples 0, 1, 2...; --sample-column names another field."
            raise RowError(f"`{self._columns.sample}` is {quoted(value)}", remedy)
        return task, number

    @cached_property
    def _tasks_by_alias(self) -> dict[str, Id]:
        return {batches.task_alias(str(task)): task for task in self._tasks.ids}

    def _key(self, task: Id, number: int, item: int = 0) -> int:
        """One integer for a sample, or for an item of it: far smaller than a tuple."""
        position = self._positions.setdefault(task, len(self._positions))
        return (item << _NUMBER_BITS | number) << _POSITION_BITS | position

    def _add_sample(self, group: Group, task: Id, number: int | None, item: int = 0) -> int:
        """Returns its number: the given one, or else its place among those of its task."""
        count = group.counts.get(task, 0)
        number = count if number is None else number
        if (key := self._key(task, number, item)) in group.samples:
            if self._one_each:
                remedy = "Keep one row a task. For several samples or models, use `cqbench sweep`."
                raise RowError(f"repeated task id {quoted(task)}", remedy)
            remedy = "Give each sample its own number, or each model its own name with NAME=PATH."
            raise RowError(f"sample {number} of task {quoted(task)} is repeated", remedy)
        group.samples.add(key)
        group.counts[task] = count + (item <= 1)  # a sample's further items are no new samples
        self._count += 1
        if count == limits.SAMPLES_A_TASK or self._count > limits.ROWS:
            raise InputError(
                f"{group.sources[-1].file} has too many samples. The limits are "
                f"{limits.SAMPLES_A_TASK:,} for a task, and {limits.ROWS:,} for one command."
            )
        return number

    def _unanswered_requests(self, model: Model) -> Iterator[Row[Id]]:
        """The failed requests that were not sent again with success, as samples."""
        failures = {key: (g, each) for g in model.groups for key, each in g.failures.items()}
        if not failures:
            return
        answered = sum((group.counts for group in model.groups), Counter[Hashable]())
        failed = {failure.task for _, failure in failures.values()}
        # If no task has two answers, each was asked for once, so an answer follows its failure.
        asks_once = bool(answered.keys() - failed) and max(answered.values()) == 1
        for key, (group, (task, number, answer, origin)) in failures.items():
            if number is None:
                is_answered = bool(answer.reply) or (asks_once and answered[task] > 0)
                number = answered[task]
                while any(self._key(cast(Id, task), number) in g.samples for g in model.groups):
                    number += 1
            else:
                is_answered = any(key in each.samples for each in model.groups)
            if not is_answered:
                answered[task] += 1
                group.origin = origin
                sample = self._add_sample(group, cast(Id, task), number)
                yield Row(group, cast(Id, task), sample, answer, {})

    def _require_answers(self, model: Model) -> None:
        """Without an answer there is no model to score, only a run that went wrong."""
        if any(group.answers for group in model.groups):
            return
        files = ", ".join(str(source.file) for group in model.groups for source in group.sources)
        errors = Counter(each.answer.error for g in model.groups for each in g.failures.values())
        if errors:
            [(error, count)] = errors.most_common(1)
            self._faults.add(
                files,
                f"no request succeeded; {count:,} of {errors.total():,} failed with: {error}",
                "Send the requests again. If these are the errors of a batch, give them together "
                "with its results, as NAME=FOLDER.",
            )
        elif not self._columns.code:
            rows = counted(sum(len(group.samples) for group in model.groups), "row")
            remedy = (
                "Check what wrote the file; --code-column and --reply-column name other fields."
            )
            self._faults.add(files, f"no answer in {rows}", remedy)

    def _too_many_models(self) -> InputError:
        return InputError(
            f"The input has over {limits.MODELS} models, which is the limit for one command. Rows "
            f"are different models if they differ in `{self._columns.model}` or in one of "
            f"{', '.join(SETTINGS)}."
        )
