"""Working on many clips at once, on as many threads as the process has cores."""

from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from speechgauge.audio.clip import Clip
from speechgauge.core.cores import cores
from speechgauge.core.errors import BadItem

# Decoding and resampling leave Python's lock free for most of their time, but not for all.
_MOST_THREADS = 8


def on_threads(work: Callable[[Clip], object], clips: Iterable[Clip]) -> None:
    """Do early what a clip keeps, such as its facts. What fails is left for whoever needs it.

    One thread takes all the clips of a recording, so that it is decoded once.
    """
    recordings: dict[Hashable, list[Clip]] = {}
    for clip in clips:
        recordings.setdefault(clip.recording, []).append(clip)
    waiting = list(recordings.values())[::-1]

    def take_turns() -> None:
        while own := _next_of(waiting):
            for clip in own:
                with suppress(BadItem, OSError, MemoryError):
                    work(clip)

    helpers = min(cores(), _MOST_THREADS, len(waiting)) - 1
    with ThreadPoolExecutor(max(1, helpers), "speechgauge") as pool:
        started = [pool.submit(copy_context().run, take_turns) for _ in range(helpers)]
        try:
            take_turns()
        finally:
            # After an interruption, the others end with the clip that they have.
            waiting.clear()
    for helper in started:
        helper.result()


def _next_of(waiting: list[list[Clip]]) -> list[Clip]:
    try:
        return waiting.pop()
    except IndexError:
        return []
