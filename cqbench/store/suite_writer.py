"""Adds the results of `cqbench suites` to a store, each with its intervals."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.store import writer
from cqbench.store.catalog import schema
from cqbench.store.manifest import Manifest, SuiteRun, Suites, read_manifest
from cqbench.store.store import connect
from cqbench.suites.statistics import resample_problems
from cqbench.suites.tables import PER_JOB

Tables = Mapping[str, pa.Table]


def commit_runs(
    store: Location, problems: pa.Table, digest: str, results: Iterable[tuple[SuiteRun, Tables]]
) -> None:
    """Call while `writing`. A run replaces the one of its job and models."""
    before = read_manifest(store) or Manifest()
    writer.begin_commit(store, before)
    runs = {run.identity: run for run in before.suites.runs} if before.suites else {}
    for run, given in results:
        tables = {
            name: given[name].select(schema(name).names).cast(schema(name))
            for name in PER_JOB[run.job]
        }
        with connect(store, {}, problems=problems, **tables) as database:
            tables["suite_intervals"] = resample_problems(database)
        runs[run.identity] = run.model_copy(update={"folder": writer.write_tables(store, tables)})
    suites = Suites(
        problems=len(problems),
        digest=digest,
        folder=writer.write_tables(store, {"problems": problems}),
        runs=[runs[identity] for identity in sorted(runs)],
    )
    writer.finish_commit(store, before.model_copy(update={"suites": suites}))
