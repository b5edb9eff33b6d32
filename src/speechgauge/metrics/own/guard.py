"""What stands between the engine and a user's Scorer: what that gets wrong is never a score."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from speechgauge.core.errors import BadItem, InputError, ModelError, SpeechgaugeError
from speechgauge.core.formulas import read_formula
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import COUNTED, Row, Totals
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item, Scorer
from speechgauge.core.user_code import describe
from speechgauge.metrics.own.cells import for_the_user, numbers_in
from speechgauge.metrics.own.made import OwnScorer
from speechgauge.models.checkpoints import file_digest

_FOR_ANY_SUMS = (
    " score gets the sums of any few items: give every count in every row, even if it is 0, and "
    "return NaN for a score that is undefined."
)


class Guard(OwnScorer):
    """Stands before the user's class among the bases, so ``super()`` is the user's.

    Its helpers are functions, as a method's name could be one of the user's.
    """

    # The inputs that were given by name alone, which get cells as a function's parameters do.
    plain_inputs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        self.options, self.columns = options, columns
        self.shapes_so_far: dict[str, tuple[int, ...]] = {}
        _called(self, super().__init__, options, columns)

    def signature(self) -> Mapping[str, Any]:
        assert self.users_code is not None
        kind = "scorer" if isinstance(self.users_code.call, type) else "function"
        formulas = {key.name: "".join(key.formula.split()) for key in self.keys if key.formula}
        own = {name: _by_content(part) for name, part in super().signature().items()}
        return {kind: self.users_code.spelling, "formula": formulas or None, **own}

    def check(self, item: Item) -> None:
        UserFunction(super().check, self.name)(for_the_user(item, self.plain_inputs))

    def prepare(self, items: Iterable[Item]) -> None:
        _called(self, super().prepare, (for_the_user(item, self.plain_inputs) for item in items))

    def row(self, item: Item) -> Row:
        return UserFunction(super().row, self.name)(item)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        given = [for_the_user(item, self.plain_inputs) for item in items]
        checked: list[Row | BadItem] = []
        for row in _rows(self, super().measure, given):
            try:
                checked.append(row if isinstance(row, BadItem) else _checked(self, row))
            except BadItem as problem:
                checked.append(problem)
        return checked

    def score(self, totals: Totals) -> dict[str, float]:
        return _scores(self, super().score, totals)

    def score_item(self, row: Totals) -> dict[str, float]:
        try:
            return _scores(self, super().score_item, row)
        except ModelError as error:
            # As with the logarithm of one item's 0. Any other fault shows in the whole score.
            if isinstance(error.__cause__, ArithmeticError | ValueError):
                return {key.name: math.nan for key in self.keys}
            raise

    def notes(self, totals: Totals) -> Any:
        return _called(self, super().notes, totals) if totals[COUNTED] else []


def _by_content(value: Any) -> Any:
    """An option that names a file is signed by what the file holds."""
    is_named = isinstance(value, os.PathLike) or (isinstance(value, str) and Path(value).suffix)
    if is_named and os.path.isfile(value):  # noqa: PTH113
        return f"file@{file_digest(Path(value))[:12]}"
    return value


def _rows(scorer: Scorer, measure: Callable[..., Any], items: Sequence[Item]) -> Sequence[Any]:
    try:
        rows = _called(scorer, measure, items)
    except BadItem as problem:
        # It does not say which item it is about.
        if len(items) == 1:
            return [problem]
        return [row for item in items for row in _rows(scorer, measure, [item])]
    if not isinstance(rows, Sequence) or len(rows) != len(items):
        raise ModelError(f"{scorer.name}'s measure must return a list with a row for each item.")
    return rows


def _checked(scorer: Guard, returned: Any) -> Row:
    if not isinstance(returned, Row | Mapping):
        raise BadItem(f"{scorer.name} returned {returned!r:.40}, not a dict of numbers")
    row = returned if isinstance(returned, Row) else Row(returned)
    formulas = [read_formula(key.formula) for key in scorer.keys if key.formula]
    needed = [name for formula in formulas for name in formula.names]
    if row.values and (missing := [name for name in needed if name not in row.values]):
        raise BadItem(f"{scorer.name} returned no {missing[0]}, which its formula needs")
    vectors = {n: v for n, v in row.values.items() if n not in needed and _is_vector(v)}
    numbers = numbers_in({n: v for n, v in row.values.items() if n not in vectors}, scorer.name)
    for name in row.values:
        shape = np.shape(vectors[name]) if name in vectors else ()
        if scorer.shapes_so_far.setdefault(name, shape) != shape:
            raise BadItem(f"{scorer.name} returned a {name} of another length than before")
    try:
        # Through JSON now, so that they are the same when a stored run gives them back.
        details = json.loads(json.dumps(dict(row.details)))
    except (TypeError, ValueError) as error:
        raise BadItem(f"{scorer.name} returned details that JSON cannot hold: {error}") from None
    return Row({**numbers, **vectors, COUNTED: bool(row.values)}, details)


def _is_vector(value: Any) -> bool:
    try:
        return np.ndim(value) == 1 and bool(np.isfinite(value).all())
    except (TypeError, ValueError, RuntimeError):
        return False


def _scores(scorer: Scorer, formula: Callable[[Totals], Any], totals: Totals) -> dict[str, float]:
    if not totals[COUNTED]:
        return {key.name: 0 if key.count else math.nan for key in scorer.keys}
    # With numpy's numbers, a division by 0 leaves only its own score undefined.
    with np.errstate(all="ignore"):
        sums = {name: np.float64(n) for name, n in totals.items()}
        scores = _called(scorer, formula, sums, advice=_FOR_ANY_SUMS)
    declared = [key.name for key in scorer.keys]
    if not isinstance(scores, Mapping) or not scores or scores.keys() - declared:
        raise InputError(
            f"{scorer.name}'s score must return a dict with its keys, {', '.join(declared)}, "
            f"not {scores!r:.80}."
        )
    numbers = _called(scorer, lambda: {key: float(value) for key, value in scores.items()})
    return {key: n if math.isfinite(n) else math.nan for key, n in numbers.items()}


def _called(scorer: Scorer, method: Callable[..., Any], *arguments: Any, advice: str = "") -> Any:
    try:
        return method(*arguments)
    except SpeechgaugeError:
        raise
    except Exception as error:
        raise ModelError(f"{scorer.name} raised {describe(error)}.{advice}") from error
