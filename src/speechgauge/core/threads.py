"""Threads that end with the call that started them.

The standard library's pools refuse all work once the main thread has ended, though a thread of
the user's may still be scoring.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")

# One for each helper that this thread works for.
_STOPS: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())


class _Stopped(BaseException):
    """Nobody wants this thread's work any more."""


class Helper:
    """Does ``work`` on a thread of its own, with its starter's context variables."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._stop = threading.Event()
        self._error: BaseException | None = None
        self._thread = threading.Thread(None, copy_context().run, "speechgauge", (self._run, work))
        self._thread.start()

    def finish(self) -> None:
        """Wait for it, and raise what it raised."""
        self._thread.join()
        if self._error is not None:
            raise self._error

    def stop(self) -> None:
        """Wait only until it next calls ``end_if_stopped``."""
        self._stop.set()
        self._thread.join()

    def _run(self, work: Callable[[], object]) -> None:
        _STOPS.set((*_STOPS.get(), self._stop))
        try:
            work()
        except BaseException as error:  # noqa: BLE001
            self._error = error


def end_if_stopped() -> None:
    if any(stop.is_set() for stop in _STOPS.get()):
        raise _Stopped


def side_by_side(work: Callable[[T], object], tasks: Iterable[T], threads: int) -> None:
    """On so many threads, of which this is one. After an error, no further task is begun."""
    waiting = deque(tasks)

    def take_turns() -> None:
        try:
            while True:
                end_if_stopped()
                try:
                    task = waiting.popleft()
                except IndexError:
                    return
                work(task)
        finally:
            waiting.clear()

    helpers = [Helper(take_turns) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        take_turns()
        for helper in helpers:
            helper.finish()
    finally:
        for helper in helpers:
            helper.stop()
