"""A finding's keys in a results file, which are its analyzer's own.

`importing` reads findings by these keys, and `exporting` writes them.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from cqbench.languages.registry import DEFECTS

# The original evaluator prefixed each Semgrep rule's id with the folder of its rule file.
OFFICIAL_RULE_PREFIX = "cqbench.rules."
# A dot leads into a nested object.
SEMGREP_KEYS = {
    "rule": "check_id",
    "line": "start.line",
    "column": "start.col",
    "end_line": "end.line",
    "end_column": "end.col",
    "message": "extra.message",
    "cwes": "extra.metadata.cwe",
    "severity": "extra.severity",
    "submitted_line": "submitted_line",
    "shared": "shared",
}


def read_finding(finding: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """The values that the finding has, by column."""
    values = {}
    for column, key in keys.items():
        *parents, last = key.split(".")
        holder = finding
        for parent in parents:
            holder = holder.get(parent) or {}
        if last in holder:
            values[column] = holder[last]
    return values


def finding_macros() -> str:
    """SQL for the macros that queries/scoring/export/results.sql calls on a finding `f`."""
    cases = " ".join(
        f"WHEN '{language}' THEN {_json_object(defects.finding_keys, defects.finding_types)}"
        for language, defects in DEFECTS.items()
    )
    return f"""
        CREATE TEMP MACRO defect_json(f) AS CASE f.language {cases} END;
        CREATE TEMP MACRO vulnerability_json(f) AS {_json_object(SEMGREP_KEYS, {})};
        CREATE TEMP MACRO official_rule(rule) AS '{OFFICIAL_RULE_PREFIX}' || rule;
    """


def _json_object(keys: Mapping[str, str], types: Mapping[str, str]) -> str:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for column, key in keys.items():
        outer, _, inner = key.partition(".")
        groups[outer][column] = inner

    def value(group: dict[str, str]) -> str:
        [(column, inner), *_] = group.items()
        if inner:
            return _json_object(group, types)
        return f'try_cast(f."{column}" AS {types[column]})' if column in types else f'f."{column}"'

    return f"json_object({', '.join(f'{key!r}, {value(group)}' for key, group in groups.items())})"
