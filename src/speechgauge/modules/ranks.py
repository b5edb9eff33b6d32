"""Gathering the rows of several processes, for evaluate's ``num_process`` and ``process_id``.

The processes first pool the texts that show the language, so that all find the same one. Each
then measures its own items. The others offer their rows in a file, holding a lock,
until process 0 takes it. So no process runs ahead into the next evaluation, and a file that a
killed run left behind, having no lock, is never read.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from speechgauge.core.errors import SpeechgaugeError
from speechgauge.core.files import write_atomically
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.engine.language import Texts

# One metric's rows, by the language that the user stated for them, or else under "".
Tables = dict[str, Measurements]
# A process's rows, or the message of its error.
Offer = Tables | str


def pooled(stem: Path, rank: int, processes: int, own: Texts, timeout: float) -> Texts:
    """The texts of all processes, in every one of them."""
    asked, answered = (stem.with_name(f"{stem.name}-{step}") for step in ("texts", "pool"))
    if rank:
        _give(_path(asked, rank), own, 0, timeout)
        return _take(_path(answered, rank), 0, timeout)
    others = range(1, processes)
    pool: dict[str, list[str]] = {}
    for texts in [own, *(_take(_path(asked, other), other, timeout) for other in others)]:
        for name, own_texts in texts.items():
            pool.setdefault(name, []).extend(own_texts)
    for other in others:
        _give(_path(answered, other), pool, other, timeout)
    return pool


def offer(stem: Path, rank: int, rows: Offer, timeout: float) -> None:
    stored = rows if isinstance(rows, str) else {n: t.to_json() for n, t in rows.items()}
    _give(_path(stem, rank), stored, 0, timeout)


def gather(stem: Path, own: Offer, processes: int, timeout: float) -> list[Offer]:
    taken = (_take(_path(stem, rank), rank, timeout) for rank in range(1, processes))
    return [own, *map(_as_offer, taken)]


def join(offers: Sequence[Offer]) -> Tables:
    """All rows, numbered from 0 in the order of the ranks."""
    parts: dict[str, list[Measurements]] = {}
    first = 0
    for rank, tables in enumerate(offers):
        if isinstance(tables, str):
            raise SpeechgaugeError(f"Process {rank} failed: {tables}")
        for lang, rows in tables.items():
            ids = {item: str(first + int(item)) for item in rows.ids} if first else {}
            skipped = {ids.get(item, item): cause for item, cause in rows.skipped.items()}
            moved = replace(rows, ids=list(ids.values()) or rows.ids, skipped=skipped)
            parts.setdefault(lang, []).append(moved)
        first += sum(map(len, tables.values()))
    if "" in parts and len(parts) > 1:
        raise SpeechgaugeError("Only some of the processes were given a lang for each item.")
    return {lang: concatenate(parts[lang]) for lang in sorted(parts)}


def _give(path: Path, content: Any, taker: int, timeout: float) -> None:
    path.unlink(missing_ok=True)
    with FileLock(f"{path}.lock"):
        write_atomically(path, json.dumps(content).encode())
        try:
            _wait(lambda: not path.exists(), timeout, taker)
        finally:
            path.unlink(missing_ok=True)


def _take(path: Path, giver: int, timeout: float) -> Any:
    _wait(lambda: _is_held(path) and path.exists(), timeout, giver)
    content = json.loads(path.read_bytes())
    path.unlink()
    return content


def _as_offer(stored: Any) -> Offer:
    if isinstance(stored, str):
        return stored
    return {lang: Measurements.from_json(table) for lang, table in stored.items()}


def _is_held(path: Path) -> bool:
    try:
        with FileLock(f"{path}.lock", timeout=0):
            return False
    except Timeout:
        return True


def _path(stem: Path, rank: int) -> Path:
    return stem.with_name(f"{stem.name}-{rank}.json")


def _wait(condition: Callable[[], bool], timeout: float, awaited: int) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise SpeechgaugeError(
                f"Process {awaited} did not call compute within {timeout:g} s. "
                "load takes a longer timeout."
            )
        time.sleep(0.02)
