"""Loads published verdict files, and their rollouts, into a store. Nothing is run."""

import pyarrow as pa

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import RowError, quoted
from cqbench.core.locations import PathLike
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import Answer, Columns
from cqbench.inputs.records import Record, optional_text, whole_number
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import Stage, with_texts
from cqbench.store.catalog import schema
from cqbench.store.database import Database
from cqbench.store.store import Store, open_store
from cqbench.suites import layout
from cqbench.suites.exporting import copies_in_store, export_verdicts
from cqbench.suites.manifest import SuiteRun
from cqbench.suites.problems import DS1000
from cqbench.suites.rollouts import FACTS
from cqbench.suites.rows import reader_for, sources_of
from cqbench.suites.staging import KEY, StagedRows, key_of, sorted_by_model
from cqbench.suites.storing import CommandOptions, Tables

_VERDICT = {"test_idx": pa.int32(), "ref_pass": pa.bool_(), "error": pa.string()}
_ROLLOUT_TEXTS = ("parse_error", "finish_reason")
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
    options = CommandOptions.of(store, problems, overwrite, Resources())
    verdicts, rollouts = _stage(files, options)
    if missing := [quoted(staged.model.name) for staged in verdicts if not len(staged.table)]:
        raise InputError(
            f"There are no verdicts for {', '.join(missing)}: no row has `ref_pass`. Add their "
            "files, or leave out their rollouts."
        )
    wanted = list(map(_result, verdicts, rollouts))
    with options.transaction() as transaction:
        if new := transaction.select(wanted):
            change, names = transaction.change, {run.model for run, _ in new}
            renewed = (each.model.parts for each in verdicts if each.model.name in names)
            copied = copies_in_store(change, renewed)
            transaction.commit(new)
            for author in copied:
                export_verdicts(change, author, layout.DataSetFolder(change.store, layout.VERDICTS))
        return open_store(store)


def _stage(files: Given, options: CommandOptions) -> tuple[list[StagedRows], list[StagedRows]]:
    """Each model's verdicts, and each model's rollouts."""
    columns, problems = Columns(), options.problems
    sources = sources_of(
        files, columns, [options.store, problems.file], of_tests=True, field="ref_pass"
    )
    reader = reader_for(problems, columns, _numbered, of_tests=True)
    with Scratch() as scratch:
        verdicts = Stage(scratch / "verdicts", pa.schema(KEY | _VERDICT))
        rollouts = Stage(scratch / "rollouts", pa.schema(KEY | FACTS))
        for row in reader.read(sources, _UNNEEDED):
            record = row.record
            if row.answer.item:
                error = optional_text(record.get("error")) or None
                own: Record = {
                    "test_idx": row.answer.item - 1,
                    "ref_pass": bool(record["ref_pass"]),
                }
                verdicts.add(row.group, key_of(row) | own | {"error": error})
            else:
                parsed = bool(record.get("parse_ok"))
                own = {
                    "parse_ok": parsed,
                    "n_tests": whole_number(record["n_tests"]) if parsed else 0,
                }
                texts = {name: optional_text(record.get(name)) for name in _ROLLOUT_TEXTS}
                rollouts.add(row.group, key_of(row) | own | texts)
        return sorted_by_model(verdicts, reader.models), sorted_by_model(rollouts, reader.models)


def _numbered(record: Record, _: Columns) -> list[Answer]:
    """A rollout is item 0 of its sample, and the verdicts on its tests are the items from 1."""
    is_verdict = "ref_pass" in record
    flag, count = ("ref_pass", "test_idx") if is_verdict else ("parse_ok", "n_tests")
    passed, number = record.get(flag), whole_number(record.get(count))
    if passed not in (True, False) or (number is None and (is_verdict or passed)):
        wrong = count if passed in (True, False) else flag
        raise RowError(f"`{wrong}` is {quoted(record.get(wrong))}", _REMEDY)
    return [Answer(code=flag, item=(number or 0) + 1 if is_verdict else 0)]


def _result(verdicts: StagedRows, rollouts: StagedRows) -> tuple[SuiteRun, Tables]:
    run = verdicts.run("faithfulness", None)
    run.origin = "imported"
    tests = with_texts(verdicts.table, model=run.model, setup_code=None, check_code=None)
    if not len(rollouts.table):
        return run, {"faithfulness": tests, "rollouts": schema("rollouts").empty_table()}
    with Database({"verdicts": verdicts.table, "rollouts": rollouts.table}) as database:
        for odd in database.rows(_MISMATCHES):
            raise InputError(
                f"The verdicts of {quoted(run.model)} do not match its rollouts' `n_tests` in "
                f"{counted(odd['suites'], 'suite')}, such as sample {odd['sample']} of problem "
                f"{odd['instance_id']}. Give matching files, or leave the rollouts out."
            )
    run.content_digest = digest(verdicts.digest, rollouts.digest)
    return run, {"faithfulness": tests, "rollouts": with_texts(rollouts.table, model=run.model)}
