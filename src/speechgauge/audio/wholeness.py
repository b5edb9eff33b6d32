"""Telling that a file is cut off. Decoders read one without a word, and lost speech would count."""

import io
import re
from typing import BinaryIO

from speechgauge.core.errors import BadItem

# What programs that write to a pipe put where a length belongs is 0, or these and more.
_UNKNOWN_LENGTH = 0x7FFF0000
_UNKNOWN_AIFF_LENGTH = 0x7F000000


def require_whole(file: BinaryIO, size: int) -> None:
    """FLAC and m4a need no check, as their decoders fail."""
    file.seek(0)
    declared = _declared_size(file)
    if size < declared < _UNKNOWN_LENGTH:
        raise BadItem(f"is cut off: it has {size:,} bytes of at least {declared:,}")


def _declared_size(file: BinaryIO) -> int:
    """The least that the file's headers promise, or 0."""
    head = file.read(256)
    if head.startswith(b"RIFF"):
        return _wav_data_size(file)
    if head.startswith(b"RF64"):
        return int.from_bytes(head[28:36], "little")
    if head.startswith(b"FORM"):
        length = int.from_bytes(head[4:8], "big")
        return length if length < _UNKNOWN_AIFF_LENGTH else 0
    if head.startswith(b"OggS"):
        return _end_of_ogg_pages(file)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _webm_segment_size(head)
    return _mp3_indexed_size(file, head)


def _wav_data_size(file: BinaryIO) -> int:
    file.seek(12)
    while len(header := file.read(8)) == 8:
        length = int.from_bytes(header[4:], "little")
        if header[:4] == b"data":
            return length
        file.seek(length + length % 2, io.SEEK_CUR)
    return 0


def _end_of_ogg_pages(file: BinaryIO) -> int:
    """Only a page has a length. The mark of the last page is no guide: live recorders omit it."""
    end = file.seek(0)
    while (header := file.read(27).ljust(27, b"\xff")).startswith(b"OggS"):
        end = file.seek(end + 27 + header[26] + sum(file.read(header[26])))
    return end


def _webm_segment_size(head: bytes) -> int:
    """A size's leading zero bits count its further bytes. All ones stand for an unknown one."""
    field = head.partition(b"\x18\x53\x80\x67")[2]
    if not field or not field[0]:
        return 0
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(field[:width], "big") & unknown
    return 0 if size == unknown else size


def _mp3_indexed_size(file: BinaryIO, head: bytes) -> int:
    """From the Xing or Info frame, which follows any ID3 tag."""
    if head.startswith(b"ID3"):
        file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])))
        head = file.read(256)
    index = re.match(rb"(?s)\xff.{12,37}?(?:Xing|Info)\0\0\0(.)", head)
    if not index or not index[1][0] & 2:
        return 0
    start = index.end() + 4 * (index[1][0] & 1)
    # Some encoders count tags, which may have been stripped since.
    return int.from_bytes(head[start : start + 4], "big") * 99 // 100
