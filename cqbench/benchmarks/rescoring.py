"""Scores the baselines' code afresh under both protocols, to see who disagrees and why."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.benchmarks.checks import Check, Seen, run_check
from cqbench.benchmarks.release import BASELINE_OF
from cqbench.benchmarks.subset import copy_tasks, sample_ids
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Checkpoints
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import Columns
from cqbench.inputs.records import Record, read_records
from cqbench.inputs.sources import Source
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.scoring.benchmark import Benchmark, reference_author
from cqbench.scoring.importing import import_results
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.model_tables import model_files
from cqbench.scoring.staging import stage
from cqbench.scoring.tables import PER_MODEL
from cqbench.store.database import Database

_STATED = pa.schema({"model": pa.string(), "task_id": pa.string(), "findings": pa.int64()})
_FAILING_REFERENCES = """
SELECT task_id || ' is ' || status || ' under ' || protocol AS problem FROM rescored
WHERE model = $author AND submitted AND NOT strict_nontrivial ORDER BY position, protocol
"""


def rescore(
    benchmark: Benchmark, method: Method, resources: Resources, size: int | None, seed: int
) -> tuple[Check, list[Record]]:
    """Whether the references pass their gates today, and the rows of `causes`."""
    if not _baselines(benchmark):
        raise InputError(
            f"{benchmark.folder / 'baselines'} has no code to score. Leave out --rescore, or use "
            "a benchmark that has it, such as the one from `cqbench fetch`."
        )
    rules, mappings = benchmark.rulebook_files(method.rules, method.mappings)
    method = replace(method, rules=_address(rules), mappings=_address(mappings))
    with Scratch() as scratch:
        checkpoints = Checkpoints.in_home(f"audit of {benchmark.digest}", scratch)
        if size and size < len(benchmark.tasks):
            copy_tasks(benchmark, sample_ids(benchmark.tasks, size, seed), scratch / "sample")
            benchmark = Benchmark.find(scratch / "sample")
        baselines, scored = _baselines(benchmark), []
        staged = stage(baselines, benchmark, LANGUAGES, Columns(), scratch / "staged")
        for protocol in PROTOCOLS:
            tell(f"Scoring {counted(len(baselines), 'baseline')} under {protocol}.")
            with Judge(benchmark, replace(method, protocol=protocol)) as judge:
                additions = judge.score(staged, resources, checkpoints, scratch / protocol)
            scored += [addition.folder for addition in additions.values()]
        stored = [
            import_results(file, model, scratch / "stored" / str(n), benchmark.targets).folder
            for n, (model, file) in enumerate(benchmark.files_in("results").items())
        ]
        tables = {
            "rescored": _dataset(scored, "verdicts"),
            "stored": _dataset(stored, "verdicts"),
            "samples": _dataset(scored[: len(staged)], "samples"),
            "stated": _stated_counts(benchmark),
            "known_causes": _known_causes(),
        }
        author = reference_author(additions)
        with Database(tables, "benchmarks/audit") as database:
            failing = database.query(_FAILING_REFERENCES, {"author": author})
            causes = database.rows("FROM causes")
    checkpoints.release()
    scope = f"{counted(len(benchmark.tasks), 'reference')}, scored afresh" if author else ""
    seen = Seen(scope, failing["problem"].to_pylist())
    remedy = "Under that protocol, even the human's answer to these tasks is not clean."
    return run_check("references", lambda: seen, "warning", remedy), causes


def _baselines(benchmark: Benchmark) -> list[Source]:
    """Without those that are only a part of another."""
    files = benchmark.files_in("baselines")
    return [
        Source(file, name) for name, file in files.items() if BASELINE_OF.get(name) not in files
    ]


def _address(file: Location) -> str:
    return file.path if file.is_local else str(file)


def _dataset(folders: list[Path], table: str) -> ds.Dataset | pa.Table:
    files = [str(model_files(folder)[table]) for folder in folders]
    return ds.dataset(files) if files else PER_MODEL[table].empty_table()


def _known_causes() -> pa.Table:
    """One row: what, in any language, can make the protocols disagree."""
    markers = "|".join(["(?i)nosem", *(defects.markers for defects in DEFECTS.values())])
    differences = {name: language.protocol_difference for name, language in LANGUAGES.items()}
    by_language = pa.array([differences], pa.map_(pa.string(), pa.string()))
    return pa.table({"markers": [markers], "protocol_differences": by_language})


def _stated_counts(benchmark: Benchmark) -> pa.Table:
    rows = []
    for _, task in read_records(benchmark.tasks_file, Faults()):
        match task.get("difficulty"):
            case {"model_issue_counts": dict(counts)}:
                rows += [
                    {"model": BASELINE_OF.get(m, m), "task_id": task["task_id"], "findings": count}
                    for m, count in counts.items()
                    if isinstance(count, int)
                ]
    return pa.Table.from_pylist(rows, _STATED)
