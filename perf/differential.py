"""Proves that the fast paths change no finding: `python -m perf.differential --c-sources DIR`.

One warm worker analyzes everything. pylint, PMD and clang-tidy are started anew for each file,
with all their checks; Semgrep's own command runs all the rules on every file.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from perf import plain_tools, real_functions, workload

Finding = tuple[str, int, int, str]

_PLAIN_TOOLS: dict[str, Callable[[Path], plain_tools.Findings]] = {
    "python": lambda file: plain_tools.pylint([file]),
    "java": lambda file: plain_tools.pmd(file, brief=True),
    "c": plain_tools.clang_tidy,
}


def differences(
    language: str, codes: Sequence[str], rules: Path, mappings: Path
) -> tuple[int, list[str]]:
    """The number of findings compared, and a line for each sample on which the two ways differ."""
    analysis = Judge(Benchmark.find("starter"), Method(rules=rules, mappings=mappings)).analysis
    ours = _warm(analysis, language, codes)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(plain_tools.CORES) as pool:
        files = [
            plain_tools.write_file(Path(folder), str(n), language, code)
            for n, code in enumerate(codes)
        ]
        defects = list(pool.map(_PLAIN_TOOLS[language], files))
        vulnerabilities = plain_tools.semgrep(Path(folder), rules, plain_tools.CORES)

    scored = set(analysis.defect_rules[language])
    compared, lines = 0, []
    for number, facts in enumerate(ours):
        expected = _scored(defects[number][str(number)], scored) | set(vulnerabilities[str(number)])
        found = _scored(
            [_finding(each, each["message"]) for each in facts["defects"] or ()], scored
        )
        found |= {_finding(each, "") for each in facts["vulnerabilities"] or ()}
        compared += len(expected)
        if found != expected or facts["failure"]:
            lines.append(
                f"{language} {number}: missed {expected - found}, added {found - expected}, "
                f"failure {facts['failure']}"
            )
    return compared, lines


def _warm(analysis: Analysis, language: str, codes: Sequence[str]) -> list[dict[str, Any]]:
    # The plain tools obey a sample's markers, so here the worker must too.
    worker = replace(analysis, protocol=replace(analysis.protocol, honors_markers=True)).start()
    try:
        return list(worker.run(language, pa.table({"key": codes, "code": codes})).to_pylist())
    finally:
        worker.close()


def _finding(finding: dict[str, Any], message: str) -> Finding:
    return finding["rule"], finding["line"], finding["column"], message


def _scored(findings: Sequence[Finding], scored: set[str]) -> set[Finding]:
    """Each under the first of its names that is scored."""
    named = (
        (next((name for name in names.split(",") if name in scored), None), rest)
        for names, *rest in findings
    )
    return {(name, *rest) for name, rest in named if name}  # type: ignore[misc]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--c-sources", type=Path, required=True, help="any tree of C files")
    parser.add_argument("--each", type=int, default=500, help="functions a language")
    parser.add_argument("--language", choices=LANGUAGES, action="append")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    differing = 0
    for language in arguments.language or LANGUAGES:
        codes = real_functions.cut(language, arguments.each, arguments.seed, arguments.c_sources)
        compared, lines = differences(language, codes, workload.RULES, workload.MAPPINGS)
        print(
            *lines,
            f"{language}: {len(codes)} functions, {compared} findings, {len(lines)} differ",
            sep="\n",
            flush=True,
        )
        differing += len(lines)
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
