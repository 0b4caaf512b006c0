"""The starter benchmark: its rules do what they say, and its generated files are current."""

import shutil

import pytest
import yaml

from cqbench.benchmarks.starter import regenerate
from cqbench.core.locations import Location
from cqbench.languages.registry import LANGUAGES
from tests.support import ROOT, STARTER, ask, cqbench, read_rows, score_codes

pytestmark = pytest.mark.slow

RULES = yaml.safe_load((STARTER / "rules/semgrep.yaml").read_text())["rules"]
EXAMPLES = yaml.safe_load((STARTER / "rules/examples.yaml").read_text())


def test_references_and_results_are_current(tmp_path):
    for folder in ("benchmark", "mappings"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    regenerate(Location.of(tmp_path / "benchmark"))
    generated = [
        "references.jsonl",
        *(f"results/{file.name}" for file in (STARTER / "baselines").iterdir()),
    ]
    for name in generated:
        assert read_rows(STARTER / name) == read_rows(tmp_path / "benchmark" / name), (
            "run `make starter`"
        )


def test_every_reference_is_nontrivial():
    rows = read_rows(STARTER / "results/reference.jsonl")
    assert [row["status"] for row in rows] == ["nontrivial"] * 60
    assert [row["language"] for row in rows] == ["python"] * 20 + ["java"] * 20 + ["c"] * 20


@pytest.fixture(scope="module")
def matched_rules(tmp_path_factory):
    """Each rule gets a CWE of its own here, so that no finding is counted under another rule."""
    folder = tmp_path_factory.mktemp("rules")
    distinct = [rule | {"metadata": {"cwe": f"CWE-{n}"}} for n, rule in enumerate(RULES)]
    (folder / "rules.yaml").write_text(yaml.safe_dump({"rules": distinct}))
    codes = {
        f"{rule['languages'][0]}:{rule['id']}/{kind}/{number}": code
        for rule in RULES
        for kind, snippets in EXAMPLES[rule["id"]].items()
        for number, code in enumerate(snippets)
    }
    rows = score_codes(folder, codes, "--rules", folder / "rules.yaml")
    return {
        task_id: {f["check_id"] for f in row["vulnerability_findings"]}
        for task_id, row in rows.items()
    }


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["id"])
def test_rule_matches_its_examples_and_no_counterexample(matched_rules, rule):
    assert rule["metadata"]["cwe"][0].startswith("CWE-")
    for kind, expected in (("match", True), ("no_match", False)):
        outcomes = {
            rule["id"] in found
            for task, found in matched_rules.items()
            if f":{rule['id']}/{kind}/" in task
        }
        assert outcomes == {expected}


def test_demo_ranks_the_predictions_by_their_care(tmp_path):
    printed = cqbench("demo", cwd=tmp_path).stdout
    ranked = [line.split()[1] for line in printed.splitlines() if line[:1].isdigit()]
    assert ranked == ["reference", "careful", "hurried", "careless"]
    assert (tmp_path / "cqbench-demo/report/summary.json").exists()
    passes = "SELECT model, count(*) FILTER (passed), count(passed) FROM gates GROUP BY 1"
    counts = {model: rest for model, *rest in ask(tmp_path / "cqbench-demo/store", passes)}
    assert counts["reference"] == counts["careful"] == [20, 20]
    assert counts["careless"][0] < counts["hurried"][0] < 20


def test_doctor_tests_each_tool():
    printed = cqbench("doctor", "--suites").stdout
    for version in ("pylint 3.3.6", "pmd 7.12.0", "clang-tools 18.1.8", "semgrep 1.120.0"):
        assert version in printed
    # Each language, Python again under the other protocol, and the sandbox.
    assert printed.count(": ok") == len(LANGUAGES) + 2


def test_doctor_says_how_to_get_what_is_missing(tmp_path):
    printed = cqbench("doctor", env={"CQBENCH_HOME": tmp_path}).stdout
    assert printed.count("not installed") == 5
    assert "cqbench doctor --install" in printed
