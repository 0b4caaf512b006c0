"""Reads rows that answer no benchmark, for `staging`: each gives its own task and language."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, RowError, quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import counted, tell
from cqbench.inputs.answers import Answer, Columns, answers_in
from cqbench.inputs.formats.entries import EntryReader
from cqbench.inputs.groups import Group
from cqbench.inputs.records import Record, well_formed, whole_number
from cqbench.inputs.replies.extraction import extract_code
from cqbench.inputs.samples import SampleReader, Tasks
from cqbench.inputs.sources import Source
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS, language_named, language_of_reply
from cqbench.scoring.predictions import CodeCheck, Sample

_LANGUAGE_COLUMNS = ("programming_language", "language", "lang")
_PROMPT_COLUMNS = ("prompt", "instruction", "question")
_PROMPT, _ROW = "prompt:", "row:"  # how the ids begin that are made from a digest
_LONGEST_ID = 200


class DatasetRow(NamedTuple):
    group: Group
    sample: Sample
    language: str
    extra: dict[str, str]  # the row's other columns


class Dataset:
    """Iterate over it for the samples. After that, `reader.models` says whose each group is."""

    def __init__(
        self, sources: Sequence[Source], languages: Collection[str], columns: Columns
    ) -> None:
        """`languages` are those to be scored. Just one is also the default of the rows."""
        self._sources = sources
        self._is_filtered = set(languages) != set(LANGUAGES)
        self._default = next(iter(languages)) if len(languages) == 1 else None
        self._columns = columns
        self._usual_languages: dict[str, dict[str | None, str]] = {}  # by file, once needed
        self._borrowed: Counter[str] = Counter()
        self.reader = SampleReader(Tasks((), task_of), columns, payload=self._answers)

    def __iter__(self) -> Iterator[DatasetRow]:
        check, scored = CodeCheck(self._columns), set()
        for group, task_id, number, answer, record in self.reader.read(self._sources):
            language = self._own_language(record, answer) or self._usual(group, task_id)
            if language not in LANGUAGES:
                continue
            code = answer.code
            if code is None:
                code = extract_code(answer.reply or "", LANGUAGES[language].reply_syntax, None)
            check.add(group, answer, code, language)
            scored.add(group)
            if task_id.startswith(_ROW) and self._columns.sample not in record:
                # Equal rows are tasks of their own, so that each weighs as much as any other.
                task_id, number = f"{task_id}-{number}", 0
            sample = Sample.of(task_id, number, answer, code)
            yield DatasetRow(group, sample, language, self._other_columns(record, answer))
        check.require_code(each for each in self.reader.models if scored.intersection(each.groups))
        for language, count in self._borrowed.items():
            tell(
                f"Read as {LANGUAGES[language].label}, like the rows around them: "
                f"{counted(count, 'row')} without a language."
            )

    def _answers(self, record: Record, columns: Columns) -> list[Answer]:
        """Here, so that the reader reports an unknown language with its place."""
        given = _given_language(record)
        if given and not (language_named(given) or self._is_filtered):
            raise RowError(
                f"the language is {quoted(given)}",
                f"Only {NAMES_IN_WORDS} can be scored; with --language, other rows are left out.",
            )
        return answers_in(record, columns)

    def _own_language(self, record: Record, answer: Answer) -> str | None:
        if given := _given_language(record):
            return language_named(given) or str(given)
        return self._default or language_of_reply(answer.reply or answer.code or "")

    def _usual(self, group: Group, task_id: str) -> str:
        """A refusal names no language, and must still count against its model."""
        file = group.sources[-1].file
        if file.path not in self._usual_languages:
            self._usual_languages[file.path] = self._count_languages(file)
        usual = self._usual_languages[file.path]
        if not (language := usual.get(task_id) or usual.get(None)):
            raise InputError(
                f"{file}: no column and no fence says what language its code is in. Give "
                "--language, or give each row a `language`."
            )
        self._borrowed[language] += 1
        return language

    def _count_languages(self, file: Location) -> dict[str | None, str]:
        """The commonest language of each task in a file, and under None of the whole file."""
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        for _, entry in EntryReader((), self._columns, answers_in, Faults()).read(file, ()):
            for answer in entry.answers:
                if (language := self._own_language(entry.record, answer)) in LANGUAGES:
                    with suppress(RowError):
                        counts[None][language] += 1
                        counts[task_of(entry.ids, entry.id_column)][language] += 1
        return {task: max(sorted(own), key=own.__getitem__) for task, own in counts.items()}

    def _other_columns(self, record: Record, answer: Answer) -> dict[str, str]:
        """As text, which is JSON for a list or an object. The answer is stored already."""
        return {
            well_formed(name): _as_text(value)
            for name, value in record.items()
            if not (value is None or isinstance(value, bytes))
            and not (name in self._columns.answer_fields and value in (answer.code, answer.reply))
        }


def task_of(record: Record, id_column: str) -> str:
    """A row's id, or else a digest of its prompt, or else one of the whole row."""
    is_chosen = id_column != Columns.task_id
    for column in (id_column,) if is_chosen else (id_column, "id"):
        if (given := record.get(column)) not in (None, ""):
            is_whole = isinstance(given, float) and whole_number(given) is not None
            text = str(int(given)) if is_whole else _as_text(given)
            return text if len(text) <= _LONGEST_ID else _PROMPT + digest(text)[:16]
    if is_chosen:
        raise RowError(f"`{id_column}` is missing", "Check the spelling in --id-column.")
    if prompt := _prompt_of(record):
        return _PROMPT + digest(_as_text(prompt))[:16]
    return _ROW + digest(_as_text(record))[:16]


def _prompt_of(record: Record) -> object:
    if prompt := next(filter(None, map(record.get, _PROMPT_COLUMNS)), None):
        return [prompt, record["input"]] if record.get("input") else prompt  # as Alpaca has it
    messages = record.get("messages")
    return messages[:-1] if isinstance(messages, list) else None


def _given_language(record: Record) -> object:
    return next(filter(None, map(record.get, _LANGUAGE_COLUMNS)), None)


def _as_text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return well_formed(str(value))
