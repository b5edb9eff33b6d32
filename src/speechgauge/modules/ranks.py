"""Gathering the rows of several processes, for evaluate's ``num_process`` and ``process_id``.

The processes first pool the texts that show the language, so that all find the same one. Each
then measures its own items. The others offer their rows in a file, holding a lock,
until process 0 takes it. So no process runs ahead into the next evaluation, and a file that a
killed run left behind, having no lock, is never read.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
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


@dataclass
class Meeting:
    """Where one module meets its like in the other processes: in files whose names begin so.

    ``place`` is the module's among those that are computed together.
    """

    metric: str
    stem: Path
    rank: int
    processes: int
    timeout: float
    is_in_step: bool = True

    def pool(self, own: Texts, place: int) -> Texts:
        """The texts of all processes, in every one of them."""
        with self._in_step():
            if self.rank:
                self._give(f"{place}-texts-{self.rank}", own, 0)
                return self._take(f"{place}-pool-{self.rank}", 0)
            others = range(1, self.processes)
            pool: dict[str, list[str]] = {}
            for texts in [own, *(self._take(f"{place}-texts-{rank}", rank) for rank in others)]:
                for name, own_texts in texts.items():
                    pool.setdefault(name, []).extend(own_texts)
            for rank in others:
                self._give(f"{place}-pool-{rank}", pool, rank)
            return pool

    def gather(self, own: Offer, place: int) -> list[Offer]:
        """Every process's offer on process 0, and none elsewhere."""
        with self._in_step():
            if self.rank:
                stored = own if isinstance(own, str) else {n: t.to_json() for n, t in own.items()}
                self._give(f"{place}-{self.rank}", stored, 0)
                return []
            taken = (self._take(f"{place}-{rank}", rank) for rank in range(1, self.processes))
            return [own, *map(_as_offer, taken)]

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        if not self.is_in_step:
            raise SpeechgaugeError(
                f"An earlier compute of {self.metric} did not meet the other processes, so this "
                "one could be joined with another evaluation. Load the module again in every "
                "process."
            )
        self.is_in_step = False
        yield
        self.is_in_step = True

    def _give(self, name: str, content: Any, taker: int) -> None:
        path = Path(f"{self.stem}-{name}.json")
        path.unlink(missing_ok=True)
        with FileLock(f"{path}.lock"):
            write_atomically(path, json.dumps(content).encode())
            try:
                _wait(lambda: not path.exists(), self.timeout, taker)
            finally:
                path.unlink(missing_ok=True)

    def _take(self, name: str, giver: int) -> Any:
        path = Path(f"{self.stem}-{name}.json")
        _wait(lambda: _is_held(path) and path.exists(), self.timeout, giver)
        content = json.loads(path.read_bytes())
        path.unlink()
        return content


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


def _wait(condition: Callable[[], bool], timeout: float, awaited: int) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise SpeechgaugeError(
                f"Process {awaited} did not call compute within {timeout:g} s. "
                "load takes a longer timeout."
            )
        time.sleep(0.02)
