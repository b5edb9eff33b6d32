"""How an agent fails: it raises, it writes what it should not, or it never finishes."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from speechgauge.core.errors import SpeechgaugeError

_OUR_FOLDER = Path(__file__).parents[1]


class AgentError(SpeechgaugeError):
    """The agent failed or did not finish. What it raised, if anything, is the ``__cause__``."""


class OutOfTime(BaseException):
    """Not an Exception, so that an agent's own handlers let it through."""


def describe(error: BaseException) -> str:
    """The error and its place in the user's code, as the command shows no traceback."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if _OUR_FOLDER not in Path(frame.filename).parents and not frame.filename.startswith("<")
    ]
    if not frames:
        return text
    own = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text} ({own.filename}, line {own.lineno}, in {own.name})"


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime even inside a call that never returns.

    This takes an alarm signal, so there is no limit on Windows, outside the main thread, or while
    the caller has an alarm of its own.
    """
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
        or signal.getitimer(signal.ITIMER_REAL)[0]
    ):
        yield
        return

    def ring(*_: object) -> None:
        raise OutOfTime

    previous = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous or signal.SIG_DFL)
