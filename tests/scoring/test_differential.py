"""A small seeded part of perf/differential.py: the warm worker against the plain tools."""

import pytest

from perf import real_functions
from perf.differential import differences
from tests.support import STARTER, read_rows


def starter_code(language):
    rows = read_rows(STARTER / "baselines/careless.jsonl")
    return [row["code"] for row in rows if row["task_id"].startswith(f"{language}:")]


@pytest.mark.parametrize(
    ("language", "real", "written"), [("python", 8, 4), ("java", 3, 2), ("c", 0, 20)]
)
@pytest.mark.heavy
def test_fast_paths_change_no_finding(official_rules, language, real, written):
    codes = real_functions.cut(language, real, seed=7) if real else []
    codes += starter_code(language)[:written]
    _, rules, _, mappings = official_rules
    compared, differing = differences(language, codes, rules, mappings)
    assert compared >= len(codes)
    assert differing == []
