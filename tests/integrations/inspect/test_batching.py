"""Concurrent replies are scored together, while the event loop runs on."""

import asyncio
import threading

import pytest

from cqbench import Evaluator
from cqbench.integrations.inspect.batching import Batcher
from tests.support import CARELESS, PATIENCE_SECONDS, STRUCTURAL, read_rows

CODES = {row["task_id"]: row["code"] for row in read_rows(CARELESS)[:20]}


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch so far, and an event that every batch waits for."""
    sizes, released, score_batch = [], threading.Event(), Evaluator.score_batch

    def held(self, samples, **options):
        sizes.append(len(samples))
        assert released.wait(PATIENCE_SECONDS)
        return score_batch(self, samples, **options)

    monkeypatch.setattr(Evaluator, "score_batch", held)
    return sizes, released


@pytest.mark.parametrize(("cancelled", "expected"), [(0, [20]), (1, [20, 19])])
def test_one_batch_serves_all_who_wait_even_if_its_caller_is_cancelled(
    batches, cancelled, expected
):
    sizes, released = batches

    async def score_all():
        batcher = Batcher("starter", STRUCTURAL)
        calls = [asyncio.create_task(batcher.score(*sample)) for sample in CODES.items()]
        while not sizes:
            await asyncio.sleep(0.01)
        for call in calls[:cancelled]:
            call.cancel()
        released.set()
        return await asyncio.gather(*calls[cancelled:])

    verdicts = asyncio.run(score_all())
    assert sizes == expected
    assert [(each.task_id, each.code.strip()) for each in verdicts] == [
        (task_id, code.strip()) for task_id, code in list(CODES.items())[cancelled:]
    ]
