"""The chunks that wait in a run's ``parts/``. They are known by their names, and all else stays."""

import re
import time
import uuid
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from speechgauge.core.files import write_atomically
from speechgauge.runs.folder.layout import ITEMS, PARTS, ROWS

# A chunk's file, or what a kill left of one that was being written.
CHUNK_NAME = re.compile(rf"\.?\d{{20}}-[0-9a-f]{{8}}\.({ROWS}|{ITEMS})(\.[0-9a-f]{{32}}\.tmp)?")
_PLACE_NAME = re.compile(r".+\+[0-9a-f]{16}")


def add_chunk(place: Path, rows: Iterable[bytes], items: Iterable[bytes]) -> Path:
    """Returns its items file."""
    stem = place / f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}"
    # The rows come second, as it is they that mark these items done.
    write_atomically(stem.with_suffix(f".{ITEMS}"), items)
    write_atomically(stem.with_suffix(f".{ROWS}"), rows)
    return stem.with_suffix(f".{ITEMS}")


def chunks_in(place: Path) -> list[tuple[Path, Path]]:
    """The rows file and the items file of each, the oldest first."""
    rows = [path for path in _our_files(place) if path.suffix == f".{ROWS}"]
    return [(path, path.with_suffix(f".{ITEMS}")) for path in rows]


def chunk_places(folder: Path, tables: Collection[str]) -> list[Path]:
    """``TABLE+DIGEST``, and the plain ``TABLE`` of a run that is early, or that 0.2.0 stored."""
    return [
        place
        for place in sorted((folder / PARTS).glob("*"))
        if _PLACE_NAME.fullmatch(place.name) or (place.name in tables and _our_files(place))
    ]


def metric_of(place: Path) -> str:
    return re.split(r"[.+]", place.name)[0]


def remove_chunks(places: Iterable[Path]) -> None:
    """A folder goes too, if that leaves it empty."""
    for place in places:
        # The rows go first, so that none are ever without their items.
        for path in reversed(_our_files(place)):
            path.unlink()
        with suppress(OSError):
            place.rmdir()
            place.parent.rmdir()


def _our_files(place: Path) -> list[Path]:
    return sorted(path for path in place.glob("*") if CHUNK_NAME.fullmatch(path.name))
