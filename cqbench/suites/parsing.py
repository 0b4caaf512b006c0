"""`cqbench suites parse`: raw rollouts into the data set's files, in flat memory."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.errors import require_type
from cqbench.core.locations import Location, PathLike
from cqbench.core.ownership import require_no_input, require_writable
from cqbench.core.scratch import Scratch
from cqbench.inputs.answers import Columns
from cqbench.inputs.models import Model
from cqbench.inputs.records import optional_text, whole_number
from cqbench.inputs.samples import Row
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import Stage, with_texts
from cqbench.suites import layout
from cqbench.suites.problems import DS1000, Problems
from cqbench.suites.rollouts import facts, read_suites, rollout_files
from cqbench.suites.rows import ROLE, reader_for
from cqbench.suites.staging import key_of
from cqbench.suites.suite import Suite

_COPIED = ("dataset", "library", "perturbation_type", "thinking_mode")
_STAGED = pa.schema(each for each in layout.ROLLOUT_COLUMNS if each.name not in ("model", "temp"))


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
    columns: Columns = Columns(),  # noqa: B008
) -> list[Parsed]:
    """Write each model's rollouts with `parse_ok`, `extracted_code` and `n_tests`."""
    require_type(bool, overwrite=overwrite)
    root, known = Location.of(output_dir), Problems.find(problems) if problems else None
    root.require_no_file("--output-dir")
    require_writable(root)
    files = rollout_files(rollouts, columns, [root, *([known.file] if known else [])])
    output, inputs = layout.DataSetFolder(root, layout.ROLLOUTS), [source.file for source in files]
    for name in output.owned.names():
        require_no_input(root / name, inputs)
    reader = reader_for(known, columns, of_tests=True)
    with Scratch() as scratch:
        stage = Stage(scratch / "staged", _STAGED)
        for row, suite in read_suites(reader, files):
            stage.add(row.group, _columns(row, suite, known), 2 * len(row.answer.reply or ""))
        reader.tell_what_was_read()
        output.check((model.parts for model in reader.models), inputs, overwrite=overwrite)
        written = []
        for model in reader.models:
            written.append(parsed := Parsed(model.name, str(output.file(model.parts))))
            _write(stage, model, scratch / "rollouts.parquet", parsed)
            output.write(model.parts, scratch / "rollouts.parquet")
    return written


def _write(stage: Stage, model: Model, file: Path, counts: Parsed) -> None:
    with pq.ParquetWriter(file, layout.ROLLOUT_COLUMNS, compression="zstd") as writer:
        for batch in stage.batches(model.groups):
            rows = with_texts(batch, **layout.author_columns(model.parts))
            writer.write_table(rows.select(writer.schema.names).cast(writer.schema))
            faults = rows["parse_error"].drop_null().to_pylist()
            counts.rollouts += len(rows)
            counts.valid += len(rows) - len(faults)
            counts.tests += sum(rows["n_tests"].to_pylist())
            counts.faults.update(fault.partition(":")[0] for fault in faults)


def _columns(row: Row[int], suite: Suite, problems: Problems | None) -> dict[str, Any]:
    record, answer = row.record, row.answer
    columns: dict[str, Any] = {name: optional_text(record.get(name)) for name in _COPIED}
    if problems:
        problem = problems.by_id[row.task]
        columns |= {"library": problem.library, "perturbation_type": problem.perturbation_type}
    settings = record.get("sampling_params")
    if not isinstance(settings, str | None):
        settings = json.dumps(settings, default=str)
    return {
        **columns,
        **key_of(row),
        **facts(row, suite),
        "dataset": columns["dataset"] or DS1000,
        "role": ROLE,
        "raw_text": answer.reply,
        "extracted_code": suite.canonical if suite.tests else answer.reply or answer.code or "",
        "n_total_tokens": whole_number(record.get("n_total_tokens")),
        "sampling_params": optional_text(settings),
    }
