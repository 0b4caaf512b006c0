"""The worker's vulnerability analyzer: Semgrep's engine, on each file with the rules it needs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import TYPE_CHECKING, Any

from cqbench.analyzers import semgrep_limits as limits
from cqbench.analyzers.analyzer import Analyzer, Facts, Outcome, Sample, Setup
from cqbench.core.batches import batches_within
from cqbench.core.digests import digest
from cqbench.core.forks import lazy
from cqbench.core.scratch import subfolder
from cqbench.runtime.supervisor import (
    AnalysisError,
    CrashError,
    OutOfTimeError,
    Supervisor,
)
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.pins import PYTHONS

if TYPE_CHECKING:
    from cqbench.analyzers.semgrep_routing import Router

# Only the engine in the wheel is used, so none of the command's dependencies is installed.
SEMGREP = Environment("semgrep", (PYTHONS["3.12"], "pip"), {"semgrep": ("semgrep==1.120.0",)})
# After these errors the file was still read, at least in part. Any other ends the scan early.
_PARSE_ERRORS = {
    "PartialParsing",
    "Syntax error",
    "Lexical error",
    "Other syntax error",
    "AST builder error",
}
_LAZY_COLLECTOR = {"OCAMLRUNPARAM": "s=1M,o=400"}
_WORTH_TWO_BATCHES = 800
_SLOW_RULES = 6  # that can each run out of time before the scan as a whole does
_LONG_CHARACTERS, _LONG_BATCH_CHARACTERS = 20_000, 600_000
_RULES_PER_NAME = 40  # keeps a file name under 255 bytes


@dataclass
class Scan:
    findings: list[dict[str, Any]] = field(default_factory=list)
    errors: list[dict[str, str]] = field(default_factory=list)  # of parsing
    unfinished: list[str] = field(default_factory=list)  # why a rule did not run to its end
    met_limit: bool = False  # one at which the engine gives up and reports no error


class Semgrep(Analyzer):
    name = "Semgrep"

    def __init__(self, supervisor: Supervisor, setup: Setup) -> None:
        # The router needs the `analysis` extra, without which a Judge must still be importable.
        from cqbench.analyzers.semgrep_routing import Router

        super().__init__(supervisor, setup)
        self._load_router = Router.load
        self._protocol = setup.protocol
        self._file_name = setup.scope.file_name

    @staticmethod
    def environment(setup: Setup) -> Environment:
        return SEMGREP

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        """Where a sample has an equivalent, both are scanned, and a finding in either counts."""
        equivalents = {
            index: Sample(equivalent[0], sources=equivalent[1])
            for index, sample in enumerate(samples)
            if (equivalent := sample.sources.get("equivalent"))
        }
        outcomes = self._outcomes([*samples, *equivalents.values()])
        for index, second in zip(equivalents, outcomes[len(samples) :], strict=True):
            outcomes[index] = _merged(outcomes[index], second)
        return outcomes[: len(samples)]

    def _outcomes(self, samples: Sequence[Sample]) -> list[Outcome]:
        texts = [sample.text("for_semgrep") for sample in samples]
        routes = [self._router.route(text) for text in texts]
        outcomes: dict[int, Outcome] = {}
        for batch in _batches(texts, routes):
            routed = [(texts[index], routes[index]) for index in batch]
            found = self._supervisor.in_batches(self._scan, routed, _ample_seconds)
            for index, item, scan in zip(batch, routed, found, strict=True):
                if isinstance(scan, Scan):
                    scan = self._finished(item, scan)
                outcomes[index] = (
                    scan
                    if isinstance(scan, AnalysisError)
                    else self._facts(samples[index], routes[index], scan)
                )
        return [outcomes[index] for index in range(len(samples))]

    def _facts(self, sample: Sample, route: list[int], scan: Scan) -> Facts:
        unseen = scan.unfinished
        if (
            scan.errors
            and self._protocol.closes_blind_spots
            and self._router.needs_parsing(sample.text("for_semgrep"), route)
        ):
            unseen = [*unseen, f"Semgrep skipped part of the code: {scan.errors[0]['message']}"]
        findings = sample.placed(scan.findings)
        return {"vulnerabilities": findings, "semgrep_errors": scan.errors, "unseen": unseen}

    @lazy
    def _core(self) -> Path:
        return self._installed.packages("semgrep") / "semgrep/bin/semgrep-core"

    @lazy
    def _router(self) -> "Router":
        setup = self._setup
        return self._load_router(self._supervisor, self._core, setup.semgrep_rules, setup.scope)

    def _scan(
        self, routed: Sequence[tuple[str, list[int]]], cpu_seconds: int, core: Path | None = None
    ) -> list[Scan]:
        scans = [Scan() for _ in routed]
        used = sorted({number for _, route in routed for number in route})
        if not used:
            return scans
        with subfolder(self._supervisor.folder) as folder:
            # A file's path lists its rules, and each rule includes the paths that list it.
            rules = [self._router.rules[n] | {"paths": {"include": [f"*+{n}+*"]}} for n in used]
            (folder / "rules.json").write_text(
                json.dumps({"rules": rules}, ensure_ascii=False), "utf-8"
            )
            positions, targets = {}, []
            for position, (text, route) in enumerate(routed):
                if route:
                    path = self._write(folder, position, text, route)
                    positions[path] = position
                    engines = {self._setup.scope.engine_for(self._router.rules[n]) for n in route}
                    scans[position].met_limit = "generic" in engines and limits.may_be_skipped(text)
                    targets += [
                        ["CodeTarget", {"path": path, "analyzer": engine, "products": ["sast"]}]
                        for engine in sorted(filter(None, engines))
                    ]
            (folder / "targets.json").write_text(json.dumps(["Targets", targets]))
            inputs = ["-rules", folder / "rules.json", "-targets", folder / "targets.json"]
            # Semgrep's time limit is by the clock, so it is off; the supervisor limits CPU time.
            options = ["-json_nodots", "-j", "1", "-fast", "-timeout", "0", "-no_gc_tuning"]
            done = self._run([core or self._core, *inputs, *options], cpu_seconds, len(routed))
        try:
            output = json.loads(done.stdout)
        except ValueError:
            raise CrashError(f"did not finish: {done.stderr.strip()[-200:]}") from None

        for error in output["errors"]:
            kind = (
                error["error_type"]
                if isinstance(error["error_type"], str)
                else error["error_type"][0]
            )
            path = error.get("location", {}).get("path")
            message = error["message"].replace(path or self._file_name, self._file_name)
            if kind not in (*_PARSE_ERRORS, "Timeout") or path not in positions:
                raise AnalysisError(f"{kind}: {message[:200]}")
            scan = scans[positions[path]]
            if kind == "Timeout":
                scan.unfinished = [f"Semgrep's rule {error.get('rule_id')} ran out of time"]
            else:
                scan.errors.append({"type": kind, "message": message[:200]})
        if failed := limits.REGEX_FAILED.search(done.stderr):
            reason = f"Semgrep gave up on a rule's regular expression ({failed[1]})"
            if len(scans) > 1:
                raise AnalysisError(reason)  # it does not say in which file
            scans[0].unfinished = [reason]
        for warning in limits.LIMIT_MET.findall(done.stderr):
            named = [position for path, position in positions.items() if path in warning]
            if not named and len(scans) > 1:
                raise AnalysisError("met a limit")  # the batch is halved until the file is known
            scans[named[0] if named else 0].met_limit = True

        @cache
        def lines_of(position: int) -> list[str]:
            return routed[position][0].split("\n")

        @cache  # a long line can hold thousands of matches
        def tag_of(position: int, first: int, last: int) -> str:
            return digest("\n".join(lines_of(position)[first - 1 : last]).strip())[:16]

        for match in sorted(output["results"], key=_order):
            if not (self._protocol.honors_markers and match["extra"].get("is_ignored")):
                position = positions[match["path"]]
                tag = tag_of(position, match["start"]["line"], match["end"]["line"])
                scans[position].findings.append(_finding(match, tag))
        return scans

    def _run(self, command: list[object], cpu_seconds: int, files: int) -> CompletedProcess[str]:
        if not self._protocol.finishes_scans:
            return self._supervisor.run(command, cpu_seconds, _LAZY_COLLECTOR)
        command, variables = [*command, *limits.OPTIONS], _LAZY_COLLECTOR | limits.WARNINGS
        try:
            return self._supervisor.run(command, cpu_seconds, variables)
        except OutOfTimeError:
            if files > 1 or command[0] != self._core:
                raise
        # One rule may be at fault, and the findings of the others are still wanted.
        timeout = ["-timeout", cpu_seconds / _SLOW_RULES, "-timeout_threshold", 0]
        return self._supervisor.run([*command, *timeout], cpu_seconds, variables)

    def _finished(self, routed: tuple[str, list[int]], scan: Scan) -> Scan | AnalysisError:
        """The scan of a file again without Semgrep's silent limits, if it may have met one."""
        if not (scan.met_limit and self._protocol.finishes_scans):
            return scan
        with limits.without_limits(self._core) as copy:
            [again] = self._supervisor.in_batches(partial(self._scan, core=copy), [routed])
        if isinstance(again, OutOfTimeError):  # as on a loop whose taint never settles
            scan.unfinished.append(f"Semgrep, without its own limits, {again}")
            return scan
        return again

    def _write(self, folder: Path, position: int, text: str, route: list[int]) -> str:
        starts = range(0, len(route), _RULES_PER_NAME)
        names = ("+".join(map(str, route[start : start + _RULES_PER_NAME])) for start in starts)
        file = folder / ("/".join(f"{position}+{name}+" for name in names) + self._file_name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return str(file.relative_to(self._supervisor.folder))


def _merged(own: Outcome, equivalent: Outcome) -> Outcome:
    if isinstance(own, AnalysisError):
        return own
    if isinstance(equivalent, AnalysisError):
        return equivalent

    def place(finding: Facts) -> tuple[int, str]:
        return finding.get("submitted", finding)["line"], finding["rule"]

    known = set(map(place, own["vulnerabilities"]))
    new = [finding for finding in equivalent["vulnerabilities"] if place(finding) not in known]
    findings = sorted(own["vulnerabilities"] + new, key=lambda finding: place(finding)[0])
    read_best = equivalent if own["semgrep_errors"] else own
    return read_best | {"vulnerabilities": findings}


def _ample_seconds(routed: tuple[str, list[int]]) -> float:
    return len(routed[0]) / 8000


def _batches(texts: list[str], routes: list[list[int]]) -> Iterator[list[int]]:
    """Long texts go a few at a time, since a batch that runs out of time is scanned again."""
    long = [index for index, text in enumerate(texts) if len(text) > _LONG_CHARACTERS]
    yield from batches_within(_LONG_BATCH_CHARACTERS, long, lambda index: len(texts[index]))
    yield from _by_rarity({n: routes[n] for n in sorted({*range(len(texts))}.difference(long))})


def _by_rarity(routes: dict[int, list[int]]) -> list[list[int]]:
    """Split off the files that need only common rules, since a batch costs rules times files."""
    if len(routes) < _WORTH_TWO_BATCHES:
        return [list(routes)]
    demand = Counter(number for route in routes.values() for number in route)
    common = {number for number, _ in demand.most_common(len(demand) // 4)}
    plain = {index: common.issuperset(route) for index, route in routes.items()}
    return [[index for index in plain if plain[index] is kind] for kind in (True, False)]


def _order(match: dict[str, Any]) -> tuple[int, int, str, str]:
    start, end = match["start"]["offset"], match["end"]["offset"]
    return start, end, match["check_id"], match["extra"].get("message", "")


def _finding(match: dict[str, Any], tag: str) -> dict[str, Any]:
    start, end = match["start"], match["end"]
    return {
        "rule": match["check_id"],
        "line": start["line"],
        "column": start["col"],
        "end_line": end["line"],
        "end_column": end["col"],
        "message": match["extra"].get("message", ""),
        "tag": tag,
    }
