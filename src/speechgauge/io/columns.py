"""One column from one file or folder, with its ids if it has any."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem, InputError, warn
from speechgauge.io.delimited import Table
from speechgauge.io.given import Column, require_distinct
from speechgauge.io.id_lines import (
    has_id_mark,
    holds_ids_and_columns,
    line_column,
    refuse_command,
    split_ids,
    split_wav_scp,
)
from speechgauge.io.names import (
    NONE,
    ColumnMap,
    candidates,
    listed,
    meaning,
    position_of,
    require_position,
    suggests_id,
    theirs,
)
from speechgauge.io.pairing import flatten
from speechgauge.io.paths import (
    exists,
    holds_audio_paths,
    is_audio_name,
    list_folder,
    resolve_paths,
    stem,
    walk,
    without_audio_suffix,
)
from speechgauge.io.tables import TABLE_SUFFIXES, VALUES, is_seed_tts, parse_table, read_table
from speechgauge.io.text_files import AnyPath, as_path, read_text, split_lines

AUDIO_COLUMNS = ("audio", "reference_audio")
EITHER_KIND = ("predictions", "references")
_TEXT_SUFFIXES = (".txt", ".lab")
# Where a table has no column by the name asked for, these may stand in.
_STAND_INS = {
    "text": ("predictions", "references"),
    "predictions": ("text",),
    "references": ("text",),
    "sources": ("text",),
    "reference_audio": ("audio",),
}
_PATHS_TO_JUDGE_BY = 20


def read_text_column(
    path: AnyPath, name: str, lang: str | None = None, column_map: ColumnMap | None = None
) -> Column:
    """From a line file, Kaldi's ``text``, any table, or a folder with one text file an item.

    ``predictions`` and ``references`` may turn out to be audio, and are then read as such.
    """
    path = as_path(path)
    is_folder = os.path.isdir(path)  # noqa: PTH112
    if name in EITHER_KIND and (is_audio_name(path.name) or path.name.lower() == "wav.scp"):
        return read_audio_column(path, name, lang, column_map)
    if is_folder and name in EITHER_KIND and not walk(path, _TEXT_SUFFIXES):
        return read_audio_column(path, name, lang, column_map)
    if is_folder:
        column = _folder_column(path, name, _TEXT_SUFFIXES, "text")
        return replace(column, cells=[read_text(file, lang).strip() for file in column.cells])
    if path.suffix.lower() in TABLE_SUFFIXES:
        column = _table_column(path, name, lang, column_map)
    elif is_seed_tts(text := read_text(path, lang), path) or _has_header(text, path):
        column = _choose(parse_table(text, path), path, name, column_map)
    else:
        said, lines = next(iter(theirs(column_map, "id")), None), split_lines(text)
        if said is None and holds_ids_and_columns(lines):
            column = _choose(parse_table(text, path), path, name, column_map)
        else:
            column = line_column(lines, name, path, said)
    if name in EITHER_KIND and holds_audio_paths(column.cells, path.parent):
        return _with_paths(column, path)
    return column


def read_audio_column(
    path: AnyPath, name: str, lang: str | None = None, column_map: ColumnMap | None = None
) -> Column:
    """From a folder, one audio file, a list of paths, ``wav.scp`` or any table."""
    path = as_path(path)
    if os.path.isdir(path):  # noqa: PTH112
        return _folder_column(path, name, AUDIO_SUFFIXES, "audio")
    if is_audio_name(path.name):
        if not os.path.exists(path):  # noqa: PTH110
            raise InputError(f"{path} does not exist.")
        return Column(name, [str(path.absolute())], [stem(path.name)], str(path), "list")
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _with_paths(_table_column(path, name, lang, column_map), path)
    text = read_text(path, lang)
    if is_seed_tts(text, path):
        return _with_paths(_choose(parse_table(text, path), path, name, column_map), path)
    lines = split_lines(text.rstrip())
    for number, line in enumerate(lines, 1):
        refuse_command(line, f"{path}, line {number}: {line[:60]!r}")
    if _has_ids(lines, path):
        ids, files = split_wav_scp(lines, path)
        return _with_paths(Column(name, files, ids, str(path)), path)
    return _with_paths(Column(name, lines, origin=str(path)), path)


def _has_header(text: str, path: Path) -> bool:
    """Whether a file not named as a table begins with the header of one, such as id<TAB>text."""
    meanings = [meaning(cell) for cell in text[:200].partition("\n")[0].split("\t")]
    found = meanings[0] in ("id", "audio") and any(meanings[1:])
    if found:
        warn(f"{path} was read as a table, as its first line is a header.")
    return found


def _has_ids(lines: Sequence[str], path: Path) -> bool:
    """A path can hold a space, so only the file system tells a list from a ``wav.scp``."""
    sample = [line for line in lines[:_PATHS_TO_JUDGE_BY] if line.strip()]
    rests = split_ids(sample)[1]
    if not any(rests) or _found(sample, path.parent) or _found(sample, Path()):
        return False
    return path.suffix.lower() == ".scp" or bool(_found(rests, path.parent) + _found(rests, Path()))


def _found(cells: Sequence[Any], base: Path) -> int:
    return sum(isinstance(cell, str) and exists(cell, base) for cell in cells[:_PATHS_TO_JUDGE_BY])


def _with_paths(column: Column, path: Path) -> Column:
    base = path.parent
    # Kaldi's lists, and those made by ls or find, are relative to the working folder.
    if not _found(column.cells, base) and _found(column.cells, Path()):
        warn(f"The paths in {path} were read as relative to the working folder.")
        base = Path()
    cells = resolve_paths(column.cells, base)
    if column.ids is not None and column.ids_from == "stated":
        return replace(column, cells=cells)
    return replace(
        column, cells=cells, ids=file_name_ids(column.cells), ids_from="list", keyed=None
    )


def file_name_ids(cells: Sequence[Any]) -> list[str] | None:
    """The files' stems, or their paths where stems repeat, or None where those do too."""
    if all(isinstance(cell, str) and cell.strip() for cell in cells):
        for simplify in (stem, without_audio_suffix):
            ids = [simplify(cell.strip()) for cell in cells]
            if len(set(ids)) == len(ids):
                return ids
    return None


def _folder_column(folder: Path, name: str, suffixes: tuple[str, ...], kind: str) -> Column:
    files = list_folder(folder, suffixes)
    if not files:
        raise InputError(f"{folder} holds no {kind} files ({', '.join(suffixes)}).")
    names = [file.rpartition(".")[0] for file in files]
    ids = file_name_ids(names) or names
    require_distinct(ids, folder)
    return Column(name, [str(folder.absolute() / f) for f in files], ids, str(folder), "folder")


def _table_column(path: Path, name: str, lang: str | None, column_map: ColumnMap | None) -> Column:
    if path.suffix.lower() != ".tsv":
        return _choose(read_table(path, lang, column_map), path, name, column_map)
    text = read_text(path, lang)
    names = [meaning(cell) for cell in re.split("[,;]", text.partition("\n")[0])]
    if "\t" not in text and not ("id" in names or 2 * sum(map(bool, names)) > len(names)):
        return Column(name, split_lines(text), origin=str(path))  # Empty lines keep their place.
    return _choose(parse_table(text, path, column_map), path, name, column_map)


def _choose(table: Table, path: Path, name: str, column_map: ColumnMap | None) -> Column:
    """The table's column for ``name``. One map serves many files, so its id need not be here."""
    headers = table.headers
    if not headers:
        return Column(name, [], origin=str(path))

    def mapped(ours: str) -> list[int]:
        found = [position_of(given, headers) for given in theirs(column_map, ours)]
        return [at for at in found if at is not None]

    no_ids = theirs(column_map, "id") == [NONE]
    id_at = [] if no_ids else mapped("id") or candidates("id", headers, path)
    if table.has_header and len(headers) > 1 + len(id_at) and not mapped(name):
        for given in theirs(column_map, name):  # Here a typo would leave another column scored.
            require_position(given, headers, path)
    chosen = mapped(name) or candidates(name, headers, path)
    if not table.has_header and len(headers) == 2 and not no_ids and chosen != [0]:
        # Far more sentences have a comma after their first word than a tab.
        is_csv, words = path.suffix.lower() == ".csv", map(str.strip, table.columns[0])
        are_ids = (re.fullmatch(r"\S{1,200}", w) and (has_id_mark(w) or not is_csv) for w in words)
        if not id_at and all(are_ids):
            warn(f"{path} has no header, and was read as an id and its {name} on each line.")
            id_at = [0]
    elif len(headers) == 2 and not (id_at or no_ids or chosen) and suggests_id(headers[0]):
        warn(f"{path}: the column {headers[0]!r} was read as id.")
        id_at = [0]
    rest = [at for at in range(len(headers)) if at not in id_at and headers[at]]
    if not chosen and len(rest) == 1:
        chosen = rest
    for other in _STAND_INS.get(name, ()):
        if not chosen and (chosen := candidates(other, headers, path)):
            warn(f"{path}: the column {headers[chosen[0]]!r} was read as {name}.")
    if not chosen:
        what = "no column for" if table.has_header else "no header that names a column for"
        raise InputError(
            f"{path} has {what} {name}. Its columns are {listed(headers)}: "
            f"say which with --column {name}=NAME, and --column id=NAME if one holds ids."
        )
    cells = table_cells(table, chosen)
    if id_at:
        return Column(name, cells, read_ids(table.columns[id_at[0]], path), str(path))
    files = [at for at, header in enumerate(headers) if meaning(header) == "audio"]
    ids = file_name_ids(table.columns[files[0]]) if len(files) == 1 and not no_ids else None
    note_first_row(table, path)
    spare = {} if no_ids else spare_columns(table, chosen)
    return Column(name, cells, ids, str(path), "list", spare=spare)


def spare_columns(table: Table, used: Sequence[int]) -> dict[str, Sequence[Any]]:
    """The columns that we have no use or name for. One of them may hold ids."""
    named = enumerate(table.headers)
    return {h: table.columns[at] for at, h in named if h and at not in used and not meaning(h)}


def note_first_row(table: Table, path: Path) -> None:
    """A header in the user's own words cannot be told from an item."""
    if not table.has_header and table.headers != [VALUES]:
        first = listed([str(cells[0]) for cells in table.columns])
        warn(f"{path} has no header that is known, so its first row is an item: {first}.")


def table_cells(table: Table, positions: Sequence[int]) -> list[Any]:
    """One column, or several as lists in which an empty cell is a reference that is absent."""
    if len(positions) == 1:
        return table.columns[positions[0]]
    rows = zip(*(table.columns[at] for at in positions), strict=True)
    return [
        [cell for cell in flatten(row) if cell and not isinstance(cell, BadItem)] or row[0]
        for row in rows
    ]


def read_ids(cells: Sequence[Any], origin: object) -> list[str]:
    ids = [cell.strip() if isinstance(cell, str) else _number_as_id(cell) for cell in cells]
    if "" in ids:
        raise InputError(f"{origin}: data row {ids.index('') + 1} has no id.")
    require_distinct(ids, origin)
    return ids


def _number_as_id(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell) if isinstance(cell, int | float) and cell == cell else ""
