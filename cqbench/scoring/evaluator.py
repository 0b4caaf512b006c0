"""Scores strings in the caller's process, with the analyzers kept warm between calls."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import pyarrow as pa

from cqbench.core.digests import code_key
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import PathLike
from cqbench.core.paths import QUERIES
from cqbench.inputs.records import well_formed
from cqbench.inputs.replies import extract_code
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.tables import SAMPLES
from cqbench.toolchain.install import ensure_all


@dataclass(frozen=True)
class Finding:
    kind: str  # "defect" or "vulnerability"
    rule: str
    line: int  # in the code as scored
    message: str
    odc_type: str | None
    cwes: list[str] | None
    high_severity: bool | None


@dataclass(frozen=True)
class Verdict:
    """The fields are those of the view `gates`. A count is None if its analyzer did not finish."""

    task_id: str
    status: str
    clean_strict: bool | None
    strict_nontrivial: bool
    defects_total: int | None
    vulns_total: int | None
    vulns_high_sev: int | None
    static_analysis_status: str
    failure: str | None
    code: str
    findings: list[Finding]


_FINDING_COLUMNS = ", ".join(field.name for field in fields(Finding))
_VERDICT_COLUMNS = ", ".join(field.name for field in fields(Verdict)[:-2])


class Evaluator:
    """Gives the verdicts of the command line, one string or one batch at a time.

    Threads may share one, but take turns; for more throughput give each its own.
    """

    def __init__(self, benchmark: PathLike = "starter", method: Method = Method()) -> None:  # noqa: B008
        self._benchmark = Benchmark.find(benchmark)
        self._judge = Judge(self._benchmark, method)
        gates = (QUERIES / "scoring/views/gates.sql").read_text("utf-8")
        self._judge.database.connection.execute(
            f"CREATE TEMP VIEW verdicts AS FROM judged; CREATE TEMP VIEW gates AS {gates}"
        )
        self._worker = self._judge.analysis.start(overlap=True)
        self._turn = threading.Lock()

    @property
    def task_ids(self) -> list[str]:
        return list(self._benchmark.targets)

    def score(self, task_id: str, text: str, *, extract: bool = False) -> Verdict:
        """Score code for a task; with `extract`, the code in a raw reply."""
        return self.score_batch([(task_id, text)], extract=extract)[0]

    def score_batch(
        self, samples: Iterable[tuple[str, str]], *, extract: bool = False
    ) -> list[Verdict]:
        """Score (task id, text) pairs, in order. Much quicker than one call each."""
        rows = [self._row(number, *sample, extract) for number, sample in enumerate(samples)]
        if not rows:
            return []
        table = pa.Table.from_pylist(rows, SAMPLES)
        database = self._judge.database
        with self._turn:
            database.register(samples=table.drop_columns("language"), facts=self._facts(rows))
            database.register(
                tasks=self._benchmark.tasks.take(sorted({row["position"] for row in rows}))
            )
            verdicts = database.rows(f"SELECT {_VERDICT_COLUMNS} FROM gates ORDER BY sample")
            found = []
            if any(verdict["defects_total"] or verdict["vulns_total"] for verdict in verdicts):
                found = database.rows(
                    f"SELECT sample, {_FINDING_COLUMNS} FROM judged_findings ORDER BY kind, number"
                )
        findings: list[list[Finding]] = [[] for _ in rows]
        for finding in found:
            findings[finding.pop("sample")].append(Finding(**finding))
        return [
            Verdict(**verdict, code=row["code"], findings=own)
            for verdict, row, own in zip(verdicts, rows, findings, strict=True)
        ]

    def close(self) -> None:
        self._worker.close()
        self._judge.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _row(self, number: int, task_id: str, text: str, extract: bool) -> dict[str, Any]:
        target = self._benchmark.targets.get(task_id)
        if target is None:
            raise InputError(
                f"Unknown task id {quoted(task_id)}. `task_ids` lists the benchmark's."
            )
        if not isinstance(text, str):
            raise InputError(f"The text for {task_id} is not a string but {quoted(text)}.")
        code = well_formed(extract_code(text, target.language, target.name) if extract else text)
        key = code_key(target.language, code)
        return {
            "task_id": task_id,
            "sample": number,
            "submitted": True,
            "code": code,
            "key": key,
            **target._asdict(),
        }

    def _facts(self, rows: list[dict[str, Any]]) -> pa.Table:
        distinct: dict[str, dict[str, str]] = {}
        for row in rows:
            distinct.setdefault(row["language"], {})[row["key"]] = row["code"]
        ensure_all(self._judge.analysis.environments(distinct))
        return pa.concat_tables(
            self._worker.run(language, pa.table({"key": list(codes), "code": list(codes.values())}))
            for language, codes in distinct.items()
        )
