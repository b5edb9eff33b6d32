"""What a metric is: items become rows that add up, and summed rows become scores."""

import math
from abc import ABC
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem
from speechgauge.core.formulas import read_formula
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import COMMON_OPTIONS, Option, Options
from speechgauge.core.wording import escaped

# An item's "id", and its value for each input that the corpus has.
Item = Mapping[str, Any]
Better = Literal["higher", "lower"]
# Where the user names no metrics: one is run, or is suggested, or neither.
Fit = Literal["run", "suggest"] | None
# Stands among the names of a corpus's columns if any item has more than one reference.
SEVERAL_REFERENCES = "several references"
# Likewise if the true recordings are there to judge the outputs by; and if those keep their timing.
TRUE_PAIRS, IN_STEP = "true pairs", "in step"
# These stand in the place of predictions and references that say who spoke.
TURNS_WITH_WORDS, TURNS_WITH_TIMES = "turns with words", "turns with times"
# Likewise if only one of the two has speaker tags.
TAGGED_TEXTS = "tagged texts"
# And this in the place of reference_audio, if that holds the voices of a script's speakers.
SPEAKERS_PROMPTS = "speakers' prompts"


@dataclass(frozen=True)
class Kind:
    """A kind of cell, such as text or audio.

    ``read`` is cheap, and raises BadItem. ``resembles`` tells whether a cell was meant as this
    kind, so that an optional input leaves other modules' columns alone.
    ``options`` are those that ``read`` looks at.
    """

    name: str
    read: Callable[[Any, Options], Any]
    resembles: Callable[[Any], bool] | None = None
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Input:
    """Read from the column called ``name``, else from the first free column of ``fallbacks``.

    One that ``may_be_a_detail`` is else read from the metric that its name begins with.
    """

    name: str
    kind: Kind
    fallbacks: tuple[str, ...] = ()
    required: bool = True
    may_be_a_detail: bool = False


@dataclass(frozen=True)
class Key:
    """A result key. A ``count`` is a whole number that explains scores, and is no score itself.

    A score with no ``better`` direction may have an ``ideal`` value. A ``lag`` is a latency.
    ``title`` is what papers call it. The ``unit`` "%" marks a share, which is shown times 100.
    An ``occasional`` score is often undefined: it then gets no warning, and no row in a table.
    A ``formula`` gives the score from the sums of the rows' values, as in "errors / words".
    A score ``out_of`` a number is a share of it, as BLEU is of 100, and a count has at most
    so many in an item. A score with a ``tail`` has rare items of so many times the mean.
    """

    name: str
    meaning: str = ""
    better: Better | None = None
    count: bool = False
    ideal: float | None = None
    lag: bool = False
    title: str = ""
    unit: str = ""
    occasional: bool = False
    formula: str = ""
    out_of: float | None = None
    tail: float = 0

    @property
    def whole(self) -> float | None:
        """What it is a share of, if it is one."""
        return self.out_of or (1 if self.unit == "%" else None)


@dataclass(frozen=True)
class Note:
    """What a reader of the scores should be warned of. ``keys`` are the only ones it concerns."""

    text: str
    keys: Collection[str] = ()
    metric: str = ""
    lang: str | None = None
    lists_skipped: bool = False
    # The row field that marks the items to name after the text.
    marked_by: str = ""
    # Whether a table of the scores says as much.
    in_table: bool = False

    def __str__(self) -> str:
        lang = f"[{self.lang}] " if self.lang else ""
        metric = f"{self.metric}: " if self.metric else ""
        return escaped(lang + metric + self.text)


class Scorer(ABC):
    """A metric declares its ``inputs`` and ``keys``, and makes a ``row`` of each item.

    Construction is cheap and touches no model: stored rows are scored without one.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    inputs: ClassVar[tuple[Input, ...]]
    keys: ClassVar[tuple[Key, ...]]
    # The keys that tell most, the best first; else all are, in their order.
    headlines: ClassVar[tuple[str, ...]] = ()
    # A report sorts items by the metric with the highest: failures that can be heard or read.
    lead: ClassVar[int] = 0
    # The options that can change this metric's rows or scores, apart from lang.
    own_options: ClassVar[Mapping[str, Option]] = {}
    # The text inputs that show the language, the best first; none if language plays no part.
    language_from: ClassVar[tuple[str, ...]] = ()
    # Whether text in a script that the language is not written in is refused.
    checks_script: ClassVar[bool] = True
    # The only language that its model was trained on, if there is one.
    trained_on: ClassVar[str | None] = None
    # Whether it leaves speaker tags out of its texts.
    drops_speaker_tags: ClassVar[bool] = False
    # A metric with a model gets its items a few at a time, and shows progress by them.
    uses_model: bool = False
    # Whether it takes as long as a model, without one.
    is_slow: ClassVar[bool] = False
    # Where this extra is not installed, the metric is named and not run unasked.
    extra: ClassVar[str] = ""
    # What to do where two runs' data, and not their options, gave them different signatures.
    to_make_alike: ClassVar[str] = ""
    # Rises with any change that can move a score.
    method: int = 1
    # Whether a user wrote it, and it is not in the registry.
    is_own: ClassVar[bool] = False
    # False where a stored run needs a user's class that this process does not have.
    can_score: ClassVar[bool] = True

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        """``options`` are those of ``with_defaults``, with ``lang`` resolved to a code.

        ``columns`` maps each input that the corpus has to the column that it is read from.
        """
        self.options = options
        self.columns = columns

    @classmethod
    def with_defaults(cls, given: Options) -> dict[str, Any]:
        """Every option that this metric reads, and no other."""
        declared = {**COMMON_OPTIONS, **cls.own_options}
        return {name: given.get(name, option.default) for name, option in declared.items()}

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        """A metric is run unasked if it puts a column to use, and suggested if it only fits."""
        return None

    @classmethod  # noqa: B027
    def require_extra(cls) -> None:
        """Raise MissingDependencyError if its ``extra`` is not installed."""

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        """The keys that rows with these fields can give."""
        return cls.keys

    @classmethod
    def headlines_among(cls, names: Collection[str]) -> Sequence[str]:
        """For a metric whose headlines depend on which keys a run has."""
        return cls.headlines

    @classmethod
    def completed(cls, corpus: Corpus, options: Options) -> Corpus:
        """With a bad item for each that the options name and the corpus still lacks."""
        return corpus

    @classmethod
    def has_language_rules(cls, options: Options, values: Mapping[str, Sequence[Any]]) -> bool:
        """Whether two languages in one script may score differently, given each input's values.

        If not, only the script is read, and the rest are signed ``lang:und``.
        """
        return False

    @classmethod
    def references_in(cls, options: Options) -> Sequence[str]:
        """Those that an option holds. They show the language before any input does."""
        return ()

    def check(self, item: Item) -> None:  # noqa: B027
        """Raise BadItem if the item cannot be scored. No model is loaded yet."""

    def check_samples(self, item: Item) -> None:  # noqa: B027
        """Like ``check``, but once the item's clips are decoded, and on any thread."""

    def read_ahead(self, items: Sequence[Item]) -> None:  # noqa: B027
        """Get these items' audio ready for ``measure``, on another thread."""

    def prepare(self, items: Iterable[Item]) -> None:  # noqa: B027
        """Look at the whole corpus, even in a shard, before anything is measured."""

    def signature(self) -> Mapping[str, Any]:
        """Everything that can change a score, apart from the language. No local path."""
        return {name: self.options[name] for name in self.own_options}

    def settings(self) -> dict[str, Any]:
        """What a run stores, so that its rows can be scored again."""
        own = {name: self.options[name] for name in ("lang", *self.own_options)}
        stored = {name: str(v) if isinstance(v, UserFunction) else v for name, v in own.items()}
        code = {f.name: f.fingerprint for f in self.functions() if f.version is None}
        return {**stored, "code": code} if code else stored

    def functions(self) -> list[UserFunction]:
        """The user's own, that shape its rows."""
        return [value for value in self.options.values() if isinstance(value, UserFunction)]

    def other_inputs(self) -> Mapping[str, str]:
        """A digest of each input that is no column, such as the files that an option names."""
        return {}

    def row(self, item: Item) -> Row:
        """The item's numbers, which depend on it alone. Raise BadItem if it has none."""
        raise NotImplementedError

    def measure(self, items: Sequence[Item]) -> Sequence[Row | BadItem]:
        """One row for each item. A metric that works in batches has this in place of ``row``."""
        return each_item(items, self.row)

    def score(self, totals: Totals) -> dict[str, float]:
        """Scores from summed rows. An undefined score is NaN."""
        return {key.name: read_formula(key.formula)(totals) for key in self.keys}

    def score_item(self, row: Totals) -> dict[str, float]:
        return self.score(row)

    def promised_keys(self) -> list[str]:
        """The keys to report as NaN when every item was skipped."""
        return [key.name for key in self.keys]

    def notes(self, totals: Totals) -> Sequence[str | Note]:
        """What a reader of these scores should be warned of."""
        return []

    def complete_signature(self, signature: str, totals: Totals) -> str:
        """Fill in what only the whole corpus shows, so that shards still sign alike."""
        return signature

    def title_of(self, key: Key) -> str:
        """What papers call the score, where that depends on the options."""
        return key.title

    def lag_unit(self, totals: Totals) -> str:
        return "ms"


def labelled(label: str, name: str) -> str:
    """What a metric or a key is called in a run, where a label tells it from its twin."""
    return f"{label}_{name}" if label else name


def fit(*, run: bool = False, suggest: bool = False) -> Fit:
    return "run" if run else "suggest" if suggest else None


def each_item(items: Iterable[Item], row: Callable[[Item], Row]) -> list[Row | BadItem]:
    """Each item's row, or the BadItem that ``row`` raised for it."""
    rows: list[Row | BadItem] = []
    for item in items:
        try:
            rows.append(row(item))
        except BadItem as problem:
            rows.append(problem)
    return rows


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan
