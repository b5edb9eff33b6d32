"""Models' outputs, kept in one SQLite file that is read and written a batch at a time.

Each entry has a checksum. So a kill, a second process or a network file system can cause a miss,
but never a wrong output.
"""

import base64
import json
import math
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.files import cache_root
from speechgauge.core.memory import Recent, process_wide
from speechgauge.models.cache import entry_name, sealed, unsealed, warn_unwritable

# What JSON can hold, and float32 arrays.
Output = Mapping[str, Any]
T = TypeVar("T")
R = TypeVar("R", bound=Output | BadItem)

STORE = "outputs.sqlite"
_LIMIT, _USUAL_GIGABYTES = "SPEECHGAUGE_CACHE_GB", 2.0
# Where the disk is not used, or cannot be.
_RECENT = process_wide("outputs", lambda: Recent(64 << 20))
_SECONDS_TO_WAIT, _SECONDS_TO_REST = 10, 600
# When each store was last found locked for longer than that wait.
_LOCKED: dict[Path, float] = process_wide("locked", dict)
# The last is from the message of an error, which may quote a damaged file.
_FAULTS = (sqlite3.Error, OSError, UnicodeDecodeError)
_NAMES_A_QUERY = 500


def through_cache(
    inputs: Sequence[T], keys: Sequence[str], run: Callable[[list[T]], Sequence[R]], *, disk: bool
) -> list[Output | R]:
    """``run`` gets the distinct inputs that are not cached, if there are any."""
    distinct: dict[str, T] = {}
    for key, given in zip(keys, inputs, strict=True):
        distinct.setdefault(key, given)
    found: dict[str, Output | R] = {**read_outputs(distinct, disk=disk)}
    if missing := [key for key in distinct if key not in found]:
        fresh = dict(zip(missing, run([distinct[key] for key in missing]), strict=True))
        good: Any = {key: own for key, own in fresh.items() if not isinstance(own, BadItem)}
        write_outputs(good, disk=disk)
        found.update(fresh)
    return [found[key] for key in keys]


def read_outputs(keys: Collection[str], *, disk: bool) -> dict[str, Output]:
    """Those that are cached."""
    path = _path()
    bodies = {key: body for key in keys if (body := _RECENT.get((path, disk, key))) is not None}
    if disk:
        # A limit that is no size is refused before the model runs, and not after.
        size_limit()
        with suppress(*_FAULTS):
            bodies.update(_select(path, [key for key in keys if key not in bodies]))
    return {key: json.loads(body, object_hook=_decode_array) for key, body in bodies.items()}


def write_outputs(outputs: Mapping[str, Output], *, disk: bool) -> None:
    path = _path()
    bodies = {key: json.dumps(own, default=_encode_array).encode() for key, own in outputs.items()}
    if disk and bodies:
        try:
            _insert(path, bodies)
            return
        except _FAULTS as error:
            warn_unwritable(error)
    for key, body in bodies.items():
        _RECENT.put((path, disk, key), body, len(body))


def forget_outputs() -> None:
    """Empty the cache in memory. The one on disk stays."""
    _RECENT.clear()


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get(_LIMIT) or _USUAL_GIGABYTES
    with suppress(ValueError, OverflowError):
        if float(given) >= 0:
            return int(float(given) * 1e9)
    raise OptionError(f"{_LIMIT} must be a number of gigabytes, such as 0.5, not {given!r}.")


def _path() -> Path:
    return cache_root() / "outputs" / STORE


def _select(path: Path, keys: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    if not (keys and path.is_file()):
        return
    with _opened(path) as store:
        for start in range(0, len(keys), _NAMES_A_QUERY):
            named = {entry_name(key): key for key in keys[start : start + _NAMES_A_QUERY]}
            marks = ",".join("?" * len(named))
            query = f"SELECT name, CAST(entry AS BLOB) FROM outputs WHERE name IN ({marks})"
            for name, entry in store.execute(query, [*named]).fetchall():
                if name in named and (body := unsealed(named[name], entry or b"")) is not None:
                    yield named[name], body


def _insert(path: Path, bodies: Mapping[str, bytes]) -> None:
    rows = [(entry_name(key), sealed(key, body)) for key, body in bodies.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        _add_rows(path, rows)
    except _FAULTS as error:
        # The subclasses of DatabaseError are for a lock, a full disk and the like.
        if type(error) not in (sqlite3.DatabaseError, UnicodeDecodeError):
            raise
        path.unlink(missing_ok=True)
        _add_rows(path, rows)


def _add_rows(path: Path, rows: Sequence[tuple[str, bytes]]) -> None:
    """The oldest rows have the lowest ids, and make way."""
    if not path.exists():
        # SQLite would keep it from the other users of a shared cache, whatever the umask.
        path.touch()
    with _opened(path) as store:
        # A power cut may then damage the file, which is started afresh.
        store.execute("PRAGMA synchronous = OFF")
        if not _pages(store):
            # So that the file shrinks when rows go.
            store.execute("PRAGMA auto_vacuum = FULL")
        store.execute("BEGIN IMMEDIATE")
        store.execute("CREATE TABLE IF NOT EXISTS outputs (name TEXT UNIQUE, entry BLOB)")
        store.executemany("REPLACE INTO outputs VALUES (?, ?)", rows)
        most = size_limit() // store.execute("PRAGMA page_size").fetchone()[0]
        oldest = "DELETE FROM outputs WHERE rowid = (SELECT min(rowid) FROM outputs)"
        while _pages(store) > most and store.execute(oldest).rowcount:
            pass
        store.execute("COMMIT")


def _pages(store: sqlite3.Connection) -> int:
    """Those in use."""
    every, free = (
        store.execute(f"PRAGMA {count}").fetchone()[0] for count in ("page_count", "freelist_count")
    )
    return every - free


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """For one batch, as a connection may cross neither a thread nor a fork."""
    is_resting = time.monotonic() - _LOCKED.get(path, -math.inf) < _SECONDS_TO_REST
    wait = 0 if is_resting else _SECONDS_TO_WAIT
    try:
        with closing(sqlite3.connect(path, wait, isolation_level=None)) as store:
            yield store
    except sqlite3.OperationalError as error:
        # As by a suspended job. Every batch would else wait for it again.
        if wait and "locked" in str(error):
            _LOCKED[path] = time.monotonic()
        raise


def _encode_array(array: Any) -> dict[str, Any]:
    data = np.asarray(array, dtype="<f4")
    return {"float32": base64.b64encode(data.tobytes()).decode(), "shape": data.shape}


def _decode_array(stored: dict[str, Any]) -> Any:
    if "float32" not in stored:
        return stored
    return np.frombuffer(base64.b64decode(stored["float32"]), dtype="<f4").reshape(stored["shape"])
