"""A user's own metric: a function of one item, or a column of ready-made scores."""

import copyreg
import functools
import inspect
import math
import re
from abc import ABCMeta
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, cast

from speechgauge.audio.cells import AUDIO, resembles_clip
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.core.corpus import AUDIO_COLUMNS, EITHER_KIND, FileName
from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import Measurements, Row, Totals
from speechgauge.core.options import Options
from speechgauge.core.scorer import Better, Input, Item, Key, Kind, Scorer, each_item, ratio
from speechgauge.inputs.headers import meaning, usual_name
from speechgauge.metrics.registry import scorer_class

F = TypeVar("F", bound=Callable[..., Any])
Direction = Better | Mapping[str, Better] | None

COLUMN_PREFIX = "column:"


def define_metric(
    function: F | None = None,
    /,
    *,
    better: Direction = None,
    name: str | None = None,
    version: object = None,
) -> Any:
    """Mark a function as a metric. Its parameters name the columns that it reads.

    It gets one item, and returns a number or a dict of numbers. A score is their mean.
    ``better`` is "higher" or "lower", or a dict of those by key. With a ``version``, a run folder
    may reuse the function's rows: change it whenever the function changes.
    """
    directions = better.values() if isinstance(better, Mapping) else [better]
    if any(direction not in ("higher", "lower", None) for direction in directions):
        raise OptionError(f'better is "higher" or "lower", or a dict of those, not {better!r}.')

    def mark(function: F) -> Callable[..., Any]:
        if not callable(function):
            raise OptionError(f"define_metric takes a function, not {function!r}. Write better=.")

        @functools.wraps(function)
        def metric(*arguments: Any, **named: Any) -> Any:
            return function(*arguments, **named)

        own = UserFunction.of(function)
        metric.__name__ = name or own.name
        vars(metric).update(better=better, version=own.version if version is None else version)
        return metric

    return mark if function is None else mark(function)


def scorer_for(metric: Any) -> type[Scorer]:
    """From a metric's name, ``column:NAME`` or a function."""
    if isinstance(metric, str) and metric.startswith(COLUMN_PREFIX):
        return _column_scorer(metric.removeprefix(COLUMN_PREFIX).strip())
    if isinstance(metric, str):
        return scorer_class(metric)
    if not callable(metric):
        raise OptionError(f"A metric is a name, column:NAME or a function, not {metric!r:.80}.")
    return _function_scorer(metric)


def scorer_of_table(table: Measurements) -> type[Scorer]:
    """A stored metric of the user's own is scored from its rows, with no function."""
    if "own" not in table.settings:
        return scorer_class(table.metric)
    return _new_scorer(table.metric, table.settings["own"])


class Audio(Mapping[str, Any]):
    """A clip as a metric gets it. Its samples are read when they are asked for.

    As in ``datasets``, it has "array", "sampling_rate" and "path".
    """

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self.path = clip.name or None
        self.sampling_rate = clip.facts().rate
        self.duration = clip.facts().duration

    @property
    def array(self) -> Samples:
        return self.samples()

    def samples(self, rate: int | None = None) -> Samples:
        """Mono float32 samples at ``rate``, or at the clip's own."""
        return self._clip.samples(rate).copy()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.samples().astype(dtype or "float32", copy=False)

    def __getitem__(self, name: str) -> Any:
        if name not in list(self):
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(("array", "sampling_rate", "path"))

    def __len__(self) -> int:
        # The length of a mapping would pass for a number of samples, and give a wrong score.
        raise TypeError("a clip has no len(): use audio.duration, or len(audio.array)")

    def __bool__(self) -> bool:
        return True


class _Made(ABCMeta):
    """Of a class that is made as the program runs, which pickle cannot find by its name."""


class OwnMetric(Scorer):
    """A row holds a sum and a count for each key, so a function may leave a key out."""

    # What a run stores of the definition: its key, its direction and its summary.
    definition: ClassVar[Mapping[str, Any]]
    # Not set in a stored run, nor for a column.
    function: ClassVar[UserFunction | None] = None
    # The parameters that are no columns: the item's id and its language.
    context: ClassVar[tuple[str, ...]] = ()
    # The keys that it has given so far. A training loop needs them when every item is skipped.
    shown: ClassVar[set[str]]

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        better = cls.definition["better"]
        named = list(better) if isinstance(better, Mapping) else [cls.definition["key"]]
        return tuple(
            Key(key, cls.summary, better.get(key) if isinstance(better, Mapping) else better)
            for key in sorted(fields or cls.shown) or named
        )

    def signature(self) -> Mapping[str, Any]:
        if self.function is None:
            return {"column": self.name}
        return {"function": self.function.spelling}

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "own": self.definition}

    def functions(self) -> list[UserFunction]:
        return [self.function] if self.function else []

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        return each_item(items, self._row)

    def score(self, totals: Totals) -> dict[str, float]:
        self.shown.update(totals)
        return {key: ratio(*totals[key]) for key in sorted(totals)}

    def promised_keys(self) -> list[str]:
        return [key.name for key in self.keys_of(())]

    def _row(self, item: Item) -> Row:
        if self.function is None:
            return Row({self.definition["key"]: (item[self.inputs[0].name], 1)})
        cells = {name: item[name] for name in self.columns}
        given = {name: Audio(c) if isinstance(c, Clip) else c for name, c in cells.items()}
        context = {"id": item["id"], "lang": self.options["lang"]}
        returned = self.function(**given, **{name: context[name] for name in self.context})
        values = returned if isinstance(returned, Mapping) else {self.definition["key"]: returned}
        if not values:
            raise BadItem(f"{self.name} returned an empty dict")
        for key, value in values.items():
            if not isinstance(key, str) or not key.isprintable() or not key.strip():
                raise BadItem(f"{self.name} returned the key {key!r:.40}, which is not a name")
            if isinstance(value, str) or not math.isfinite(_as_float(value)):
                which = f" for {key}" if values is returned else ""
                raise BadItem(f"{self.name} returned {value!r:.40}{which}, not a finite number")
        return Row({key: (_as_float(value), 1) for key, value in values.items()})


def _function_scorer(function: Callable[..., Any]) -> type[Scorer]:
    own = UserFunction.of(function)
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    # What functools.partial has bound is the user's choice, and no column may replace it.
    inner = inspect.unwrap(function)
    bound = inner.keywords if isinstance(inner, functools.partial) else {}
    declared = inspect.signature(function).parameters.values()
    parameters = [p for p in declared if p.kind in kinds and p.name not in bound]
    context = tuple(p.name for p in parameters if p.name in ("id", "lang"))
    inputs = tuple(
        _input(p.name, AUDIO if meaning(p.name) in AUDIO_COLUMNS else _CELL, p.default is p.empty)
        for p in parameters
        if p.name not in context
    )
    if not inputs:
        raise OptionError(f"The metric {own.name} needs a parameter that names a column.")
    documented = inspect.getdoc(function) if inspect.isroutine(function) else None
    definition = {
        "key": own.name,
        "better": getattr(function, "better", None),
        "summary": (documented or f"mean of the function {own.name}").splitlines()[0],
    }
    return _new_scorer(
        own.name,
        definition,
        function=own,
        inputs=inputs,
        context=context,
        language_from=tuple(wanted.name for wanted in inputs) if "lang" in context else (),
        uses_model=any(wanted.kind is AUDIO for wanted in inputs),
    )


def _column_scorer(column: str) -> type[Scorer]:
    if not column:
        raise OptionError(f"{COLUMN_PREFIX} needs the name of a column, as in {COLUMN_PREFIX}mos.")
    definition = {"key": column, "better": None, "summary": f"mean of the column {column}"}
    return _new_scorer(column, definition, inputs=(_input(column, _NUMBER, True),))


def _new_scorer(name: str, definition: Mapping[str, Any], **declared: Any) -> type[Scorer]:
    # The name is also that of the files that hold its rows.
    safe = re.sub(r"\W+", "_", name)
    base = {"inputs": (), "keys": (), "summary": definition["summary"], "definition": definition}
    made = _Made(safe, (OwnMetric,), {"name": safe, "shown": set(), **base, **declared})
    return cast("type[Scorer]", made)


def _made_again(scorer: Any) -> tuple[Any, ...]:
    if scorer.function:
        return _function_scorer, (scorer.function.call,)
    if scorer.inputs:
        return _column_scorer, (scorer.definition["key"],)
    return _new_scorer, (scorer.name, scorer.definition)


copyreg.pickle(_Made, _made_again)


def _input(name: str, kind: Kind, required: bool) -> Input:
    """Tables are read under our names for their columns, and the user may know only theirs."""
    ours = usual_name(name)
    generic = dict(zip(AUDIO_COLUMNS, EITHER_KIND, strict=True)).get(ours)
    return Input(name, kind, tuple(n for n in (ours, generic) if n and n != name), required)


def _read_cell(cell: Any, options: Options) -> Any:
    if resembles_clip(cell):
        return AUDIO.read(cell, options)
    if isinstance(cell, float) and math.isnan(cell):
        raise BadItem("is NaN")
    return str(cell) if isinstance(cell, FileName) else cell


def _read_number(cell: Any, options: Options) -> float:
    if not math.isfinite(number := _as_float(cell)):
        raise BadItem("is empty" if cell == "" else f"is {cell!r:.40}, not a finite number")
    return number


def _as_float(value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return math.nan


_CELL = Kind(
    "cell",
    _read_cell,
    lambda value: isinstance(value, Clip) and value.facts(),
    options=AUDIO.options,
)
_NUMBER = Kind("number", _read_number)
