"""Turns a shard of code into facts, with analyzers that stay warm. `Analysis.start` makes one."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pkgutil import resolve_name

import pyarrow as pa

from cqbench.analyzers.analyzer import Analyzer, Outcome, Sample, Setup
from cqbench.analyzers.semgrep import Semgrep
from cqbench.languages.registry import DEFECTS
from cqbench.languages.structure import Structure
from cqbench.runtime.supervisor import AnalysisError, Supervisor
from cqbench.scoring.facts import FACTS

_NOTES = ("diagnostics", "unseen")  # the facts that every analyzer may add to


def analyzers_of(language: str) -> list[type[Analyzer]]:
    """The language's defect analyzer, if it has one, and then Semgrep."""
    return [resolve_name(DEFECTS[language].analyzer), Semgrep] if language in DEFECTS else [Semgrep]


class Worker:
    def __init__(
        self, setups: Mapping[str, Setup], cpu_seconds: int, *, structural_only: bool, overlap: bool
    ) -> None:
        """With `overlap`, Semgrep runs beside the other analyzer: quicker, if a core is idle."""
        self._beside = ThreadPoolExecutor(1) if overlap else None
        self._supervisor = supervisor = Supervisor(cpu_seconds)
        self.cancel, self.resume = supervisor.cancel, supervisor.resume
        self._structure = Structure(supervisor, setups, structural_only=structural_only)
        self._analyzers = {
            language: [analyzer(supervisor, setup) for analyzer in analyzers_of(language)]
            for language, setup in setups.items()
            if not structural_only
        }

    def run(self, language: str, shard: pa.Table) -> pa.Table:
        """Facts for each row of `shard`, which has the columns `key` and `code`."""
        samples = [
            Sample(code, {"key": key, "language": language, "blank": not code.strip()})
            for key, code in zip(shard["key"].to_pylist(), shard["code"].to_pylist(), strict=True)
        ]
        structures = self._structure.measure(language, [sample.code for sample in samples])
        for sample, structure in zip(samples, structures, strict=True):
            _record(sample, "structure", structure)
            sample.sources = sample.facts.pop("sources", {})
        measured = [sample for sample in samples if "parseable" in sample.facts]
        if measured and (analyzers := self._analyzers.get(language)):
            for analyzer, found in zip(analyzers, self._analyze(analyzers, measured), strict=True):
                for sample, outcome in zip(measured, found, strict=True):
                    _record(sample, analyzer.name, outcome)
            for sample in () if language in DEFECTS else measured:
                sample.facts["defects"] = []
        return pa.Table.from_pylist([sample.facts for sample in samples], FACTS)

    def close(self) -> None:
        self._supervisor.close()
        if self._beside:
            self._beside.shutdown(wait=False)

    def _analyze(self, analyzers: list[Analyzer], samples: list[Sample]) -> list[Sequence[Outcome]]:
        if not self._beside:
            return [analyzer.analyze(samples) for analyzer in analyzers]
        *others, semgrep = analyzers
        scanning = self._beside.submit(semgrep.analyze, samples)
        try:
            outcomes = [analyzer.analyze(samples) for analyzer in others]
        finally:
            wait([scanning])  # even after an error, so that no scan runs on into the next shard
        return [*outcomes, scanning.result()]


def _record(sample: Sample, analyzer: str, outcome: Outcome) -> None:
    facts = sample.facts
    if isinstance(outcome, AnalysisError):
        facts["failure"] = "; ".join(filter(None, [facts.get("failure"), f"{analyzer}: {outcome}"]))
    else:
        notes = {name: facts.get(name, []) + outcome.get(name, []) for name in _NOTES}
        facts |= outcome | notes
