"""Raw rollouts into the data set's files, a batch at a time."""

import json
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.locations import Location, PathLike, output_file, require_writable
from cqbench.inputs.records import whole_number
from cqbench.inputs.sources import Given
from cqbench.suites import layout
from cqbench.suites.problems import DS1000, Problems
from cqbench.suites.rollouts import facts, read_suites
from cqbench.suites.rows import ROLE, Author, Row, optional_text, sources_of
from cqbench.suites.suite import Suite

_BUFFERED_CHARACTERS = 32_000_000
_ROW_OVERHEAD = 1000
_COPIED = ("dataset", "library", "perturbation_type", "thinking_mode", "raw_text")


@dataclass
class Parsed:
    """What `parse_suites` wrote for one model."""

    model: str
    file: str
    rollouts: int = 0
    valid: int = 0
    tests: int = 0
    faults: Counter[str] = field(default_factory=Counter)  # by kind


def parse_suites(
    rollouts: Given,
    *,
    output_dir: PathLike,
    problems: PathLike | None = None,
    overwrite: bool = False,
) -> list[Parsed]:
    """Write each model's rollouts with `parse_ok`, `extracted_code` and `n_tests`."""
    root, known = Location.of(output_dir), Problems.find(problems) if problems else None
    root.require_no_file("--output-dir")
    require_writable(root)
    sources = sources_of(rollouts, of_tests=True)
    inputs: list[PathLike] = [source.file.shown for source in sources]
    with ExitStack() as files:
        output = _Output(files, root, inputs, overwrite)
        for row, suite in read_suites(sources, known):
            output.add(row.author, _columns(row, suite, known))
        output.flush()
    return [output.parsed[author] for author in sorted(output.parsed)]


class _Output:
    """The files appear when `files` closes without an error."""

    def __init__(
        self, files: ExitStack, root: Location, inputs: list[PathLike], overwrite: bool
    ) -> None:
        self._files = files
        self._root = root
        self._inputs = inputs
        self._overwrite = overwrite
        self._writers: dict[Author, pq.ParquetWriter] = {}
        self._pending: dict[Author, list[dict[str, Any]]] = defaultdict(list)
        self._characters = 0
        self.parsed: dict[Author, Parsed] = {}

    def add(self, author: Author, row: dict[str, Any]) -> None:
        parsed = self.parsed.get(author) or self._name_file(author)
        parsed.rollouts += 1
        parsed.valid += row["parse_ok"]
        parsed.tests += row["n_tests"]
        if row["parse_error"]:
            parsed.faults[row["parse_error"].partition(":")[0]] += 1
        self._pending[author].append(row)
        self._characters += len(row["raw_text"] or "") + len(row["extracted_code"] or "")
        self._characters += _ROW_OVERHEAD
        if self._characters > _BUFFERED_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        for author, rows in self._pending.items():
            if author not in self._writers:
                stream = self._files.enter_context(
                    layout.rollouts_file(self._root, author).create()
                )
                writer = pq.ParquetWriter(stream, layout.ROLLOUT_COLUMNS, compression="zstd")
                self._writers[author] = self._files.enter_context(writer)
            self._writers[author].write_table(pa.Table.from_pylist(rows, layout.ROLLOUT_COLUMNS))
        self._pending.clear()
        self._characters = 0

    def _name_file(self, author: Author) -> Parsed:
        file = str(layout.rollouts_file(self._root, author))
        output_file(file, overwrite=self._overwrite, inputs=self._inputs)
        return self.parsed.setdefault(author, Parsed(author.name, file))


def _columns(row: Row, suite: Suite, problems: Problems | None) -> dict[str, Any]:
    record = row.record
    columns: dict[str, Any] = {name: optional_text(record.get(name)) for name in _COPIED}
    if problems:
        problem = problems.by_id[row.instance_id]
        columns |= {"library": problem.library, "perturbation_type": problem.perturbation_type}
    settings = record.get("sampling_params")
    unparsed = columns["raw_text"] or optional_text(record.get("extracted_code")) or ""
    return {
        **columns,
        **layout.author_columns(row.author),
        **facts(row, suite),
        "dataset": columns["dataset"] or DS1000,
        "instance_id": row.instance_id,
        "sample": row.sample,
        "role": ROLE,
        "extracted_code": suite.canonical if suite.tests else unparsed,
        "n_total_tokens": whole_number(record.get("n_total_tokens")),
        "sampling_params": optional_text(settings)
        if isinstance(settings, str | None)
        else json.dumps(settings, default=str),
    }
