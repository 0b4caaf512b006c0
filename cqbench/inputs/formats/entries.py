"""Reads a file in any format as entries, so that the sample reader knows no format."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cqbench.core.errors import InputError, optional_extra
from cqbench.core.faults import Faults, Place, RowError, quoted
from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.inputs.answers import Answer, Columns, failed, reply_text
from cqbench.inputs.formats import batches
from cqbench.inputs.records import ONE_OBJECT, Record, read_values, well_formed

Payload = Callable[[Record, Columns], list[Answer]]

_LM_EVAL_FILE = re.compile(r"samples_.+_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")


class Entry(NamedTuple):
    format: str
    record: Record  # with the model, its settings and the sample's number, where these are known
    ids: Record  # with the task's id in `id_column`
    id_column: str
    answers: list[Answer]
    is_batch: bool = False  # so the id names a request, which may have been sent again


class EntryReader:
    def __init__(
        self, task_ids: Collection[object], columns: Columns, payload: Payload, faults: Faults
    ) -> None:
        """`task_ids` are in order, for a file that gives its answers by position."""
        self._task_ids = task_ids
        self._columns = columns
        self._payload = payload
        self._faults = faults

    def read(self, file: Location, unneeded: Collection[str]) -> Iterator[tuple[Place, Entry]]:
        if file.name.endswith(".eval"):
            yield from self._inspect_log(file)
            return
        columns, by_position, documents = self._columns, [], set()
        is_named = bool(columns.code or columns.reply)  # by the user, so the rows are plain ones
        lm_eval_model = {columns.model: _lm_eval_model(file)}
        for place, row in read_values(file, self._faults, unneeded):
            try:
                if isinstance(row, list):
                    by_position.append((place, row))
                elif not isinstance(row, dict):
                    raise RowError("this is not a JSON object", ONE_OBJECT)
                elif "eval" in row and "samples" in row:
                    yield from self._inspect_log(file)
                elif not is_named and (runner := batches.runner_of(row)):
                    name, answers = f"{runner[0]} batch results", batches.answers_in_result(row)
                    yield place, Entry(name, {}, row, runner[1], answers, is_batch=True)
                elif not is_named and "resps" in row and isinstance(row.get("doc"), dict):
                    # Each filter repeats a document's line, with the same replies.
                    if (
                        document := f"{row.get('doc_id', place)} {row['doc'].get(columns.task_id)}"
                    ) not in documents:
                        documents.add(document)
                        yield place, self._lm_eval(row, lm_eval_model)
                else:
                    yield place, Entry("rows", row, row, columns.task_id, self._answers(row))
            except RowError as error:
                self._faults.add(place, *error.args)
        if by_position:
            yield from self._generations(file, by_position)

    def _answers(self, row: Record) -> list[Answer]:
        """A script may have saved the provider's whole response."""
        is_only = row.keys().isdisjoint(self._columns.answer_fields)
        if is_only and batches.is_response(row.get("response")):
            return batches.answers_in_response(row["response"])
        return self._payload(row, self._columns)

    def _lm_eval(self, row: Record, model: Record) -> Entry:
        """`resps` has the raw replies; a filter may have cut or changed those beside it."""
        match row["resps"]:
            case [list(replies)] | [*replies] if all(isinstance(each, str) for each in replies):
                answers, name = _continuations(replies), "lm-evaluation-harness samples"
                return Entry(name, model, row["doc"], self._columns.task_id, answers)
        raise RowError(
            f"`resps` holds no generated text, but {quoted(row['resps'])}",
            "Give the samples of a task whose `output_type` is `generate_until`.",
        )

    def _generations(
        self, file: Location, lists: list[tuple[Place, list[Any]]]
    ) -> Iterator[tuple[Place, Entry]]:
        """bigcode-evaluation-harness's: a list of texts for each task, in the benchmark's order."""
        if not all(isinstance(text, str) for _, texts in lists for text in texts):
            raise InputError(f"{file} holds lists that are not of text. Write a row as an object.")
        if len(lists) != len(self._task_ids):
            raise InputError(
                f"{file} gives answers by position for {len(lists):,} tasks, and there are "
                f"{len(self._task_ids):,}. Generate for all of them, or give each row a `task_id`."
            )
        column, name = self._columns.task_id, "bigcode-evaluation-harness generations"
        for task_id, (place, texts) in zip(self._task_ids, lists, strict=True):
            yield place, Entry(name, {}, {column: task_id}, column, _continuations(texts))

    def _inspect_log(self, file: Location) -> Iterator[tuple[Place, Entry]]:
        with optional_extra("inspect", f"Reading {file}"):
            from inspect_ai.log import read_eval_log, read_eval_log_samples

        columns = self._columns
        with Scratch() as scratch:
            # Inspect would reach S3 by its own means, and takes a name's `?` or `::` for syntax.
            Location.of(path := scratch / f"log{Path(file.name).suffix}").write_bytes(
                file.read_bytes()
            )
            try:
                model = read_eval_log(path, header_only=True).eval.model
                samples = read_eval_log_samples(path, False, "core", exclude_fields={"events"})
                for number, sample in enumerate(samples, 1):
                    record = {columns.model: model, columns.sample: sample.epoch - 1}
                    ids = {columns.task_id: sample.id} | sample.metadata
                    entry = Entry("an Inspect log", record, ids, columns.task_id, [_output(sample)])
                    yield Place(file.shown, number, "sample"), entry
            except Exception as error:  # its readers of ZIP, Zstandard and JSON each have their own
                raise InputError(f"{file} is not a whole Inspect log: {error}") from None


def _output(sample: Any) -> Answer:
    if not (sample.output.choices or sample.output.completion):
        return failed(sample.error.message if sample.error else "no output")
    reason = sample.output.stop_reason if sample.output.choices else None
    return Answer(None, reply_text(sample.output.completion), reason)


def _continuations(texts: list[str]) -> list[Answer]:
    return [Answer(reply=well_formed(text), continues=True) for text in texts]


def _lm_eval_model(file: Location) -> str | None:
    """The harness names the model in the results beside its samples, and in their folder."""
    if not (named := _LM_EVAL_FILE.fullmatch(file.name)):
        return None
    folder = file.parents[0]
    with suppress(InputError, ValueError, LookupError, TypeError):
        return str(json.loads((folder / f"results_{named[1]}.json").read_bytes())["model_name"])
    return folder.name.replace("__", "/")
