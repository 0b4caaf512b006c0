"""What a verdict is worth, unless the caller of `Reward` has a function of their own."""

from cqbench.scoring.verdict import Finding, Verdict

_DEFECT, _VULNERABILITY, _HIGH_SEVERITY = 0.25, 0.5, 1.0


def graded(verdict: Verdict) -> float:
    """1 for clean code, less with each finding, and 0 for what must never pay.

    That is a non-answer, code that the analyzers could not see in full, and code that fails tests.
    """
    is_analyzed = verdict.strict_nontrivial and verdict.static_analysis_status == "ok"
    if not is_analyzed or verdict.passed is False:
        return 0.0
    return 1 / (1 + sum(map(_weight, verdict.findings)))


def _weight(finding: Finding) -> float:
    if finding.kind == "defect":
        return _DEFECT
    return _HIGH_SEVERITY if finding.high_severity else _VULNERABILITY


def figures(verdict: Verdict) -> dict[str, float]:
    """For a trainer's logs, with the same keys every time."""
    return {
        "clean": float(bool(verdict.clean_strict)),
        "passed": float(bool(verdict.passed)),
        "defects": float(verdict.defects_total or 0),
        "vulnerabilities": float(verdict.vulns_total or 0),
    }
