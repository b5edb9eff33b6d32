"""A table that holds several systems is split into the rows of each, or refused."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import BadItem, InputError, OptionError, advice, did_you_mean, some
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.manifest import table_columns
from speechgauge.inputs.columns.takes import rows_by_take, with_places
from speechgauge.inputs.formats.data_frames import as_table
from speechgauge.inputs.formats.dialogue_lists import with_prompts_listed
from speechgauge.inputs.formats.readers import read_table
from speechgauge.inputs.formats.table import InputFile
from speechgauge.inputs.headers import assign, fold, listed, meaning, our_name
from speechgauge.inputs.paths import any_found, find_base, resolve_paths
from speechgauge.inputs.sources import Sources, is_path
from speechgauge.inputs.text_files import as_path

SYSTEM = "system"
_NAMES_SYSTEMS = re.compile(
    r"((asr|tts|mt|st)_)?(system|sys|model|engine|checkpoint|ckpt|method)s?(_?(name|id))?"
    r"|系统|系統|模型|システム|モデル|시스템|모델"
)
_MAY_NAME_SYSTEMS = re.compile(
    r"(asr|tts|mt|variant|run|epoch|step|provider|vendor|submission|team|config|exp|experiment"
    r"|version|backend|decoder|recogni[sz]er|codec|vocoder)(_?(name|id))?"
)


def columns_by_system(sources: Sources) -> dict[str, dict[str, list[Column]]]:
    """The manifest's columns, for each system and each of its takes. A lone one has no name."""
    origin: Path | str = "the data"
    if is_path(sources.manifest):
        origin = as_path(sources.manifest)
        table = read_table(InputFile(origin, sources.column_map, sources.encoding, sources.sheet))
    else:
        table = as_table(sources.manifest, in_order=sources.in_order)
        table = with_prompts_listed(table, sources.column_map)
    assigned = assign(table.headers, sources.column_map, origin)
    columns = {name: table.columns[positions[0]] for name, positions in assigned.items()}
    clips = next((columns[name] for name in AUDIO_COLUMNS if name in columns), ())
    base = find_base(clips, origin) if isinstance(origin, Path) else Path()
    trues = columns.get("true_audio", ())
    if isinstance(origin, Path) and trues and not any_found(trues, base):
        # They come from a corpus, and so may start from another folder than the outputs.
        found = list(table.columns)
        found[assigned["true_audio"][0]] = resolve_paths(trues, find_base(trues, origin))
        table = replace(table, columns=found)
    takes = sources.takes and our_name(sources.takes, columns)
    if takes and takes not in columns:
        raise OptionError(f"{origin} has no column {takes!r}. It has {listed(table.headers)}.")

    def read(rows: Sequence[int]) -> list[Column]:
        own = table
        if rows is not every:
            columns = [[cells[at] for at in rows] for cells in table.columns]
            numbers = [table.numbers[at] for at in rows if table.numbers]
            own = replace(table, columns=columns, numbers=numbers)
        return table_columns(own, origin, base, sources.column_map, sources.wanted)

    def by_take(rows: Sequence[int]) -> dict[str, list[Column]]:
        if not (takes and rows):
            return {"": read(rows)}
        found = rows_by_take(columns, takes, rows, origin)
        return {take: with_places(read(own), own) for take, own in found.items()}

    every = range(max(map(len, table.columns), default=0))
    systems = _rows_by_system(columns, table.headers, sources, origin)
    return {system: by_take(rows) for system, rows in systems.items()} or {"": by_take(every)}


def _rows_by_system(
    columns: Mapping[str, Sequence[Any]], headers: Sequence[str], sources: Sources, origin: object
) -> dict[str, list[int]]:
    """Empty where the table is scored as one."""
    name, asked = our_name(sources.split_by or SYSTEM, columns), sources.split_by or sources.system
    by = {our_name(header, columns) for header in (*sources.by, sources.takes) if header}
    if not asked:
        require_one_system({n: c for n, c in columns.items() if n not in (SYSTEM, *by)}, origin)
    if name not in columns:
        if asked:
            how = "" if sources.split_by else " Name the systems' column with --split-by."
            raise OptionError(f"{origin} has no column {name!r}. It has {listed(headers)}.{how}")
        return {}
    rows: dict[str, list[int]] = {}
    for position, cell in enumerate(columns[name]):
        rows.setdefault(_system_name(cell), []).append(position)
    ids = [*map(str, columns.get("id", ()))]
    if not asked and (
        len(rows) < 2
        or our_name(sources.takes or "", columns) == name
        or (SYSTEM in by and len(set(ids)) == len(ids))
    ):
        return {}
    if "" in rows:
        raise InputError(f"{origin} names no {name} in row {some([at + 1 for at in rows['']])}.")
    if sources.system is None:
        return rows
    if sources.system not in rows:
        hint = did_you_mean(sources.system, rows)
        raise OptionError(f"{origin} has no {name} {sources.system!r}. {hint}")
    return {sources.system: rows[sources.system]}


def _system_name(cell: Any) -> str:
    return "" if cell is None or cell != cell or isinstance(cell, BadItem) else str(cell).strip()


def require_one_system(
    columns: Mapping[str, Sequence[Any]], path: object, *, is_manifest: bool = True
) -> None:
    """One score over several systems' outputs is that of none of them."""
    for header, cells in columns.items():
        name = fold(header)
        is_suspect = _MAY_NAME_SYSTEMS.fullmatch(name) and _has_items_twice(columns)
        if not (is_suspect or _NAMES_SYSTEMS.fullmatch(name)):
            continue
        systems = sorted(set(map(_system_name, cells)) - {""})
        # A column that has a value for each row holds another system's texts.
        if 1 < len(systems) <= max(2, len(cells) / 2):
            how = "Give" if is_manifest else "Give it as the manifest, with"
            raise InputError(
                f"{path} holds several systems in its column {header!r}: {some(systems)}."
                + advice(
                    f" {how} --split-by {header} for a run each, or --column {header}=none to "
                    "score them as one."
                )
            )


def _has_items_twice(columns: Mapping[str, Sequence[Any]]) -> bool:
    given = (cells for name, cells in columns.items() if meaning(name) in ("references", "text"))
    return any(2 * len(set(map(str, cells))) <= len(cells) for cells in given)
