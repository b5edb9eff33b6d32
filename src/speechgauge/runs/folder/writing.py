"""Writing a run folder, so that a kill or a full disk loses nothing that was written.

``run.json`` claims an empty folder, and each chunk goes into ``parts/``. Nothing else changes until
every row is there, when one commit puts the whole run in the place of whatever run was there.
"""

import functools
import os
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.documents import document_bytes, line_bytes
from speechgauge.core.errors import some, warn
from speechgauge.core.files import write_atomically, written_beside
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.core.signature import method_of, short_digest
from speechgauge.runs.folder.claiming import WriteError, has_rows, held_run, writing
from speechgauge.runs.folder.committing import commit
from speechgauge.runs.folder.identity import digest
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    INPUTS,
    PARTS,
    SCORES,
    Description,
    items_file,
    row_lines,
    rows_file,
    table_files,
)
from speechgauge.runs.folder.parts import (
    add_chunk,
    chunk_places,
    chunks_in,
    metric_of,
    remove_chunks,
)
from speechgauge.runs.folder.reading import Damaged, has_path, item_offsets, read_rows, with_paths


class RunWriter:
    """Claims a locked folder for this run, or takes up the same run where it stopped.

    The run that the folder holds stays as it was until ``finish``. The rows of the tables named in
    ``afresh`` are never taken from an earlier call.
    """

    def __init__(
        self,
        folder: Path,
        description: Description,
        corpus: Corpus,
        *,
        overwrite: bool,
        afresh: Collection[str] = (),
    ) -> None:
        if any(with_paths(corpus)):
            description = replace(description, written_in=str(folder.resolve()))
        description = replace(description, read_from=_both_ways(description.read_from, folder))
        self.folder, self._description, self._corpus = folder, description, corpus
        self._items_files: dict[str, list[Path]] = {name: [] for name in description.tables}
        self._afresh, self._call = set(afresh), uuid.uuid4().hex[:16]
        self._digest = functools.cache(functools.partial(digest, corpus))
        held: Description | None = description
        self.takes_up = self._replaces = False
        with writing(folder):
            if not self._claim(description):
                held, self.takes_up = held_run(folder, description, corpus, overwrite=overwrite)
                self._replaces = not self.takes_up
            if held and self._replaces and not has_rows(folder, held):
                (folder / SCORES).unlink(missing_ok=True)
                write_atomically(folder / DESCRIPTION, document_bytes(description.to_json()))
                held, self._replaces = description, False
            self._claimed = (folder / DESCRIPTION).read_bytes()
        self._held = held.tables if held else {}
        if held and self.takes_up:
            self._check_taking_up(held)

    def stored_rows(self, name: str) -> Measurements:
        """The rows that earlier calls left. Of two for one item, the later counts."""
        header = self._description.tables[name]
        tables, seen = [header], set[str]()
        pairs = chunks_in(self._place(name))
        if self.takes_up and name in self._held and name not in self._afresh:
            final = self.folder / rows_file(name), self.folder / items_file(name)
            pairs = [final, *chunks_in(self.folder / PARTS / name), *pairs]
        for rows, items in reversed(pairs):
            try:
                if rows.exists():
                    table, whole = read_rows(rows, header), item_offsets(items).keys() - seen
                    tables.append(table.take([at for at, i in enumerate(table.ids) if i in whole]))
                    seen.update(tables[-1].ids)
                    self._items_files[name].insert(0, items)
            except Damaged as error:
                warn(f"{error} Its items are scored again.")
        return concatenate(tables)

    def add_part(
        self,
        name: str,
        table: Measurements,
        items: Iterable[Mapping[str, Any]],
        samples: Mapping[str, Any] | None = None,
    ) -> None:
        with writing(self.folder):
            self._require_claim()
            path = add_chunk(self._place(name), row_lines(table, samples), map(line_bytes, items))
        self._items_files[name].append(path)

    def complete(self, inputs: str) -> None:
        """Once an early run's corpus has its samples' digests, with the digest of it all."""
        self._description = replace(self._description, inputs=inputs)

    def items_files(self, name: str) -> list[Path]:
        """Those that ``stored_rows`` read and ``add_part`` wrote, the oldest first."""
        return self._items_files[name]

    def require_no_loss(self, failed: Collection[str]) -> None:
        """Where these metrics were not scored, a run that the folder holds must not give way."""
        was_scored = any(
            table.metric in failed and (self.folder / rows_file(name)).exists()
            for name, table in self._held.items()
        )
        if failed and (self._replaces or was_scored):
            raise WriteError(
                f"{self.folder} keeps the run that it had, as {some(list(failed))} could not be "
                "scored. Mend that or leave it out of --metrics, or choose another --output."
            )

    def finish(
        self,
        tables: Mapping[str, Measurements],
        result: Mapping[str, Any],
        items: Mapping[str, Iterable[bytes]],
    ) -> None:
        """``items`` are the lines of the items files, of tables that were not added as parts."""
        files: dict[str, Iterable[bytes]] = {}
        for name, table in tables.items():
            sources = self._items_files[name]
            if name in items or sources != [self.folder / items_file(name)]:
                files[items_file(name)] = items.get(name) or lines_in_order(sources, table)
                files[rows_file(name)] = row_lines(table)
        files[INPUTS] = self._input_lines()
        files[DESCRIPTION] = [document_bytes(self._description.to_json())]
        files[SCORES] = [document_bytes(result)]
        gone = table_files(name for name in self._held if name not in tables)
        with writing(self.folder):
            self._require_claim()
            if self._replaces:
                # Only run.json says whose these chunks are, so they must not outlast it.
                places = chunk_places(self.folder, self._held)
                remove_chunks(place for place in places if place.name in self._held)
            commit(self.folder, files, [name for name in gone if (self.folder / name).exists()])
        with suppress(OSError):
            self._tidy(failed=result["errors"])

    def _claim(self, description: Description) -> bool:
        """False if the folder has a run. A link, unlike a rename, replaces nothing."""
        path = self.folder / DESCRIPTION
        if path.exists():
            return False
        with written_beside(path, document_bytes(description.to_json())) as temporary:
            try:
                os.link(temporary, path)
            except FileExistsError:
                return False
            except OSError:
                # Some file systems have no hard links.
                temporary.replace(path)
        return True

    def _require_claim(self) -> None:
        """A lock does not stop someone who deletes the folder, nor reach every machine."""
        path = self.folder / DESCRIPTION
        if not path.is_file() or path.read_bytes() != self._claimed:
            raise WriteError(
                f"{self.folder} was replaced or removed while this run was scored, and is left "
                "as it now is. Choose another --output."
            )

    def _check_taking_up(self, held: Description) -> None:
        if lost := [name for name in held.tables if name not in self._description.tables]:
            raise WriteError(
                f"{self.folder} holds rows of {lost[0]}, whose model is not available now. "
                "The folder is left as it was."
            )
        if held.reporting != self._description.reporting and (self.folder / SCORES).exists():
            warn(f"{self.folder} keeps its rows; {SCORES} is rewritten for the new settings.")

    def _place(self, name: str) -> Path:
        """The folder of a table's chunks is named for all that shapes them, whatever the run."""
        if self._description.is_early and name not in self._afresh:
            # Its samples are not all known, so only run.json says whose these are.
            return self.folder / PARTS / name
        header = self._description.tables[name]
        inputs = self._digest(frozenset(["lang", *header.columns.values()]))
        made = [method_of(header.signature), header.columns, header.other_inputs, inputs]
        mark = self._call if name in self._afresh else short_digest(made)
        return self.folder / PARTS / f"{name}+{mark}"

    def _input_lines(self) -> Iterator[bytes]:
        base, columns = self.folder.resolve(), self._corpus.columns
        for position, item in enumerate(self._corpus.ids):
            cells = {name: _relative(cells[position], base) for name, cells in columns.items()}
            yield line_bytes({"id": item, **cells})

    def _tidy(self, failed: Collection[str]) -> None:
        """The chunks of a metric whose model failed midway stay, for the next call."""
        places = chunk_places(self.folder, self._held)
        remove_chunks(place for place in places if metric_of(place) not in failed)
        for claim in self.folder.glob(f".{DESCRIPTION}.{'[0-9a-f]' * 32}.tmp"):
            claim.unlink()


def lines_in_order(files: Sequence[Path], table: Measurements) -> Iterator[bytes]:
    """The last line in these items files for each of the table's ids."""
    places = {item: (path, at) for path in files for item, at in item_offsets(path).items()}
    if missing := [item for item in table.ids if item not in places]:
        raise Damaged(f"The run is damaged: the details of item {missing[0]} are missing.")
    for path, run in groupby((places[item] for item in table.ids), key=lambda place: place[0]):
        with path.open("rb") as file:
            for _, offset in run:
                file.seek(offset)
                yield file.readline()


def _both_ways(paths: Iterable[str], folder: Path) -> list[str]:
    """Absolute, in case the run is moved alone, and from its folder, in case they move with it."""
    found = {path for path in paths if os.path.exists(path)}  # noqa: PTH110
    return sorted({*found, *(_way_to(path, folder.resolve()) for path in found)})


def _relative(cell: Any, base: Path) -> Any:
    if isinstance(cell, list):
        return [_relative(entry, base) if has_path(entry) else entry for entry in cell]
    return {**cell, "path": _way_to(cell["path"], base)} if has_path(cell) else cell


def _way_to(path: str, base: Path) -> str:
    try:
        return Path(os.path.relpath(path, base)).as_posix()
    except ValueError:
        # On Windows there is no way from one drive to another.
        return path
