"""A manifest: one row an item, with paths relative to the file."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, warn
from speechgauge.io.columns import (
    AUDIO_COLUMNS,
    EITHER_KIND,
    file_name_ids,
    note_first_row,
    read_audio_column,
    read_ids,
    spare_columns,
    table_cells,
)
from speechgauge.io.delimited import Table
from speechgauge.io.given import Column
from speechgauge.io.id_lines import line_column
from speechgauge.io.names import ColumnMap, assign, fold, listed
from speechgauge.io.pairing import pair_columns
from speechgauge.io.paths import (
    exists,
    holds_audio_paths,
    is_audio_name,
    resolve_paths,
)
from speechgauge.io.tables import read_table
from speechgauge.io.text_files import AnyPath, as_path, read_lines

_KALDI_FILES = {"wav.scp": "audio", "text": "text", "utt2spk": "speaker"}


def read_manifest(
    path: AnyPath,
    *,
    lang: str | None = None,
    column_map: ColumnMap | None = None,
) -> Corpus:
    """A table, seed-tts-eval's ``meta.lst``, or a Kaldi data folder.

    ``column_map`` maps our names to the file's.
    """
    columns = manifest_columns(path, lang=lang, column_map=column_map)
    if all(column.ids is columns[0].ids for column in columns):
        ids = columns[0].ids if columns[0].ids_from == "stated" else None
        return Corpus({column.name: column.cells for column in columns}, ids)
    return pair_columns(columns)


def manifest_columns(
    path: AnyPath,
    *,
    lang: str | None = None,
    column_map: ColumnMap | None = None,
) -> list[Column]:
    """The manifest's columns, ready to be paired with others. There is at least one."""
    path = as_path(path)
    if os.path.isdir(path):  # noqa: PTH112
        columns = _kaldi_columns(path, lang)
    elif path.name == "wav.scp":
        columns = [read_audio_column(path, "audio", lang)]
    else:
        columns = _table_columns(read_table(path, lang, column_map), path, column_map)
    return columns


def _table_columns(table: Table, path: Path, column_map: ColumnMap | None) -> list[Column]:
    if not table.columns or not table.columns[0]:
        raise InputError(f"{path} has no items.")
    assigned = assign(table.headers, column_map, path)
    # Ids with a column to group by will do, as other files may bring the rest.
    if not set(assigned) & set(COLUMNS) and not ("id" in assigned and len(assigned) > 1):
        seen = table.headers if table.has_header else [str(cells[0]) for cells in table.columns]
        raise InputError(
            f"{path} has no column to score: its first row is {listed(seen)}. The names are id, "
            f"{', '.join(COLUMNS)}. Map yours by name or number, as in --column predictions=2."
        )
    note_first_row(table, path)
    guessed = [
        f"{table.headers[at]!r} as {name}"
        for name, positions in assigned.items()
        for at in positions
        if name not in (column_map or ()) and name not in (f := fold(table.headers[at]), f"{f}s")
    ]
    if guessed:
        warn(f"{path}: read {', '.join(guessed)} (--column changes that).")
    raw = {name: table_cells(table, positions) for name, positions in assigned.items()}
    stated = "id" in raw
    if stated:
        ids: list[str] | None = read_ids(raw.pop("id"), path)
    else:
        ids = next((file_name_ids(raw[name]) for name in AUDIO_COLUMNS if name in raw), None)
    if "prompt_text" in raw or path.suffix.lower() == ".lst":
        _add_outputs_beside(raw, ids if stated else None, path.parent)
    used = [at for name in COLUMNS for at in assigned.get(name, ())]
    spare = {} if stated or "id" in (column_map or ()) else spare_columns(table, used)
    kind: Literal["stated", "list"] = "stated" if stated else "list"
    return [
        Column(name, _cells(name, cells, path), ids, str(path), kind, spare=spare)
        for name, cells in raw.items()
    ]


def _add_outputs_beside(raw: dict[str, list[Any]], ids: Sequence[str] | None, base: Path) -> None:
    """seed-tts-eval's outputs are at ``<id>.wav``, here or in a folder given apart."""
    if "audio" not in raw and ids and any(exists(f"{name}.wav", base) for name in ids):
        raw["audio"] = [f"{name}.wav" for name in ids]


def _cells(name: str, cells: list[Any], path: Path) -> list[Any]:
    if name in AUDIO_COLUMNS or (name in EITHER_KIND and holds_audio_paths(cells, path.parent)):
        return resolve_paths(cells, path.parent)
    if name == "traces":
        return [_trace(cell, path.parent) for cell in cells]
    if name in COLUMNS and name != "labels":
        return cells
    if name != "labels":
        cells = ["" if isinstance(cell, BadItem) else cell for cell in cells]
    return [normalize("NFC", cell.strip()) if isinstance(cell, str) else cell for cell in cells]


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


def _kaldi_columns(folder: Path, lang: str | None) -> list[Column]:
    if not (folder / "wav.scp").exists():
        raise InputError(
            f"{folder} is a folder with no wav.scp, not a manifest. Give speech with --audio."
        )
    if (folder / "segments").exists():
        raise InputError(f"{folder} has a segments file. Cut the recordings into clips first.")
    columns = []
    for file, name in _KALDI_FILES.items():
        path = folder / file
        if name == "audio":
            columns.append(replace(read_audio_column(path, name, lang), ids_from="stated"))
        elif path.exists():
            columns.append(line_column(read_lines(path, lang), name, path, id_column="1"))
    return columns
