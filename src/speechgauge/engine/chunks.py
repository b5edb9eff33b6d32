"""The order in which items are measured, and decoding each chunk while the last is measured."""

from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from speechgauge.audio.clip import Clip, Hold
from speechgauge.audio.threads import on_threads
from speechgauge.core.errors import BadItem
from speechgauge.core.threads import Helper
from speechgauge.engine.job import Job
from speechgauge.models.devices import may_be_gpu

_TEXT_CHUNK = 2000
# A chunk is stored at once, so it is what a kill can cost. A GPU needs more to fill its batches.
_MODEL_CHUNK, _GPU_CHUNK = 64, 256
# A chunk of long clips has fewer. This is 25 s at 16 kHz, or 12 s at 48 kHz.
_BYTES_AN_ITEM = 3 << 20


class Chunk:
    """Items that all metrics take before any goes on. ``places`` are each job's own positions."""

    def __init__(self, places: Mapping[Job, Sequence[int]]) -> None:
        self.places = places
        self._holds: list[Hold] = []

    def decode(self, places: Mapping[Job, Sequence[int]]) -> None:
        """The samples stay in memory until ``release``."""
        clips = [clip for job, own in places.items() for clip in job.clips(own)]
        self._holds = [clip.hold() for clip in clips]
        on_threads(Clip.facts, clips)

    def release(self) -> None:
        self._holds = []


def chunk_size(jobs: Sequence[Job]) -> int:
    models = [job.scorer.options for job in jobs if job.scorer.uses_model]
    if not models:
        return _MODEL_CHUNK if any(job.has_clips for job in jobs) else _TEXT_CHUNK
    usual = _GPU_CHUNK if any(may_be_gpu(own["device"]) for own in models) else _MODEL_CHUNK
    batch = max(own["batch_size"] or 1 for own in models)
    return max(batch, usual - usual % batch)


def in_chunks(
    positions: Sequence[int],
    langs: Sequence[str] | None,
    clips: Mapping[int, Sequence[Clip]],
    size: int,
) -> Iterator[list[int]]:
    """By recording, so that its stretches are read together, then by language and by length.

    The shortest are first: a synthesiser's failures are often among them, and are found early.
    Within a chunk, items keep the corpus's order.
    """
    recordings: dict[Hashable, int] = {None: 0}

    def order(position: int) -> tuple[int, str, float]:
        own = clips.get(position, ())
        cut_from = next((clip.recording for clip in own if clip.stretch), None)
        recording = recordings.setdefault(cut_from, len(recordings))
        return recording, langs[position] if langs else "", _size(own[0])[0] if own else 0

    chunk: list[int] = []
    held = 0.0
    for position in sorted(positions, key=order) if clips or langs else positions:
        needed = sum(_size(clip)[1] for clip in clips.get(position, ()))
        if chunk and (len(chunk) == size or held + needed > size * _BYTES_AN_ITEM):
            yield sorted(chunk)
            chunk, held = [], 0
        chunk.append(position)
        held += needed
    if chunk:
        yield sorted(chunk)


def one_ahead(
    chunks: Sequence[Chunk], get_ready: Callable[[Chunk], None]
) -> Generator[Chunk, None, None]:
    """Each chunk, once it is ready. Meanwhile, another thread gets the next one ready."""
    ahead: Helper | None = None
    try:
        for at, chunk in enumerate(chunks, 1):
            if ahead is None:
                get_ready(chunk)
            else:
                ahead.finish()
            if at < len(chunks):
                ahead = Helper(partial(get_ready, chunks[at]))
            yield chunk
            chunk.release()
    finally:
        if ahead is not None:
            ahead.stop()
        for chunk in chunks:
            chunk.release()


def _size(clip: Clip) -> tuple[float, float]:
    """Its seconds, and its bytes as decoded and at a model's 16 kHz. A bad one has none."""
    with suppress(BadItem):
        header = clip.header()
        return header.duration, 4 * (header.frames * header.channels + 16_000 * header.duration)
    return 0, 0
