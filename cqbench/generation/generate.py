"""Asks an endpoint for the answers that a file still lacks, for the `generate` commands.

Each sample is a request of its own, so nothing depends on how a server treats the field `n`.
"""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.terminal import Show, counted, progress, tell
from cqbench.generation.answers_file import AnswersFile, open_answers
from cqbench.generation.client import Client
from cqbench.generation.endpoint import Endpoint
from cqbench.generation.prompts import Prompt, Prompts, TaskId
from cqbench.generation.replies import Cause, Failure, Reply
from cqbench.generation.sampling import Sampling

_MOST_TASKS_FAILING_IN_A_ROW = 50
_TASKS_TO_TRY_FIRST = 8  # if all fail alike, a setting is at fault
_MESSAGES_SHOWN = 3


def generate(prompts: Prompts, sampling: Sampling, endpoint: Endpoint, output: str) -> None:
    """Returns only if the file then has every answer."""
    sampling = sampling.checked(endpoint.dialect, prompts.system)
    with open_answers(output, prompts, sampling) as file:
        if file.held >= file.wanted:
            tell(f"{output} already has its {counted(file.wanted, 'answer')}.")
            return
        if file.held:
            tell(f"Resuming: {output} has {file.held:,} of {counted(file.wanted, 'answer')}.")
        run = _Run(file, sampling, endpoint)
        requests = (
            (each, sample) for each in prompts.chosen() for sample in file.missing(each.task)
        )
        with progress("Generating", file.wanted - file.held, note=run.tokens_used) as show:
            _run_in_a_thread(run.ask_all(requests, show))
    if run.answers:
        tell(f"Saved {counted(run.answers, 'answer')} to {output}; {run.tokens_used()}.")
    if run.stopped_by:
        raise run.stopped_by
    if run.failures:
        common = run.failures.most_common(_MESSAGES_SHOWN)
        raise CqbenchError(
            f"{counted(run.failures.total(), 'request')} failed for good.\n"
            + "".join(f"  {count:,} with {message}\n" for message, count in common)
            + "Run the same command again to ask for only those. Until then --store scores "
            "nothing; if you score the file yourself, they count as wrong."
        )


class _Run:
    def __init__(self, file: AnswersFile, sampling: Sampling, endpoint: Endpoint) -> None:
        self._file, self._sampling, self._endpoint = file, sampling, endpoint
        self._client = Client(endpoint)
        self._tokens_read = self._tokens_written = self._done = 0
        self._failing: set[TaskId] = set()  # since the last answer
        self.answers = 0
        self.failures: Counter[str] = Counter()
        self.stopped_by: CqbenchError | None = None

    def tokens_used(self) -> str:
        return f"{self._tokens_read:,} tokens in, {self._tokens_written:,} out"

    async def ask_all(self, requests: Iterator[tuple[Prompt, int]], show: Show) -> None:
        """After a stop, the requests under way are still awaited, since they are paid for."""

        async def work() -> None:
            for prompt, sample in requests:
                if self.stopped_by:
                    return
                body = self._sampling.body(self._endpoint.dialect, prompt.text, sample)
                self._record(prompt, sample, await self._client.ask(body))
                self._done += 1
                show(self._done)

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(self._endpoint.concurrency):
                    workers.create_task(work())
        except ExceptionGroup as errors:  # such as a full disk, which every worker would report
            raise errors.exceptions[0] from None
        finally:
            await self._client.close()

    def _record(self, prompt: Prompt, sample: int, outcome: Reply | Failure) -> None:
        if isinstance(outcome, Reply):
            read, written = outcome.tokens
            self._tokens_read += read
            self._tokens_written += written
            self.answers += 1
            self._failing.clear()
        else:
            if prompt.task not in self._file.failed_before:  # a rerun may have only such tasks left
                self._failing.add(prompt.task)
            self.stopped_by = self.stopped_by or self._reason_to_stop(outcome)
            if self.stopped_by:
                self._client.stopping.set()
                return
            self.failures[outcome.message] += 1
        self._file.add(prompt, sample, outcome)

    def _reason_to_stop(self, failure: Failure) -> CqbenchError | None:
        endpoint, has_worked = self._endpoint, self.answers or self._file.held
        if failure.cause is Cause.SETUP or (failure.cause is Cause.UNCLEAR and not has_worked):
            key = (
                f"The key came from ${endpoint.key_variable}" if endpoint.key else "No key was sent"
            )
            return InputError(
                f"{endpoint.url} answered with {failure.message}\nCheck --model, and --base-url, "
                f"which often ends in /v1. {key}; --api-key-env names the variable to use."
            )
        again = "Put that right, and run the same command again to resume."
        if failure.cause is Cause.UNREACHABLE:
            return CqbenchError(f"Cannot reach {endpoint.url}: {failure.message}\n{again}")
        if (
            failure.cause is Cause.REQUEST
            and not has_worked
            and len(self._failing) >= _TASKS_TO_TRY_FIRST
            and list(self.failures) == [failure.message]
        ):
            return CqbenchError(f"Every request so far failed with {failure.message}\n{again}")
        # Failures come back sooner than answers, so a few rounds of them prove nothing.
        if len(self._failing) >= max(_MOST_TASKS_FAILING_IN_A_ROW, 4 * endpoint.concurrency):
            return CqbenchError(
                f"The requests for {len(self._failing):,} tasks in a row failed, the last with "
                f"{failure.message}\n{again}"
            )
        return None


def _run_in_a_thread(work: Coroutine[Any, Any, None]) -> None:
    """Signals interrupt only the main thread, so Ctrl-C never lands in the middle of a write."""
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(work)
        try:
            thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)
