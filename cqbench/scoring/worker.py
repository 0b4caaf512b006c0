"""The worker: turns a shard of code into facts, keeping its analyzers warm between shards."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from operator import itemgetter
from typing import Any

import pyarrow as pa

from cqbench.analyzers.clang import Clang
from cqbench.analyzers.protocols import LANGUAGES
from cqbench.analyzers.semgrep import Semgrep
from cqbench.core.forks import lazy
from cqbench.runtime.supervisor import AnalysisError, Server, Supervisor
from cqbench.scoring.analysis import MAX_CODE_BYTES, Analysis
from cqbench.scoring.facts import FACTS
from cqbench.toolchain.install import ensure
from cqbench.toolchain.pins import pmd_environment, python_environment

Facts = dict[str, Any]
Outcome = Facts | AnalysisError

_DEFECT_ANALYZERS = {"python": "pylint", "java": "PMD", "c": "clang-tidy"}
_BY_POSITION = itemgetter("line", "column", "end_line", "end_column", "rule", "message")


@dataclass
class _Sample:
    code: str
    facts: Facts
    sources: dict[str, Any] = field(default_factory=dict)

    def text(self, purpose: str) -> str:
        return str(self.sources.get(purpose, self.code))

    def record(self, analyzer: str, outcome: Outcome) -> None:
        if isinstance(outcome, AnalysisError):
            reasons = [self.facts.get("failure"), f"{analyzer}: {outcome}"]
            self.facts["failure"] = "; ".join(filter(None, reasons))
        else:
            diagnostics = self.facts.get("diagnostics", []) + outcome.get("diagnostics", [])
            self.facts |= {**outcome, "diagnostics": diagnostics}

    def placed(self, findings: list[Facts]) -> list[Facts]:
        """Add to each finding in wrapped Java its position in the submitted text."""
        origins = self.sources.get("origins", [])
        for finding in findings if origins else ():
            finding["submitted"] = position = {}
            for line, column in (("line", "column"), ("end_line", "end_column")):
                position[line], shift = origins[min(finding[line], len(origins)) - 1]
                position[column] = max(1, finding[column] + shift)
        return findings


class Worker:
    def __init__(self, analysis: Analysis, *, overlap: bool = False) -> None:
        """With `overlap`, Semgrep runs beside the other analyzer: quicker, if a core is idle."""
        self._analysis = analysis
        self._protocol = protocol = analysis.protocol
        self._beside = ThreadPoolExecutor(1) if overlap else None
        self._supervisor = supervisor = Supervisor(analysis.cpu_seconds)
        self.cancel, self.resume = supervisor.cancel, supervisor.resume
        self._clang = Clang(supervisor, protocol, analysis.defect_rules.get("c", ()))
        self._semgrep: dict[str, Semgrep] = {
            language: Semgrep(supervisor, protocol, analysis.semgrep_rules, language)
            for language in LANGUAGES
        }

    def run(self, language: str, shard: pa.Table) -> pa.Table:
        """Facts for each row of `shard`, which has the columns `key` and `code`."""
        samples = [
            _Sample(code, {"key": key, "language": language, "blank": not code.strip()})
            for key, code in zip(shard["key"].to_pylist(), shard["code"].to_pylist(), strict=True)
        ]
        for sample in samples:
            sample.record("structure", self._measure(language, sample))
            sample.sources = sample.facts.pop("sources", {})
        measured = [sample for sample in samples if "parseable" in sample.facts]
        if measured and not self._analysis.structural_only:
            scanning = self._beside and self._beside.submit(self._scan, language, measured)
            try:
                defects = self._find_defects(language, measured)
            finally:
                wait([scanning] if scanning else [])  # no scan runs on into the next shard
            scans = scanning.result() if scanning else self._scan(language, measured)
            for sample, found, scan in zip(measured, defects, scans, strict=True):
                sample.record(_DEFECT_ANALYZERS[language], found)
                sample.record("Semgrep", scan)
        return pa.Table.from_pylist([sample.facts for sample in samples], FACTS)

    def close(self) -> None:
        self._supervisor.close()
        if self._beside:
            self._beside.shutdown(wait=False)

    def _measure(self, language: str, sample: _Sample) -> Outcome:
        if sample.facts["blank"]:
            return {"complexity_status": "empty_code"}
        if len(sample.code.encode()) > MAX_CODE_BYTES:
            return AnalysisError(f"the code is longer than {MAX_CODE_BYTES:,} bytes")
        request = {"language": language, "code": sample.code}
        reply = self._structure.ask(request)
        if isinstance(reply, AnalysisError) or "preprocess" not in reply:
            return reply
        seen = self._clang.seen_lines(reply["preprocess"])
        if isinstance(seen, AnalysisError):
            return seen
        return self._structure.ask({**request, "seen_lines": seen})

    def _find_defects(self, language: str, samples: list[_Sample]) -> Sequence[Outcome]:
        if language == "c":
            return self._clang.tidy([sample.text("for_defects") for sample in samples])
        return list(map(self._check_java if language == "java" else self._lint, samples))

    def _lint(self, sample: _Sample) -> Outcome:
        reply = self._pylint.ask(sample.code)
        if isinstance(reply, AnalysisError) or "unreadable" not in reply:
            return reply
        return AnalysisError(reply["unreadable"]) if sample.facts["parseable"] else {"defects": []}

    def _check_java(self, sample: _Sample) -> Outcome:
        if sample.facts.get("too_deep"):
            return AnalysisError(sample.facts["too_deep"])
        reply = self._pmd.ask(sample.text("for_defects"))
        if isinstance(reply, AnalysisError):
            return reply
        if "refusal" in reply:
            return {"refused": True, "defects": [], "diagnostics": [f"PMD: {reply['refusal']}"]}
        return {"defects": sample.placed(sorted(reply["findings"], key=_BY_POSITION))}

    def _scan(self, language: str, samples: list[_Sample]) -> list[Outcome]:
        scans = self._semgrep[language].scan([sample.text("for_semgrep") for sample in samples])
        return [
            scan
            if isinstance(scan, AnalysisError)
            else {"vulnerabilities": sample.placed(scan.findings), "semgrep_errors": scan.errors}
            for sample, scan in zip(samples, scans, strict=True)
        ]

    @lazy
    def _structure(self) -> Server:
        environment = ensure(python_environment(self._protocol))
        settings = {
            "protocol": asdict(self._protocol),
            "structural_only": self._analysis.structural_only,
        }
        return Server(self._supervisor, environment, "structure", "structure", settings)

    @lazy
    def _pylint(self) -> Server:
        environment = ensure(python_environment(self._protocol))
        return Server(
            self._supervisor, environment, "pylint", "warm_pylint", self._settings("python")
        )

    @lazy
    def _pmd(self) -> Server:
        environment = ensure(pmd_environment(self._analysis.pmd_version))
        settings = {**self._settings("java"), "prefix": str(environment.prefix)}
        return Server(self._supervisor, environment, "jpype", "warm_pmd", settings)

    def _settings(self, language: str) -> dict[str, object]:
        rules = self._analysis.defect_rules.get(language, ())
        return {"rules": rules, "honors_markers": self._protocol.honors_markers}
