"""Seeded properties: any text gets a row, and neither sharding nor order changes a result."""

from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cqbench import Evaluator
from cqbench.scoring.method import Method
from tests.support import STARTER, read_rows

pytestmark = pytest.mark.slow

REAL = [
    (row["task_id"], row["code"])
    for model in ("careless", "hurried")
    for row in read_rows(STARTER / f"baselines/{model}.jsonl")
]
AWKWARD = [
    *"\0\r\f\x1a\x85\u2028\ufeff\ud800\U0001f600\\\"'(){}#@",
    *("\\ud800", "\\u", "\\\n", "/*", "'''", 'f"{', "```", "</think>", "\n#if 0\n", "\n#include "),
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=6).map("".join)
NO_SHRINKING = (Phase.generate,)  # every example costs a run of the analyzers


@st.composite
def samples(draw):
    """Real code with a stretch, which may be none or all of it, replaced by any text."""
    task_id, code = draw(st.sampled_from(REAL))
    start = draw(st.integers(0, len(code)))
    kept = draw(st.sampled_from([(start, start), (start, start + 9), (0, len(code))]))
    return task_id, code[: kept[0]] + draw(TEXT) + code[kept[1] :]


@pytest.fixture(scope="module", params=["corrected", "published"])
def evaluator(request):
    with Evaluator("starter", Method(request.param)) as warm:
        yield warm


@settings(max_examples=4, phases=NO_SHRINKING)
@given(st.lists(samples(), min_size=40, max_size=40), st.booleans())
def test_any_text_gets_a_row(evaluator, batch, extract):
    verdicts = evaluator.score_batch(batch, extract=extract)
    assert [verdict.task_id for verdict in verdicts] == [task_id for task_id, _ in batch]
    for verdict in verdicts:
        failed = verdict.static_analysis_status == "failed"
        assert (verdict.static_analysis_status != "ok") == bool(verdict.failure)
        assert failed == (None in (verdict.defects_total, verdict.vulns_total))
        assert not (verdict.failure and verdict.clean_strict)


@settings(max_examples=3, phases=NO_SHRINKING)
@given(st.lists(samples() | st.sampled_from(REAL), min_size=24, max_size=24), st.data())
def test_sharding_and_order_change_nothing(evaluator, batch, data):
    whole = dict(zip(batch, evaluator.score_batch(batch), strict=True))
    shuffled = data.draw(st.permutations(batch))
    cuts = data.draw(st.sets(st.integers(1, len(batch) - 1), min_size=1, max_size=3))
    for start, end in pairwise([0, *sorted(cuts), len(batch)]):
        shard = shuffled[start:end]
        assert evaluator.score_batch(shard) == [whole[sample] for sample in shard]
