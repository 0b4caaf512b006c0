"""The published experiment and the audit samples, reproduced with the real analyzers."""

import json
from collections import Counter

import pytest

from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.finding_keys import OFFICIAL_RULE_PREFIX
from tests.needs import reference
from tests.support import (
    cqbench,
    defect_rules,
    evaluate,
    in_process,
    read_rows,
    rule_of,
    write_rows,
)

AUTHORS = ("openai", "dsc", "qwen", "human")
FREE_FORM = {"diagnostics", "semgrep_errors", "defect_findings", "vulnerability_findings", "model"}
BOOKKEEPING = {"schema_version", "field", "author", "row_id", "function_uids"}


def experiment(name):
    return reference(f"cqbench-v1/experiments/claude-opus-4-8/{name}")


def differences(row, expected):
    ours = {**row, "defect_rules": defect_rules(row), **row["complexity"]}
    theirs = {**expected, **expected.get("complexity", {})}
    return {
        name: (ours[name], value)
        for name, value in theirs.items()
        if name not in {*FREE_FORM, *BOOKKEEPING, "complexity"}
        and ours[name] != (pytest.approx(value, rel=1e-14) if isinstance(value, float) else value)
    }


def mismatches(rows, expected):
    by_task = {row["task_id"]: row for row in rows}
    found = {each["task_id"]: differences(by_task[each["task_id"]], each) for each in expected}
    return {task_id: fields for task_id, fields in found.items() if fields}


@pytest.fixture(scope="module")
def published(official, tmp_path_factory):
    """Through Ray actors."""
    output = tmp_path_factory.mktemp("published") / "results.jsonl"
    flags = ["--protocol", "published", "--address", "local", "--no-cache"]
    evaluate(official / "benchmark", experiment("predictions.jsonl"), output, *flags)
    return output


def test_all_600_rows_are_the_published_ones(published):
    rows, expected = read_rows(published), read_rows(experiment("results.jsonl"))
    assert [row["task_id"] for row in rows] == [row["task_id"] for row in expected]
    assert len(rows) == 600
    assert mismatches(rows, expected) == {}
    assert set(expected[0]) < set(rows[0])
    clean = [row["language"] for row in rows if row["clean_strict"]]
    assert [clean.count(name) / 200 for name in ("python", "java", "c")] == [0.275, 0.32, 0.14]


def test_findings_have_the_published_rules_positions_and_messages(published):
    def essence(finding):
        dropped = {"path", "module", "obj", "externalInfoUrl", "submitted_line"}
        if "check_id" in finding:
            ends = [(finding[end]["line"], finding[end]["col"]) for end in ("start", "end")]
            return (
                finding["check_id"],
                ends,
                finding["extra"]["message"],
                finding["extra"]["severity"],
            )
        return {key: value for key, value in finding.items() if key not in dropped}

    def findings(file):
        return [
            (row["task_id"], essence(finding))
            for row in read_rows(file)
            for finding in row["defect_findings"] + row["vulnerability_findings"]
        ]

    assert findings(published) == findings(experiment("results.jsonl"))


def test_report_gives_the_published_files(published, tmp_path):
    cqbench(
        "report",
        "--results",
        published,
        "--model-name",
        "claude-opus-4-8",
        "--output-dir",
        tmp_path,
    )
    expected = experiment("report")
    ours, theirs = (
        json.loads((folder / "summary.json").read_text()) for folder in (tmp_path, expected)
    )
    assert {key: ours[key] for key in theirs} == theirs
    for name in ("summary.csv", "odc_incidence.csv", "complexity_summary.csv"):
        assert (tmp_path / name).read_text() == (expected / name).read_text()


def test_compare_gives_the_published_intervals(official, published, tmp_path):
    baselines = [f"--baseline={official}/benchmark/results/{name}.jsonl" for name in AUTHORS]
    done = cqbench("compare", "--submission", published, *baselines, "--output", tmp_path / "c.csv")
    expected = (experiment("comparison.csv")).read_text().splitlines()
    assert len(expected) == 121
    assert (tmp_path / "c.csv").read_text().splitlines() == expected
    assert "across protocols" in done.stderr
    assert "--rescore-baselines" in done.stderr


def test_corrected_counts_of_the_597_unmarked_samples(official, tmp_path):
    expected = read_rows(experiment("expected-corrected.jsonl"))
    predictions = experiment("predictions.jsonl")
    rows = evaluate(official / "benchmark", predictions, tmp_path / "results.jsonl")
    assert len(expected) == 597
    # The expected counts are of the first revision. CHANGELOG.md explains each difference.
    changed = [task_id[:10] for task_id in mismatches(rows, expected)]
    assert changed == ["c:001e4302", "c:492fc734", "c:9bf23dae", "c:b2453a30"]
    assert Counter(row["static_analysis_status"] for row in rows) == {"ok": 596, "partial": 4}
    assert Counter(row["compiles"] for row in rows) == {None: 400, False: 127, True: 73}


def test_the_600_answers_have_the_same_findings_as_source_files(official, official_rules, tmp_path):
    predictions = experiment("predictions.jsonl")
    rows = evaluate(official / "benchmark", predictions, tmp_path / "results.jsonl")
    codes = {row["task_id"]: row["code"] for row in read_rows(predictions)}
    expected, statuses = Counter(), {}
    for number, row in enumerate(rows):
        file = tmp_path / f"{number}.{LANGUAGES[row['language']].extension}"
        file.write_bytes(codes[row["task_id"]].encode())
        is_broken = row["status"] == "parse_error"
        statuses[file.name] = "parse_error" if is_broken else row["static_analysis_status"]
        for each in row["defect_findings"]:
            expected[file.name, rule_of(each), each.get("line") or each["beginline"]] += 1
        for each in row["vulnerability_findings"]:
            rule = each["check_id"].removeprefix(OFFICIAL_RULE_PREFIX)
            expected[file.name, rule, each["start"]["line"]] += 1
    done = in_process("scan", ".", "--format=json", *official_rules, cwd=tmp_path, status=3)
    output = json.loads(done.stdout)
    assert len(statuses) == 600
    assert {file["path"]: file["status"] for file in output["files"]} == statuses
    assert Counter((f["path"], f["rule"], f["line"]) for f in output["findings"]) == expected


@pytest.mark.parametrize("protocol", ["published", "corrected"])
def test_audit_samples(official_rules, tmp_path, protocol):
    audit = reference("cqbench-v1/audit")

    def of_all_authors(file_of):
        return [
            row | {"task_id": f"{row['task_id']}/{author}"}
            for author in AUTHORS
            for row in read_rows(audit / file_of.format(author))
        ]

    for name in ("tasks.jsonl", "references.jsonl"):
        write_rows(tmp_path / name, of_all_authors(name))
    predictions = write_rows(tmp_path / "predictions.jsonl", of_all_authors("baselines/{}.jsonl"))
    rows = evaluate(
        tmp_path, predictions, tmp_path / "out.jsonl", "--protocol", protocol, *official_rules
    )
    expected = [
        row | {"task_id": f"{row['task_id']}/{row['model']}"}
        for row in read_rows(audit / f"expected/{protocol}.jsonl")
    ]
    assert len(expected) == 296
    changed = [(task_id[:10], task_id.rpartition("/")[2]) for task_id in mismatches(rows, expected)]
    partial = sum(row["static_analysis_status"] == "partial" for row in rows)
    assert (changed, partial) == (
        ([("c:7a7c04a9", "dsc")], 4) if protocol == "corrected" else ([], 0)
    )
    assert {row["status"] for row in rows if row["task_id"].endswith("/human")} == {"nontrivial"}
