"""From files, bytes and arrays to float32 samples, a block at a time."""

import io
import mmap
import numbers
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechgauge.audio.channels import Channels, mixed
from speechgauge.audio.containers import MAX_SECONDS, Part, PartFile, whole_parts
from speechgauge.core.errors import BadItem, advice

Samples = NDArray[np.float32]
# Samples, with a column for each channel if there are several, and their rate.
Block = tuple[Samples, int]

_MOST_CHANNELS = 8
_BLOCK = 1 << 20
# Lists round their times. Kaldi, too, lets a segment end this long after its recording.
_OVERSHOOT = 0.5
_NOT_AUDIO = "is not audio in a known format, or is broken"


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

    def of_channel(self, samples: Samples) -> Samples:
        if self.channel is None:
            return samples
        if not 0 <= self.channel < (samples.shape[1] if samples.ndim == 2 else 1):
            raise BadItem(f"has no channel {self.channel}")
        return samples[:, self.channel] if samples.ndim == 2 else samples

    def cut(self, samples: Samples, rate: int) -> Iterator[Block]:
        own = samples[self.frames(len(samples), rate)]
        for at in range(0, len(own), _BLOCK):
            yield self.of_channel(np.array(own[at : at + _BLOCK])), rate


class Recording:
    """A file, or its bytes. It is opened only while it is read."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source

    def blocks(self, stretch: Stretch | None = None) -> Iterator[Block]:
        if stretch is None:
            with self._opened() as file:
                for part in self._parts:
                    yield from _decode(PartFile(file, part))
        elif self._can_seek:
            with self._opened() as file:
                yield from _sndfile_blocks(PartFile(file, self._parts[0]), stretch)
        else:
            spooled = self._spooled
            if isinstance(spooled, BadItem):
                raise BadItem(*spooled.args)
            yield from stretch.cut(spooled.mapped(), spooled.rate)

    def spooled_bytes(self) -> int:
        """The room on disk that reading its stretches takes."""
        spooled = None if self._can_seek else self._spooled
        return spooled.mapped().nbytes if isinstance(spooled, Spool) else 0

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        source = self._source
        try:
            with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
                yield file
        except OSError as error:
            raise BadItem(f"cannot be read: {error.strerror or error}") from None

    @cached_property
    def _parts(self) -> list[Part]:
        with self._opened() as file:
            if not file.seek(0, io.SEEK_END):
                raise BadItem("is empty (0 bytes)")
            if isinstance(self._source, bytes):
                return whole_parts(self._source)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return whole_parts(content)

    @cached_property
    def _can_seek(self) -> bool:
        """A lossy decoder gives other samples after a jump than it gives on its way through."""
        with self._opened() as file:
            subtype = _sndfile_subtype(PartFile(file, self._parts[0])) or ""
        return not self._parts[1:] and subtype.startswith(
            ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
        )

    @cached_property
    def _spooled(self) -> "Spool | BadItem":
        """Decoded once for all its stretches, even if that fails."""
        try:
            return Spool(checked(self.blocks()))
        except BadItem as problem:
            return problem.with_traceback(None)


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
        _check_length(length, rate)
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
    rate = _checked_rate(rate)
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
    _check_length(len(samples), rate)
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


def _decode(file: PartFile) -> Iterator[Block]:
    return _sndfile_blocks(file) if _sndfile_subtype(file) else _av_blocks(file)


def _sndfile_subtype(file: PartFile) -> str | None:
    """None for a file that is left to FFmpeg. The file is at its start again afterwards."""
    import soundfile

    magic = file.read(4)
    file.seek(0)
    try:
        with soundfile.SoundFile(file) as sound:
            # libsndfile guesses the length of an mp3 without an index, and stops there.
            return sound.subtype if sound.format != "MP3" and 0 < sound.frames < 2**62 else None
    except soundfile.LibsndfileError as error:
        if magic == b"fLaC":
            raise BadItem(f"is a broken FLAC file: {error.error_string}") from None
        return None
    finally:
        file.seek(0)


def _sndfile_blocks(file: PartFile, stretch: Stretch | None = None) -> Iterator[Block]:
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            rate = _checked_rate(sound.samplerate)
            frames = stretch.frames(sound.frames, rate) if stretch else slice(0, sound.frames)
            left = frames.stop - frames.start
            _check_length(left, rate)
            if frames.start:
                sound.seek(frames.start)
            while len(block := sound.read(min(left, _BLOCK), dtype="float32")):
                left -= len(block)
                yield stretch.of_channel(block) if stretch else block, rate
    except soundfile.LibsndfileError as error:
        raise BadItem(f"is broken: {error.error_string}") from None


def _av_blocks(file: PartFile) -> Iterator[Block]:
    import av

    try:
        # No protocol is allowed, so that a playlist cannot open other files or addresses.
        with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise BadItem("has no audio stream")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise BadItem(_NOT_AUDIO)
            rate = _checked_rate(stream.rate)
            _check_length((container.duration or 0) / av.time_base * rate, rate)
            to_float = av.AudioResampler(format="fltp", rate=rate)
            is_amr = stream.codec_context.name.startswith("amr")
            for packet in container.demux(stream):
                # FFmpeg cannot decode the few bytes with which AMR stands in for 20 ms of a pause.
                if is_amr and 0 < packet.size <= 6:
                    yield np.zeros((rate // 50, 1), np.float32), rate
                    continue
                for frame in packet.decode():
                    for converted in to_float.resample(frame):
                        yield converted.to_ndarray().T, rate
    except BadItem:
        raise
    except (av.FFmpegError, ValueError):
        raise BadItem(_NOT_AUDIO) from None


def _checked_rate(rate: Any) -> int:
    if hasattr(rate, "item") and getattr(rate, "ndim", 1) == 0:
        rate = rate.item()
    if not isinstance(rate, numbers.Real) or float(rate) % 1 or not 1000 <= float(rate) <= 768_000:
        raise BadItem(f"has the sampling rate {rate!r}; it must be from 1000 to 768000 Hz")
    return int(float(rate))


def _check_length(frames: float, rate: int) -> None:
    if frames > MAX_SECONDS * rate:
        raise BadItem(f"is longer than the limit of {MAX_SECONDS // 3600} hours")
