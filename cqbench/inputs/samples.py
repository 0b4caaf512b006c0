"""The one sample reader: from files, as people's tools wrote them, to numbered samples of models.

A job gives it the ids of its tasks, and may give its own function for a row's payload.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, RowError, quoted
from cqbench.core.terminal import counted
from cqbench.inputs import batch_results, limits
from cqbench.inputs.answers import Answer, Columns, answers_in
from cqbench.inputs.models import Group, Model, Settings, name_models
from cqbench.inputs.records import Record, read_records, well_formed, whole_number
from cqbench.inputs.sources import Source

Id = TypeVar("Id", bound=Hashable)

# Rows that differ in one of these columns come from different runs.
SETTINGS = (
    *("temp", "temperature", "top_p", "top_k", "thinking_mode", "reasoning_effort"),
    *("checkpoint", "step"),
)


@dataclass(frozen=True)
class Tasks(Generic[Id]):
    """What the reader needs to know of a job's tasks."""

    ids: Collection[Id]  # to recognize the requests that `cqbench prompts` wrote
    find_id: Callable[[Record, str], Id]  # in a row, given its id column; raises RowError
    unnamed_folders: Collection[str] = ()  # keys of key=value folders that name no model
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
        payload: Callable[[Record, Columns], list[Answer]] = answers_in,
        one_each: bool = False,
    ) -> None:
        """With `one_each`, all rows are one model's, and a task may have one sample only."""
        self.models: list[Model] = []
        self._tasks = tasks
        self._columns = columns
        self._payload = payload
        self._one_each = one_each
        self._faults = Faults()
        self._groups: dict[Hashable, Group] = {}
        self._positions: dict[Id, int] = {}
        self._samples = 0
        self._unseen = {columns.sample, columns.model} - {Columns.sample, Columns.model}
        # A request that failed is a sample only if no later row answers it.
        self._failures: dict[Group, dict[int, Row[Id]]] = defaultdict(dict)

    def read(self, sources: Iterable[Source], unneeded: Collection[str] = ()) -> Iterator[Row[Id]]:
        for source in sources:
            yield from self._read_file(source, unneeded)
        for column in sorted(self._unseen):
            remedy = "Check the spelling in --model-column and --sample-column."
            self._faults.add("the input", f"no row has the column {quoted(column)}", remedy)
        self._faults.check()
        self.models = name_models(self._groups.values(), self._tasks.always_named)
        if len(self.models) > limits.MODELS:
            raise self._too_many_models()
        unanswered = {model.name: self._unanswered(model) for model in self.models}
        for model in self.models:
            self._require_answers(model, unanswered[model.name])
            self._require_no_second_attempt(model, unanswered[model.name])
            yield from unanswered[model.name].values()
        self._faults.check()

    def _read_file(self, source: Source, unneeded: Collection[str]) -> Iterator[Row[Id]]:
        groups: dict[Hashable, Group] = {}
        place: Place | None = None
        for place, record in read_records(source.file, self._faults, unneeded):
            if self._unseen:
                self._unseen -= record.keys()
            try:
                yield from self._rows(self._group(source, record, groups), record)
            except RowError as error:
                self._faults.add(place, *error.args)
        if place is None and self._one_each:
            self._group(source, {}, groups)
        elif place is None:
            self._faults.add(source.file, "no usable rows", "Leave it out, or check what wrote it.")

    def _rows(self, group: Group, record: Record) -> Iterator[Row[Id]]:
        columns = self._columns
        if batch_results.is_batch_result(record) and not (columns.code or columns.reply):
            task, number = self._requested(record)
            answers = batch_results.answers_in(record)
        else:
            task = self._tasks.find_id(record, columns.task_id)
            number, answers = self._number(record), self._payload(record, columns)
        if self._one_each:
            number = 0
        elif len(answers) > 1:
            number = None
        for answer in answers:
            if answer.error is None:
                group.answers += answer.code is not None or answer.reply is not None
                yield Row(
                    group, task, self._claim(group, task, number, answer.item), answer, record
                )
            else:
                row = Row(group, task, number or 0, answer, {})
                self._failures[group][self._slot(task, row.sample)] = row

    def _group(self, source: Source, record: Record, of_file: dict[Hashable, Group]) -> Group:
        column, settings = None, Settings()
        if not self._one_each:
            column = record.get(self._columns.model)
            column = None if column is None else well_formed(str(column)) or None
            if not record.keys().isdisjoint(SETTINGS):
                given = ((key, record.get(key)) for key in SETTINGS)
                settings = tuple(
                    (key, _setting(value)) for key, value in given if value is not None
                )
        if group := of_file.get((column, settings)):
            return group
        unnamed = {"model", *self._tasks.unnamed_folders}
        cell = tuple(pair for pair in source.cell.items() if pair[0] not in unnamed)
        run = () if source.given_name else source.run
        key = source.given_name, run, cell, column, settings
        group = self._groups.setdefault(key, Group(run, cell, column, settings))
        if len(self._groups) > 20 * limits.MODELS:  # each model may be in several pieces
            raise self._too_many_models()
        group.sources.append(source)
        return of_file.setdefault((column, settings), group)

    def _requested(self, record: Record) -> tuple[Id, int | None]:
        parsed = batch_results.parse_request_id(str(record["custom_id"]))
        if parsed and parsed[0] in self._aliased:
            return self._aliased[parsed[0]], parsed[1]
        return self._tasks.find_id(record, "custom_id"), None

    @cached_property
    def _aliased(self) -> dict[str, Id]:
        return {batch_results.task_alias(str(task)): task for task in self._tasks.ids}

    def _number(self, record: Record) -> int | None:
        value = record.get(self._columns.sample)
        if value is None or self._one_each:
            return None
        if (number := whole_number(value)) is None:
            remedy = "Number a task's samples 0, 1, 2...; --sample-column names another field."
            raise RowError(f"`{self._columns.sample}` is {quoted(value)}", remedy)
        return number

    def _slot(self, task: Id, number: int, item: int = 0) -> int:
        position = self._positions.setdefault(task, len(self._positions))
        return (item << 31 | number) << 25 | position

    def _claim(self, group: Group, task: Id, number: int | None, item: int) -> int:
        """The sample's number: the given one, or else its place among those of its task."""
        count = group.counts.get(task, 0)
        number = count if number is None else number
        if (slot := self._slot(task, number, item)) in group.slots:
            if self._one_each:
                remedy = "Keep one row a task. For several samples or models, use `cqbench sweep`."
                raise RowError(f"repeated task id {quoted(task)}", remedy)
            what = f"test {item - 1} of " * bool(item) + f"sample {number} of task {quoted(task)}"
            remedy = "Give each sample its own number, or each model its own name with NAME=PATH."
            raise RowError(f"{what} is repeated", remedy)
        group.slots.add(slot)
        group.counts[task] = count + (item <= 1)
        self._samples += 1
        if count == limits.SAMPLES_A_TASK or self._samples > limits.ROWS:
            raise InputError(
                f"{group.sources[-1].file} has too many samples. The limits are "
                f"{limits.SAMPLES_A_TASK:,} for a task, and {limits.ROWS:,} for one command."
            )
        return number

    def _unanswered(self, model: Model) -> dict[int, Row[Id]]:
        failures = (item for group in model.groups for item in self._failures[group].items())
        return {
            slot: row
            for slot, row in failures
            if not any(slot in group.slots for group in model.groups)
        }

    def _require_answers(self, model: Model, unanswered: dict[int, Row[Id]]) -> None:
        """Without an answer there is no model to score, only a run that went wrong."""
        if any(group.answers for group in model.groups):
            return
        files = ", ".join(str(source.file) for group in model.groups for source in group.sources)
        if unanswered:
            [(error, count)] = Counter(row.answer.error for row in unanswered.values()).most_common(
                1
            )
            self._faults.add(
                files,
                f"every request failed; {count:,} of {len(unanswered):,} with: {error}",
                "Send the requests again. If these are the errors of a batch, give them together "
                "with its results, as NAME=FOLDER.",
            )
        elif rows := sum(len(group.slots) for group in model.groups):
            remedy = (
                "Check what wrote the file; --code-column and --reply-column name other fields."
            )
            self._faults.add(files, f"no answer in {counted(rows, 'row')}", remedy)

    def _require_no_second_attempt(self, model: Model, unanswered: dict[int, Row[Id]]) -> None:
        """A file that answers just what another lacks is that batch sent again, and no model."""
        for other in self.models if unanswered else ():
            groups = other.groups
            if all(g.is_named_by_file and g.slots and g.slots <= unanswered.keys() for g in groups):
                self._faults.add(
                    groups[0].sources[0].file,
                    f"it answers only requests that failed in {model.groups[0].sources[0].file}",
                    "If they are one model's, give both one name with NAME=PATH; if not, two.",
                )

    def _too_many_models(self) -> InputError:
        return InputError(
            f"The input has over {limits.MODELS} models, which is the limit for one command. Rows "
            f"are different models if they differ in `{self._columns.model}` or in one of "
            f"{', '.join(SETTINGS)}."
        )


def _setting(value: object) -> str:
    """A number may be written as 1, or as a float32's 0.6000000238."""
    if isinstance(value, float) or (type(value) is int and abs(value) <= 2):
        return str(round(float(value), 6))
    return well_formed(str(value))
