"""From files, bytes and arrays to mono float32 samples."""

import io
import numbers
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from speechgauge.audio.wholeness import require_whole
from speechgauge.core.errors import BadItem

Samples = NDArray[np.float32]

MAX_SECONDS = 3 * 3600
_MOST_CHANNELS = 8
_BLOCK = 1 << 20


def decode_file(path: Path) -> tuple[Samples, int]:
    try:
        with path.open("rb") as file:
            return _decode(file)
    except OSError as error:
        raise BadItem(f"cannot be read: {error.strerror or error}") from None


def decode_bytes(encoded: bytes) -> tuple[Samples, int]:
    return _decode(io.BytesIO(encoded))


def decode_array(array: Any, rate: Any) -> tuple[Samples, int]:
    """Integers are scaled by their type's range. The shorter of two axes holds the channels."""
    rate = _checked_rate(rate)
    samples = as_numpy(array)
    if samples.dtype.kind not in "fiu" or samples.ndim == 0:
        raise BadItem(f"is not an array of samples (its type is {samples.dtype})")
    if not samples.size:
        raise BadItem("has no samples")
    shape = samples.shape
    samples = np.atleast_1d(samples.squeeze())
    if samples.ndim > 2 or (samples.ndim == 2 and min(samples.shape) > _MOST_CHANNELS):
        raise BadItem(f"has the shape {shape}, which is not one clip's samples and channels")
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    _check_length(len(samples), rate)
    return _mono(_as_float(samples)), rate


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
        # Python's integers become int64, and int16 is often widened: the values show the width.
        peak = max(int(samples.max()), -int(samples.min()))
        bits = 16 if peak <= 2**15 else 32 if peak <= 2**31 else 64
    return ((samples.astype(np.float64) - middle) / 2 ** (bits - 1)).astype(np.float32)


def _mono(samples: Samples) -> Samples:
    return samples if samples.ndim == 1 else samples.mean(axis=1, dtype=np.float32)


def _decode(file: BinaryIO) -> tuple[Samples, int]:
    import soundfile

    size = file.seek(0, io.SEEK_END)
    if not size:
        raise BadItem("is empty (0 bytes)")
    require_whole(file, size)
    try:
        file.seek(0)
        with soundfile.SoundFile(file) as sound:
            # libsndfile guesses the length of an mp3 without an index, and stops there.
            if sound.format != "MP3" and 0 < sound.frames < 2**62:
                rate = _checked_rate(sound.samplerate)
                _check_length(sound.frames, rate)
                return _gather(_sndfile_blocks(sound), rate), rate
    except soundfile.LibsndfileError as error:
        file.seek(0)
        if file.read(4) == b"fLaC":
            raise BadItem(f"is a broken FLAC file: {error.error_string}") from None
    file.seek(0)
    return _decode_with_av(file)


def _sndfile_blocks(sound: Any) -> Iterator[Samples]:
    while len(block := sound.read(_BLOCK, dtype="float32")):
        yield _mono(block)


def _decode_with_av(file: BinaryIO) -> tuple[Samples, int]:
    import av

    try:
        # No protocol is allowed, so that a playlist cannot open other files or addresses.
        with av.open(_Unnamed(file), "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise BadItem("has no audio stream")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise BadItem("is not audio in a known format, or is broken")
            rate = _checked_rate(stream.rate)
            to_float = av.AudioResampler(format="fltp", rate=rate)
            blocks = (
                _mono(converted.to_ndarray().T)
                for frame in container.decode(stream)
                for converted in to_float.resample(frame)
            )
            _check_length((container.duration or 0) / av.time_base * rate, rate)
            return _gather(blocks, rate), rate
    except BadItem:
        raise
    except (av.FFmpegError, ValueError):
        raise BadItem("is not audio in a known format, or is broken") from None


class _Unnamed:
    """Hides a file's name, so that its format is told from its content and not its suffix."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError):
            return -1


def _gather(blocks: Iterable[Samples], rate: int) -> Samples:
    gathered, length = [], 0
    for block in blocks:
        gathered.append(block)
        length += len(block)
        _check_length(length, rate)
    if not length:
        raise BadItem("has no samples")
    return np.concatenate(gathered)


def _checked_rate(rate: Any) -> int:
    if hasattr(rate, "item") and getattr(rate, "ndim", 1) == 0:
        rate = rate.item()
    if not isinstance(rate, numbers.Real) or float(rate) % 1 or not 1000 <= float(rate) <= 768_000:
        raise BadItem(f"has the sampling rate {rate!r}; it must be from 1000 to 768000 Hz")
    return int(float(rate))


def _check_length(frames: float, rate: int) -> None:
    if frames > MAX_SECONDS * rate:
        raise BadItem(f"is longer than the limit of {MAX_SECONDS // 3600} hours")
