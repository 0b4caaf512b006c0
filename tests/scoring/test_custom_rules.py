"""A user's rules and mappings count what the user meant, or the command stops and says why."""

import csv
import json
import shutil

import openpyxl
import pytest

from cqbench import Evaluator, InputError, Method, open_store
from tests.needs import reference
from tests.support import (
    ROOT,
    STARTER,
    benchmark_flags,
    in_process,
    make_benchmark,
    score_codes,
    write_rows,
)

CODE = "def run(a):\n    try:\n        return eval(a)\n    except:\n        return None\n"
RULE = {
    "id": "my-rule",
    "message": "m",
    "severity": "ERROR",
    "languages": ["python"],
    "pattern": "eval(...)",
    "metadata": {"cwe": "CWE-95"},
}
HEADER = "rule,odc_type\n"


def rules_file(folder, *changes):
    rules = [RULE | {"id": f"my-rule-{n}"} | change for n, change in enumerate(changes)]
    (folder / "rules.json").write_text(json.dumps({"rules": rules}))
    return folder / "rules.json"


def mappings_folder(folder, name, content):
    shutil.copytree(ROOT / "mappings", folder / "mappings")
    content = content if isinstance(content, bytes) else content.encode()
    (folder / "mappings" / name).write_bytes(content)
    return folder / "mappings"


def findings(folder, task_id="python:a", code=CODE, **method):
    with Evaluator(make_benchmark(folder, [task_id]), Method(**method)) as evaluator:
        return evaluator.score(task_id, code).findings


def test_high_is_high_when_scored_and_when_read_back(tmp_path):
    rules = rules_file(tmp_path, {"severity": "HIGH"})
    [row] = score_codes(tmp_path, {"python:a": CODE}, "--rules", rules).values()
    assert row["vulns_high_sev"] == 1
    row["vulnerability_findings"][0]["extra"]["metadata"]["cwe"] = ["cwe-095 eval"]
    write_rows(tmp_path / "results/earlier.jsonl", [row])
    in_process("sweep", "--benchmark", tmp_path, "--store", tmp_path / "store", "--rules", rules)
    with open_store(tmp_path / "store") as store:
        read = store.sql("SELECT cwes, high_severity FROM findings WHERE kind = 'vulnerability'")
    assert read.to_pylist() == [{"cwes": ["CWE-95"], "high_severity": True}]


def test_rules_that_count_as_meant(tmp_path):
    spellings = [1, "2", "cwe-3: Three", "CWE 4", "CWE-005", [6]]
    rules = rules_file(
        tmp_path,
        *({"metadata": {"cwe": cwe}} for cwe in spellings),
        {"metadata": {"cwe": 7}, "paths": {"include": ["**/*.py"], "exclude": ["tests/"]}},
        {"metadata": {"cwe": 8}, "min-version": "1.100.0"},
        # A rule pack also holds rules that were never meant to count here.
        {"metadata": {"category": "performance"}},
        {"languages": ["go"], "metadata": {}, "min-version": "9.0.0"},
        {"languages": ["generic"], "paths": {"include": ["*.html", "**/templates/*"]}},
    )
    found = sorted(each.cwes for each in findings(tmp_path, rules=rules) if each.cwes)
    assert found == [[f"CWE-{number}"] for number in range(1, 9)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"metadata": {}}, "no `metadata.cwe`"),
        ({"metadata": {"CWE": "CWE-95", "category": "security"}}, "no `metadata.cwe`"),
        ({"metadata": {"category": "injection"}}, "no `metadata.cwe`"),
        ({"metadata": {"cwe": "injection"}}, "has the CWE 'injection'"),
        ({"paths": {"include": ["src/**"]}}, "`paths`"),
        ({"paths": {"include": ["views.py"]}}, "`paths`"),
        ({"paths": {"include": "*.py"}}, "`paths.include`"),
        ({"paths": {"exclude": ["*.py"]}}, "`paths`"),
        ({"languages": ["regex"], "paths": {"include": ["src/"]}}, "`paths`"),
        ({"languages": ["generic"], "paths": {"include": ["app/*.py"]}}, "`paths`"),
        ({"languages": ["pyhton"]}, "pyhton"),
        ({"r2c-internal-project-depends-on": {}}, "lockfile"),
        ({"min-version": "9.0.0"}, "my-rule-1: .* at least 9.0.0"),
        ({"max-version": "1.0.0"}, "my-rule-1: .* no longer supported"),
    ],
    ids=str,
)
def test_a_rule_that_could_never_count(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        findings(tmp_path, rules=rules_file(tmp_path, {}, change))


@pytest.mark.parametrize(
    "change", [{"languages": ["go"]}, {"languages": ["java"]}, {"metadata": {"category": "style"}}]
)
def test_no_rule_for_the_tasks(tmp_path, change):
    predictions = write_rows(tmp_path / "p.jsonl", [{"task_id": "python:a", "code": CODE}])
    flags = [*benchmark_flags(make_benchmark(tmp_path, ["python:a"])), "--predictions", predictions]
    flags += ["--output", tmp_path / "out.jsonl", "--rules", rules_file(tmp_path, change)]
    assert "applies to python" in in_process("evaluate", *flags, status=2).stderr


def test_no_rule_for_the_chosen_language(tmp_path):
    flags = ["--benchmark=starter", "--store", tmp_path / "store", "--language=java"]
    flags += [STARTER / "baselines/careless.jsonl", "--rules", rules_file(tmp_path, {})]
    assert "applies to java" in in_process("sweep", *flags, status=2).stderr


def test_rules_for_only_some_of_the_languages(tmp_path):
    rules, benchmark = rules_file(tmp_path, {}), make_benchmark(tmp_path, ["python:a", "c:a"])
    predictions = write_rows(tmp_path / "p.jsonl", [{"task_id": "python:a", "code": CODE}])
    sweep = ["sweep", predictions, "--benchmark", benchmark, "--store", tmp_path / "store"]
    evaluate = ["evaluate", *benchmark_flags(benchmark), "--predictions", predictions]
    for command in (sweep, [*evaluate, "--output", tmp_path / "out.jsonl"]):
        assert "applies to c," in in_process(*command, "--rules", rules, status=2).stderr
    in_process(*sweep, "--rules", rules, "--language=python")
    with Evaluator(benchmark, Method(rules=rules)) as evaluator:
        assert evaluator.score("python:a", CODE).vulns_total == 1
        with pytest.raises(InputError, match="applies to c,"):
            evaluator.score("c:a", "int run(int a) { return a + 1; }")


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}W0702,Checking\n",
        "\ufeffRule;ODC_Type;\r\nBare-Except\xa0;checking;\r\n;;\r\n",
        "sep=;\nrule;odc_type;note\nbare-except;Checking;caché\n",
        "rule\todc_type\r\nw0702\tChecking\r\n",
    ],
    ids=["an id", "semicolons", "a note", "tabs"],
)
def test_tables_that_count_as_meant(tmp_path, table):
    found = findings(tmp_path, mappings=mappings_folder(tmp_path, "pylint.csv", table))
    assert [(f.rule, f.odc_type) for f in found if f.odc_type] == [("bare-except", "checking")]


def test_the_old_name_of_a_pmd_rule_counts(tmp_path):
    table = mappings_folder(tmp_path, "pmd.csv", f"{HEADER}SwitchStmtsShouldHaveDefault,Checking\n")
    code = "int run(int a) { switch (a) { case 1: return 2; case 2: return 3; } return a; }"
    assert len(findings(tmp_path, "java:a", code, mappings=table)) == 1


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("pylint.csv", "eval-used,Checking\nbare-exept,Checking", "line 3: .*mean 'bare-except'"),
        ("pylint.csv", "eval-used,Checking\ntoo-complex,Algorithm", "default checkers"),
        ("pylint.csv", "eval-used,Checking\nbare-except;Checking", "one cell"),
        ("pylint.csv", "eval-used,Checking\n,Checking", "no rule"),
        ("pylint.csv", "bare-except,Checking\nW0702,Timing", "two types"),
        ("pylint.csv", "", "empty"),
        ("pylint.csv", "invalid-name,Assignment\nbare-except,", "excluded rules only"),
        ("pmd.csv", "EmptyCatchBlock,Checking\nEmptyCatchBlok,Checking", "EmptyCatchBlok"),
        ("pmd.csv", "EmptyCatchBlock,Checking\nShortVariable,Checking", "ShortVariable"),
        ("clang-tidy.csv", "cert-err33-c,Checking\nbugprone-*,Checking", "bugprone-"),
        ("clang-tidy.csv", "clang-diagnostic-unused-variable,Assignment", "default warnings"),
        ("clang-tidy.csv", "cert-err33-c,Documentation", "clang-tidy.csv: it is empty"),
    ],
)
def test_a_table_that_would_count_nothing(tmp_path, name, rows, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(method=Method(mappings=mappings_folder(tmp_path, name, HEADER + rows)))


def test_an_official_table_may_be_saved_as_csv_but_not_misspelt(tmp_path):
    workbook = reference("cqbench-v1/mappings/python/pylint_odc.xlsx")
    sheet = openpyxl.load_workbook(workbook).worksheets[0]
    file = mappings_folder(tmp_path, "pylint.csv", "") / "pylint.csv"
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows(sheet.values)
    assert "bare-except" in [each.rule for each in findings(tmp_path, mappings=file.parent)]
    file.write_text(file.read_text().replace("bare-except", "bare-exept"))
    with pytest.raises(InputError, match="bare-exept"):
        findings(tmp_path, mappings=file.parent)
