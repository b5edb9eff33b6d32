"""Float32 samples a block at a time: from arrays, in stretches, and in temporary files."""

import numbers
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechgauge.audio.channels import Channels, mixed
from speechgauge.audio.containers import MAX_SECONDS
from speechgauge.core.errors import BadItem, advice

Samples = NDArray[np.float32]
# Samples, with a column for each channel if there are several, and their rate.
Block = tuple[Samples, int]

_MOST_CHANNELS = 8
BLOCK = 1 << 20
# Lists round their times. Kaldi, too, lets a segment end this long after its recording.
_OVERSHOOT = 0.5


class Header(NamedTuple):
    """What is known of a clip before it is decoded. A lossy file's ``frames`` are an estimate."""

    rate: int
    frames: int
    channels: int

    @property
    def duration(self) -> float:
        return self.frames / self.rate


class Stretch(NamedTuple):
    """In seconds. With no ``end`` it runs to the recording's. ``channel`` counts from 0."""

    start: float
    end: float | None = None
    channel: int | None = None

    def frames(self, length: int, rate: int) -> slice:
        seconds = length / rate
        end = seconds if self.end is None else self.end
        if not 0 <= self.start < min(end, seconds) or end > seconds + _OVERSHOOT:
            how = advice(" (times are in seconds; --column start=none reads whole files)")
            raise BadItem(f"is no stretch of a recording that lasts {seconds:.3f} s{how}")
        return slice(round(self.start * rate), min(round(end * rate), length))

    def of_header(self, whole: Header) -> Header:
        end = whole.duration if self.end is None else min(self.end, MAX_SECONDS + self.start)
        frames = round((end - self.start) * whole.rate) if 0 <= self.start < end else 0
        return Header(whole.rate, frames, whole.channels if self.channel is None else 1)

    def of_channel(self, samples: Samples) -> Samples:
        if self.channel is None:
            return samples
        if not 0 <= self.channel < (samples.shape[1] if samples.ndim == 2 else 1):
            raise BadItem(f"has no channel {self.channel}")
        return samples[:, self.channel] if samples.ndim == 2 else samples

    def cut(self, samples: Samples, rate: int) -> Iterator[Block]:
        own = samples[self.frames(len(samples), rate)]
        for at in range(0, len(own), BLOCK):
            yield self.of_channel(np.array(own[at : at + BLOCK])), rate


class Spool:
    """Samples in a temporary file. Of its map, only what is being looked at takes memory."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        shapes = set()
        for samples, self.rate in blocks:
            self._file.write(samples.tobytes())
            shapes.add(samples.shape[1:])
        if len(shapes) > 1:
            raise BadItem("joins parts that differ in their number of channels")
        self._shape = (-1, *shapes.pop())
        self._file.flush()

    def mapped(self) -> Samples:
        return np.asarray(np.memmap(self._file, np.float32, "r")).reshape(self._shape)


def checked(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks of one clip, which has samples, one rate, and a length within the limit."""
    length, rates = 0, set()
    for samples, rate in blocks:
        length += len(samples)
        rates.add(rate)
        if len(rates) > 1:
            raise BadItem(f"joins parts with different rates: {min(rates)} and {max(rates)} Hz")
        check_length(length, rate)
        if len(samples):
            yield samples, rate
    if not length:
        raise BadItem("has no samples")


def decode_array(array: Any, rate: Any) -> Block:
    """Mixed to one channel."""
    samples, rate = array_block(array, rate)
    block, channels = samples.reshape(len(samples), -1), Channels()
    channels.note(block, rate)
    return mixed(block, channels.signs()), rate


def array_block(array: Any, rate: Any) -> Block:
    """Integers are scaled by their type's range. The shorter of two axes holds the channels."""
    rate = checked_rate(rate)
    samples = as_numpy(array)
    if samples.dtype.kind not in "fiu" or samples.ndim == 0:
        raise BadItem(f"is not an array of samples (its type is {samples.dtype})")
    if not samples.size:
        raise BadItem("has no samples")
    shape = samples.shape
    samples = np.atleast_1d(samples.squeeze())
    # As a vocoder gives it: (clips, 1, samples).
    is_batch = samples.ndim == 2 and len(shape) > 2 and shape[0] > 1
    if is_batch or samples.ndim > 2 or (samples.ndim == 2 and min(samples.shape) > _MOST_CHANNELS):
        raise BadItem(f"has the shape {shape}, which is not one clip's samples and channels")
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    check_length(len(samples), rate)
    return _as_float(samples), rate


def as_numpy(array: Any) -> NDArray[Any]:
    if hasattr(array, "detach"):
        tensor = array.detach().cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    try:
        return np.asarray(array)
    except ValueError:
        raise BadItem("is a ragged list, not an array of samples") from None


def _as_float(samples: NDArray[Any]) -> Samples:
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32)
    bits = 8 * samples.dtype.itemsize
    middle = 2 ** (bits - 1) if samples.dtype.kind == "u" else 0
    if bits > 16 and not middle:
        bits = _bits_in_use(samples)
    return ((samples.astype(np.float64) - middle) / 2 ** (bits - 1)).astype(np.float32)


def _bits_in_use(samples: NDArray[Any]) -> int:
    """Python's integers become int64, and int16 is often widened: the values show the width."""
    peak = max(int(samples.max()), -int(samples.min()))
    if peak <= 2**15:
        return 16
    # What fits in 24 bits may have 24, unless it was shifted up from 16 or 24 to fill 32.
    if peak <= 2**31 and (peak > 2**23 or not (samples % 2**8).any()):
        return 32
    raise BadItem(f"has integers up to {peak:,}, whose width is unknown: give floats from -1 to 1")


def checked_rate(rate: Any) -> int:
    if hasattr(rate, "item") and getattr(rate, "ndim", 1) == 0:
        rate = rate.item()
    if not isinstance(rate, numbers.Real) or float(rate) % 1 or not 1000 <= float(rate) <= 768_000:
        raise BadItem(f"has the sampling rate {rate!r}; it must be from 1000 to 768000 Hz")
    return int(float(rate))


def check_length(frames: float, rate: int) -> None:
    if frames > MAX_SECONDS * rate:
        raise BadItem(f"is longer than the limit of {MAX_SECONDS // 3600} hours")
