"""C's defect analyzer, for the worker: clang-tidy, on many files a process."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from cqbench.analyzers.analyzer import Facts, Outcome, Sample
from cqbench.core.forks import lazy
from cqbench.languages.c.clang import CLANG, Clang
from cqbench.languages.c.repair import Position, without_errors
from cqbench.languages.c.tidy_checks import NEEDS_OWN_PROCESS, idle_checks, scored_checks
from cqbench.runtime.supervisor import AnalysisError, CrashError

_FILES_PER_PROCESS = 200
_LONG_CHARACTERS = 10_000  # a few such files could use up the time of a whole batch
_BRACKET_DEPTH = 256  # clang stops reading a file whose brackets nest deeper
_MAX_REPAIRS = 8
_DIAGNOSTIC = r"/(\w+)/submission\.c:(\d+):(\d+): (warning|error): (.*) \[([\w.,#=+ -]+)\]$"
# The count runs on from file to file of a batch.
_ERROR_COUNT = re.compile(r"(\d+) errors? generated\.\nError while processing .*/(\w+)/submission")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([\w./+-]{1,200})[>"]', re.MULTILINE)
# Every batch ends with this file. Its error in the output proves that clang-tidy read them all.
_CANARY = "#error canary\n"


@dataclass
class _Report:
    findings: list[Facts] = field(default_factory=list)
    errors: set[Position] = field(default_factory=set)  # in the sample's own lines
    error_count: int = 0  # of those in headers too
    may_have_broken_header: bool = False


class ClangTidy(Clang):
    name = "clang-tidy"

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        codes = {}
        for index, sample in enumerate(samples):
            code = sample.text("for_defects")
            if _nests_too_deep(code):
                outcomes[index] = AnalysisError(f"brackets nest deeper than {_BRACKET_DEPTH}")
            else:
                codes[index] = self._without_missing_headers(code)
        for repairs_left in range(_MAX_REPAIRS, -1, -1):
            reports, analyzed, codes = dict(self._reports(codes)), codes, {}
            for index, report in reports.items():
                outcomes[index] = outcome = self._added(outcomes.get(index), report)
                if isinstance(report, AnalysisError) or isinstance(outcome, AnalysisError):
                    continue
                repaired = self._repaired(analyzed[index], report)
                if repaired and repaired != analyzed[index] and repairs_left:
                    codes[index] = repaired
                elif repaired:
                    outcome["unseen"] = ["clang: errors outside a function kept it from analysis"]
        return [outcomes[index] for index in range(len(samples))]

    def _without_missing_headers(self, code: str) -> str:
        """A missing header is fatal and silences every later warning. An `#error` is not."""

        def checked(include: re.Match[str]) -> str:
            is_there = any((folder / include[1]).is_file() for folder in self._header_folders)
            return include[0] if is_there else "#error".ljust(len(include[0]))

        return _INCLUDE.sub(checked, code) if self._setup.protocol.closes_blind_spots else code

    def _added(self, earlier: Outcome | None, report: _Report | AnalysisError) -> Outcome:
        """The facts so far, with what the analysis of a repaired text found besides."""
        if isinstance(report, AnalysisError):
            return report
        if isinstance(earlier, dict):
            known = {(each["rule"], each["line"]) for each in earlier["defects"]}
            new = [each for each in report.findings if (each["rule"], each["line"]) not in known]
            in_order = sorted(earlier["defects"] + new, key=lambda f: (f["line"], f["column"]))
            return earlier | {"defects": in_order}
        compiles = not report.error_count if self._setup.protocol.closes_blind_spots else None
        return {"defects": report.findings, "compiles": compiles, "accepted": compiles}

    def _repaired(self, code: str, report: _Report) -> str | None:
        """The text to analyze next, if errors hid a function that has none of its own."""
        if not (report.error_count and self._setup.protocol.closes_blind_spots):
            return None
        # An error in a header comes first, since it may be the cause of all that follow.
        include = self._broken_include(code) if report.may_have_broken_header else None
        return without_errors(code, include or report.errors)

    def _broken_include(self, code: str) -> set[Position]:
        """clang-tidy does not say which `#include` led to an error in a header, but clang does."""
        with self._files([code]) as [file]:
            options = ["-fsyntax-only", "-w", "-fno-diagnostics-show-note-include-stack"]
            command = [self._bin / "clang-18", *options, *self._flags, file]
            run = partial(self._supervisor.run, command, self._supervisor.cpu_seconds)
            done = self._supervisor.attempt(run)
        output = "" if isinstance(done, AnalysisError) else done.stderr
        lines = re.findall(rf"In file included from {re.escape(str(file))}:(\d+)", output)
        return {Position(int(line), 1) for line in lines[:1]}

    def _reports(self, codes: Mapping[int, str]) -> Iterator[tuple[int, _Report | AnalysisError]]:
        groups: dict[object, list[int]] = defaultdict(list)
        for index, code in codes.items():
            is_alone = len(code) > _LONG_CHARACTERS or NEEDS_OWN_PROCESS.search(code)
            groups[index if is_alone else idle_checks([code])].append(index)
        for group in groups.values():
            for start in range(0, len(group), _FILES_PER_PROCESS):
                batch = group[start : start + _FILES_PER_PROCESS]
                found = self._supervisor.in_batches(self._tidy, [codes[index] for index in batch])
                yield from zip(batch, found, strict=True)

    def _tidy(self, codes: Sequence[str], cpu_seconds: int) -> list[_Report]:
        checks = self._checks + idle_checks(codes)
        with self._files([*codes, _CANARY]) as files:
            options = ["--quiet", "--config={}", f"--checks={checks}"]
            command = [self._bin / "clang-tidy", *options, *files, "--", *self._flags]
            done = self._supervisor.run(command, cpu_seconds)
        reports = {file.parent.name: _Report() for file in files}
        canary = files[-1].parent.name
        if f"{canary}/submission.c:1:" not in done.stdout:
            raise CrashError(f"did not finish: {done.stderr.strip()[-200:]}")
        counted = 0
        for total, name in _ERROR_COUNT.findall(done.stderr):
            reports[name].error_count, counted = int(total) - counted, int(total)
        folder = str(files[0].parent.parent)
        diagnostics = re.findall(re.escape(folder) + _DIAGNOSTIC, done.stdout, re.MULTILINE)
        for name, line, column, severity, message, rule in diagnostics:
            if message.startswith("bracket nesting level exceeded"):
                raise AnalysisError(message)
            if name not in reports:
                continue
            position = Position(int(line), int(column))
            if severity == "error":
                reports[name].errors.add(position)
            if not self._wanted.isdisjoint(rule.split(",")):
                message = message.replace(f"{folder}/{name}/", "")
                reports[name].findings.append(
                    {"rule": rule, **position._asdict(), "message": message, "severity": severity}
                )
        del reports[canary]
        if re.search(rf"^{re.escape(str(CLANG.prefix))}.*: error: ", done.stdout, re.MULTILINE):
            for report in reports.values():
                report.may_have_broken_header = report.error_count > len(report.errors)
        return list(reports.values())

    @lazy
    def _wanted(self) -> set[str]:
        return set(self._setup.defect_rules)

    @lazy
    def _checks(self) -> str:
        command = [self._bin / "clang-tidy", "--config={}", "--checks=*", "--list-checks"]
        return scored_checks(self._supervisor.run(command).stdout.split()[2:], self._wanted)


def _nests_too_deep(code: str) -> bool:
    """Checked here because clang does not report it after a missing header."""
    return any(
        code.count(opener) > _BRACKET_DEPTH
        and max(accumulate((c == opener) - (c == closer) for c in code)) > _BRACKET_DEPTH
        for opener, closer in ("()", "[]", "{}")
    )
