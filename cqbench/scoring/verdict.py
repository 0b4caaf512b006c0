"""What an `Evaluator` says of one sample."""

import re
from dataclasses import dataclass

from cqbench.runtime.supervisor import BY_MACHINE

_OPENING = re.compile(r"[\w-]+: (?:stalled|crashed or ran out of memory \(\w+\))")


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

    task_id: str | None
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
    passed: bool | None = None  # None if there were no tests to run
    test_outcome: str | None = None
    test_error: str | None = None
    language: str = ""

    @property
    def failed_by_machine(self) -> bool:
        """Only the opening of `failure` is read, since the rest may quote the sample."""
        opening = _OPENING.match(self.failure or "")
        return bool(opening and re.search(BY_MACHINE, opening[0]))
