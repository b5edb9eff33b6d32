"""Models on stretches of clips: the windows of a long clip, or the turns of a dialogue."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Block
from speechgauge.core.errors import BadItem
from speechgauge.core.measurements import Floats
from speechgauge.core.progress import part_of_step
from speechgauge.metrics.voice.audio_model import direction
from speechgauge.models.outputs import Output
from speechgauge.models.voice.listener import Listener, NoVoice

RATE = Listener.rate
# Their samples are copied, so this bounds the memory.
_AT_ONCE = 128


class Excerpt(NamedTuple):
    """``parts`` are of the clip's samples at ``RATE``, and are heard as one."""

    clip: Clip
    parts: Sequence[slice]


def in_batches(
    outputs_of: Callable[[Sequence[Clip]], Sequence[Output | BadItem]], excerpts: Sequence[Excerpt]
) -> list[Output | BadItem]:
    """A model's output for each, which it gets as a clip, and so caches."""
    found: list[Output | BadItem] = []
    for start in range(0, len(excerpts), _AT_ONCE):
        batch = excerpts[start : start + _AT_ONCE]
        with part_of_step(len(batch) / len(excerpts)):
            found += outputs_of([Clip(partial(_samples, own), own.clip.name) for own in batch])
    return found


def voices_in(listener: Listener, excerpts: Sequence[Excerpt]) -> list[Floats | BadItem | None]:
    """Each one's unit embedding, or None if it holds no voice."""
    # Hearing the whole clips has moved the progress bar already.
    with part_of_step(0):
        return [*map(_voice, in_batches(listener.loop().outputs, excerpts))]


def _voice(output: Output | BadItem) -> Floats | BadItem | None:
    if isinstance(output, BadItem):
        return None if isinstance(output, NoVoice) else output
    return direction(output["windows"].astype(np.float64))


def _samples(excerpt: Excerpt) -> Block:
    samples = excerpt.clip.samples(RATE)
    return np.concatenate([samples[part] for part in excerpt.parts]), RATE
