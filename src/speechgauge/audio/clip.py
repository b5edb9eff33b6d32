"""A clip: audio that is decoded when needed, so that memory does not grow with the corpus."""

import hashlib
import math
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from speechgauge.audio.channels import Channels, Signs, mixed
from speechgauge.audio.decoding import (
    BLOCK,
    Block,
    Header,
    Samples,
    Spool,
    Stretch,
    check_length,
    checked,
)
from speechgauge.audio.levels import SILENCE, is_silent
from speechgauge.audio.recordings import CHANGED
from speechgauge.core.errors import BadItem, advice, counted, some, warn, worded
from speechgauge.core.memory import Recent, process_wide

T = TypeVar("T")
Seconds = float

# Lossy decoders overshoot 1 a little, and a sound card's offset is below a hundredth.
_LOUD, _OFFSET = 4, 0.1
_PEAK_OF_8_BITS, _PEAK_OF_16_BITS = 2**7, 2**15

# In bytes, about 17 minutes at 16 kHz. A longer clip is never in memory whole.
_ROOM = 64 << 20
_SAMPLES = process_wide("samples", lambda: Recent(_ROOM))
_FACTS = process_wide("facts", lambda: Recent(50_000))
_HOLDS: "weakref.WeakValueDictionary[Hashable, Hold]" = process_wide(
    "holds", weakref.WeakValueDictionary
)


class Hold(dict[Hashable, Any]):
    """While anyone has this, its clip is decoded once, and all that is made of it is kept."""


@dataclass(frozen=True)
class Facts:
    """What one decoding shows. ``digest`` is the same for equal samples in any container."""

    digest: str
    rate: int
    frames: int
    silent: bool
    # What was done with an unusual clip, in words that follow "with".
    oddities: tuple[str, ...] = ()
    # What the decoded samples are divided by.
    scale: float = 1.0
    signs: Signs = ()
    channels: int = 1

    @property
    def duration(self) -> Seconds:
        return self.frames / self.rate


class Clip:
    """``decode`` gives all the samples and their rate, or yields them in blocks.

    ``identity`` tells, without decoding, that two clips are the same unchanged file.
    Clips of one ``recording``, such as its stretches, are best decoded one after the other.
    """

    def __init__(
        self,
        decode: Callable[[], Block | Iterator[Block]],
        name: str = "",
        identity: Hashable | None = None,
        stretch: Stretch | None = None,
        *,
        header: Callable[[], Header] | None = None,
        recording: Hashable | None = None,
    ) -> None:
        self.name, self.stretch = name, stretch
        self._decode, self._read_header = decode, header
        self._identity = identity
        self._key = identity or object()
        self.recording = recording or self._key
        self._header: Header | None = None
        self._facts: Facts | BadItem | None = None

    def header(self) -> Header:
        """Raises BadItem for a fault that shows without decoding. With no header, this decodes."""
        if self._header is None:
            if self._read_header is None:
                facts = self.facts()
                return Header(facts.rate, facts.frames, facts.channels)
            try:
                header = self._read_header()
                check_length(header.frames, header.rate)
            except BadItem as error:
                raise self.problem(str(error)) from None
            self._header = header
        return self._header

    @property
    def was_decoded(self) -> bool:
        return self._facts is not None

    def facts(self) -> Facts:
        """Decodes the clip on first use. Raises BadItem if it is not usable audio."""
        if self._facts is None:
            try:
                self._facts = _FACTS.get(self._identity) or self._survey()
            except BadItem as problem:
                self._facts = BadItem(*problem.args)
            if self._identity is not None and isinstance(self._facts, Facts):
                _FACTS.put(self._identity, self._facts)
        if isinstance(self._facts, BadItem):
            raise BadItem(*self._facts.args)
        return self._facts

    def hold(self) -> Hold:
        return _HOLDS.setdefault(self._key, Hold())

    def once(self, name: Hashable, make: Callable[[], T]) -> T:
        """What ``make`` gives, which is made once for as long as the clip is held."""
        hold = self.hold()
        if name not in hold:
            hold[name] = make()
        return hold[name]

    def samples(self, rate: int | None = None) -> Samples:
        """Mono, read-only samples at ``rate``, or at the clip's own.

        A long clip's lie in a temporary file, so a model holds only the window that it hears.
        """
        rate = rate or self.facts().rate
        return self.once(rate, lambda: self._samples(rate))

    def problem(self, cause: str) -> BadItem:
        """``cause`` follows the clip's name, as in "is silent"."""
        times = f" from {self.stretch.start:g} s" if self.stretch else ""
        return BadItem(f"{self.name}{times} {cause}".lstrip())

    def blocks(self) -> Iterator[Block]:
        """As decoded, with all channels. Each but the last is whole tenths of a second long."""
        hold = self.hold()
        if "blocks" in hold:
            yield from hold["blocks"]
            return
        kept, size = list[Block](), 0
        try:
            decoded = self._decode()
            for block, rate in _evenly(
                checked([decoded] if isinstance(decoded, tuple) else decoded)
            ):
                block.flags.writeable = False
                size += block.nbytes
                kept = [*kept, (block, rate)] if size <= _ROOM else []
                yield block, rate
        except BadItem as error:
            raise self.problem(str(error)) from None
        if kept:
            hold["blocks"] = kept

    def _samples(self, rate: int) -> Samples:
        facts = self.facts()
        if (samples := _SAMPLES.get((facts.digest, rate))) is not None:
            return samples
        if 4 * facts.duration * max(rate, facts.rate) > _ROOM:
            spool = Spool(_resampled(self._again(), facts.rate, rate))
            # It takes no memory, but must make way in time, as it takes disk.
            return _remembered(facts.digest, rate, spool.mapped(), _ROOM // 4)
        if rate == facts.rate:
            return _remembered(facts.digest, rate, _joined(list(self._again())))
        import soxr

        return _remembered(facts.digest, rate, soxr.resample(self.samples(), facts.rate, rate))

    def _survey(self, scale: float = 1.0, signs: Signs = ()) -> Facts:
        """One pass, which keeps the samples only if they are few. An unusual clip takes more."""
        content, kept, channels = hashlib.sha256(), list[Samples](), Channels()
        frames, peak, total, silent = 0, 0.0, 0.0, True
        for block, rate in self.blocks():
            # A NaN comes out of both, and being first, stays.
            peak = max(float(block.max()), -float(block.min()), peak)
            if not math.isfinite(peak):
                raise self.problem(
                    worded(
                        "has NaN or infinite samples", on_page="has samples that are not numbers"
                    )
                )
            if peak > _LOUD * scale:
                return self._survey(self._full_scale())
            samples = _mixed(block, scale, signs)
            content.update(b"" if frames else f"{rate}:".encode())
            content.update(samples.data)
            if silent and (not frames or len(samples) >= rate // 10):
                silent = is_silent(samples, rate)
            frames, width = frames + len(samples), block.shape[1]
            total += float(samples.sum())
            channels.note(block, rate, signs)
            kept = [*kept, samples] if 4 * frames <= _ROOM else []
        # Dither or hiss alone is silence, however it is mixed.
        if peak > SILENCE * scale:
            if not signs and channels.signs():
                return self._survey(scale, channels.signs())
            if (start := channels.first_cancelled()) is not None:
                raise self.problem(
                    f"has channels that cancel each other at {start:.1f} s: keep one of them"
                    + advice(', as {"path": FILE, "channel": 0} does in Python')
                )
        odd = {
            "floats that hold 16-bit values, which were divided by 32768": scale != 1,
            "channels of opposite polarity, which were made to agree before mixing": bool(signs),
            "a large DC offset, which was left in": abs(total) > _OFFSET * frames,
        }
        oddities = tuple(filter(odd.get, odd))
        facts = Facts(content.hexdigest(), rate, frames, silent, oddities, scale, signs, width)
        if kept:
            self.hold()[rate] = _remembered(facts.digest, rate, _joined(kept))
        return facts

    def _full_scale(self) -> float:
        """Of floats far beyond 1. Only 16-bit values can be told from a fault, such as a spike."""
        count, peak, size, are_whole = 0, 0.0, 0.0, True
        for block, _ in self.blocks():
            heights = np.abs(block)
            count += heights.size
            peak = float(np.max([peak, heights.max()]))
            size += float(heights.sum(dtype=np.float64))
            are_whole = are_whole and bool((block == block.round()).all())
        beyond_8_bits = (peak if are_whole else size / count) > _PEAK_OF_8_BITS
        if beyond_8_bits and peak <= _PEAK_OF_16_BITS:
            return _PEAK_OF_16_BITS
        raise self.problem(f"has samples up to {peak:.6g}: scale them to lie between -1 and 1")

    def _again(self) -> Iterator[Samples]:
        facts = self.facts()
        content = hashlib.sha256(f"{facts.rate}:".encode())
        for block, _ in self.blocks():
            samples = _mixed(block, facts.scale, facts.signs)
            content.update(samples.data)
            yield samples
        if content.hexdigest() != facts.digest:
            raise self.problem(CHANGED)


def is_clip(cell: Any) -> bool:
    """Not isinstance: a module from the Hub has its own copy of the class."""
    return hasattr(cell, "facts")


class Clips(tuple[Clip | None, ...]):
    """The value of a cell that lists several, such as the prompts of a dialogue's speakers."""

    are_clips = True


def clips_in(value: Any) -> list[Clip]:
    """Those that a cell's value holds, which may be none."""
    return [*filter(is_clip, value if hasattr(value, "are_clips") else [value])]


def first_channel(clip: Clip) -> Clip:
    if clip.facts().channels == 1:
        return clip

    def blocks() -> Iterator[Block]:
        return ((block[:, 0], rate) for block, rate in clip.blocks())

    def held() -> tuple[Clip, Hold]:
        first = Clip(blocks, clip.name, stretch=clip.stretch)
        return first, first.hold()

    return clip.once("first channel", held)[0]


def _evenly(blocks: Iterable[Block]) -> Iterator[Block]:
    waiting: list[Samples] = []
    length = 0
    for samples, rate in blocks:
        samples = samples.reshape(len(samples), -1)
        if waiting and waiting[0].shape[1] != samples.shape[1]:
            raise BadItem("joins parts that differ in their number of channels")
        waiting.append(samples)
        length += len(samples)
        size = BLOCK - BLOCK % (rate // 10)
        if length >= size:
            joined = _joined(waiting)
            whole, length = length - length % size, length % size
            yield from ((joined[at : at + size], rate) for at in range(0, whole, size))
            waiting = [joined[whole:]]
    if length:
        yield _joined(waiting), rate


def _joined(blocks: list[Samples]) -> Samples:
    return np.concatenate(blocks) if blocks[1:] else blocks[0]


def _mixed(block: Samples, scale: float, signs: Signs) -> Samples:
    samples = mixed(block, signs)
    return np.ascontiguousarray(samples if scale == 1 else samples / np.float32(scale))


def _resampled(blocks: Iterable[Samples], own: int, rate: int) -> Iterator[Block]:
    if rate == own:
        yield from ((samples, rate) for samples in blocks)
        return
    import soxr

    stream = soxr.ResampleStream(own, rate, 1)
    yield from ((stream.resample_chunk(samples), rate) for samples in blocks)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True), rate


def oddities_of(clip: Clip) -> tuple[str, ...]:
    """As far as they are known without decoding."""
    return getattr(clip._facts, "oddities", ())


def warn_of_oddities(clips: Iterable[tuple[str, Iterable[str]]]) -> None:
    """One warning for each kind, from each clip's name and oddities."""
    names: dict[str, list[str]] = {}
    for name, oddities in clips:
        for oddity in oddities:
            names.setdefault(oddity, []).append(name)
    for oddity, own in names.items():
        own = list(dict.fromkeys(own))
        warn(f"{counted(len(own), 'clip')} with {oddity}: {some(own, 3)}.")


def _remembered(digest: str, rate: int, samples: Samples, size: int | None = None) -> Samples:
    samples.flags.writeable = False
    return _SAMPLES.put((digest, rate), samples, size or samples.nbytes)
