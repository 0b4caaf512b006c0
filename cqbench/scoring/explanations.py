"""What rules, CWEs and ODC types mean and where to read more, for the report, viewer and `scan`."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cqbench.languages.registry import DEFECTS
from cqbench.reporting.layout import clipped

# By `findings.odc_type`.
ODC_MEANINGS = {
    "assignment": "A value is missing, wrong, never used, shadowed or converted with loss.",
    "algorithm": "The steps in a function are wrong, wasteful or too tangled, or leak a resource.",
    "interface": "A call, signature or return value breaks its contract, or the API is unsafe.",
    "checking": "A condition, validation or error handler is missing or wrong.",
    "timing": "Threads, locks, signals, async code or waits are handled unsafely.",
    "function_class_object": "A class or module is badly structured, or exposes its state.",
}
CWE_CREDIT = "The names of CWEs are from the Common Weakness Enumeration, © The MITRE Corporation."

_RULE_LENGTH = 60
_CWE = re.compile(r"CWE-(\d+)")
_SHORT_NAME = re.compile(r"\('(.+)'\)$")


def cwe_name(cwe: str, *, short: bool = False) -> str:
    """MITRE's name for the likes of `CWE-89`, or with `short` its nickname. Empty if unknown."""
    name = _cwe_names().get(cwe, "")
    return nickname[1] if short and (nickname := _SHORT_NAME.search(name)) else name


def cwe_url(cwe: str) -> str:
    """Empty for what is no CWE's id."""
    found = _CWE.fullmatch(cwe)
    return f"https://cwe.mitre.org/data/definitions/{found[1]}.html" if found else ""


def short_rule(rule: str) -> str:
    """The ids in Semgrep's registry are long paths, of which the end says the most."""
    return clipped(rule.rpartition(".")[2], _RULE_LENGTH) if len(rule) > _RULE_LENGTH else rule


def rule_url(finding: Mapping[str, Any]) -> str:
    """The page on the rule of a row of `findings`; for a vulnerability, on its first CWE.

    Empty if the row, which may come from anyone's results file, lacks what the address needs.
    """
    if finding["kind"] != "defect":
        return cwe_url(finding["cwes"][0]) if finding["cwes"] else ""
    known = {key: finding[key] for key in ("rule", "severity", "tag") if finding.get(key)}
    try:
        return quote(DEFECTS[finding["language"]].rule_url(known), safe=":/#")
    except KeyError:
        return ""


@cache
def _cwe_names() -> dict[str, str]:
    lines = (Path(__file__).parent / "cwe_names.txt").read_text("utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines if not line.startswith("#"))
