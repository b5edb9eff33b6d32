"""What a metric is: items become rows that add up, and summed rows become scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from speechgauge.core.errors import BadItem
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options

# An item's "id", and its value for each input that the corpus has.
Item = Mapping[str, Any]


@dataclass(frozen=True)
class Kind:
    """A kind of cell, such as text or audio.

    ``read`` is cheap and ``verify`` may be slow; both raise BadItem. ``resembles`` tells whether
    a cell was meant as this kind, so that an optional input leaves other modules' columns alone.
    """

    name: str
    read: Callable[[Any, Options], Any]
    verify: Callable[[Any], object] | None = None
    resembles: Callable[[Any], bool] | None = None


@dataclass(frozen=True)
class Input:
    """Read from the column called ``name``, else from the first free column of ``fallbacks``."""

    name: str
    kind: Kind
    fallbacks: tuple[str, ...] = ()
    required: bool = True


@dataclass(frozen=True)
class Key:
    """A result key. A ``count`` is a whole number that explains scores, and is no score itself."""

    name: str
    meaning: str
    better: Literal["higher", "lower"] | None = None
    count: bool = False


class Scorer(ABC):
    """Construction is cheap and touches no model: stored rows are scored without one."""

    name: ClassVar[str]
    summary: ClassVar[str]
    inputs: ClassVar[tuple[Input, ...]]
    keys: ClassVar[tuple[Key, ...]]
    # The options that can change this metric's rows or scores, apart from lang.
    option_names: ClassVar[tuple[str, ...]] = ()
    # The text inputs whose script shows the language; none if language plays no part.
    language_from: ClassVar[tuple[str, ...]] = ()
    # A metric with a model gets its items a few at a time, and shows progress by them.
    uses_model: ClassVar[bool] = False

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        """``options`` has every option, with ``lang`` resolved to a code.

        ``columns`` maps each input that the corpus has to the column that it is read from.
        """
        self.options = options
        self.columns = columns

    def check(self, item: Item) -> None:  # noqa: B027
        """Raise BadItem if the item cannot be scored. No model is loaded yet."""

    def prepare(self, items: Iterable[Item]) -> None:  # noqa: B027
        """Look at the whole corpus, even in a shard, before anything is measured."""

    @abstractmethod
    def signature(self) -> Mapping[str, Any]:
        """Everything that can change a score, apart from the language. No local path."""

    @abstractmethod
    def measure(self, items: Sequence[Item]) -> Sequence[Row | BadItem]:
        """One row for each item. A row depends on its item alone."""

    @abstractmethod
    def score(self, totals: Totals) -> dict[str, float]:
        """Scores from summed rows. An undefined score is NaN."""

    def score_item(self, row: Totals) -> dict[str, float]:
        return self.score(row)

    def promised_keys(self) -> list[str]:
        """The keys to report as NaN when every item was skipped."""
        return [key.name for key in self.keys]

    def notes(self, totals: Totals) -> list[str]:
        """What a reader of these scores should be warned of."""
        return []

    def complete_signature(self, signature: str, totals: Totals) -> str:
        """Fill in what only the whole corpus shows, so that shards still sign alike."""
        return signature


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan
