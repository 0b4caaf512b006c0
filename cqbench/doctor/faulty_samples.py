"""Tests a language's tools for `cqbench doctor`, by scoring the faulty sample in its record."""

import json
from pathlib import Path

from cqbench.analyzers.protocols import CORRECTED, Protocol
from cqbench.core.errors import CqbenchError
from cqbench.core.scratch import Scratch
from cqbench.languages.record import Language
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.method import Method
from cqbench.scoring.verdict import Verdict
from cqbench.toolchain.install import is_installed


def works(protocol: Protocol, language: Language) -> bool:
    """Print the result. Tools that are not installed are not tested, and pass."""
    needed = Analysis(protocol).environments([language.name])
    # Only an analyzer that is installed in the protocol's Python needs a test under each protocol.
    is_repeat = protocol != CORRECTED and not language.packages(protocol).keys() - {"structure"}
    if is_repeat or not all(map(is_installed, needed)):
        return True
    try:
        verdict = score_faulty_sample(protocol, language)
        found = verdict.vulns_total and (verdict.defects_total or not language.defects)
        trouble = None if found else verdict.failure or "a planted fault was missed"
    except (CqbenchError, OSError) as error:
        trouble = str(error)
    remedy = f"\n  To install afresh, delete {', '.join(str(each.prefix) for each in needed)}"
    result = f"FAILED: {trouble}{remedy}" if trouble else "ok"
    print(f"Test of {language.name} under {protocol.name}: {result}")
    return trouble is None


def score_faulty_sample(protocol: Protocol, language: Language) -> Verdict:
    with Scratch() as folder:
        _write_benchmark(folder, language)
        with Evaluator(folder, Method(protocol.name)) as evaluator:
            return evaluator.score("faulty", language.faulty_sample)


def _write_benchmark(folder: Path, language: Language) -> None:
    """One task, for a function named `f`, and one Semgrep rule."""
    task = {
        "task_id": "faulty",
        "language": language.name,
        "stratum": "doctor",
        "signature": {"name": "f"},
        "benchmark_version": "doctor",
    }
    reference = {"task_id": "faulty", "human_metrics": {"token_count": 1, "ast_node_count": 1}}
    rule = {
        "id": "planted",
        "message": "The planted vulnerability.",
        "languages": [language.name],
        "severity": "ERROR",
        "pattern": language.faulty_pattern,
        "metadata": {"cwe": "CWE-676"},
    }
    (folder / "rules").mkdir()
    (folder / "rules/semgrep.json").write_text(json.dumps({"rules": [rule]}))
    (folder / "tasks.jsonl").write_text(json.dumps(task))
    (folder / "references.jsonl").write_text(json.dumps(reference))
