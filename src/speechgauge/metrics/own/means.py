"""A user's scores of single items, whose mean is the score: from a function or a column."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from speechgauge.core.errors import OptionError
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.scorer import Item, Key, Scorer, ratio
from speechgauge.metrics.own.cells import NUMBER, named_input
from speechgauge.metrics.own.made import OwnScorer, Recipe, make_scorer

COLUMN_PREFIX = "column:"


class Mean(OwnScorer):
    """A row holds a sum and a count for each key, so an item may leave a key out."""

    # The keys that it has given so far. A training loop needs them when every item is skipped.
    shown: ClassVar[set[str]]

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        cls.shown.update(fields)
        better = cls.definition["better"]
        named = list(better) if isinstance(better, Mapping) else [cls.definition["key"]]
        return tuple(
            Key(key, cls.summary, better.get(key) if isinstance(better, Mapping) else better)
            for key in sorted(fields or cls.shown) or named
        )

    def signature(self) -> Mapping[str, Any]:
        return {"function": self.users_code.spelling} if self.users_code else {"column": self.name}

    def numbers(self, item: Item) -> Mapping[str, float]:
        """The item's own scores: here, that of its column."""
        return {self.definition["key"]: item[self.inputs[0].name]}

    def row(self, item: Item) -> Row:
        return Row({key: (value, 1) for key, value in self.numbers(item).items()})

    def score(self, totals: Totals) -> dict[str, float]:
        return {key: ratio(*totals[key]) for key in sorted(totals)}

    def promised_keys(self) -> list[str]:
        return [key.name for key in self.keys_of(())]


def mean_scorer(
    name: str, definition: Mapping[str, Any], recipe: Recipe, **declared: Any
) -> type[Scorer]:
    return make_scorer(name, (Mean,), recipe, definition=definition, shown=set(), **declared)


def column_scorer(column: str) -> type[Scorer]:
    if not column:
        raise OptionError(f"{COLUMN_PREFIX} needs the name of a column, as in {COLUMN_PREFIX}mos.")
    definition = {"key": column, "better": None, "summary": f"mean of the column {column}"}
    inputs = (named_input(column, kind=NUMBER),)
    return mean_scorer(column, definition, (column_scorer, (column,)), inputs=inputs)
