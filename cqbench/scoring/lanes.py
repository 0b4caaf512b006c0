"""An `Evaluator`'s lanes: each has a worker, in this process or on Ray, and outlives its faults."""

import threading
from contextlib import ExitStack

from cqbench.core.errors import ToolError
from cqbench.engine.errors import WorkerLostError
from cqbench.engine.executors import Executor, standing_executor
from cqbench.engine.jobs import Resources, ShardWorker
from cqbench.scoring.live_job import LiveJob, LiveWorker
from cqbench.scoring.live_judge import LiveJudge, Row
from cqbench.scoring.verdict import Verdict

_ATTEMPTS = 4


class ScoringLanes:
    """Connects to Ray, if there is an address, only when the first lane is wanted."""

    def __init__(
        self, judge: LiveJudge, job: LiveJob, partitions: list[str], resources: Resources
    ) -> None:
        self._judge = judge
        self._opening = job, partitions, resources
        self._open = ExitStack()
        self._executor: Executor | None = None

    def capacity(self) -> int:
        return self._connected().capacity()

    def lane(self) -> "_Lane":
        return _Lane(self._judge, self._connected())

    def close(self) -> None:
        self._open.close()

    def _connected(self) -> Executor:
        if not self._executor:
            self._executor = self._open.enter_context(standing_executor(*self._opening))
        return self._executor


class _Lane:
    def __init__(self, judge: LiveJudge, executor: Executor) -> None:
        self._judge = judge
        self._executor = executor
        self._worker: ShardWorker | None = None
        self._replacing = threading.Lock()
        self._cancelled = self._closed = False

    def start(self) -> ShardWorker:
        """A worker that is ready, in place of any earlier one."""
        self.close()
        with self._replacing:
            if self._closed:
                raise ToolError("The analyzers were shut down.")
            self._worker = worker = self._executor.worker()
        self._executor.await_ready(worker)
        return worker

    def run(self, language: str, rows: list[Row]) -> list[tuple[Verdict, bool]]:
        """What may be the machine's doing is tried again, and is never cached."""
        verdicts: dict[int, Verdict] = {}
        doubtful = list(range(len(rows)))
        for attempt in range(_ATTEMPTS):
            found = self._verdicts(language, [rows[index] for index in doubtful])
            verdicts.update(zip(doubtful, found, strict=True))
            doubtful = [index for index in doubtful if _is_doubtful(verdicts[index], attempt)]
            if not doubtful:
                break
        return [
            (each, each.static_analysis_status != "failed" and each.test_outcome != "inconclusive")
            for each in verdicts.values()
        ]

    def cancel(self, *, for_good: bool = False) -> None:
        with self._replacing:
            self._cancelled = True
            self._closed |= for_good
            worker = self._worker
        if isinstance(worker, LiveWorker):
            worker.cancel(for_good=for_good)
        elif worker and for_good:  # an actor can only be ended, which an interrupt is not worth
            worker.close()

    def resume(self) -> None:
        self._cancelled = False
        if isinstance(self._worker, LiveWorker):
            self._worker.resume()

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _verdicts(self, language: str, rows: list[Row]) -> list[Verdict]:
        """After a fault the worker is replaced, since its processes may be in any state."""
        for attempt in range(_ATTEMPTS):
            try:
                worker = self.start() if attempt or not self._worker else self._worker
                return self._judge.verdicts(worker, language, rows)
            except (ToolError, WorkerLostError, OSError) as error:
                fault = error
                if self._cancelled:
                    break
        raise ToolError(str(fault)) if isinstance(fault, WorkerLostError) else fault


def _is_doubtful(verdict: Verdict, attempt: int) -> bool:
    """A test that waits idly until its time is up costs too much to try more than twice."""
    is_slow = (verdict.test_error or "").startswith("Timeout")
    is_inconclusive = verdict.test_outcome == "inconclusive" and not (is_slow and attempt)
    return verdict.failed_by_machine or is_inconclusive
