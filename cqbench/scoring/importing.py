"""Reads a results file, ours or the study's, into a model's tables, for baselines and reports."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NotRequired

import pyarrow as pa
from pydantic import Field, StrictBool, StrictInt, TypeAdapter

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location
from cqbench.core.paths import QUERIES
from cqbench.inputs.records import Record, read_records
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.scoring.finding_keys import OFFICIAL_RULE_PREFIX, SEMGREP_KEYS, read_finding
from cqbench.scoring.manifest import ModelEntry, Scoring
from cqbench.scoring.model_tables import Addition, ModelWriter
from cqbench.scoring.odc import TYPE_OF_CATEGORY
from cqbench.scoring.predictions import Target
from cqbench.scoring.security_rules import cwe_entries
from cqbench.scoring.tables import NO_RULE_SET
from cqbench.scoring.tasks import Keyed, LanguageName
from cqbench.store.database import Database

Count = Annotated[int, Field(ge=0, lt=2**31)] | None
Decide = Callable[[str, object], Any]

_FROZEN = "precomputed_frozen_study_results"
_REMEDY = "Name a results file, as `cqbench evaluate` writes it; predictions must be scored first."


class _Result(Keyed):
    language: LanguageName
    submitted: StrictBool
    parseable: StrictBool
    target_present: StrictBool
    nonstub: StrictBool
    strict_nontrivial: StrictBool
    defects_total: Count
    vulns_total: Count
    vulns_high_sev: Count
    static_analysis_status: str
    sample: NotRequired[Annotated[StrictInt, Field(ge=0, lt=2**31)]]
    compiles: NotRequired[StrictBool | None]
    passed: NotRequired[StrictBool | None]
    shape: NotRequired[list[Annotated[StrictInt, Field(ge=0, lt=2**31)]] | None]
    protocol: NotRequired[str]
    rule_set: NotRequired[str | None]
    defect_findings: NotRequired[list[dict[str, Any]] | None]
    vulnerability_findings: NotRequired[list[dict[str, Any]] | None]


def import_results(
    file: Location,
    model: str,
    folder: Path,
    targets: Mapping[str, Target] | None = None,
    languages: Collection[str] = LANGUAGES,
) -> Addition:
    """With `targets`, just those tasks are taken, and each must be there."""
    faults, shape = Faults(), TypeAdapter(_Result)
    seen: dict[str, int] = {}  # each task's position in the file
    samples: set[tuple[str, int]] = set()
    scorings: set[Scoring] = set()
    try:
        with ModelWriter(folder) as writer, _macros() as decide:
            for place, row in read_records(file, faults):
                if not faults.validate(shape, row, place, _REMEDY):
                    continue
                task_id, sample = row["task_id"], row.get("sample", 0)
                if (task_id, sample) in samples:
                    remedy = "Keep one row a task, or give each its own `sample`."
                    faults.add(place, f"repeated task id {quoted(task_id)}", remedy)
                samples.add((task_id, sample))
                seen.setdefault(task_id, len(seen) + 1)
                if row["language"] not in languages or (targets and task_id not in targets):
                    continue
                scorings.add(scoring := _scoring(row))
                position = targets[task_id].position if targets else seen[task_id]
                own = {"model": model, "task_id": task_id, "sample": sample}
                own["language"] = row["language"]
                placed = {"position": position, **scoring.__dict__}
                writer.add("verdicts", _verdict(row) | own | placed)
                for finding in _findings(row, decide):
                    writer.add("findings", finding | own)
    except (
        pa.ArrowInvalid,
        pa.ArrowTypeError,
        AttributeError,
        TypeError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(f"{file}: a field has the wrong type ({error}). {_REMEDY}") from None
    for task_id, target in (targets or {}).items():
        if target.language in languages and task_id not in seen:
            faults.add(
                file,
                f"no row for {quoted(task_id)}",
                "Use results that cover every task of the benchmark.",
            )
    faults.check()
    if len(scorings) != 1:
        trouble = "mixes protocols or rule sets" if scorings else "has no rows"
        raise InputError(f"{file} {trouble}. {_REMEDY}")
    sha256 = file.sha256()
    entry = ModelEntry(
        origin="imported",
        scoring=scorings.pop(),
        languages=sorted(languages),
        content_digest=sha256,
        inputs={file.name: sha256},
    )
    return Addition(entry, folder)


def _scoring(row: Record) -> Scoring:
    status = row["static_analysis_status"]
    return Scoring(
        protocol=row.get("protocol") or ("study" if status == _FROZEN else "published"),
        rule_set=NO_RULE_SET if status == "skipped" else row.get("rule_set"),
    )


def _verdict(row: Record) -> Record:
    errors = [
        {
            "type": kind[0] if isinstance(kind := error.get("type"), list) else kind,
            "message": error.get("message"),
        }
        for error in row.get("semgrep_errors") or ()
    ]
    return row | {"semgrep_errors": errors}


def _findings(row: Record, decide: Decide) -> Iterator[Record]:
    keys = DEFECTS[row["language"]].finding_keys if row["language"] in DEFECTS else {}
    for number, given in enumerate(row.get("defect_findings") or (), 1):
        found = _placed(read_finding(given, keys))
        yield found | {
            "kind": "defect",
            "number": number,
            "odc_type": TYPE_OF_CATEGORY.get(found.get("odc_category", "")),
            "severity": str(found.get("severity")),
        }
    for number, given in enumerate(row.get("vulnerability_findings") or (), 1):
        found = _placed(read_finding(given, SEMGREP_KEYS))
        yield found | {
            "kind": "vulnerability",
            "number": number,
            "rule": found.get("rule", "").removeprefix(OFFICIAL_RULE_PREFIX),
            "cwes": decide("cwes_of(?::VARCHAR[])", tuple(cwe_entries(given.get("extra", {})))),
            "high_severity": bool(decide("is_high(?::VARCHAR)", found.get("severity"))),
        }


@contextmanager
def _macros() -> Iterator[Decide]:
    """Applies one of the macros that judge our own findings to a value, once for each value."""
    with Database({}) as database:
        database.connection.execute((QUERIES / "macros.sql").read_text("utf-8"))
        yield cache(lambda call, value: database.rows(f"SELECT {call} AS it", [value])[0]["it"])


def _placed(finding: Record) -> Record:
    """A results file has the reported position, and perhaps the submitted line as well."""
    given = {name: finding.pop(name, None) for name in ("line", "column", "end_line", "end_column")}
    reported = {name: None if number is None else int(number) for name, number in given.items()}
    line = finding.pop("submitted_line", reported["line"])
    return (
        finding
        | {"reported": reported}
        | (reported if line == reported["line"] else {"line": line})
    )
