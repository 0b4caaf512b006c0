"""The cases on which the two protocols differ, or on which a warm analyzer could go wrong."""

import random

import pytest

from tests.support import ROOT, defect_rules, evaluate, read_rows, write_rows

CASES = ROOT / "tests/cases/verdicts"
COUNTS = ("defects_total", "vulns_total", "vulns_high_sev")


@pytest.mark.parametrize("protocol", ["published", "corrected"])
@pytest.mark.parametrize("order", [0, 1])
def test_every_case_holds(official_rules, tmp_path, protocol, order):
    predictions = read_rows(CASES / "predictions.jsonl")
    if order:
        random.Random(order).shuffle(predictions)
    file = write_rows(tmp_path / "predictions.jsonl", predictions)
    flags = ["--protocol", protocol, "--no-cache", *official_rules]
    rows = {row["task_id"]: row for row in evaluate(CASES, file, tmp_path / "out.jsonl", *flags)}

    expected, found = {}, {}
    for case in read_rows(CASES / "expected.jsonl"):
        row, wanted = rows[case["task_id"]], dict(case[protocol])
        if twin := wanted.pop("same_counts_as", None):
            wanted |= {count: rows[twin][count] for count in COUNTS}
        row["defect_rules"] = defect_rules(row)
        row["defect_lines"] = sorted(
            f.get("line") or f["beginline"] for f in row["defect_findings"]
        )
        expected[case["task_id"]] = wanted | {"static_analysis_status": "ok"}
        found[case["task_id"]] = {name: row[name] for name in expected[case["task_id"]]}
    assert len(found) == 40
    assert found == expected
