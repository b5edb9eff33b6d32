"""Taking several jobs through a corpus together, a chunk at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

from speechgauge.audio.clip import make_room
from speechgauge.core.errors import BadItemsError
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.runner.job import Job

_TEXT_CHUNK = 2000
_MODEL_CHUNK = 64


def chunks(jobs: Sequence[Job], positions: Sequence[int]) -> Iterator[Sequence[int]]:
    """With several models, room is made so that a chunk's audio stays in memory for every job."""
    size = _TEXT_CHUNK
    if models := [job.scorer for job in jobs if job.scorer.uses_model]:
        size = max(_MODEL_CHUNK, *(scorer.options["batch_size"] or 1 for scorer in models))
    listeners = [job for job in jobs if job.scorer.uses_model] if len(models) > 1 else []
    try:
        for start in range(0, len(positions), size):
            chunk = positions[start : start + size]
            make_room(clip for job in listeners for clip in job.clips(chunk))
            yield chunk
    finally:
        make_room(())


def check_all(jobs: Sequence[Job], positions: Sequence[int]) -> None:
    """Find every bad item of every job, before any model loads."""
    for chunk in chunks(jobs, positions):
        for job in jobs:
            job.check(chunk)
    enforce_all(jobs)


def enforce_all(jobs: Sequence[Job]) -> None:
    """Raise one error that lists the bad items of every job."""
    causes: dict[str, dict[str, None]] = {}
    metrics: dict[str, None] = {}
    for job in jobs:
        for item, problem in job.fatal_problems().items():
            metrics[job.scorer.name] = None
            causes.setdefault(item, {}).update(dict.fromkeys(problem.split("; ")))
    if causes:
        problems = {item: "; ".join(found) for item, found in causes.items()}
        raise BadItemsError(", ".join(metrics), problems)


def measure_all(jobs: Sequence[Job], positions: Sequence[int]) -> dict[Job, Measurements]:
    """Each job's table."""
    parts: dict[Job, list[Measurements]] = {job: [] for job in jobs}
    # The empty chunk finds every model before any runs, and gives a table even for no items.
    for chunk in chain([positions[:0]], chunks(jobs, positions)):
        for job in jobs:
            parts[job].append(job.measure(chunk))
    return {job: concatenate(tables) for job, tables in parts.items()}
