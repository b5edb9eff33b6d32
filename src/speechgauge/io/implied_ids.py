"""Ids that a file does not declare, and another input bears out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import InputError, some, warn
from speechgauge.io.given import Column, one_of_each, require_distinct
from speechgauge.io.id_lines import (
    FEW_LINES,
    has_id_mark,
    is_kaldi_name,
    is_tabbed,
    note_first_words,
)
from speechgauge.io.names import fold, suggests_id
from speechgauge.io.paths import natural_key, stem

_HOW_TO_SAY = "Give --column id=1 if they are ids, or --column id=none if they are text."


def settle_spare_columns(columns: list[Column]) -> list[Column]:
    """Take a column such as ``key`` or ``name`` for its table's ids, if another input has them."""
    tables = one_of_each(column for column in columns if column.spare)
    found = {}
    for table in tables:
        others = [column for column in one_of_each(columns) if column.label != table.label]
        for header in sorted(table.spare, key=lambda header: not suggests_id(header)):
            ids = _as_ids(table.spare[header]) if others else []
            if ids and any(_bears_out(other, header, ids) for other in others):
                warn(f"{table.label}: the column {header!r} was read as id.")
                found[table.label] = ids
                break
    return [
        replace(c, ids=found[c.label], ids_from="stated") if c.label in found else c
        for c in columns
    ]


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
    if named or all(has_id_mark(name) and " " not in name for name in ids):
        rivals.append(_first_words(other))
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


def settle_first_words(columns: list[Column]) -> list[Column]:
    if not any(column.keyed for column in columns):
        return columns
    known = {stem(name) for column in one_of_each(columns) for name in column.ids or ()}
    settled = []
    for column in columns:
        words = _first_words(column)
        if column.keyed and 2 * sum(stem(word) in known for word in words) > len(words):
            if not _may_be_ids(words, column):
                raise InputError(
                    f"The lines of {column.label} begin with the names of other items "
                    f"({some(words, 3)}). {_HOW_TO_SAY}"
                )
            column = _by_first_words(column)
        settled.append(column)
    doubtful = [column for column in settled if column.keyed]
    if len(doubtful) == 1 and _count_lines(words := _first_words(doubtful[0])):
        warn(
            f"The lines of {doubtful[0].label} are numbered ({some(words, 3)}), and the numbers "
            f"were scored as text. {_HOW_TO_SAY}"
        )
    for column in doubtful[1:]:
        ours, others = _first_words(doubtful[0]), _first_words(column)
        shared = set(ours) & set(others)
        if 2 * len(shared) <= max(len(ours), len(others)) or not _may_be_ids(ours, column):
            continue
        if _surely_ids(doubtful[0], column):
            both = (id(doubtful[0]), id(column))
            return settle_first_words([_by_first_words(c) if id(c) in both else c for c in settled])
        alike = f"The lines of {doubtful[0].label} and {column.label} begin with the same words"
        if ours != others and (len(ours) != len(others) or _out_of_step(ours, others)):
            raise InputError(f"{alike} ({some(ours, 3)}), but not line for line. {_HOW_TO_SAY}")
        warn(f"{alike} ({some(ours, 3)}), which were scored as text. {_HOW_TO_SAY}")
    return settled


def _by_first_words(column: Column) -> Column:
    note_first_words(column.label, _first_words(column))
    require_distinct(_first_words(column), column.label)
    return column.keyed or column


def _surely_ids(first: Column, second: Column) -> bool:
    """Whether the first words that two files share are more than a likeness of their sentences."""
    ours, theirs = _first_words(first), _first_words(second)
    if not any(any(column.keyed.cells) for column in (first, second) if column.keyed):
        return False
    if all(is_tabbed(column.cells) for column in (first, second)):
        return len(ours) > 2 or ours != theirs
    numbered = all(re.fullmatch(r"\S*[0-9]", word) for word in (*ours, *theirs))
    distinct = len(set(ours)) == len(ours) and len(set(theirs)) == len(theirs)
    in_kaldi_file = any(is_kaldi_name(column.origin) for column in (first, second))
    counting = _count_lines(sorted(ours, key=natural_key))
    return numbered and distinct and (len(ours) > FEW_LINES or (in_kaldi_file and counting))


def _count_lines(words: Sequence[str]) -> bool:
    numbers = [word.lstrip("0") or "0" for word in words[:3]]
    return numbers in (["0", "1", "2"], ["1", "2", "3"])


def _out_of_step(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether a name that both have stands at different places."""
    here, there = set(ours), set(theirs)
    return any(a != b and (a in there or b in here) for a, b in zip(ours, theirs, strict=False))


def _first_words(column: Column) -> Sequence[str]:
    return (column.keyed.ids or ()) if column.keyed else ()


def _may_be_ids(words: Sequence[str], column: Column) -> bool:
    """Two translations begin with the same plain words as a matter of course."""
    tabs = sum("\t" in line for line in column.cells)
    marked = 2 * tabs > len(words) or is_kaldi_name(column.origin)
    return marked or sum(map(has_id_mark, words)) > 0.8 * len(words)
