"""What rollouts, solutions and verdicts have in common: whose they are, and for which problem."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.inputs.records import Record, read_records, well_formed, whole_number
from cqbench.inputs.sources import Given, Source, Stems, find_sources
from cqbench.store.manifest import MANIFEST
from cqbench.suites.problems import DS1000, Problems

ROLE = "tests_py"
_NOT_OF_THE_MODEL = ("domain", "role", "model")
_ID_FIELDS = "`instance_id`, `metadata.problem_id`, `problem_id` or `id`"


class Author(NamedTuple):
    tag: str
    settings: tuple[tuple[str, str], ...] = ()  # such as the temperature

    @property
    def name(self) -> str:
        return "/".join([self.tag, *(f"{key}={value}" for key, value in self.settings)])


class Row(NamedTuple):
    place: Place
    source: Source
    author: Author
    instance_id: int
    sample: int
    record: Record


def sources_of(given: Given, *, of_tests: bool) -> list[Source]:
    """The files. Of a data set's cells, only DS-1000's with suites, or those with solutions."""
    sources = find_sources(given)
    if not sources:
        raise InputError("There is nothing to read. Name at least one file or folder.")
    if store := next((s.file.parents[0] for s in sources if s.file.name == MANIFEST), None):
        raise InputError(f"{store} is a store. Name the files of rows, or a folder of just those.")
    kept = [
        source
        for source in sources
        if source.cell.get("domain", DS1000) == DS1000 and _suits(source.cell.get("role"), of_tests)
    ]
    if not kept:
        wanted = f"role={ROLE}" if of_tests else "no role of tests"
        raise InputError(
            f"{sources[0].file} is not in a cell with domain={DS1000} and {wanted}. Check the "
            "path; to read a file whatever its folders are called, give it as NAME=FILE."
        )
    return kept


def _suits(role: object, of_tests: bool) -> bool:
    return role is None or (role == ROLE if of_tests else not str(role).startswith("tests"))


class RowReader:
    def __init__(self, problems: Problems | None, faults: Faults, *, of_tests: bool) -> None:
        self._of_tests = of_tests
        self._modes: dict[Author, object] = {}
        self._problems = problems
        self._faults = faults
        self._stems = Stems()
        self._counts: Counter[tuple[Author, int]] = Counter()
        # Plain integers, since there can be millions.
        self._taken: dict[Author, set[int]] = defaultdict(set)

    def read(self, sources: Iterable[Source], unneeded: Collection[str] = ()) -> Iterator[Row]:
        """Rows without a `sample` are numbered in their order."""
        for source in sources:
            is_empty = True
            for place, record in read_records(source.file, self._faults, unneeded):
                is_empty = False
                if row := self._row(place, source, record):
                    yield row
            if is_empty:
                self._faults.add(
                    source.file, "there are no rows", "Check the file, or leave it out."
                )

    def is_first(self, row: Row, test_idx: int | None = None) -> bool:
        """Claim the row's sample, or one test of it. A second claim is a fault."""
        slot = (0 if test_idx is None else test_idx + 1) << 62 | row.instance_id << 31 | row.sample
        if slot not in self._taken[row.author]:
            self._taken[row.author].add(slot)
            return True
        test = "" if test_idx is None else f"test {test_idx} of "
        self._faults.add(
            row.place,
            f"{test}sample {row.sample} of problem {row.instance_id} is repeated",
            "Give each sample its own number, or each model its own name with NAME=PATH.",
        )
        return False

    def _row(self, place: Place, source: Source, record: Record) -> Row | None:
        given_id, given_sample = _instance_id(record), record.get("sample")
        instance_id = whole_number(given_id)
        if instance_id is None:
            fault = "no problem is named" if given_id is None else f"{quoted(given_id)} is no id"
            self._faults.add(place, fault, f"Give each row its problem's number, in {_ID_FIELDS}.")
            return None
        if self._problems and instance_id not in self._problems.by_id:
            remedy = f"Remove the rows that are not for {self._problems.file}, or check --problems."
            self._faults.add(place, f"unknown problem {instance_id}", remedy)
            return None
        author, mode = self._author(source, record), record.get("thinking_mode")
        if not _suits(record.get("role"), self._of_tests):
            wanted = "test suites" if self._of_tests else "solutions"
            self._faults.add(place, f"`role` is {quoted(record['role'])}", f"Give only {wanted}.")
        if mode is not None and self._modes.setdefault(author, mode) != mode:
            remedy = "Give each `thinking_mode` a `model` of its own."
            self._faults.add(place, f"{quoted(author.name)} has a second `thinking_mode`", remedy)
        sample = self._counts[author, instance_id]
        self._counts[author, instance_id] += 1
        number = sample if given_sample is None else whole_number(given_sample)
        if number is None:
            remedy = "Number a problem's samples 0, 1, 2..."
            self._faults.add(place, f"`sample` is {quoted(given_sample)}", remedy)
            return None
        return Row(place, source, author, instance_id, number, record)

    def _author(self, source: Source, record: Record) -> Author:
        self._stems.require_distinct(source, record.get("model"))
        settings = {k: v for k, v in source.cell.items() if k not in _NOT_OF_THE_MODEL}
        if (temp := record.get("temp")) is not None:  # a number may be 1, or a float32's 0.6
            is_number = isinstance(temp, int | float) and abs(temp) < 1e6
            settings.setdefault("temp", str(round(float(temp), 6) if is_number else temp))
        pairs = tuple((well_formed(key), well_formed(value)) for key, value in settings.items())
        return Author(well_formed(source.tag(record.get("model"))), pairs)


def _instance_id(record: Record) -> object:
    metadata = record.get("metadata")
    nested = metadata.get("problem_id") if isinstance(metadata, dict) else None
    ids = record.get("instance_id"), nested, record.get("problem_id"), record.get("id")
    return next((value for value in ids if value is not None), None)


def optional_text(value: object) -> str | None:
    return None if value is None else well_formed(str(value))
