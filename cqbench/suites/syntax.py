"""Checks that suites' snippets parse, in the Python that would run them. Nothing is run."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from queue import LifoQueue
from typing import TypeVar

from cqbench.engine.machine import usable_workers
from cqbench.runtime.supervisor import AnalysisError, Reply, Server, Supervisor
from cqbench.suites.suite import Suite, Test
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import GROUP, SANDBOX

_BATCH_SUITES = 250
_MOST_PARSERS = 8  # the one thread that reads the suites cannot feed more
_PARSER_MEMORY_BYTES = 128 << 20

Label = TypeVar("Label")


def checked(suites: Iterable[tuple[Label, Suite]]) -> Iterator[tuple[Label, Suite]]:
    """The same stream, with a fault in place of the tests of each suite that is not Python."""
    ensure_all([SANDBOX])
    count = min(usable_workers(_PARSER_MEMORY_BYTES), _MOST_PARSERS)
    with ThreadPoolExecutor(count) as threads, closing(_Parsers(count)) as parsers:
        stream = iter(suites)
        under_way: deque[Future[list[tuple[Label, Suite]]]] = deque()
        while batch := list(islice(stream, _BATCH_SUITES)):
            under_way.append(threads.submit(parsers.check, batch))
            if len(under_way) > 2 * count:
                yield from under_way.popleft().result()
        for rest in under_way:
            yield from rest.result()


class _Parsers:
    def __init__(self, count: int) -> None:
        self._supervisor = Supervisor()
        self._idle: LifoQueue[Server] = LifoQueue()
        for _ in range(count):
            self._idle.put(Server(self._supervisor, SANDBOX, GROUP, "suites.scripts.snippets", {}))

    def check(self, batch: list[tuple[Label, Suite]]) -> list[tuple[Label, Suite]]:
        server = self._idle.get()
        try:
            found = server.ask_each(
                [code for test in suite.tests for code in test] for _, suite in batch
            )
        finally:
            self._idle.put(server)
        pairs = zip(batch, found, strict=True)
        return [(label, _first_fault(reply) or suite) for (label, suite), reply in pairs]

    def close(self) -> None:
        self._supervisor.close()


def _first_fault(reply: Reply) -> Suite | None:
    if isinstance(reply, AnalysisError):
        return Suite(fault=f"not Python: the parser {reply}")
    for place, fault in enumerate(reply["faults"]):
        if fault:
            number, field = divmod(place, len(Test._fields))
            return Suite(fault=f"not Python: `{Test._fields[field]}` of test {number}: {fault}")
    return None
