"""The paper's tables and published statistics, from the published results."""

import re

import pytest

from cqbench import sweep
from cqbench.study.report.contents import Contents
from cqbench.study.report.paper_files import paper_files
from cqbench.study.scope import scope_of
from cqbench.study.structure import add_q_values, cliffs_delta
from tests.needs import reference
from tests.support import STRUCTURAL

EXPERIMENT = "cqbench-v1/experiments/claude-opus-4-8"
NUMBER = r" *([-+\d.e]+)"
P_AND_Q = rf"p={NUMBER} \(q={NUMBER}\)"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The rows of `claude` are those that tests/scoring/test_published_results.py reproduces."""
    folder, official = tmp_path_factory.mktemp("paper"), reference("cqbench-v1/benchmark")
    (folder / "results").mkdir()
    for file in official.glob("**/*.jsonl"):
        (folder / file.relative_to(official)).symlink_to(file)
    (folder / "results/claude.jsonl").symlink_to(reference(f"{EXPERIMENT}/results.jsonl"))
    with (
        sweep([], benchmark=folder, store=folder / "store", method=STRUCTURAL) as store,
        store.connect() as database,
    ):
        contents = Contents(database, scope_of(store, None, (), ()))
    assert contents.were_selected
    assert contents.authors("c", lists_findings=True) == ["claude"]
    return {name: text.splitlines() for name, text in paper_files(contents).items()}


def published(name):
    return reference(f"{EXPERIMENT}/paper/{name}").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("table4_structural.csv", 15),
        ("table5_defect_stats.csv", 15),
        ("issue_distribution.csv", 160),
    ],
)
def test_table(files, name, rows):
    assert len(files[name]) == 1 + rows
    assert files[name] == published(name)


def test_cwes_of_the_one_author_whose_results_have_them(files):
    header, *rows = files["cwe_distribution.csv"]
    expected = published("cwe_distribution.csv")
    assert (header, len(rows)) == (expected[0], 61)
    assert sorted(rows) == sorted(row for row in expected if ",claude," in row)


def test_correlations_have_the_published_header(files):
    lines = reference("cqbench-v1/replication/python_rq4_correlations.csv").read_text().splitlines()
    assert files["python_rq4_correlations.csv"][0] == lines[0]


def test_published_deltas_and_q_values_follow_from_the_published_u_and_p():
    text = reference("cqbench-v1/replication/python_metrics.txt").read_text()
    sizes = dict(re.findall(r"Stats for (\w+) \((\d+) functions", text))
    unpaired = re.findall(
        rf"(\w+) vs (\w+) \| t={NUMBER}, {P_AND_Q} \| U={NUMBER}, {P_AND_Q} \| delta={NUMBER}", text
    )
    assert len(unpaired) == 72
    for a, b, *_, u, _, _, delta in unpaired:
        assert f"{cliffs_delta(float(u), int(sizes[a]), int(sizes[b])):+.3f}" == delta
    for test, printed in {
        "welch": [row[3:5] for row in unpaired],
        "mann_whitney": [row[6:8] for row in unpaired],
        "wilcoxon": re.findall(rf"W=[ \d.]+, {P_AND_Q}", text),
    }.items():
        rows = [{f"{test}_p": float(p)} for p, _ in printed]
        add_q_values(rows)
        expected = pytest.approx([float(q) for _, q in printed], rel=1e-3, abs=0)  # four digits
        assert len(rows) >= 30
        assert [row[f"{test}_q"] for row in rows] == expected
