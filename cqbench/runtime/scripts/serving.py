"""The child's side of `supervisor.Server`: settings on the first line, then a batch a line."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

_RESTART_ABOVE_BYTES = 500 << 20


class UnfinishedError(Exception):
    """The analyzer gave up on this sample, and can go on with the next."""


def serve(start: Callable[[dict[str, Any]], Callable[[Any], object]]) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever an analyzer prints must not pass for a reply
    analyze = start(json.loads(sys.stdin.readline()))
    print("{}", file=replies, flush=True)

    def outcome(sample: object) -> object:
        try:
            return analyze(sample)
        except UnfinishedError as error:
            return str(error)

    for line in sys.stdin:
        try:
            reply = {"results": list(map(outcome, json.loads(line))), "restart": _is_bloated()}
        except Exception as error:
            # The exception may have left state behind, so the next sample gets a new process.
            reply = {"error": describe(error), "restart": True}
        print(json.dumps(reply), file=replies, flush=True)
    os._exit(0)


def describe(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return well_formed(f"{type(error).__name__}: {error}".splitlines()[0][:200].rstrip(": "))


def well_formed(text: str) -> str:
    """A message can quote a lone surrogate from a string literal, which Arrow cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def _is_bloated() -> bool:
    with open("/proc/self/statm", "rb", buffering=0) as status:  # noqa: PTH123
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") > _RESTART_ABOVE_BYTES
