"""Finding laughs, coughs and other sounds in speech, from their names alone.

A clip is cut at its pauses into short windows, so that a sound is heard apart from the words around
it. Each window goes to the description that CLAP finds nearest, and speech is among those.
The prompts and limits were tuned with benchmarks/hearing.py. Any change is a new method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import SILENCE, levels
from speechgauge.core.measurements import Floats
from speechgauge.models.loop import Loop
from speechgauge.models.outputs import Output
from speechgauge.models.voice.clap import Clap

# Whatever a clip's own rate, so that a source and its output are heard alike.
RATE = 16_000
# Raised with any change to the windows, as it is in cache keys.
_VERSION = 1

# These compete for a window even when they are not asked for, or a sneeze would pass for a cough.
# One wording is a poor guide to a sound, so each is the mean of several.
_KNOWN = {
    "laughter": ("laughing", "giggling", "chuckling"),
    "coughing": ("a cough",),
    "sighing": ("a sigh", "a deep sigh", "exhaling"),
    "breathing heavily": ("panting", "breathing fast"),
    "throat clearing": ("clearing their throat", "ahem"),
    "sneezing": ("a sneeze",),
    "yawning": ("a yawn",),
}
_TEMPLATES = ("{}", "the sound of {}", "a person {}", "someone is {}", "This is a sound of {}.")
_NO_EVENT = (
    "speech",
    "Narration, monologue",
    "audiobook",
    "text to speech voice",
    "a person reads a text out loud",
    "a female voice saying a sentence",
    "a male voice saying a sentence",
    "silence",
    "background noise",
)
# The highest that lost no event of the tuning speakers. Scraps of speech come near it.
_LEAST_COSINE = 0.27
# Above this, a user's name is another word for a known sound, as "cough" is for "coughing".
# "gasping" has 0.85 with "sighing", and must not be given its sighs.
_SAME_MEANING = 0.87
_LONGEST_BREAK = RATE

_FRAMES_A_SECOND = 50
# In frames.
_PAUSE, _MARGIN, _SHORTEST_SOUND, _SHORTEST_CUT, _LONGEST_WINDOW, _SMOOTHING = 12, 4, 5, 20, 100, 7
# 38 dB below the clip's loud parts.
_FAINTEST = 1 / 80


@dataclass(frozen=True)
class Event:
    """Its times are in seconds."""

    event: str
    start: float
    end: float


class EventDetector:
    def __init__(self, clap: Clap, events: Sequence[str]) -> None:
        self._clap, self._events = clap, events
        sounds = {name: self._describe(name) for name in (*events, *_KNOWN)}
        for name in (name for name in events if name not in _KNOWN):
            cosines = {known: self._describe(known) @ sounds[name] for known in _KNOWN}
            nearest = max(cosines, key=cosines.__getitem__)
            is_same = cosines[nearest] > _SAME_MEANING or nearest.startswith(name)
            if is_same and nearest not in events:
                # It takes that sound's place, with the better description.
                sounds[name] = sounds.pop(nearest, sounds[name])
        self._names, self._sounds = list(sounds), np.array(list(sounds.values()))
        self._no_event = clap.describe([text for text in _NO_EVENT if text not in events])

    def find(self, sounds: Output) -> list[Event]:
        """In order of time, from a clip's output of ``sounds_loop``."""
        windows = [slice(*span) for span in sounds["spans"]]
        if not windows:
            return []
        heard = sounds["embeddings"].astype(np.float64)
        best = (heard @ self._sounds.T).max(axis=1)
        to_beat = np.maximum((heard @ self._no_event.T).max(axis=1), _LEAST_COSINE)
        # Alone, one gasp of a laugh or a pant is often misnamed, so neighbours are named together.
        groups: list[list[int]] = []
        for at in np.flatnonzero(best > to_beat).tolist():
            if not groups or windows[at].start - windows[groups[-1][-1]].stop > _LONGEST_BREAK:
                groups.append([])
            groups[-1].append(at)
        found = []
        for group in groups:
            together = sum(heard[at] * (windows[at].stop - windows[at].start) for at in group)
            name = self._names[(self._sounds @ together).argmax()]
            found.append(
                Event(name, windows[group[0]].start / RATE, windows[group[-1]].stop / RATE)
            )
        return [event for event in found if event.event in self._events]

    def _describe(self, name: str) -> Floats:
        words = (name, *_KNOWN.get(name, ()))
        total = self._clap.describe([t.format(word) for word in words for t in _TEMPLATES]).sum(0)
        return total / np.linalg.norm(total)


def sounds_loop(clap: Clap) -> Loop[Samples, Samples]:
    """A clip's output has the ``spans`` of its windows, in samples, and their ``embeddings``."""

    def spans(clip: Clip) -> list[slice]:
        return clip.once(sounding_windows, lambda: sounding_windows(clip.samples(RATE)))

    def cut(clip: Clip) -> list[Samples]:
        samples = clip.samples(RATE)
        return [samples[span] for span in spans(clip)]

    def join(clip: Clip, embeddings: Sequence[Samples]) -> Output:
        ends = [[span.start, span.stop] for span in spans(clip)]
        return {"spans": ends, "embeddings": np.array(embeddings, np.float32)}

    recipe, run = f"{clap.recipe()}:sounds-{_VERSION}", partial(clap.hear_apart, rate=RATE)
    return Loop(recipe, cut, clap.start, run, join, clap.options["cache"])


def sounding_windows(samples: Samples) -> list[slice]:
    """Each stretch between pauses, cut at its quietest spots if it is long. Silence is left out."""
    level = levels(samples, RATE, _FRAMES_A_SECOND)
    sounding = np.flatnonzero(level > max(SILENCE, float(np.percentile(level, 99)) * _FAINTEST))
    smooth = np.convolve(np.log(level + 1e-5), np.ones(_SMOOTHING), mode="same")
    spans = []
    for stretch in np.split(sounding, np.flatnonzero(np.diff(sounding) > _PAUSE) + 1):
        if len(stretch) < _SHORTEST_SOUND:
            continue
        start, end = max(0, stretch[0] - _MARGIN), min(len(level), stretch[-1] + 1 + _MARGIN)
        while end - start > _LONGEST_WINDOW:
            earliest = start + _SHORTEST_CUT
            latest = min(start + _LONGEST_WINDOW, end - _SHORTEST_CUT)
            cut = earliest + smooth[earliest:latest].argmin()
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
    frame = RATE // _FRAMES_A_SECOND
    heard = (span for span in spans if level[slice(*span)].max() > SILENCE)
    return [slice(int(start) * frame, int(end) * frame) for start, end in heard]
