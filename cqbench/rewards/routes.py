"""The routes of `cqbench serve`, over one `Evaluator`."""

from collections.abc import Sequence
from functools import partial

import anyio
from fastapi import FastAPI, HTTPException, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from cqbench.core.errors import InputError
from cqbench.rewards.messages import MAX_SAMPLES, Batch, OpenRlhfBatch, OpenRlhfScores, Scores
from cqbench.rewards.reward import NEEDS_TESTS, rollout
from cqbench.rewards.rollouts import Rollout, labelled, verdicts_of
from cqbench.rewards.value import figures, graded
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.verdict import Verdict

_THREADS = 512  # each only waits for the evaluator
_PROMPT_ENDING = 200  # characters, by which a prompt is found where its start was decoded otherwise


class Routes:
    def __init__(self, evaluator: Evaluator, *, run_tests: bool, static_only: bool) -> None:
        self._evaluator = evaluator
        self._run_tests = run_tests
        self._static_only = static_only
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._queued = 0  # changed on the event loop only
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        gauge = Gauge("cqbench_queued_samples", "Samples being scored.", registry=registry)
        gauge.set_function(lambda: self._queued)
        self._scored = Counter(
            "cqbench_samples", "Samples scored.", ["analysis"], registry=registry
        )
        self._refused = Counter("cqbench_refusals", "Requests answered 429.", registry=registry)
        self._seconds = Histogram("cqbench_batch_seconds", "Time to answer.", registry=registry)

    def add_to(self, app: FastAPI) -> None:
        app.post("/score")(self.score)
        app.post("/openrlhf")(self.openrlhf)
        app.get("/metrics", response_class=Response)(self.metrics)

    async def score(self, batch: Batch) -> Scores:
        """Score replies, in order."""
        run_tests = batch.run_tests
        if run_tests is None:
            run_tests = self._run_tests or any(each.tests for each in batch.samples)
        verdicts = await self._verdicts(batch.samples, run_tests=run_tests)
        return Scores(rewards=list(map(self._reward, verdicts)), verdicts=verdicts)

    async def openrlhf(self, batch: OpenRlhfBatch) -> OpenRlhfScores:
        """The route for OpenRLHF's remote reward model."""
        labels = batch.labels or [None] * len(batch.query)
        if not 0 < len(batch.query) == len(batch.prompts) == len(labels):
            raise InputError("Give `query`, `prompts` and `labels` the same number of items.")
        rollouts = [
            rollout(_reply_in(query, prompt), prompt, **labelled(label))
            for query, prompt, label in zip(batch.query, batch.prompts, labels, strict=True)
        ]
        verdicts = await self._verdicts(rollouts, run_tests=self._run_tests)
        rewards = [reward for reward in map(self._reward, verdicts) if reward is not None]
        if len(rewards) < len(verdicts):
            raise InputError(NEEDS_TESTS.format("the server --static-only"))
        logs = list(map(figures, verdicts))
        extra_logs = {name: [log[name] for log in logs] for name in logs[0]}
        return OpenRlhfScores(rewards=rewards, scores=rewards, extra_logs=extra_logs)

    async def metrics(self) -> Response:
        """In Prometheus' format."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    async def _verdicts(self, rollouts: Sequence[Rollout], *, run_tests: bool) -> list[Verdict]:
        if run_tests and not self._run_tests:
            raise InputError("This server runs no tests. Start it with --run-tests.")
        if len(rollouts) > MAX_SAMPLES:
            raise HTTPException(413, f"Send at most {MAX_SAMPLES:,} samples in one request.")
        if self._queued + len(rollouts) > MAX_SAMPLES:
            self._refused.inc()
            raise HTTPException(429, "The queue is full. Ask again shortly.", {"Retry-After": "1"})
        self._queued += len(rollouts)
        try:
            with self._seconds.time():
                work = partial(verdicts_of, self._evaluator, rollouts, run_tests=run_tests)
                verdicts = await anyio.to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._queued -= len(rollouts)
        for verdict in verdicts:
            self._scored.labels(verdict.static_analysis_status).inc()
        return verdicts

    def _reward(self, verdict: Verdict) -> float | None:
        return graded(verdict) if self._static_only or verdict.passed is not None else None


def _reply_in(query: str, prompt: str) -> str:
    """What follows the prompt. The prompt's own code must never be taken for the answer."""
    for mark in (prompt, prompt[-_PROMPT_ENDING:], prompt[-_PROMPT_ENDING:].strip()):
        if (start := query.find(mark)) >= 0:
            return query[start + len(mark) :]
    raise InputError("A `query` does not hold its prompt, so its reply cannot be told apart.")
