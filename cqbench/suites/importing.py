"""Loads published verdict files, and their rollouts, into a store. Nothing is run."""

from collections.abc import Iterable

import pyarrow as pa

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import PathLike
from cqbench.core.terminal import counted
from cqbench.inputs.records import whole_number
from cqbench.inputs.sources import Given
from cqbench.store.catalog import schema
from cqbench.store.database import Database
from cqbench.store.manifest import SuiteRun
from cqbench.store.store import Store, open_store
from cqbench.store.suite_writer import Tables
from cqbench.suites.exporting import refresh_copies
from cqbench.suites.problems import DS1000
from cqbench.suites.recording import Destination
from cqbench.suites.rollouts import FACTS
from cqbench.suites.rows import Row, RowReader, optional_text, sources_of
from cqbench.suites.staging import Stage, Staged, named

_UNNEEDED = ("raw_text", "extracted_code", "sampling_params")
_REMEDY = (
    "A verdict has `test_idx` and `ref_pass`; a rollout has `parse_ok` and `n_tests`, which "
    "`cqbench suites parse` adds."
)
_MISMATCHES = """
SELECT instance_id, sample, count(*) OVER () AS suites
FROM rollouts
FULL JOIN (SELECT instance_id, sample, count(*) AS judged FROM verdicts GROUP BY ALL)
    USING (instance_id, sample)
WHERE coalesce(judged, 0) <> if(parse_ok, n_tests, 0)
ORDER BY ALL LIMIT 1
"""


def import_verdicts(
    files: Given, *, store: PathLike, problems: PathLike = DS1000, overwrite: bool = False
) -> Store:
    """Put the verdicts in the store, and return it open. The rollouts give the parse rate."""
    destination = Destination.of(store, problems)
    faults = Faults()
    reader = RowReader(destination.problems, faults, of_tests=True)
    rows = reader.read(sources_of(files, of_tests=True), _UNNEEDED)
    verdicts, rollouts = _stage(rows, reader, faults)
    if not verdicts:
        raise InputError("These files hold no verdicts: no row has `ref_pass`.")
    by_author = {model.author: model for model in rollouts}
    wanted = [_result(model, by_author.pop(model.author, None)) for model in verdicts]
    if by_author:
        names = ", ".join(quoted(author.name) for author in by_author)
        raise InputError(f"There are rollouts but no verdicts for {names}. Leave those files out.")
    with destination.recording() as recording:
        if new := recording.not_held(wanted, overwrite=overwrite):
            recording.commit(new)
        opened, renewed = open_store(store), {run.model for run, _ in new}
        refresh_copies(opened, (each.author for each in verdicts if each.author.name in renewed))
    return opened


def _stage(
    rows: Iterable[Row], reader: RowReader, faults: Faults
) -> tuple[list[Staged], list[Staged]]:
    verdicts = Stage(test_idx=pa.int32(), ref_pass=pa.bool_(), error=pa.string())
    rollouts = Stage(**FACTS)
    for row in rows:
        record = row.record
        is_verdict = "ref_pass" in record
        flag, count = ("ref_pass", "test_idx") if is_verdict else ("parse_ok", "n_tests")
        passed, number = record.get(flag), whole_number(record.get(count))
        if passed not in (True, False) or (number is None and (is_verdict or passed)):
            wrong = count if passed in (True, False) else flag
            faults.add(row.place, f"`{wrong}` is {quoted(record.get(wrong))}", _REMEDY)
        elif is_verdict and reader.is_first(row, number):
            error = optional_text(record.get("error")) or None
            verdicts.add(row, test_idx=number, ref_pass=bool(passed), error=error)
        elif not is_verdict and reader.is_first(row):
            texts = {
                name: optional_text(record.get(name)) for name in ("parse_error", "finish_reason")
            }
            rollouts.add(row, parse_ok=bool(passed), n_tests=number if passed else 0, **texts)
    faults.check()
    return verdicts.finish(), rollouts.finish()


def _result(verdicts: Staged, rollouts: Staged | None) -> tuple[SuiteRun, Tables]:
    run = verdicts.run("faithfulness")
    run.origin = "imported"
    tests = named(verdicts.table, model=run.model, setup_code=None, check_code=None)
    if rollouts is None:
        return run, {"faithfulness": tests, "rollouts": schema("rollouts").empty_table()}
    with Database({"verdicts": verdicts.table, "rollouts": rollouts.table}) as database:
        for odd in database.rows(_MISMATCHES):
            raise InputError(
                f"The verdicts of {quoted(run.model)} do not match its rollouts' `n_tests` in "
                f"{counted(odd['suites'], 'suite')}, such as sample {odd['sample']} of problem "
                f"{odd['instance_id']}. Give matching files, or leave the rollouts out."
            )
    run.content_digest = digest(verdicts.digest, rollouts.digest)
    run.inputs |= rollouts.inputs
    return run, {"faithfulness": tests, "rollouts": named(rollouts.table, model=run.model)}
