"""What someone who is waiting is told: what the work will cost, and how far it is."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from speechgauge.core.memory import process_wide
from speechgauge.core.wording import escaped

# Told how many more items are done. An item that one of two metrics has done counts as a half.
Advance = Callable[[float], None]

Say = Callable[[str], None]

_TOLD: set[str] = process_wide("told", set)
_SECONDS_BETWEEN_LOG_LINES = 60
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total} [{elapsed}<{remaining}]"


def say(message: str) -> None:
    sys.stderr.write(f"{escaped(message)}\n")


@contextmanager
def progress_bar(stage: str, items: int, is_slow: bool = True) -> Iterator[Advance]:
    """A widget in Jupyter, a bar on a terminal, and a line now and then in a log."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield _log_lines(stage, items, is_slow)
        return
    from tqdm.auto import tqdm

    # Work that ends at once shows no bar.
    delay = 0 if is_slow else 1
    with tqdm(total=items, desc=stage, bar_format=_BAR, delay=delay, leave=False) as bar:
        yield lambda more: bar.update(min(more, items - bar.n))


def _log_lines(stage: str, items: int, is_slow: bool) -> Advance:
    done, logged = 0.0, (start := time.monotonic())
    if is_slow:
        say(f"{stage}: 0 of {items:,}")

    def advance(more: float) -> None:
        nonlocal done, logged
        done += more
        if done and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = time.monotonic()
            minutes = math.ceil((logged - start) / 60 * (items - done) / done)
            say(f"{stage}: {done:,.0f} of {items:,}, about {minutes:,} min left")

    return advance


def tell(message: str) -> None:
    """Once in a process. At this level, a program that sets up no logging shows it too."""
    if message not in _TOLD:
        _TOLD.add(message)
        logging.getLogger("speechgauge").warning(message)


class Step:
    """One metric's work on one chunk, which is ``worth`` so many of all the ``items``."""

    def __init__(self, advance: Advance, worth: float, items: int) -> None:
        self.items = items
        self._advance, self._worth, self._left = advance, worth, worth
        self._lock = threading.Lock()

    def did(self, share: float) -> None:
        """Another share of this step is done. Any thread may say so."""
        with self._lock:
            done = min(self._left, share * self._worth)
            self._left -= done
            self._advance(done)


_STEP: ContextVar[Step] = ContextVar("step")


def current_step() -> Step:
    return _STEP.get(Step(lambda done: None, 0, 0))


@contextmanager
def stepping(step: Step) -> Iterator[None]:
    token = _STEP.set(step)
    try:
        yield
    finally:
        _STEP.reset(token)
    step.did(1)


def part_of_step(share: float) -> AbstractContextManager[None]:
    """Within it, this share of the current step is the whole step."""
    whole = current_step()
    return stepping(Step(whole.did, share, whole.items))
