"""C's analyzers, for the worker: clang-tidy and the preprocessor, with only the pinned headers."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from cqbench.analyzers.analyzer import Analyzer, Outcome, Sample, Setup
from cqbench.core.forks import lazy
from cqbench.core.scratch import subfolder
from cqbench.languages.c.tidy_checks import NEEDS_OWN_PROCESS, idle_checks, scored_checks
from cqbench.runtime.supervisor import AnalysisError, CrashError
from cqbench.toolchain.environment import Environment

Findings = list[dict[str, Any]]

CLANG = Environment(
    "clang",
    (
        "clang-tools=18.1.8",
        "clang-18=18.1.8",
        "sysroot_linux-64=2.34",
        "kernel-headers_linux-64=5.14.0",
    ),
)
_FILES_PER_PROCESS = 200
_BRACKET_DEPTH = 256  # clang stops reading a file whose brackets nest deeper
_DIAGNOSTIC = r"/(\w+)/submission\.c:(\d+):(\d+): (warning|error): (.*) \[([\w.,#=+ -]+)\]$"
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*')
# Every batch ends with this file. Its error in the output proves that clang-tidy read them all.
_CANARY = "#error canary\n"


class _Clang(Analyzer):
    @staticmethod
    def environment(setup: Setup) -> Environment:
        return CLANG

    @contextmanager
    def _files(self, codes: Sequence[str]) -> Iterator[list[Path]]:
        """Each sample alone in a folder, whose name no other sample can guess and print."""
        with subfolder(self._supervisor.folder) as folder:
            files = [Path(folder, secrets.token_hex(6), "submission.c") for _ in codes]
            for file, code in zip(files, codes, strict=True):
                file.parent.mkdir()
                file.write_bytes(code.encode())
            yield files

    @lazy
    def _bin(self) -> Path:
        return self._installed.prefix / "bin"

    @lazy
    def _flags(self) -> list[str]:
        glibc = CLANG.prefix / "x86_64-conda-linux-gnu/sysroot/usr/include"
        own = [CLANG.prefix / "lib/clang/18/include"] if self._setup.protocol.clang_headers else []
        return [
            "--no-default-config",
            "--target=x86_64-unknown-linux-gnu",
            # Without these flags, clang searches the host for other compilers for every file.
            *("--sysroot=/dev/null", "--gcc-toolchain=/dev/null", "-nogpulib", "-nogpuinc"),
            "-nostdinc",
            *(f"-isystem{folder}" for folder in [*own, glibc]),
            "-ferror-limit=0",
        ]


class ClangTidy(_Clang):
    name = "clang-tidy"

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        codes = [sample.text("for_defects") for sample in samples]
        groups: dict[object, list[int]] = defaultdict(list)
        for index, code in enumerate(codes):
            key = index if NEEDS_OWN_PROCESS.search(code) else idle_checks([code])
            groups[key].append(index)
        outcomes: dict[int, Outcome] = {}
        for group in groups.values():
            for start in range(0, len(group), _FILES_PER_PROCESS):
                batch = group[start : start + _FILES_PER_PROCESS]
                found = self._supervisor.in_batches(self._tidy, [codes[index] for index in batch])
                outcomes.update(zip(batch, found, strict=True))
        return [
            AnalysisError(f"brackets nest deeper than {_BRACKET_DEPTH}")
            if _nests_too_deep(code)
            else outcomes[index]
            for index, code in enumerate(codes)
        ]

    def _tidy(self, codes: Sequence[str], cpu_seconds: int) -> list[dict[str, Findings]]:
        checks = self._checks + idle_checks(codes)
        with self._files([*codes, _CANARY]) as files:
            options = ["--quiet", "--config={}", f"--checks={checks}"]
            command = [self._bin / "clang-tidy", *options, *files, "--", *self._flags]
            done = self._supervisor.run(command, cpu_seconds)
        found: dict[str, Findings] = {file.parent.name: [] for file in files}
        canary = files[-1].parent.name
        if f"{canary}/submission.c:1:" not in done.stdout:
            raise CrashError(f"did not finish: {done.stderr.strip()[-200:]}")
        folder = str(files[0].parent.parent)
        diagnostics = re.findall(re.escape(folder) + _DIAGNOSTIC, done.stdout, re.MULTILINE)
        for name, line, column, severity, message, rule in diagnostics:
            if message.startswith("bracket nesting level exceeded"):
                raise AnalysisError(message)
            if name in found and not self._wanted.isdisjoint(rule.split(",")):
                message = message.replace(f"{folder}/{name}/", "")
                position = {"line": int(line), "column": int(column)}
                found[name].append(
                    {"rule": rule, **position, "message": message, "severity": severity}
                )
        del found[canary]
        return [{"defects": findings} for findings in found.values()]

    @lazy
    def _wanted(self) -> set[str]:
        return set(self._setup.defect_rules)

    @lazy
    def _checks(self) -> str:
        command = [self._bin / "clang-tidy", "--config={}", "--checks=*", "--list-checks"]
        return scored_checks(self._supervisor.run(command).stdout.split()[2:], self._wanted)


class Preprocessor(_Clang):
    """Finds the lines that survive conditional compilation."""

    name = "clang"

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        return [self._supervisor.in_batches(self._preprocess, [each.code])[0] for each in samples]

    def _preprocess(self, codes: Sequence[str], cpu_seconds: int) -> list[dict[str, list[int]]]:
        with self._files(codes) as [file]:
            options = ["-E", "-fdirectives-only", "-w", *self._flags]
            output = self._supervisor.run(
                [self._bin / "clang-18", *options, file], cpu_seconds
            ).stdout
        own = f"{file.parent.name}/submission.c"
        if own not in output:
            raise CrashError("the preprocessor did not finish")
        seen, number, inside = [], 0, False
        for line in output.split("\n"):
            if marker := _LINE_MARKER.fullmatch(line):
                number, inside = int(marker[1]), marker[2].endswith(own)
                continue
            if inside and line.strip():
                seen.append(number)
            number += 1
        return [{"seen_lines": seen}]


def _nests_too_deep(code: str) -> bool:
    """Checked here because clang does not report it after a missing header."""
    return any(
        code.count(opener) > _BRACKET_DEPTH
        and max(accumulate((c == opener) - (c == closer) for c in code)) > _BRACKET_DEPTH
        for opener, closer in ("()", "[]", "{}")
    )
