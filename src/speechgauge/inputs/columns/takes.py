"""A table in which rows that share an id are takes of one item. Each take is read by itself."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import TAKE_MARK, Corpus
from speechgauge.core.errors import InputError, counted, some, warn
from speechgauge.core.wording import natural_key
from speechgauge.inputs.columns.column import Column, id_text

# The column that holds each row's place in the table, until the takes are joined.
_PLACE = "\0place"


def rows_by_take(
    columns: Mapping[str, Sequence[Any]], name: str, rows: Sequence[int], origin: object
) -> dict[str, list[int]]:
    """Of one system's ``rows``, by the column ``name``. Every item must have every take."""
    if "id" not in columns:
        raise InputError(
            f"Takes are rows that share an id, and {origin} has no id column. Name it with "
            "--column id=NAME."
        )
    items: dict[str, dict[str, int]] = {}
    for row in rows:
        item, take = id_text(columns["id"][row]), id_text(columns[name][row])
        if not (item and take):
            raise InputError(f"{origin}: data row {row + 1} has no {name if item else 'id'}.")
        if items.setdefault(item, {}).setdefault(take, row) != row:
            raise InputError(f"{origin} has item {item} twice with {name} {take}.")
    _require_as_many(items, name, origin)
    takes = {take for own in items.values() for take in own}
    are_shared = all(len(own) == len(takes) for own in items.values())
    if not are_shared:
        _require_no_usual_takes(items, name, origin)
        warn(f"The items differ in their values of {name}, so each one's are numbered in order.")
    keeps_names = are_shared and not any(TAKE_MARK in take for take in takes)
    found: dict[str, list[int]] = {}
    for own in items.values():
        for number, take in enumerate(sorted(own, key=natural_key), 1):
            found.setdefault(take if keeps_names else str(number), []).append(own[take])
    return found


def with_places(columns: Sequence[Column], rows: Sequence[int]) -> list[Column]:
    return [*columns, replace(columns[0], name=_PLACE, cells=list(rows), is_merged=False)]


def joined_takes(takes: Mapping[str, Corpus]) -> Corpus:
    """In the order of the table, with ids such as utt1#3."""
    names = dict.fromkeys(name for corpus in takes.values() for name in corpus.columns)
    columns = {
        name: [cell for own in takes.values() for cell in own.columns.get(name, [""] * len(own))]
        for name in names
    }
    # An item that only another file has comes last.
    places = [math.inf if place == "" else place for place in columns.pop(_PLACE)]
    ids = [f"{item}{TAKE_MARK}{take}" for take, corpus in takes.items() for item in corpus.ids]
    return Corpus(columns, ids).take(sorted(range(len(ids)), key=places.__getitem__))


def _require_no_usual_takes(
    items: Mapping[str, Mapping[str, int]], name: str, origin: object
) -> None:
    """Where most items have the same seeds, another is a slip that would mix the takes up."""
    [(usual, count)] = Counter(frozenset(own) for own in items.values()).most_common(1)
    if 2 * count > len(items):
        odd = [
            f"{item} has {take}" for item, own in items.items() for take in own if take not in usual
        ]
        raise InputError(
            f"Most items of {origin} have {name} {some(sorted(usual, key=natural_key))}, but "
            f"{some(odd)}. Give every item the same values."
        )


def _require_as_many(items: Mapping[str, Mapping[str, int]], name: str, origin: object) -> None:
    """An item with more takes would weigh more, and one with fewer may have lost its worst."""
    [(usual, _)] = Counter(map(len, items.values())).most_common(1)
    if odd := [f"{item} has {len(own)}" for item, own in items.items() if len(own) != usual]:
        raise InputError(
            f"Most items of {origin} have {counted(usual, 'take')}, but {some(odd)}. Give every "
            "item as many takes, or leave those items out."
        )
    if usual == 1 and len({take for own in items.values() for take in own}) > 1:
        raise InputError(
            f"No id occurs twice in {origin}, so {name} tells no takes apart. Give the takes of "
            "one item one id."
        )
