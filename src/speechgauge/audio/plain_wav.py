"""A short WAV file that is a header and its samples, as nearly every synthesiser writes.

It needs no decoder. Each call into one gives up the interpreter's lock, and for such a file,
threads would spend longer in handing that round than in reading.
"""

import io
import struct
from typing import BinaryIO, NamedTuple

import numpy as np

from speechgauge.audio.containers import WAV, wav_data
from speechgauge.audio.decoding import Samples

_HEAD, _LARGEST = 512, 8 << 20
# By the format's number and its bits: how a sample is stored, and its full scale.
_KINDS = {(1, 16): ("<i2", 2**15), (3, 32): ("<f4", 1)}
_FORMAT = struct.Struct("<12x4s4xHHI6xH")


class PlainWav(NamedTuple):
    first: int
    kind: tuple[int, int]
    rate: int
    frames: int
    channels: int

    def samples(self, content: bytes) -> Samples | None:
        """From the whole file. None if it turns out to hold another header."""
        if WAV.search(content, 1):
            return None
        stored, scale = _KINDS[self.kind]
        samples = np.frombuffer(content, stored, offset=self.first).astype(np.float32)
        samples *= np.float32(1 / scale)
        return samples.reshape(-1, self.channels)


def plain_wav(file: BinaryIO) -> PlainWav | None:
    """None for any other file."""
    head, size = file.read(_HEAD), file.seek(0, io.SEEK_END)
    if not (WAV.match(head) and _FORMAT.size < size <= _LARGEST):
        return None
    chunk, number, channels, rate, bits = _FORMAT.unpack_from(head)
    first, declared, _, frame = wav_data(head, 0, len(head))
    is_known = chunk == b"fmt " and (number, bits) in _KINDS and frame == channels * bits // 8 > 0
    if not (is_known and first and first + declared == size and declared and not declared % frame):
        return None
    return PlainWav(first, (number, bits), rate, declared // frame, channels)
