"""Brings the manifest of an earlier format up to date, for `read_manifest`.

Opening a store rewrites nothing: the migrated manifest is saved by the next commit. The names
here are facts about released formats, and never change.
"""

from typing import Any

_SUITE_TABLES_OF_FORMAT_2 = {
    "faithfulness": ["rollouts", "faithfulness", "suite_intervals"],
    "correctness": ["correctness", "suite_intervals"],
    "agreement": ["agreement_runs", "agreement_tests", "suite_intervals"],
}


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 is format 2 without `suites`. Neither lists its tables."""
    if manifest["format_version"] > 2:
        return manifest
    tables = {
        entry["folder"]: ["samples", "verdicts", "findings"]
        for _, entry in sorted(manifest["models"].items())
    }
    if manifest["benchmark"]:
        tables[manifest["folder"]] = ["tasks", "models", "resamples"]
    if suites := manifest.get("suites"):
        tables[suites["folder"]] = ["problems"]
        tables |= {run["folder"]: _SUITE_TABLES_OF_FORMAT_2[run["job"]] for run in suites["runs"]}
    return manifest | {"format_version": 3, "tables": tables}
