"""Reading a run folder."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.runs.folder.committing import current
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    FORMAT,
    INPUTS,
    SCORES,
    SHARDS,
    Description,
    check_version,
    entries_of,
    items_file,
    rows_file,
    table_from,
)

_LINES_AT_ONCE = 2000
_OUR_FORMAT = re.compile(rf'"format"\s*:\s*"{FORMAT}"'.encode())


class Damaged(InputError):
    """A file of a run is cut off, or is not what was written."""


class Folder:
    """A finished run on disk. Its inputs, rows and items are read when first asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = stamp_of(path)
        self.description = read_description(path)
        if self._stamp is None:
            raise InputError(f"{path} is not finished. Run its command again, and it resumes.")
        with reading(path / SCORES):
            self.result: dict[str, Any] = json.loads(current(path, SCORES).read_bytes())
            if not all(isinstance(self.result[key], dict) for key in ("scores", "errors")):
                raise ValueError("it holds no scores")
        self._require_unchanged()

    @cached_property
    def corpus(self) -> Corpus:
        """The stored inputs, with audio paths made absolute."""
        path = current(self.path, INPUTS)
        columns: dict[str, list[Any]] = {}
        with reading(path):
            for block in _blocks(path):
                for name in dict(block[0]):
                    columns.setdefault(name, []).extend([record[name] for record in block])
            ids, counted_as = columns.pop("id", []), self.description.counted_as
            if counted_as is None and ids == [*map(str, range(len(ids)))]:
                # Release 0.1.0 does not record whether the ids are the user's.
                counted_as = "row"
            corpus = Corpus(columns, ids, counted_as or None)
            expected = len(self.description.shard.positions(self.description.items))
            if len(corpus) != expected:
                raise ValueError(f"it has {len(corpus):,} of {expected:,} items")
            self._find_audio([*with_paths(corpus)])
        self._require_unchanged()
        return corpus

    @cached_property
    def tables(self) -> dict[str, Measurements]:
        """By name, and without details. A metric that failed has none."""
        tables: dict[str, Measurements] = {}
        ids: dict[str, list[str]] = {}
        for name, header in self.description.tables.items():
            if header.metric not in self.result["errors"]:
                tables[name] = read_rows(current(self.path, rows_file(name)), header)
                ids.setdefault(header.metric, []).extend(tables[name].ids)
        self._require_unchanged()
        for metric, own in ids.items():
            if len(own) != len(self.corpus) or set(own) != set(self.corpus.ids):
                raise Damaged(
                    f"{self.path} is damaged: the rows of {metric} do not match its items."
                )
        return tables

    def items_file(self, table: str) -> Path:
        return current(self.path, items_file(table))

    def items(self, table: str) -> Iterator[dict[str, Any]]:
        yield from read_items(self.items_file(table))
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        if stamp_of(self.path) != self._stamp:
            raise InputError(f"{self.path} was written again while it was being read.")

    def _find_audio(self, cells: Sequence[dict[str, Any]]) -> None:
        """Paths start at the folder: where it is or, if it moved alone, where it was."""
        bases = [str(self.path.resolve()), *filter(None, [self.description.written_in])]

        def located(base: str, cell: Mapping[str, Any]) -> str:
            return os.path.normpath(Path(base, cell["path"]))

        base = max(bases, key=lambda b: sum(Path(located(b, c)).exists() for c in cells[:20]))
        for cell in cells:
            cell["path"] = located(base, cell)


def stamp_of(folder: Path) -> tuple[int, int] | None:
    """Tells one finished run in the folder from the next: every change writes ``scores.json``."""
    with suppress(OSError):
        status = current(folder, SCORES).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def holds_a_run(folder: Path) -> bool:
    """Whether its ``run.json`` is ours, even if that is damaged."""
    with suppress(OSError):
        return bool(_OUR_FORMAT.search((folder / DESCRIPTION).read_bytes()))
    return False


def has_path(cell: Any) -> bool:
    return isinstance(cell, dict) and isinstance(cell.get("path"), str)


def with_paths(stored: Corpus) -> Iterator[dict[str, Any]]:
    """The cells, and the entries of lists, that name a file."""
    cells = (cell for own in stored.columns.values() for cell in own)
    return (entry for cell in cells for entry in entries_of(cell) if has_path(entry))


def read_description(folder: Path) -> Description:
    if not folder.exists():
        raise InputError(f"The run {folder} does not exist.")
    if not (folder / DESCRIPTION).is_file():
        if (folder / SHARDS).is_dir():
            raise InputError(f"{folder} is not finished. Run its command again, and it resumes.")
        raise InputError(
            f"{folder} is not a run folder: it has no {DESCRIPTION}. "
            "`speechgauge score --output FOLDER` writes one."
        )
    with reading(folder / DESCRIPTION):
        stored = json.loads(current(folder, DESCRIPTION).read_bytes())
        check_version(stored, folder)
        description = Description.from_json(stored)
        places = [os.path.normpath(folder.resolve() / name) for name in description.read_from]
        return replace(description, read_from=places)


def read_rows(path: Path, header: Measurements) -> Measurements:
    with reading(path):
        return concatenate([header, *(table_from(header, block) for block in _blocks(path))])


def read_samples(path: Path) -> dict[str, dict[str, str | None]]:
    """From a chunk of an early run: each item's digests. A damaged chunk's rows are not used."""
    with suppress(Damaged), reading(path):
        return {row["id"]: row.get("samples", {}) for block in _blocks(path) for row in block}
    return {}


def read_items(*paths: Path) -> Iterator[dict[str, Any]]:
    """Each item's ``id``, with its ``scores`` and ``details`` or why it was ``skipped``."""
    for path in paths:
        with reading(path):
            for block in _blocks(path):
                yield from ({"scores": {}, "details": {}, "id": x["id"], **x} for x in block)


def item_offsets(path: Path) -> dict[str, int]:
    """Where each id's line starts. Details are large, so they are not parsed."""
    offsets, offset, decode = {}, 0, json.JSONDecoder().raw_decode
    with reading(path), path.open("rb") as file:
        for line in file:
            if not (line.startswith(b'{"id":"') and line.endswith((b"}\n", b"}\r\n"))):
                raise ValueError("a line is cut off or has no id")
            offsets[decode(line.decode(), len('{"id":'))[0]] = offset
            offset += len(line)
    return offsets


def with_details(table: Measurements, items: Iterable[Mapping[str, Any]]) -> Measurements:
    """``items`` are lines of items files. Of two for one id, the later counts."""
    found = {item["id"]: item["details"] for item in items}
    if missing := [item for item in table.ids if item not in found]:
        raise Damaged(f"The run is damaged: the details of item {missing[0]} are missing.")
    cells = [found[item] for item in table.ids]
    names = dict.fromkeys(name for own in cells for name in own)
    return replace(table, details={name: [own.get(name) for own in cells] for name in names})


def _blocks(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open("rb") as file:
        lines = filter(bytes.strip, file)
        while block := list(islice(lines, _LINES_AT_ONCE)):
            yield json.loads(b"[%b]" % b",".join(block))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Damaged(f"{path} is missing, so its run is damaged.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, InputError) and path.name == DESCRIPTION:
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else getattr(error, "msg", error)
        raise Damaged(f"{path} is damaged: {str(cause).rstrip('.')}.") from None
