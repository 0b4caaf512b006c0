"""Scores concurrent coroutines' replies together, off the event loop, for the Inspect scorer."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import anyio
from anyio import to_thread

from cqbench.scoring.evaluator import Evaluator, Verdict
from cqbench.scoring.method import Method

_LARGEST_BATCH = 500
_GATHERING_SECONDS = 0.02  # replies that arrive together reach the scorer a moment apart


@dataclass(eq=False)
class _Request:
    task_id: str
    reply: str
    verdict: Verdict | None = None


class Batcher:
    """Has one Evaluator, from the first reply until the event loop ends."""

    def __init__(self, benchmark: str, method: Method) -> None:
        self._open = partial(Evaluator, benchmark, method)
        self._evaluator: Evaluator | None = None
        self._waiting: dict[_Request, None] = {}  # in the order of arrival
        self._turn = anyio.Lock()

    async def score(self, task_id: str, reply: str) -> Verdict:
        """The first in line scores for all who wait. If it is cancelled, the next one does."""
        request = _Request(task_id, reply)
        self._waiting[request] = None
        try:
            async with self._turn:
                while request.verdict is None:
                    await self._score_waiting()
                return request.verdict
        finally:
            self._waiting.pop(request, None)

    async def _score_waiting(self) -> None:
        if self._evaluator is None:
            self._lifetime = self._until_the_loop_ends()
            self._evaluator = await anext(self._lifetime)
        await anyio.sleep(_GATHERING_SECONDS)
        batch = list(islice(self._waiting, _LARGEST_BATCH))
        pairs = [(request.task_id, request.reply) for request in batch]
        work = partial(self._evaluator.score_batch, pairs, extract=True)
        verdicts = await to_thread.run_sync(work, abandon_on_cancel=True)
        for request, verdict in zip(batch, verdicts, strict=True):
            request.verdict = verdict
            self._waiting.pop(request, None)

    async def _until_the_loop_ends(self) -> AsyncIterator[Evaluator]:
        """Inspect tells a scorer of no end, but an event loop closes its generators as it ends."""
        try:
            with await to_thread.run_sync(self._open) as evaluator:
                yield evaluator
        finally:
            self._evaluator = None
