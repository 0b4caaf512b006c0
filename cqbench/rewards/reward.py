"""`Reward`: a reward function that TRL takes as it is, and that verl's builds on."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.locations import PathLike
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import reply_text
from cqbench.rewards.client import Client
from cqbench.rewards.rollouts import Rollout, plain, verdicts_of
from cqbench.rewards.value import graded
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.method import Method
from cqbench.scoring.verdict import Verdict

_COROUTINES_AT_ONCE = 256
_IDS = ("task_id", "label")  # which data sets often hold as numbers
NEEDS_TESTS = (
    "A static score alone pays for filler, so a reward needs tests: the task's own, or a column "
    "`tests`. Only Python's can be run. If another reward checks correctness, give {}."
)

Result = TypeVar("Result")
# By process id, since a forked child has none of its parent's threads and may inherit a held lock.
_opening: dict[int, threading.Lock] = {}


@dataclass(eq=False)
class Reward:
    """Analyzers start on first use, in the process that uses it. Threads may share one.

    With `url`, a `cqbench serve` scores, by its own benchmark and method.
    """

    benchmark: PathLike | None = None
    method: Method = Method()  # noqa: RUF009
    static_only: bool = False
    value: Callable[[Verdict], float] = graded
    resources: Resources = Resources()  # noqa: RUF009
    url: str | None = None
    token: str | None = field(default=None, repr=False)  # by default, CQBENCH_TOKEN

    def __post_init__(self) -> None:
        self.__name__ = "cqbench"  # under which TRL logs it
        require_type(Method, method=self.method)
        require_type(Resources, resources=self.resources)
        require_type(bool, static_only=self.static_only)
        if not callable(self.value):
            raise InputError(f"`value` is {quoted(self.value)}. Give a function of a Verdict.")
        if self.method.structural_only:
            raise InputError("A reward needs the analyzers. Leave out `structural_only`.")
        self._evaluator: Evaluator | None = None
        self._client = None
        if self.url is not None:
            if self.benchmark is not None or self.method != Method():
                raise InputError("With `url`, give the benchmark and method to `cqbench serve`.")
            self._client = Client(self.url, self.token)
        elif self.benchmark is not None:  # a mistyped name fails now, not after a model has loaded
            Benchmark.find(self.benchmark)

    def __call__(
        self,
        prompts: Sequence[Any] | None = None,
        completions: Sequence[Any] | None = None,
        *,
        task_id: Sequence[Any] | str | None = None,
        language: Sequence[str | None] | str | None = None,
        tests: Sequence[Any] | str | None = None,
        **_: object,
    ) -> list[float]:
        """A reward for each completion. The other arguments are a data set's columns."""
        completions = plain(completions)
        if not isinstance(completions, list | tuple):
            raise InputError(f"`completions` is {quoted(completions)}. Give a list of replies.")
        columns = {"prompts": prompts, "task_id": task_id, "language": language, "tests": tests}
        each = (_column(name, given, len(completions)) for name, given in columns.items())
        rollouts = [
            rollout(completion, prompt, task_id=task, language=written_in, tests=own)
            for completion, prompt, task, written_in, own in zip(completions, *each, strict=True)
        ]
        return [float(self.value(verdict)) for verdict in self.verdicts(rollouts)]

    async def call_async(self, *columns: Any, **named: Any) -> list[float]:
        """The same for coroutines, which leaves their event loop free."""
        return await in_thread(partial(self, *columns, **named))

    def verdicts(self, rollouts: Sequence[Rollout]) -> list[Verdict]:
        """Raises where a reward would be unsafe, or would be the machine's doing."""
        if not rollouts:
            return []
        runs_tests = self.method.run_tests or not self.static_only
        if self._client:
            verdicts = self._client.verdicts(rollouts, run_tests=runs_tests)
        else:
            verdicts = verdicts_of(self._opened(runs_tests), rollouts, run_tests=runs_tests)
        for number, verdict in enumerate(verdicts):
            name = verdict.task_id or f"Completion {number}"
            if verdict.passed is None and not self.static_only:
                raise InputError(f"{name} has no tests. {NEEDS_TESTS.format('static_only=True')}")
        return verdicts

    def close(self) -> None:
        """End this process's analyzers. They also end with the process; a call starts new ones."""
        evaluator, self._evaluator = self._evaluator, None
        if evaluator:
            evaluator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_evaluator": None}

    def _opened(self, runs_tests: bool) -> Evaluator:
        with _opening.setdefault(os.getpid(), threading.Lock()):
            if not self._evaluator:
                method = replace(self.method, run_tests=runs_tests)
                self._evaluator = Evaluator(
                    self.benchmark, method, self.resources, only_tests_libraries=True
                )
            return self._evaluator


async def in_thread(call: Callable[[], Result]) -> Result:
    """The event loop's own pool has too few threads to fill a shard."""
    return await asyncio.get_running_loop().run_in_executor(_threads(os.getpid()), call)


@cache
def _threads(_pid: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_COROUTINES_AT_ONCE, "cqbench")


def rollout(completion: object, prompt: object = None, **fields: Any) -> Rollout:
    """From a reply as text or as chat messages. Only plain text can continue its prompt."""
    if (text := reply_text(plain(completion))) is None:
        raise InputError(f"A completion is {quoted(completion)}. Give text or chat messages.")
    # A blank reply continues nothing, or else the prompt's own code would earn the reward.
    if isinstance(completion, str) and isinstance(prompt, str) and text.strip():
        fields["prompt"] = prompt
    fields = {name: plain(value) for name, value in fields.items()}
    fields |= {name: str(fields[name]) for name in _IDS if isinstance(fields.get(name), int)}
    try:
        return Rollout(text=text, **fields)
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        raise InputError(f"`{name}` is {quoted(fields[str(name)])}. Give text.") from None


def _column(name: str, given: object, count: int) -> Sequence[Any]:
    given = plain(given)
    if given is None or isinstance(given, str | int):
        return [given] * count
    if not isinstance(given, list | tuple) or len(given) != count:
        raise InputError(f"Give `{name}` a list with an item for each completion.")
    return given
