"""Scores concurrent coroutines' replies together, off the event loop, for the Inspect scorer."""

from collections.abc import AsyncIterator
from functools import partial

import anyio
from anyio import to_thread

from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.method import Method
from cqbench.scoring.verdict import Verdict

_REPLIES_AT_ONCE = 256  # each waits in a thread, and the evaluator gathers them into shards


class Batcher:
    """Has one Evaluator, from the first reply until the event loop ends."""

    def __init__(self, benchmark: str, method: Method) -> None:
        self._open = partial(Evaluator, benchmark, method)
        self._evaluator: Evaluator | None = None
        self._opening = anyio.Lock()
        self._threads = anyio.CapacityLimiter(_REPLIES_AT_ONCE)

    async def score(self, task_id: str, reply: str) -> Verdict:
        async with self._opening:
            if self._evaluator is None:
                self._lifetime = self._until_the_loop_ends()
                self._evaluator = await anext(self._lifetime)
        work = partial(self._evaluator.score, task_id, reply, extract=True)
        return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._threads)

    async def _until_the_loop_ends(self) -> AsyncIterator[Evaluator]:
        """Inspect tells a scorer of no end, but an event loop closes its generators as it ends."""
        try:
            with await to_thread.run_sync(self._open) as evaluator:
                yield evaluator
        finally:
            self._evaluator = None
