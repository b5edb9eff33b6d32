"""Working on many clips at once, on as many threads as the process has cores."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress

from speechgauge.audio.clip import Clip
from speechgauge.core.cores import cores
from speechgauge.core.errors import BadItem
from speechgauge.core.threads import end_if_stopped, side_by_side

# Decoding and resampling leave Python's lock free for most of their time, but not for all.
_MOST_THREADS = 8


def on_threads(work: Callable[[Clip], object], clips: Iterable[Clip]) -> None:
    """Do early what a clip keeps, such as its facts. What fails is left for whoever needs it.

    One thread takes all the clips of a recording, so that it is decoded once.
    """
    recordings: dict[Hashable, list[Clip]] = {}
    for clip in clips:
        recordings.setdefault(clip.recording, []).append(clip)

    def in_turn(own: list[Clip]) -> None:
        for clip in own:
            end_if_stopped()
            with suppress(BadItem, OSError, MemoryError):
                work(clip)

    side_by_side(in_turn, recordings.values(), min(cores(), _MOST_THREADS))
