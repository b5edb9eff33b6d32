"""Audio files and their bytes: what their headers say, and their samples a block at a time."""

import io
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from speechgauge.audio.containers import MAX_SECONDS, Part, PartFile, whole_parts
from speechgauge.audio.decoding import (
    BLOCK,
    Block,
    Header,
    Spool,
    Stretch,
    check_length,
    checked,
    checked_rate,
)
from speechgauge.audio.plain_wav import PlainWav, plain_wav
from speechgauge.core.errors import BadItem
from speechgauge.core.memory import Recent, process_wide

CHANGED = "changed while it was being scored"
_NOT_AUDIO = "is not audio in a known format, or is broken"
# A lossy decoder gives other samples after a jump than it gives on its way through.
_SEEKABLE = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
# What was written to a pipe states no length. It is taken to be long, so that room is kept for it.
_FEWEST_BYTES_A_SECOND = 2000

# Of the recordings that cannot seek, those whose stretches were read last. Each is an open file.
_DISK_ROOM, _MOST_SPOOLS = 8 << 30, 128
_SPOOLS = process_wide("spools", lambda: Recent(_DISK_ROOM))


class _Piece(NamedTuple):
    """``subtype`` is libsndfile's, or None for a part that is left to FFmpeg."""

    part: Part
    subtype: str | None
    header: Header


class Recording:
    """A file, or its bytes. It is opened only while it is read."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._plain: PlainWav | None = None
        self._pieces: list[_Piece] = []
        self._stamp: tuple[int, int] | None = None

    def header(self, stretch: Stretch | None = None) -> Header:
        """Decodes nothing. Raises BadItem for every fault that headers can show."""
        if stretch is None and (plain := self._as_plain_wav()):
            return Header(checked_rate(plain.rate), plain.frames, plain.channels)
        pieces = self._read_headers()
        whole = pieces[0].header
        stated = sum(piece.header.frames for piece in pieces)
        unstated = sum(part.end - part.start for part, _, header in pieces if not header.frames)
        guessed = min(
            stated + unstated * whole.rate // _FEWEST_BYTES_A_SECOND, MAX_SECONDS * whole.rate
        )
        whole = whole._replace(frames=max(stated, guessed))
        if stretch is None:
            return whole
        if self._can_seek():
            stretch.frames(whole.frames, whole.rate)
        return stretch.of_header(whole)

    def blocks(self, stretch: Stretch | None = None) -> Iterator[Block]:
        if stretch is not None and not self._can_seek():
            spool = self._spool()
            yield from stretch.cut(spool.mapped(), spool.rate)
            return
        if stretch is None and (plain := self._as_plain_wav()):
            with self._opened() as file:
                samples = plain.samples(file.read())
            if samples is not None:
                yield samples, checked_rate(plain.rate)
                return
        pieces = self._read_headers()
        with self._opened() as file:
            for part, subtype, _ in pieces:
                own = PartFile(file, part)
                yield from _sndfile_blocks(own, stretch) if subtype else _av_blocks(own)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        if isinstance(self._source, bytes):
            yield io.BytesIO(self._source)
            return
        try:
            with self._source.open("rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                stamp = status.st_size, status.st_mtime_ns
                # The headers that were read would be another file's.
                if self._stamp not in (None, stamp):
                    raise BadItem(CHANGED)
                self._stamp = stamp
                yield file
        except OSError as error:
            raise BadItem(f"cannot be read: {error.strerror or error}") from None

    def _as_plain_wav(self) -> PlainWav | None:
        if not (self._plain or self._pieces):
            with self._opened() as file:
                self._plain = plain_wav(file)
        return self._plain

    def _read_headers(self) -> list[_Piece]:
        if not self._pieces:
            with self._opened() as file:
                self._pieces = [_piece(file, part) for part in self._parts(file)]
        return self._pieces

    def _parts(self, file: BinaryIO) -> list[Part]:
        if not file.seek(0, io.SEEK_END):
            raise BadItem("is empty (0 bytes)")
        if isinstance(self._source, bytes):
            return whole_parts(self._source)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return whole_parts(content)

    def _can_seek(self) -> bool:
        first, *others = self._read_headers()
        return not others and (first.subtype or "").startswith(_SEEKABLE)

    def _spool(self) -> Spool:
        """Decoded once for all its stretches, even if that fails."""
        if (spool := _SPOOLS.get(self)) is None:
            try:
                spool = Spool(checked(self.blocks()))
                size = spool.mapped().nbytes
            except BadItem as problem:
                spool, size = problem.with_traceback(None), 0
            _SPOOLS.put(self, spool, min(max(size, _DISK_ROOM // _MOST_SPOOLS), _DISK_ROOM))
        if isinstance(spool, BadItem):
            raise BadItem(*spool.args)
        return spool


def _piece(file: BinaryIO, part: Part) -> _Piece:
    import soundfile

    own = PartFile(file, part)
    is_flac = own.read(4) == b"fLaC"
    try:
        with _sound_file(own) as sound:
            # libsndfile guesses the length of an mp3 without an index, and stops there.
            if sound.format != "MP3" and 0 < sound.frames < 2**62:
                header = Header(checked_rate(sound.samplerate), sound.frames, sound.channels)
                if is_flac:
                    _require_last_frame(sound)
                return _Piece(part, sound.subtype, header)
    except soundfile.LibsndfileError as error:
        if is_flac:
            raise BadItem(f"is a broken FLAC file: {error.error_string}") from None
    with _av_stream(PartFile(file, part)) as (_, _, header):
        return _Piece(part, None, header)


def _sound_file(file: PartFile) -> Any:
    """Through Python, libsndfile would wait for the interpreter's lock at each of its reads."""
    import soundfile

    file.seek(0)
    # On Windows, a library may have its own table of descriptors.
    descriptor = file.descriptor() if os.name == "posix" else None
    return soundfile.SoundFile(file if descriptor is None else os.dup(descriptor))


def _require_last_frame(sound: Any) -> None:
    """A FLAC file's header counts its samples, and not its bytes."""
    import soundfile

    try:
        sound.seek(sound.frames - 1)
    except soundfile.LibsndfileError:
        raise BadItem("is cut off or broken: it lacks the end that its header promises") from None


def _sndfile_blocks(file: PartFile, stretch: Stretch | None) -> Iterator[Block]:
    import soundfile

    try:
        with _sound_file(file) as sound:
            rate = sound.samplerate
            frames = stretch.frames(sound.frames, rate) if stretch else slice(0, sound.frames)
            left = frames.stop - frames.start
            check_length(left, rate)
            if frames.start:
                sound.seek(frames.start)
            while left and len(block := sound.read(min(left, BLOCK), dtype="float32")):
                left -= len(block)
                yield stretch.of_channel(block) if stretch else block, rate
    except soundfile.LibsndfileError as error:
        raise BadItem(f"is broken: {error.error_string}") from None


@contextmanager
def _av_stream(file: PartFile) -> Iterator[tuple[Any, Any, Header]]:
    """The container, its first audio stream, and that stream's header."""
    import av

    try:
        # No protocol is allowed, so that a playlist cannot open other files or addresses.
        with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise BadItem("has no audio stream")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise BadItem(_NOT_AUDIO)
            rate = checked_rate(stream.rate)
            frames = (container.duration or 0) * rate // av.time_base
            check_length(frames, rate)
            yield container, stream, Header(rate, frames, stream.channels)
    except BadItem:
        raise
    except (av.FFmpegError, ValueError):
        raise BadItem(_NOT_AUDIO) from None


def _av_blocks(file: PartFile) -> Iterator[Block]:
    import av

    with _av_stream(file) as (container, stream, (rate, _, _)):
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
