"""Which column of a table a flag such as ``--predictions`` means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import BadItem, InputError, advice, some, warn
from speechgauge.inputs.columns.column import (
    Column,
    file_name_ids,
    first_row,
    read_ids,
    spare_columns,
    table_cells,
)
from speechgauge.inputs.columns.doubts import doubt_of_labels, require_first_row_is_item
from speechgauge.inputs.columns.line_ids import has_id_mark
from speechgauge.inputs.columns.stretches import starts_of
from speechgauge.inputs.formats.delimited import Table
from speechgauge.inputs.formats.readers import VALUES
from speechgauge.inputs.headers import (
    NONE,
    ColumnMap,
    candidates,
    fold,
    is_index,
    is_position,
    listed,
    meaning,
    position_of,
    require_position,
    resembles_header,
    suggests_id,
    theirs,
)
from speechgauge.inputs.text_files import suffix_of

# Where a table has no column by the name asked for, these may stand in.
_STAND_INS = {
    "text": ("predictions", "references"),
    "predictions": ("text",),
    "references": ("text",),
    "sources": ("text",),
    "reference_audio": ("audio",),
}
_NAMES_SYSTEMS = re.compile(
    r"((asr|tts|mt|st)_)?(system|sys|model|engine|checkpoint|ckpt|method)s?(_?(name|id))?"
    r"|系统|系統|模型|システム|モデル|시스템|모델"
)
_MAY_NAME_SYSTEMS = re.compile(
    r"(asr|tts|mt|variant|run|epoch|step|provider|vendor|submission|team|config|exp|experiment"
    r"|version|backend|decoder|recogni[sz]er|codec|vocoder)(_?(name|id))?"
)
_ROWS_TO_JUDGE_BY = 50


def choose_column(table: Table, path: Path, name: str, column_map: ColumnMap | None) -> Column:
    """The table's column for ``name``. One map serves many files, so its id need not be here."""
    headers = table.headers
    if not headers:
        return Column(name, [], origin=str(path))
    if table.kind == "cues" and not theirs(column_map, name):
        return Column(name, table.columns[2], origin=str(path), cues=table.columns[:2])

    def mapped(ours: str) -> list[int]:
        found = [position_of(given, headers) for given in theirs(column_map, ours)]
        return [at for at in found if at is not None]

    no_ids = theirs(column_map, "id") == [NONE]
    id_at = [] if no_ids or not headers[1:] else mapped("id") or candidates("id", headers, path)
    is_meant = table.has_header or name != "references"
    if is_meant and len(headers) > 1 + len(id_at) and not mapped(name):
        for given in theirs(column_map, name):  # Here a typo would leave another column scored.
            require_position(given, headers, path)
    chosen = mapped(name) or candidates(name, headers, path)
    if not (id_at or no_ids) and len(headers) == 2 and _first_holds_ids(table, path, chosen):
        warn(f"{path} was read as an id and its {name} on each line.")
        id_at = [0]
    if not chosen:
        chosen = _unnamed_choice(table, path, name, id_at)
        if table.kind == "sheet" and not table.has_header and name not in AUDIO_COLUMNS:
            require_first_row_is_item(table, path, name, has_ids=bool(id_at))
    elif not id_at:
        require_header_settled(table, path)
    if name in ("predictions", "audio"):
        unsaid = {
            header: table.columns[at]
            for at, header in enumerate(headers)
            if at not in chosen and not theirs(column_map, fold(header))
        }
        require_one_system(unsaid, path, is_manifest=False)
    require_no_labels(table, name, chosen, path, column_map)
    document_at = mapped("document") or [
        at for at, h in enumerate(headers) if fold(h) == "document"
    ]
    column = Column(
        name,
        table_cells(table, name, chosen, path),
        origin=str(path),
        documents=table.columns[document_at[0]] if document_at else (),
        is_merged=len(chosen) > 1,
    )
    if id_at:
        return replace(column, ids=read_ids(table.columns[id_at[0]], path))
    files = [at for at, header in enumerate(headers) if meaning(header) == "audio"]
    ids = None
    if len(files) == 1 and not no_ids:
        ids = file_name_ids(table.columns[files[0]], starts_of(table, column_map))
    spare = {} if no_ids else spare_columns(table, chosen)
    return replace(column, ids=ids, ids_from="list", spare=spare)


def _first_holds_ids(table: Table, path: Path, chosen: Sequence[int]) -> bool:
    if table.has_header:
        return not chosen and suggests_id(table.headers[0])
    # Far more sentences have a comma after their first word than a tab.
    is_csv, words = suffix_of(path) == ".csv", (str(cell).strip() for cell in table.columns[0])
    are_ids = (re.fullmatch(r"\S{1,200}", w) and (has_id_mark(w) or not is_csv) for w in words)
    return list(chosen) != [0] and all(are_ids)


def _unnamed_choice(table: Table, path: Path, name: str, id_at: Sequence[int]) -> list[int]:
    """The only column there is, or one under a kindred name that has no rival."""
    headers = table.headers
    rest = [at for at, header in enumerate(headers) if at not in id_at and not is_index(header)]
    chosen: list[int] = []
    for other in _STAND_INS.get(name, ()):
        chosen = chosen or candidates(other, headers, path)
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
            f"{path} has {what} {name}. Its columns are {listed(headers)}: "
            f"say which with --column {name}=NAME, and --column id=NAME if one holds ids."
        )
    if table.has_header and headers[chosen[0]] != VALUES:
        warn(f"{path}: the column {headers[chosen[0]]!r} was read as {name}.")
    return chosen


def _is_rival(cells: Sequence[Any], texts: Sequence[Any]) -> bool:
    """Whether a column holds words, and about as many as the texts do."""
    ours, others = (
        "".join(cell for cell in column[:_ROWS_TO_JUDGE_BY] if isinstance(cell, str))
        for column in (cells, texts)
    )
    has_words = " " in ours or not ours.isascii()
    return has_words and len(others) < 2 * len(ours) < 4 * len(others)


def require_header_settled(table: Table, path: object) -> None:
    """Columns that are given by number may still have a header, in the user's own words."""
    if table.has_header or table.kind != "sheet" or not table.headers[1:]:
        return
    row = first_row(table)
    if any(map(resembles_header, row)) and not has_id_mark(row[0]):
        raise InputError(
            f"The first row of {path} seems to be a header: {listed(row)}. Give its columns by "
            "name, as in --column predictions=NAME. If it is an item, put a header above it."
        )
    warn(f"{path} has no header that is known, so its first row is an item: {listed(row)}.")


def require_no_labels(
    table: Table, name: str, positions: Sequence[int], path: object, column_map: ColumnMap | None
) -> None:
    """A column that is given by its number is scored as it stands."""
    for at in positions if not any(map(is_position, theirs(column_map, name))) else ():
        if doubt := doubt_of_labels(table.columns[at], path, name, at + 1):
            raise InputError(doubt)


def require_one_system(
    columns: Mapping[str, Sequence[Any]], path: object, *, is_manifest: bool = True
) -> None:
    """One score over several systems' outputs is that of none of them."""
    for header, cells in columns.items():
        name = fold(header)
        is_suspect = _MAY_NAME_SYSTEMS.fullmatch(name) and _has_items_twice(columns)
        if not (is_suspect or _NAMES_SYSTEMS.fullmatch(name)):
            continue
        named = (cell for cell in cells if cell is not None and not isinstance(cell, BadItem))
        systems = sorted({str(cell).strip() for cell in named if cell == cell} - {""})
        # A column that has a value for each row holds another system's texts.
        if 1 < len(systems) <= max(2, len(cells) / 2):
            how = "Give" if is_manifest else "Give it as the manifest, with"
            raise InputError(
                f"{path} holds several systems in its column {header!r}: {some(systems)}."
                + advice(
                    f" {how} --split-by {header} for a run each, or --column {header}=none to "
                    "score them as one.",
                    on_page=" Upload one system's rows at a time.",
                )
            )


def _has_items_twice(columns: Mapping[str, Sequence[Any]]) -> bool:
    given = (cells for name, cells in columns.items() if meaning(name) in ("references", "text"))
    return any(2 * len(set(map(str, cells))) <= len(cells) for cells in given)
