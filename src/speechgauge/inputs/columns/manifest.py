"""A manifest: one row an item, with paths relative to the file."""

import json
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from speechgauge.audio.cells import resembles_clip
from speechgauge.core.corpus import AUDIO_COLUMNS, COLUMNS, EITHER_KIND, TEXT_COLUMNS, Corpus
from speechgauge.core.errors import (
    RENAME_HEADERS,
    Absent,
    BadItem,
    InputError,
    OptionError,
    advice,
    warn,
)
from speechgauge.inputs.columns.column import (
    Column,
    cleaned,
    file_name_ids,
    first_row,
    read_ids,
    spare_columns,
    table_cells,
    typed,
)
from speechgauge.inputs.columns.stretches import (
    names_files,
    starts_of,
    stretch_columns,
    with_stretches,
)
from speechgauge.inputs.columns.table_column import require_header_settled, require_no_labels
from speechgauge.inputs.formats.delimited import Table
from speechgauge.inputs.formats.readers import read_table
from speechgauge.inputs.headers import ColumnMap, assign, fold, listed, meaning
from speechgauge.inputs.paths import exists, holds_audio_paths, is_audio_name, resolve_paths
from speechgauge.inputs.text_files import AnyPath, as_path
from speechgauge.text.languages import language_code

_NONE: Set[str] = frozenset()


def read_manifest(path: AnyPath, *, column_map: ColumnMap | None = None) -> Corpus:
    """``column_map`` maps our names to the file's."""
    return as_corpus(manifest_columns(path, column_map=column_map))


def as_corpus(columns: Sequence[Column], counted_as: str = "row") -> Corpus:
    """Of one manifest's columns."""
    cells = {column.name: column.cells for column in columns}
    if columns[0].ids_from == "stated":
        return Corpus(cells, columns[0].ids)
    return Corpus(cells, counted_as=counted_as)


def manifest_columns(path: AnyPath, *, column_map: ColumnMap | None = None) -> list[Column]:
    """The manifest's columns, ready to be paired with others. There is at least one."""
    path = as_path(path)
    return table_columns(read_table(path, column_map), path, path.parent, column_map)


def table_columns(
    table: Table, path: object, base: Path, column_map: ColumnMap | None, wanted: Set[str] = _NONE
) -> list[Column]:
    """``path`` names the table, whose files are under ``base``. Metrics read the ``wanted``."""
    said = column_map or {}
    assigned = _assigned(table, path, said, wanted)
    raw = {name: table_cells(table, name, positions, path) for name, positions in assigned.items()}
    if isinstance(path, Path):
        for name, positions in assigned.items():
            require_no_labels(table, name, positions, path, said)
        raw |= {
            name: cleaned(raw[name], path) for name in (*TEXT_COLUMNS, "keywords") if name in raw
        }
    ids: list[str] | None
    if stated := "id" in raw:
        ids = read_ids(raw.pop("id"), path)
    else:
        files = (raw[name] for name in AUDIO_COLUMNS if name in raw)
        ids = next((file_name_ids(cells, starts_of(table, said)) for cells in files), None)
    if "prompt_text" in raw or (table.kind == "list" and str(path).lower().endswith(".lst")):
        _add_outputs_beside(raw, ids if stated else None, base)
    for header in ("language", "language_id"):
        if header in raw and "lang" not in {*raw, *said} and _holds_languages(raw[header]):
            warn(f"{path}: read {header!r} as lang{advice(' (--column lang=none changes that)')}.")
            raw["lang"] = raw[header]
    is_nemo = (
        "pred_text" in map(fold, table.headers)
        and {"predictions", "text"} <= raw.keys()
        and "references" not in {*raw, *said}
    )
    if is_nemo:
        warn(f"{path}: as in NeMo, 'text' is the reference of 'pred_text'.")
        raw["references"] = raw["text"]
    own = wanted - {*COLUMNS, "lang"}
    read = {
        name: _own_cells(name, cells, base, table) if name in own else _cells(name, cells, base)
        for name, cells in raw.items()
    }
    if timed := _timed_column(read, {name: table.headers[at[0]] for name, at in assigned.items()}):
        read[timed] = with_stretches(read[timed], stretch_columns(table, said), path)
    used = [at for name in COLUMNS for at in assigned.get(name, ())]
    spare = {} if stated or "id" in said else spare_columns(table, used)
    kind: Literal["stated", "list"] = "stated" if stated else "list"
    merged = {name for name, positions in assigned.items() if positions[1:]}
    alike: dict[str, Any] = {
        "spare": spare,
        "cues": table.columns[:2] if table.kind == "cues" else (),
        "metric": "error_rate" if is_nemo and "sources" not in raw else "",
    }
    return [
        Column(name, cells, ids, str(path), kind, is_merged=name in merged, **alike)
        for name, cells in read.items()
    ]


def _assigned(
    table: Table, path: object, said: ColumnMap, wanted: Set[str]
) -> dict[str, list[int]]:
    """The positions of each column, with a note on those that go by another name."""
    if not table.columns or not table.columns[0]:
        raise InputError(f"{path} has no items.")
    assigned = assign(table.headers, said, path, wanted)
    # Ids with a column to group by will do, as other files may bring the rest.
    if not set(assigned) & {*COLUMNS, *wanted} and not ("id" in assigned and len(assigned) > 1):
        seen = table.headers if table.has_header else first_row(table)
        raise InputError(
            f"{path} has no column to score: its first row is {listed(seen)}. The names are id, "
            f"{', '.join(COLUMNS)}."
            + advice(
                " If that row is a header, map yours by name, as in --column predictions=NAME. If "
                "it is an item, map them by number, as in --column predictions=2.",
                on_page=RENAME_HEADERS,
            )
        )
    require_header_settled(table, path)
    guessed = [
        f"{table.headers[at]!r} as {name}"
        for name, positions in assigned.items()
        for at in positions
        if name not in said and fold(name) not in (f := fold(table.headers[at]), f"{f}s")
    ]
    if guessed:
        warn(f"{path}: read {', '.join(guessed)}{advice(' (--column changes that)')}.")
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


def _add_outputs_beside(raw: dict[str, list[Any]], ids: Sequence[str] | None, base: Path) -> None:
    """seed-tts-eval's outputs are at ``<id>.wav``, here or in a folder given apart."""
    if "audio" not in raw and ids and any(exists(f"{name}.wav", base) for name in ids):
        raw["audio"] = [f"{name}.wav" for name in ids]


def _cells(name: str, cells: list[Any], base: Path) -> list[Any]:
    if name in AUDIO_COLUMNS or (name in EITHER_KIND and holds_audio_paths(cells, base)):
        return resolve_paths(cells, base)
    if name == "traces":
        return [_trace(cell, base) for cell in cells]
    if name in COLUMNS and name != "labels":
        return cells
    if name != "labels":
        cells = ["" if isinstance(cell, Absent) else cell for cell in cells]
    return [normalize("NFC", cell.strip()) if isinstance(cell, str) else cell for cell in cells]


def _own_cells(name: str, cells: list[Any], base: Path, table: Table) -> list[Any]:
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
