"""A manifest: one row an item, with paths relative to the file."""

import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from speechgauge.audio.cells import resembles_clip
from speechgauge.core.corpus import AUDIO_COLUMNS, COLUMNS, EITHER_KIND, Corpus
from speechgauge.core.errors import (
    Absent,
    BadItem,
    InputError,
    OptionError,
    advice,
    warn,
)
from speechgauge.inputs.columns.cells import table_cells, typed
from speechgauge.inputs.columns.column import Column, file_name_ids, read_ids
from speechgauge.inputs.columns.doubts import first_row, require_header_settled, require_no_labels
from speechgauge.inputs.columns.stretches import (
    names_files,
    starts_of,
    stretch_columns,
    with_stretches,
)
from speechgauge.inputs.formats.readers import read_table
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.headers import (
    INDEX,
    NONE,
    ColumnMap,
    assign,
    fold,
    is_index,
    listed,
    meaning,
    theirs,
)
from speechgauge.inputs.paths import exists, holds_audio_paths, is_audio_name, resolve_paths
from speechgauge.inputs.text_files import AnyPath, as_path
from speechgauge.inputs.upload import note_rows
from speechgauge.text.languages import language_code


def read_manifest(path: AnyPath, *, column_map: ColumnMap | None = None) -> Corpus:
    """``column_map`` maps our names to the file's."""
    return as_corpus(manifest_columns(path, column_map=column_map))


def as_corpus(columns: Sequence[Column], counted_as: str = "row") -> Corpus:
    """Of one manifest's columns."""
    cells = {column.name: column.cells for column in columns}
    has_ids = columns[0].ids_from == "stated"
    corpus = Corpus(cells, columns[0].ids) if has_ids else Corpus(cells, counted_as=counted_as)
    note_rows(corpus.ids, columns[0].numbers)
    return corpus


def manifest_columns(path: AnyPath, *, column_map: ColumnMap | None = None) -> list[Column]:
    """The manifest's columns, ready to be paired with others. There is at least one."""
    file = InputFile(as_path(path), column_map or {})
    return table_columns(read_table(file), file.path, file.path.parent, file.column_map, set())


def table_columns(
    table: Table, origin: Path | str, base: Path, column_map: ColumnMap, wanted: Set[str]
) -> list[Column]:
    """Of a table whose files are under ``base``. Metrics read the ``wanted``."""
    assigned = _assigned(table, origin, column_map, wanted)
    clips = next((table.columns[assigned[n][0]] for n in AUDIO_COLUMNS if n in assigned), None)
    columns = assigned_columns(table, assigned, origin, column_map, clips)
    raw, first = {column.name: column.cells for column in columns}, columns[0]
    is_test_list = table.kind == "list" and str(origin).lower().endswith(".lst")
    if ("prompt_text" in raw or is_test_list) and "id" in assigned and "audio" not in raw:
        # seed-tts-eval's outputs are at <id>.wav, here or in a folder given apart.
        outputs = [f"{name}.wav" for name in first.ids or ()]
        if any(exists(output, base) for output in outputs):
            raw["audio"] = outputs
    for header in ("language", "language_id"):
        if header in raw and "lang" not in {*raw, *column_map} and _holds_languages(raw[header]):
            warn(
                f"{origin}: read {header!r} as lang{advice(' (--column lang=none changes that)')}."
            )
            raw["lang"] = raw[header]
    is_nemo = (
        "pred_text" in map(fold, table.headers)
        and {"predictions", "text"} <= raw.keys()
        and "references" not in {*raw, *column_map}
    )
    if is_nemo:
        warn(f"{origin}: as in NeMo, 'text' is the reference of 'pred_text'.")
        raw["references"] = raw["text"]
        first = replace(first, metric="" if "sources" in raw else "error_rate")
    if table.kind == "cues":
        first = replace(first, cues=table.columns[:2])
    own = wanted - {*COLUMNS, "lang"}
    read = {
        name: _own_cells(name, cells, base, table) if name in own else _cells(name, cells, base)
        for name, cells in raw.items()
    }
    if timed := _timed_column(read, {name: table.headers[at[0]] for name, at in assigned.items()}):
        read[timed] = with_stretches(read[timed], stretch_columns(table, column_map), origin)
    merged = {column.name for column in columns if column.is_merged}
    return [replace(first, name=n, cells=cells, is_merged=n in merged) for n, cells in read.items()]


def assigned_columns(
    table: Table,
    assigned: Mapping[str, Sequence[int]],
    origin: Path | str,
    column_map: ColumnMap,
    clips: Sequence[Any] | None,
) -> list[Column]:
    """The columns at these positions. With no ``id``, the rows go by the names of ``clips``."""
    if id_at := assigned.get("id"):
        rows = Column("", [], read_ids(table.columns[id_at[0]], origin), str(origin))
    else:
        ids = None if clips is None else file_name_ids(clips, starts_of(table, column_map))
        used = {at for name in COLUMNS for at in assigned.get(name, ())}
        spare = {} if NONE in theirs(column_map, "id") else _spare_columns(table, used)
        rows = Column("", [], ids, str(origin), "list", spare=spare)
    rows = replace(rows, numbers=table.numbers)
    columns = []
    for name, positions in assigned.items():
        if name != "id":
            if isinstance(origin, Path):
                require_no_labels(table, name, positions, origin, column_map)
            cells = table_cells(table, name, positions, origin)
            columns.append(replace(rows, name=name, cells=cells, is_merged=len(positions) > 1))
    return columns


def _spare_columns(table: Table, used: Set[int]) -> dict[str, Sequence[Any]]:
    """The columns that we have no use or name for. One of them may hold ids."""
    named = enumerate(table.headers)
    return {
        INDEX if is_index(header) else header: table.columns[at]
        for at, header in named
        if at not in used and not meaning(header)
    }


def _assigned(
    table: Table, origin: object, said: ColumnMap, wanted: Set[str]
) -> dict[str, list[int]]:
    """The positions of each column, with a note on those that go by another name."""
    if table.is_empty:
        raise InputError(f"{origin} has no items.")
    assigned = assign(table.headers, said, origin, wanted)
    # Ids with a column to group by will do, as other files may bring the rest.
    names = assigned.keys() - {"id"}
    if not (names & {*COLUMNS, *wanted} or (names and "id" in assigned)):
        seen = table.headers if table.has_header else first_row(table)
        raise InputError(
            f"{origin} has no column to score: its first row is {listed(seen)}. The names are id, "
            f"{', '.join(COLUMNS)}."
            + advice(
                " If that row is a header, map yours by name, as in --column predictions=NAME. If "
                "it is an item, map them by number, as in --column predictions=2."
            )
        )
    require_header_settled(table, origin)
    guessed = [
        f"{table.headers[at]!r} as {name}"
        for name, positions in assigned.items()
        for at in positions
        if name not in said and fold(name) not in (f := fold(table.headers[at]), f"{f}s")
    ]
    if guessed:
        warn(f"{origin}: read {', '.join(guessed)}{advice(' (--column changes that)')}.")
    return assigned


def _timed_column(read: Mapping[str, Sequence[Any]], headers: Mapping[str, str]) -> str | None:
    """The audio that a table's times are of: its own, else the source speech. Never a prompt."""
    if "audio" in read:
        return "audio"
    other = headers.get("reference_audio", "")
    if meaning(other) == "audio":
        return "reference_audio"
    if names_files(read.get("predictions", ())):
        return "predictions"
    return "reference_audio" if fold(other).startswith("source") else None


def _cells(name: str, cells: Sequence[Any], base: Path) -> Sequence[Any]:
    if name in AUDIO_COLUMNS or (name in EITHER_KIND and holds_audio_paths(cells, base)):
        return resolve_paths(cells, base)
    if name == "traces":
        return [_trace(cell, base) for cell in cells]
    if name in COLUMNS and name != "labels":
        return cells
    if name != "labels":
        cells = ["" if isinstance(cell, Absent) else cell for cell in cells]
    return [normalize("NFC", cell.strip()) if isinstance(cell, str) else cell for cell in cells]


def _own_cells(name: str, cells: Sequence[Any], base: Path, table: Table) -> Sequence[Any]:
    """A user's metric gets its column as a DataFrame would hold it, with audio files found."""
    files = [cell for cell in cells if isinstance(cell, str) or resembles_clip(cell)]
    if meaning(name) in AUDIO_COLUMNS or holds_audio_paths(files, base):
        return resolve_paths(cells, base)
    return typed(cells) if table.kind in ("sheet", "list") and not meaning(name) else cells


def _trace(cell: Any, base: Path) -> Any:
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return BadItem("is not a trace in JSON")
    if not isinstance(cell, dict):
        return cell
    files = [key for key, value in cell.items() if is_audio_name(value) and exists(value, base)]
    return cell | dict(zip(files, resolve_paths([cell[key] for key in files], base), strict=True))


def _holds_languages(cells: Sequence[Any]) -> bool:
    if not all(isinstance(cell, str) for cell in cells):
        return False
    try:
        return all(language_code(cell) for cell in set(cells))
    except OptionError:
        return False
