"""Gathering the rows of several processes, for evaluate's ``num_process`` and ``process_id``.

Each process measures its own items. The others then offer their rows in a file, holding a lock,
until process 0 takes it. So no process runs ahead into the next evaluation, and a file that a
killed run left behind, having no lock, is never read.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from speechgauge.core.errors import SpeechgaugeError
from speechgauge.core.files import write_atomically
from speechgauge.core.measurements import Measurements, concatenate

# A process's rows; None if it had no items, or the message of its error.
Offer = Measurements | str | None


def offer(stem: Path, rank: int, rows: Offer, timeout: float) -> None:
    path = _path(stem, rank)
    path.unlink(missing_ok=True)
    with FileLock(f"{path}.lock"):
        stored = rows.to_json() if isinstance(rows, Measurements) else rows
        write_atomically(path, json.dumps(stored).encode())
        try:
            _wait(lambda: not path.exists(), timeout, "Process 0 did not call compute")
        finally:
            path.unlink(missing_ok=True)


def gather(stem: Path, own: Offer, processes: int, timeout: float) -> list[Offer]:
    return [own, *(_take(_path(stem, rank), rank, timeout) for rank in range(1, processes))]


def join(offers: Sequence[Offer]) -> Measurements | None:
    """All rows in the order of the ranks, renumbered from 0."""
    tables: list[Measurements] = []
    for rank, rows in enumerate(offers):
        if isinstance(rows, str):
            raise SpeechgaugeError(f"Process {rank} failed: {rows}")
        if rows is not None:
            first = sum(map(len, tables))
            ids = {item: str(number) for number, item in enumerate(rows.ids, first)}
            skipped = {ids[item]: cause for item, cause in rows.skipped.items()}
            tables.append(replace(rows, ids=list(ids.values()), skipped=skipped))
    return concatenate(tables) if tables else None


def _take(path: Path, rank: int, timeout: float) -> Offer:
    _wait(lambda: _is_held(path) and path.exists(), timeout, f"Process {rank} did not call compute")
    stored = json.loads(path.read_bytes())
    path.unlink()
    return Measurements.from_json(stored) if isinstance(stored, dict) else stored


def _is_held(path: Path) -> bool:
    try:
        with FileLock(f"{path}.lock", timeout=0):
            return False
    except Timeout:
        return True


def _path(stem: Path, rank: int) -> Path:
    return stem.with_name(f"{stem.name}-{rank}.json")


def _wait(condition: Callable[[], bool], timeout: float, complaint: str) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise SpeechgaugeError(
                f"{complaint} within {timeout:g} s. load takes a longer timeout."
            )
        time.sleep(0.02)
