"""Writing a run folder, so that a kill or a full disk loses nothing that was written.

Every file is written under another name and renamed. ``run.json`` comes first and claims the
folder, each chunk goes into ``parts/``, and ``scores.json`` comes last and marks the run finished.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, SpeechgaugeError, warn
from speechgauge.core.files import write_atomically, written_beside
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.io.run_format import (
    DESCRIPTION,
    INPUTS,
    ITEMS,
    PARTS,
    ROWS,
    SCORES,
    Description,
    document_bytes,
    line_bytes,
    row_lines,
)
from speechgauge.io.run_reading import has_path, read_description, read_rows

# In the order in which they are removed: what is left is always a run that can resume.
_OWN_FILES = (SCORES, ROWS, PARTS, ITEMS, INPUTS, DESCRIPTION)
_ABANDONED_AFTER = 3600


class WriteError(SpeechgaugeError):
    """The run folder cannot be written."""


def make_way(folder: Path, description: Description, *, overwrite: bool) -> Description | None:
    """The description of this same run, if the folder holds it. Another is refused or removed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder.")
    if not (folder / DESCRIPTION).exists():
        if taken := [name for name in _OWN_FILES[:-1] if (folder / name).exists()]:
            raise InputError(
                f"{folder} is not a run folder, and already has {taken[0]}. Choose another."
            )
        return None
    held = read_description(folder)
    differences = held.differences(description)
    if not differences:
        return held
    if not overwrite:
        listed = "".join(f"  {difference}\n" for difference in differences)
        raise InputError(
            f"{folder} holds a different run (stored against new):\n{listed}"
            "Choose another --output, or replace that run with --overwrite."
        )
    for path in (folder / name for name in _OWN_FILES):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return None


class RunWriter:
    """Claims the folder for this run, or takes up the same run where it stopped."""

    def __init__(
        self, folder: Path, description: Description, corpus: Corpus, *, overwrite: bool
    ) -> None:
        self.folder = folder
        if any(has_path(cell) for cells in corpus.columns.values() for cell in cells):
            description = replace(description, written_in=str(folder.resolve()))
        with self._writing():
            held = make_way(folder, description, overwrite=overwrite)
            if held is None and not self._claim(description):
                held = make_way(folder, description, overwrite=False)
            if held is not None:
                self._take_up(held, description)
            write_atomically(folder / INPUTS, _input_lines(corpus, folder.resolve()))

    def stored_rows(self, name: str, header: Measurements) -> Measurements:
        """The rows that earlier calls left. Of two for one item, the later counts."""
        tables, seen = [header], set[str]()
        for path in reversed(self._files(name, ROWS)):
            table = read_rows(path, header)
            tables.append(table.take([at for at, item in enumerate(table.ids) if item not in seen]))
            seen.update(table.ids)
        return concatenate(tables)

    def add_part(self, name: str, table: Measurements, items: Iterable[Mapping[str, Any]]) -> None:
        stem = self.folder / PARTS / name / f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}"
        with self._writing():
            # The rows come second, as it is they that mark these items done.
            write_atomically(stem.with_suffix(f".{ITEMS}"), map(line_bytes, items))
            write_atomically(stem.with_suffix(f".{ROWS}"), row_lines(table))

    def items_files(self, name: str) -> list[Path]:
        return self._files(name, ITEMS)

    def finish(
        self,
        tables: Mapping[str, Measurements],
        items_files: Mapping[str, Sequence[Path]],
        result: Mapping[str, Any],
    ) -> None:
        with self._writing():
            for name, table in tables.items():
                rows, items = (self.folder / kind / f"{name}.jsonl" for kind in (ROWS, ITEMS))
                if list(items_files[name]) != [items] or not rows.exists():
                    write_atomically(items, _lines_in_order(items_files[name], table.ids))
                    write_atomically(rows, row_lines(table))
                shutil.rmtree(self.folder / PARTS / name, ignore_errors=True)
            write_atomically(self.folder / SCORES, document_bytes(result))
        with suppress(OSError):
            (self.folder / PARTS).rmdir()
        self._remove_abandoned_files()

    def _claim(self, description: Description) -> bool:
        """False if another process was first. A link, unlike a rename, replaces nothing."""
        path = self.folder / DESCRIPTION
        with written_beside(path, document_bytes(description.to_json())) as temporary:
            try:
                os.link(temporary, path)
            except FileExistsError:
                return False
            except OSError:
                # Some file systems have no hard links.
                temporary.replace(path)
        return True

    def _take_up(self, held: Description, description: Description) -> None:
        if lost := [name for name in held.tables if name not in description.tables]:
            raise WriteError(
                f"{self.folder} holds rows of {lost[0]}, whose model is not available now. "
                "The folder is left as it was."
            )
        if held.reporting != description.reporting and (self.folder / SCORES).exists():
            warn(f"{self.folder} keeps its rows; {SCORES} is rewritten for the new settings.")
        write_atomically(self.folder / DESCRIPTION, document_bytes(description.to_json()))

    def _files(self, name: str, kind: str) -> list[Path]:
        """Oldest first."""
        final = self.folder / kind / f"{name}.jsonl"
        return [final] * final.exists() + sorted((self.folder / PARTS / name).glob(f"*.{kind}"))

    def _remove_abandoned_files(self) -> None:
        for name in (DESCRIPTION, SCORES, INPUTS):
            self._remove_if_old(self.folder.glob(f".{name}.*.tmp"))
        for kind in (ROWS, ITEMS):
            self._remove_if_old((self.folder / kind).glob(".*.tmp"))

    @staticmethod
    def _remove_if_old(paths: Iterable[Path]) -> None:
        for path in paths:
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                    path.unlink()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WriteError(
                f"{self.folder} cannot be written: {error.strerror or error}. What it already "
                "holds is safe, and the same command resumes from there."
            ) from error


def _input_lines(corpus: Corpus, base: Path) -> Iterator[bytes]:
    for position, item in enumerate(corpus.ids):
        cells = {name: _relative(cells[position], base) for name, cells in corpus.columns.items()}
        yield line_bytes({"id": item, **cells})


def _relative(cell: Any, base: Path) -> Any:
    if not has_path(cell):
        return cell
    try:
        return {**cell, "path": Path(os.path.relpath(cell["path"], base)).as_posix()}
    except ValueError:
        # On Windows there is no way from one drive to another.
        return cell


def _lines_in_order(files: Sequence[Path], ids: Sequence[str]) -> Iterator[bytes]:
    """The last line for each id. Details are large, so only their places are held in memory."""
    places: dict[str, tuple[int, int]] = {}
    for number, path in enumerate(files):
        with path.open("rb") as file:
            offset = 0
            for line in file:
                places[_id_in(line, path)] = number, offset
                offset += len(line)
    if missing := [item for item in ids if item not in places]:
        raise InputError(f"The run is damaged: the details of item {missing[0]} are missing.")
    for number, run in groupby((places[item] for item in ids), key=lambda place: place[0]):
        with files[number].open("rb") as file:
            for _, offset in run:
                file.seek(offset)
                yield file.readline()


def _id_in(line: bytes, path: Path) -> str:
    with suppress(ValueError):
        if line.startswith(b'{"id":"') and line.endswith(b"}\n"):
            return json.JSONDecoder().raw_decode(line.decode(), len('{"id":'))[0]
    raise InputError(f"{path} is damaged: a line is cut off or has no id.")
