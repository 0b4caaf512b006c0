"""Lets a caller fork at any moment. Scratch, the supervisor and the Evaluator build on it."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_listing = threading.RLock()
_taken: "list[threading.RLock]" = []


def fork_lock() -> "threading.RLock":
    """A lock that a fork waits for. Hold one briefly, and never two at once."""
    lock = threading.RLock()
    with _listing:
        _locks.add(lock)
    return lock


def finalize_here(owner: object, action: Callable[[], object]) -> "weakref.finalize[[], Any]":
    """A finalizer that does nothing in a forked child, where the parent still needs the thing."""
    pid = os.getpid()
    return weakref.finalize(owner, lambda: os.getpid() == pid and action())


class lazy(Generic[Value]):  # noqa: N801
    """`cached_property` without Python 3.11's lock, which a forked child can inherit as held."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _: type) -> Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


def _take_all() -> None:
    _listing.acquire()
    for lock in list(_locks):
        lock.acquire()
        _taken.append(lock)


def _release_all() -> None:
    while _taken:
        _taken.pop().release()
    _listing.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)
