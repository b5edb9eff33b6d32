"""Splitting a manifest into the rows of each system."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import (
    BadItem,
    InputError,
    OptionError,
    did_you_mean,
    some,
)
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.manifest import table_columns
from speechgauge.inputs.columns.table_column import require_one_system
from speechgauge.inputs.formats.delimited import Table
from speechgauge.inputs.formats.readers import as_table, read_table
from speechgauge.inputs.headers import assign, listed, our_name
from speechgauge.inputs.paths import (
    find_base,
)
from speechgauge.inputs.sources import Sources, is_path
from speechgauge.inputs.text_files import as_path

SYSTEM = "system"


def columns_by_system(sources: Sources) -> dict[str, list[Column]]:
    """The manifest's columns, for each system."""
    origin: object = "the data"
    if is_path(sources.manifest):
        origin = path = as_path(sources.manifest)
        table = read_table(path, sources.column_map)
        assigned = assign(table.headers, sources.column_map, path)
        files = [table.columns[assigned[name][0]] for name in AUDIO_COLUMNS if name in assigned]
        base = find_base(files[0], path) if files else path.parent
    else:
        table, base = as_table(sources.manifest, in_order=sources.in_order), Path()
    return {
        system: table_columns(own, origin, base, sources.column_map, sources.wanted)
        for system, own in _split(table, sources, origin).items()
    }


def _split(table: Table, sources: Sources, origin: object) -> Mapping[str, Table]:
    assigned = assign(table.headers, sources.column_map, origin)
    column, asked = (
        our_name(sources.split_by or SYSTEM, assigned),
        sources.split_by or sources.system,
    )
    by = {our_name(name, assigned) for name in sources.by}
    if not asked:
        others = (name for name in assigned if name != SYSTEM and name not in by)
        require_one_system({name: table.columns[assigned[name][0]] for name in others}, origin)
    if column not in assigned:
        if asked:
            raise OptionError(f"{origin} has no column {column!r}. It has {listed(table.headers)}.")
        return {"": table}
    rows: dict[str, list[int]] = {}
    for position, cell in enumerate(table.columns[assigned[column][0]]):
        is_blank = cell is None or cell != cell or isinstance(cell, BadItem)
        rows.setdefault("" if is_blank else str(cell).strip(), []).append(position)
    ids = [*map(str, table.columns[assigned["id"][0]])] if "id" in assigned else []
    if not asked and (len(rows) < 2 or (SYSTEM in by and len(set(ids)) == len(ids))):
        return {"": table}
    if "" in rows:
        raise InputError(f"{origin} names no {column} in row {some([at + 1 for at in rows['']])}.")
    if sources.system is not None:
        if sources.system not in rows:
            hint = did_you_mean(sources.system, rows)
            raise OptionError(f"{origin} has no {column} {sources.system!r}. {hint}")
        rows = {sources.system: rows[sources.system]}
    return {
        system: replace(table, columns=[[cells[at] for at in own] for cells in table.columns])
        for system, own in rows.items()
    } or {"": table}
