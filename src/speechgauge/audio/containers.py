"""What a file's headers say of its length, which decoders take on trust.

A streaming server writes a header before it knows the length, or one on each chunk, and people join
files end to end. Decoders then stop at the first part without a word, as they do at a cut.
"""

import io
import mmap
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from speechgauge.core.errors import BadItem

Content = bytes | mmap.mmap

MAX_SECONDS = 3 * 3600
# What programs that write to a pipe put where a length belongs is 0, or these and more.
_UNKNOWN_LENGTH = 0x7FFF0000
_UNKNOWN_AIFF_LENGTH = 0x7F000000
# Wider ones are the blocks of a compressed format, which decode alone.
_WIDEST_FRAME = 32
WAV = re.compile(rb"(?s)RIFF....WAVE")
# A file that holds its own opening again is several files.
_OPENINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"fLaC[\0\x80]\0\0\x22",
        rb"FORM....AIF[FC]",
        rb"RF64....WAVE",
        rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86",
        rb"\0\0\0.ftyp[ -~]{4}",
        rb"#!AMR(?:-WB)?\n",
    )
]
_OGG_OPENING = b"OggS\0\2" + bytes(8)
_ID3_TAG = re.compile(rb"(?s)ID3[\2-\4]\0.[\0-\x7f]{4}(?:[A-Z0-9]{3}|\0\0\0)")
_MP3_INDEX = re.compile(rb"(?s)\xff[\xe2-\xff].{2,4}\0{7,32}(?:Xing|Info)\0\0\0")


class Part(NamedTuple):
    """The bytes that make one whole file, once ``head`` takes the place of the first of them."""

    start: int
    end: int
    head: bytes = b""


class PartFile(io.RawIOBase):
    """A part as a file. It has no name, so its format is told from its content."""

    def __init__(self, file: BinaryIO, part: Part) -> None:
        self._file, self._part, self._at = file, part, 0

    def read(self, size: int = -1) -> bytes:
        start, end, head = self._part
        left = max(0, end - start - self._at)
        self._file.seek(start + self._at)
        content = self._file.read(left if size < 0 else min(size, left))
        mended = head[self._at : self._at + len(content)]
        self._at += len(content)
        return mended + content[len(mended) :] if mended else content

    def descriptor(self) -> int | None:
        """Of the file, at its start, if this part is all of a file on disk."""
        is_all = self._part == Part(0, self._file.seek(0, io.SEEK_END))
        self._file.seek(0)
        return self._file.fileno() if is_all and isinstance(self._file, io.FileIO) else None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        place = offset + (0, self._at, self._part.end - self._part.start)[whence]
        if not 0 <= place < 2**40:
            return -1
        self._at = place
        return place

    def tell(self) -> int:
        return self._at


def whole_parts(content: Content) -> list[Part]:
    """Raises BadItem if one is cut off. For FLAC, only its decoder can tell."""
    if WAV.match(content):
        return list(_wav_parts(content)) or [Part(0, len(content))]
    starts = sorted({0, *_starts(content)})
    parts = [Part(*ends) for ends in zip(starts, [*starts[1:], len(content)], strict=True)]
    for start, end, _ in parts:
        declared = _declared_size(content, start)
        if end - start < declared < _UNKNOWN_LENGTH:
            raise _cut_off(end - start, declared)
    return parts


def _cut_off(size: int, declared: int) -> BadItem:
    return BadItem(f"is cut off: it has {size:,} bytes of at least {declared:,}")


def _starts(content: Content) -> list[int]:
    if content[:4] == b"OggS":
        return list(_ogg_starts(content))
    if content[:3] == b"ID3" or content[:1] == b"\xff":
        tags = {tag.start(): _after_tag(content, tag.start()) for tag in _ID3_TAG.finditer(content)}
        starts = {start for start, end in tags.items() if end < len(content)}
        starts |= {index.start() for index in _MP3_INDEX.finditer(content)}
        return [start for start in starts - set(tags.values()) if start > tags.get(0, 0)]
    opening = next((opening for opening in _OPENINGS if opening.match(content)), None)
    return [found.start() for found in opening.finditer(content)] if opening else []


def _wav_parts(content: Content) -> Iterator[Part]:
    """Each part must be whole, as it would have to be alone."""
    start, size = 0, len(content)
    while start < size:
        header = WAV.search(content, start + 1)
        end = header.start() if header else size
        first, declared, byte_rate, frame = wav_data(content, start, end)
        if first is None:
            yield Part(start, end)
            start = end
            continue
        following = _after_chunks(content, first + declared)
        # A header before whole files, which it may count as data.
        if header and first == end and following is not None:
            start = end
            continue
        is_placeholder = declared >= _UNKNOWN_LENGTH or declared > MAX_SECONDS * byte_rate
        if declared > end - first and not is_placeholder:
            cause = _cut_off(end - start, first - start + declared)
            raise (
                BadItem(f"has a part at byte {start:,} that {cause}") if start or header else cause
            )
        if following is not None:
            _require_whole_frames(declared, frame, is_last=following == size)
            if declared or not start:
                yield Part(start, following)
            start = following
            continue
        length = min(end - first, 0xFFFFFF00 - (first - start))
        _require_whole_frames(length, frame, is_last=not header)
        sizes = [number.to_bytes(4, "little") for number in (first - start + length - 8, length)]
        if length or not (start or header):
            yield Part(start, end, b"RIFF" + sizes[0] + content[start + 8 : first - 4] + sizes[1])
        start = end


def _require_whole_frames(length: int, frame: int, *, is_last: bool) -> None:
    """The next part would be decoded out of step, as noise."""
    if not is_last and 0 < frame <= _WIDEST_FRAME and length % frame:
        raise BadItem("has a header on each chunk, and chunks that end inside a sample")


def wav_data(content: Content, start: int, end: int) -> tuple[int | None, int, int, int]:
    """Where the samples begin, and the bytes that are declared, that make a second and a frame."""
    at, byte_rate, frame = start + 12, 0, 0
    while at + 8 <= end:
        header = content[at : at + 8]
        length = int.from_bytes(header[4:], "little")
        if header[:4] == b"fmt ":
            byte_rate = int.from_bytes(content[at + 16 : at + 20], "little")
            frame = int.from_bytes(content[at + 20 : at + 22], "little")
        if header[:4] == b"data":
            return at + 8, length, byte_rate, frame
        at += 8 + length + length % 2
    return None, 0, 0, 0


def _after_chunks(content: Content, at: int) -> int | None:
    """Where the file ends or the next begins, if only tags and padding lie before that."""
    size = len(content)
    while at <= size:
        header = content[at : at + 8]
        if WAV.match(content, at):
            return at
        is_padding = size - at < 512 and not any(content[at:])
        if len(header) < 8 or is_padding or re.match(rb"ID3[\2-\4]|APETAGEX", header):
            return size
        if header[:3] == b"TAG" and size - at == 128:
            return size
        if at % 2 and not header[0]:
            at += 1
        elif re.match(rb"[A-Za-z_][\w ]{3}", header):
            at += 8 + int.from_bytes(header[4:], "little")
            if at > size and header[:4] in (b"LIST", b"id3 "):
                return size
        else:
            return None
    return None


def _declared_size(content: Content, start: int) -> int:
    """The least that the headers of the file at ``start`` promise, or 0."""
    head = content[start : start + 256]
    if head.startswith(b"RF64"):
        return int.from_bytes(head[28:36], "little")
    if head.startswith(b"FORM"):
        length = int.from_bytes(head[4:8], "big")
        return length if length < _UNKNOWN_AIFF_LENGTH else 0
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _webm_segment_size(head)
    if head[4:8] == b"ftyp":
        return _mp4_media_end(content, start) - start
    return _mp3_indexed_size(content, _after_tag(content, start))


def _mp4_media_end(content: Content, at: int) -> int:
    """Each box begins with its size. One under 8 is unknown, or does not fit in 32 bits."""
    while (size := int.from_bytes(content[at : at + 4], "big")) >= 8:
        if content[at + 4 : at + 8] == b"mdat":
            return at + size
        at += size
    return 0


def _ogg_starts(content: Content) -> Iterator[int]:
    """Only a page has a length. The mark of the last page is no guide: live recorders omit it."""
    at, was_opening = 0, True
    while at >= 0:
        header = content[at : at + 27].ljust(27, b"\xff")
        # The streams of one file, such as picture and sound, all begin before any goes on.
        if header[5] & 2 and not was_opening:
            yield at
        was_opening = bool(header[5] & 2)
        end = at + 27 + header[26] + sum(content[at + 27 : at + 27 + header[26]])
        if end > len(content):
            raise _cut_off(len(content), end)
        if (opening := content.find(_OGG_OPENING, at + 1, end + len(_OGG_OPENING) - 1)) >= 0:
            raise _cut_off(opening, end)
        at = content.find(b"OggS\0", end)


def _webm_segment_size(head: bytes) -> int:
    """A size's leading zero bits count its further bytes. All ones stand for an unknown one."""
    field = head.partition(b"\x18\x53\x80\x67")[2]
    if not field or not field[0]:
        return 0
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(field[:width], "big") & unknown
    return 0 if size == unknown else size


def _after_tag(content: Content, start: int) -> int:
    head = content[start : start + 10]
    size = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
    return start + 10 + size if head.startswith(b"ID3") else start


def _mp3_indexed_size(content: Content, start: int) -> int:
    """From the Xing or Info frame."""
    head = content[start : start + 256]
    index = re.match(rb"(?s)\xff.{12,37}?(?:Xing|Info)\0\0\0(.)", head)
    if not index or not index[1][0] & 2:
        return 0
    at = index.end() + 4 * (index[1][0] & 1)
    # Some encoders count tags, which may have been stripped since.
    return int.from_bytes(head[at : at + 4], "big") * 99 // 100
