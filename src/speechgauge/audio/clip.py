"""A clip: audio that is decoded when needed, so that memory does not grow with the corpus."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import is_silent
from speechgauge.core.errors import BadItem
from speechgauge.core.memory import Recent, process_wide

Seconds = float

# Floats beyond this are 16-bit values that were never scaled, which models hear as nonsense.
_LOUDEST = 128

# Lets several metrics share one decoding and one resampling: about 17 minutes at 16 kHz,
# and more while several models take a chunk in turn.
_USUAL_ROOM, _MOST_ROOM = 64 << 20, 1 << 30
_SAMPLES = process_wide("samples", lambda: Recent(_USUAL_ROOM))
_FACTS = process_wide("facts", lambda: Recent(50_000))


@dataclass(frozen=True)
class Facts:
    """What one decoding shows. ``digest`` is the same for equal samples in any container."""

    digest: str
    rate: int
    frames: int
    silent: bool

    @property
    def duration(self) -> Seconds:
        return self.frames / self.rate


class Clip:
    """``identity`` tells, without decoding, that two clips are the same unchanged file."""

    def __init__(
        self,
        decode: Callable[[], tuple[Samples, int]],
        name: str = "",
        identity: Hashable | None = None,
    ) -> None:
        self.name = name
        self._decode = decode
        self._identity = identity
        self._facts: Facts | None = None

    def facts(self) -> Facts:
        """Decodes the clip on first use. Raises BadItem if it is not usable audio."""
        if self._facts is None:
            self._facts = _FACTS.get(self._identity) or self._load()[1]
            if self._identity is not None:
                _FACTS.put(self._identity, self._facts)
        return self._facts

    def samples(self, rate: int | None = None) -> Samples:
        """Mono, read-only samples at ``rate``, or at the clip's own."""
        facts = self.facts()
        rate = rate or facts.rate
        samples = _SAMPLES.get((facts.digest, rate))
        if samples is not None:
            return samples
        if rate == facts.rate:
            samples, now = self._load()
            if now.digest != facts.digest:
                raise self.problem("changed while it was being scored")
            return samples
        import soxr

        samples = soxr.resample(self.samples(), facts.rate, rate)
        _remember(facts.digest, rate, samples)
        return samples

    def problem(self, cause: str) -> BadItem:
        """``cause`` follows the clip's name, as in "is silent"."""
        return BadItem(f"{self.name} {cause}".lstrip())

    def _load(self) -> tuple[Samples, Facts]:
        try:
            samples, rate = self._decode()
        except BadItem as error:
            raise self.problem(str(error)) from None
        peak = float(np.maximum(samples.max(), -samples.min()))
        if not np.isfinite(peak):
            raise self.problem("has NaN or infinite samples")
        if peak > _LOUDEST:
            samples = samples / np.float32(max(peak, 2**15))
        samples = np.ascontiguousarray(samples)
        content = hashlib.sha256(f"{rate}:".encode())
        content.update(samples.data)
        facts = Facts(content.hexdigest(), rate, len(samples), is_silent(samples, rate))
        _remember(facts.digest, rate, samples)
        return samples, facts


def make_room(clips: Iterable[Clip]) -> None:
    """Keep these clips decoded, at their own rate and the models' 16 and 48 kHz."""
    known = {clip._facts for clip in clips if clip._facts}
    needed = sum(4 * (facts.frames + round(64_000 * facts.duration)) for facts in known)
    _SAMPLES.capacity = min(max(needed, _USUAL_ROOM), _MOST_ROOM)


def _remember(digest: str, rate: int, samples: Samples) -> None:
    samples.flags.writeable = False
    _SAMPLES.put((digest, rate), samples, samples.nbytes)
