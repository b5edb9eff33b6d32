"""Ids in a table's column that does not say so, such as ``key`` or pandas' index."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from speechgauge.core.errors import InputError, some, warn
from speechgauge.inputs.columns.column import Column, one_of_each
from speechgauge.inputs.columns.line_ids import has_id_mark
from speechgauge.inputs.headers import INDEX, fold, suggests_id
from speechgauge.inputs.pairing.first_words import first_words
from speechgauge.inputs.paths import stem


def settle_spare_columns(columns: list[Column]) -> list[Column]:
    """Take such a column for its table's ids, if another input has them."""
    files = one_of_each(columns)
    found = {}
    for table in (file for file in files if file.spare):
        others = [file for file in files if file is not table]
        for header in sorted(table.spare, key=lambda header: not suggests_id(header)):
            ids = _as_ids(table.spare[header]) if others else []
            if ids and any(_bears_out(other, header, ids) for other in others):
                what = "the index" if header == INDEX else f"the column {header!r}"
                warn(f"{table.label}: {what} was read as id.")
                found[table.label] = ids
                break
    if len(files) > 1:
        _require_rows_in_step([f for f in files if f.ids is None and f.label not in found])
    return [
        replace(c, ids=found[c.label], ids_from="stated") if c.label in found else c
        for c in columns
    ]


def _require_rows_in_step(tables: Sequence[Column]) -> None:
    """Row numbers never pair rows: a table may have been sorted, and then numbered afresh."""
    numbered = {table.label: numbers for table in tables if (numbers := _row_numbers(table))}
    for (first, ours), (second, others) in combinations(numbered.items(), 2):
        if ours != others and _are_out_of_step(ours, others):
            raise InputError(
                f"{first} ({some(ours, 3)}) and {second} ({some(others, 3)}) have the same row "
                "numbers in another order. Give --column id=index to pair by the numbers, or "
                "--in-order to pair the rows as they stand."
            )
    if len(numbered) == 1:
        [(label, numbers)] = numbered.items()
        has_index = any(INDEX in table.spare for table in tables if table.label == label)
        if numbers != sorted(numbers) and (has_index or max(numbers) - min(numbers) < len(numbers)):
            raise InputError(
                f"The row numbers of {label} are shuffled ({some(numbers, 3)}), and the other "
                "inputs have none. Sort it, or give --in-order to pair the rows as they stand."
            )


def _are_out_of_step(ours: Sequence[int], others: Sequence[int]) -> bool:
    """Counting from 1 where the other counts from 0 is no such thing."""
    shifts = {a - b for a, b in zip(ours, others, strict=False)}
    return len(shifts) > 1 and bool(set(ours) & set(others))


def _row_numbers(table: Column) -> list[int]:
    for header, cells in table.spare.items():
        ids = _as_ids(cells) if header == INDEX or suggests_id(header) else []
        if ids and all(re.fullmatch(r"[0-9]{1,18}", name) for name in ids):
            return [*map(int, ids)]
    return []


def _as_ids(cells: Sequence[Any]) -> list[str]:
    ids = [str(cell).strip() if isinstance(cell, str | int) else "" for cell in cells]
    return ids if all(ids) and len(set(ids)) == len(ids) else []


def _bears_out(other: Column, header: str, ids: Sequence[str]) -> bool:
    ours = set(map(stem, ids))
    numbers = all(re.fullmatch(r"[0-9.-]+", name) for name in ours)
    named = suggests_id(header) or header == "1"
    if numbers and not named:  # Ratings and lengths can look like the names of files.
        return False
    rivals = [other.ids or ()]
    if named or header == INDEX or all(has_id_mark(name) and " " not in name for name in ids):
        rivals.append(first_words(other))
        rivals += [
            _as_ids(cells)
            for name, cells in other.spare.items()
            if fold(name) == fold(header) or (named and suggests_id(name))
        ]
    for names in filter(None, rivals):
        theirs = set(map(stem, names))
        # Rows counted from 0 mostly match files counted from 1, and are not theirs.
        if (ours <= theirs or theirs <= ours) if numbers else 2 * len(ours & theirs) > len(ours):
            return True
    return False
