"""Which column of a table a flag such as ``--predictions`` means."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import InputError, warn
from speechgauge.inputs.columns.cells import cleaned
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.doubts import require_first_row_is_item, require_header_settled
from speechgauge.inputs.columns.line_ids import has_id_mark
from speechgauge.inputs.columns.manifest import assigned_columns
from speechgauge.inputs.columns.systems import require_one_system
from speechgauge.inputs.formats.json_tables import VALUES
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.headers import (
    NONE,
    candidates,
    fold,
    is_index,
    listed,
    meaning,
    position_of,
    require_position,
    suggests_id,
    theirs,
)

# Where a table has no column by the name asked for, these may stand in.
_STAND_INS = {
    "text": ("predictions", "references"),
    "predictions": ("text",),
    "references": ("text",),
    "sources": ("text",),
    "reference_audio": ("audio",),
    "true_audio": ("audio",),
}
_ROWS_TO_JUDGE_BY = 50


def choose_column(table: Table, file: InputFile, name: str) -> Column:
    """The table's column for ``name``, read as a manifest of just that column would be."""
    headers = table.headers
    if not headers:
        return Column(name, [], origin=str(file))
    if table.kind == "cues" and not theirs(file.column_map, name):
        return Column(
            name, cleaned(table.columns[2], file), None, str(file), cues=table.columns[:2]
        )
    id_at, chosen = _places(table, file, name)
    if name in ("predictions", "audio"):
        unsaid = {
            header: table.columns[at]
            for at, header in enumerate(headers)
            if at not in chosen and not theirs(file.column_map, fold(header))
        }
        require_one_system(unsaid, file, is_manifest=False)
    clips = [table.columns[at] for at, header in enumerate(headers) if meaning(header) == "audio"]
    has_named_clips = len(clips) == 1 and theirs(file.column_map, "id") != [NONE]
    assigned = {name: chosen, "id": id_at}
    [column] = assigned_columns(
        table, assigned, file.path, file.column_map, clips[0] if has_named_clips else None
    )
    document_at = _mapped("document", headers, file) or [
        at for at, header in enumerate(headers) if fold(header) == "document"
    ]
    return replace(column, documents=table.columns[document_at[0]]) if document_at else column


def _mapped(name: str, headers: Sequence[str], file: InputFile) -> list[int]:
    """One map serves many files, so a column that it names need not be in this one."""
    found = [position_of(given, headers) for given in theirs(file.column_map, name)]
    return [at for at in found if at is not None]


def _places(table: Table, file: InputFile, name: str) -> tuple[list[int], list[int]]:
    """Those of the ids, if there are any, and of the cells."""
    headers, id_at = table.headers, []
    may_have_ids = len(headers) > 1 and theirs(file.column_map, "id") != [NONE]
    if may_have_ids:
        id_at = _mapped("id", headers, file) or candidates("id", headers, file)
    chosen = _mapped(name, headers, file)
    is_meant = table.has_header or name != "references"
    if is_meant and len(headers) > 1 + len(id_at) and not chosen:
        for given in theirs(file.column_map, name):  # A typo would leave another column scored.
            require_position(given, headers, file)
    chosen = chosen or candidates(name, headers, file)
    if may_have_ids and not id_at and len(headers) == 2 and _first_holds_ids(table, file, chosen):
        warn(f"{file} was read as an id and its {name} on each line.")
        id_at = [0]
    if not chosen:
        chosen = _unnamed_choice(table, file, name, id_at)
        if table.is_bare_sheet and name not in AUDIO_COLUMNS:
            require_first_row_is_item(table, file.path, name, has_ids=bool(id_at))
    elif not id_at:
        require_header_settled(table, file)
    return id_at, chosen


def _first_holds_ids(table: Table, file: InputFile, chosen: Sequence[int]) -> bool:
    if table.has_header:
        return not chosen and suggests_id(table.headers[0])
    # Far more sentences have a comma after their first word than a tab.
    is_csv, words = file.suffix == ".csv", (str(cell).strip() for cell in table.columns[0])
    are_ids = (re.fullmatch(r"\S{1,200}", w) and (has_id_mark(w) or not is_csv) for w in words)
    return list(chosen) != [0] and all(are_ids)


def _unnamed_choice(table: Table, file: InputFile, name: str, id_at: Sequence[int]) -> list[int]:
    """The only column there is, or one under a kindred name that has no rival."""
    headers = table.headers
    rest = [at for at, header in enumerate(headers) if at not in id_at and not is_index(header)]
    chosen: list[int] = []
    for other in _STAND_INS.get(name, ()):
        chosen = chosen or candidates(other, headers, file)
    if chosen and name not in AUDIO_COLUMNS:
        unknown = (table.columns[at] for at in rest if not meaning(headers[at]))
        if any(_is_rival(cells, table.columns[chosen[0]]) for cells in unknown):
            chosen = []
    # multimetriceval's JSON has every kind of text under target_text.
    elif len(rest) == 1 and (not meaning(headers[rest[0]]) or headers[rest[0]] == "target_text"):
        chosen = rest
    if not chosen:
        what = "no column for" if table.has_header else "no header that names a column for"
        raise InputError(
            f"{file} has {what} {name}. Its columns are {listed(headers)}: "
            f"say which with --column {name}=NAME, and --column id=NAME if one holds ids."
        )
    if table.has_header and headers[chosen[0]] != VALUES:
        warn(f"{file}: the column {headers[chosen[0]]!r} was read as {name}.")
    return chosen


def _is_rival(cells: Sequence[Any], texts: Sequence[Any]) -> bool:
    """Whether a column holds words, and about as many as the texts do."""
    ours, others = (
        "".join(cell for cell in column[:_ROWS_TO_JUDGE_BY] if isinstance(cell, str))
        for column in (cells, texts)
    )
    has_words = " " in ours or not ours.isascii()
    return has_words and len(others) < 2 * len(ours) < 4 * len(others)
