"""One metric's rows for each take of a system's outputs. Most systems have one take."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.core.corpus import Corpus, item_of
from speechgauge.core.errors import BadItem
from speechgauge.core.scorer import Key
from speechgauge.engine.groups import group_name
from speechgauge.engine.measured import Measured

DIFFERS = BadItem("differs between its takes, so it cannot group them")


@dataclass(frozen=True, eq=False)
class Takes:
    """An item has one id in all of them. A score is the plain mean of the takes' scores."""

    each: Sequence[Measured]

    @property
    def first(self) -> Measured:
        return self.each[0]

    @cached_property
    def values(self) -> dict[str, float]:
        return self.first.averaged([take.values for take in self.each])

    def by_take(self, key: Key) -> list[float]:
        return [take.values[key.name] for take in self.each]

    @cached_property
    def by_language(self) -> list[list[str]]:
        """The ids of the items that were scored in any take, for each language scored apart."""
        found: dict[str | None, dict[str, None]] = {}
        for take in self.each:
            for table in take.scored().tables.values():
                found.setdefault(table.settings["lang"], {}).update(dict.fromkeys(table.ids))
        return [list(ids) for ids in found.values()]

    @cached_property
    def ids(self) -> list[str]:
        return [item for ids in self.by_language for item in ids]

    def resting_on(self, key: Key) -> Collection[str]:
        """The ids of the items that play a part in the score."""
        if not any(key.name in take.partly_defined for take in self.each):
            return self.ids
        return {i for take in self.each for i in take.partly_defined.get(key.name, self.ids)}

    def only(self, ids: Collection[str]) -> "Takes":
        return Takes([take.only(ids) for take in self.each])

    def split(self, groups: Mapping[str, str]) -> dict[str, "Takes"]:
        """Of takes that all have the same items."""
        parts = [take.split(groups) for take in self.each]
        return {name: Takes([own[name] for own in parts]) for name in parts[0]}


def one_row_an_item(takes: Iterable[tuple[Sequence[str], Corpus]]) -> Corpus:
    """From corpora, each with its rows' items. A cell in which an item's takes differ is bad."""
    columns: dict[str, dict[str, Any]] = {}
    items: dict[str, None] = {}
    for ids, corpus in takes:
        items.update(dict.fromkeys(ids))
        for name, cells in corpus.columns.items():
            known = columns.setdefault(name, {})
            for item, cell in zip(ids, cells, strict=True):
                if group_name(known.setdefault(item, cell)) != group_name(cell):
                    known[item] = DIFFERS
    return Corpus({name: [*map(own.get, items)] for name, own in columns.items()}, list(items))


def items_of(corpus: Corpus) -> Corpus:
    """Of a corpus that has a row for each take."""
    return one_row_an_item([([*map(item_of, corpus.ids)], corpus)])


def spread(by_take: Sequence[float]) -> float:
    """The standard deviation of the takes' scores."""
    is_defined = len(by_take) > 1 and math.isfinite(sum(by_take))
    return float(np.std(by_take, ddof=1)) if is_defined else math.nan
