"""A user's Scorer subclass as a metric. What it raises or returns wrongly is never a score."""

import inspect
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar

import numpy as np

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, InputError, ModelError, OptionError, SpeechgaugeError
from speechgauge.core.formulas import read_formula
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import COUNTED, Row, Totals
from speechgauge.core.scorer import Input, Item, Key, Scorer
from speechgauge.core.user_code import describe
from speechgauge.metrics.own.cells import for_the_user, named_input, numbers_in
from speechgauge.metrics.own.made import OwnScorer, Recipe, as_a_name, make_scorer

# The methods that stored rows are scored with. A class that has one is needed for its runs.
_FOR_STORED_ROWS = ("score", "score_item", "notes", "complete_signature", "title_of", "keys_of")
# A run has settings of its own by these names.
_RESERVED_OPTIONS = {"by", "resample_by", "code", "own", "lang_found", "reads", "formula", "scorer"}


class Guard(OwnScorer):
    """Stands before the user's class among the bases, so ``super()`` is the user's."""

    # The inputs that were given by name alone, which get cells as a function's parameters do.
    plain_inputs: ClassVar[tuple[str, ...]] = ()

    def signature(self) -> Mapping[str, Any]:
        assert self.users_code is not None
        kind = "scorer" if isinstance(self.users_code.call, type) else "function"
        formulas = {key.name: "".join(key.formula.split()) for key in self.keys if key.formula}
        return {kind: self.users_code.spelling, "formula": formulas or None, **super().signature()}

    def check(self, item: Item) -> None:
        UserFunction(super().check, self.name)(for_the_user(item, self.plain_inputs))

    def prepare(self, items: Iterable[Item]) -> None:
        _called(self, super().prepare, (for_the_user(item, self.plain_inputs) for item in items))

    def row(self, item: Item) -> Row:
        return UserFunction(super().row, self.name)(item)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        given = [for_the_user(item, self.plain_inputs) for item in items]
        rows = _called(self, super().measure, given)
        if not isinstance(rows, Sequence) or len(rows) != len(items):
            raise ModelError(f"{self.name}'s measure must return a list with a row for each item.")
        checked: list[Row | BadItem] = []
        for row in rows:
            try:
                checked.append(row if isinstance(row, BadItem) else _checked(self, row))
            except BadItem as problem:
                checked.append(problem)
        return checked

    def score(self, totals: Totals) -> dict[str, float]:
        return _scores(self, super().score, totals)

    def score_item(self, row: Totals) -> dict[str, float]:
        return _scores(self, super().score_item, row)

    def notes(self, totals: Totals) -> Any:
        return _called(self, super().notes, totals) if totals[COUNTED] else []


def class_scorer(given: type[Scorer]) -> type[Scorer]:
    return guarded(given, UserFunction.of(given), (class_scorer, (given,)))


def guarded(given: type[Scorer], code: UserFunction, recipe: Recipe) -> type[Scorer]:
    _require_complete(given)
    name = name_of(given)
    named: Sequence[Any] = given.inputs
    inputs = tuple(named_input(own) if isinstance(own, str) else own for own in named)
    summary = vars(given).get("summary") or (given.__doc__ or name).strip().partition("\n")[0]
    keys = tuple(replace(key, meaning=key.meaning or key.formula or summary) for key in given.keys)
    definition = {"summary": summary, "keys": [*map(asdict, keys)], "headlines": [*given.headlines]}
    if any(_overrides(given, method) for method in _FOR_STORED_ROWS):
        definition["class"] = code.spelling
    return make_scorer(
        name,
        (Guard, given),
        recipe,
        definition=definition,
        users_code=code,
        keys=keys,
        inputs=inputs,
        plain_inputs=tuple(own for own in named if isinstance(own, str)),
        uses_model=given.uses_model or any(wanted.kind is AUDIO for wanted in inputs),
    )


def name_of(given: type[Scorer]) -> str:
    """As it declares, or else as the class is called: WordGap gives word_gap."""
    spelled = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", given.__name__).lower()
    return as_a_name(vars(given).get("name") or spelled)


def _checked(scorer: Scorer, returned: Any) -> Row:
    if not isinstance(returned, Row | Mapping):
        raise BadItem(f"{scorer.name} returned {returned!r:.40}, not a dict of numbers")
    row = returned if isinstance(returned, Row) else Row(returned)
    formulas = [read_formula(key.formula) for key in scorer.keys if key.formula]
    needed = [name for formula in formulas for name in formula.names]
    if row.values and (missing := [name for name in needed if name not in row.values]):
        raise BadItem(f"{scorer.name} returned no {missing[0]}, which its formula needs")
    vectors = {n: v for n, v in row.values.items() if n not in needed and _is_vector(v)}
    numbers = numbers_in({n: v for n, v in row.values.items() if n not in vectors}, scorer.name)
    try:
        # Through JSON now, so that they are the same when a stored run gives them back.
        details = json.loads(json.dumps(dict(row.details)))
    except (TypeError, ValueError) as error:
        raise BadItem(f"{scorer.name} returned details that JSON cannot hold: {error}") from None
    return Row({**numbers, **vectors, COUNTED: bool(row.values)}, details)


def _scores(scorer: Scorer, formula: Callable[[Totals], Any], totals: Totals) -> dict[str, float]:
    if not totals[COUNTED]:
        return {key.name: 0 if key.count else math.nan for key in scorer.keys}
    # With numpy's numbers, a division by 0 leaves only its own score undefined.
    with np.errstate(all="ignore"):
        scores = _called(scorer, formula, {name: np.float64(n) for name, n in totals.items()})
    declared = [key.name for key in scorer.keys]
    if not isinstance(scores, Mapping) or not scores or scores.keys() - declared:
        raise InputError(
            f"{scorer.name}'s score must return a dict with its keys, {', '.join(declared)}, "
            f"not {scores!r:.80}."
        )
    numbers = _called(scorer, lambda: {key: float(value) for key, value in scores.items()})
    return {key: n if math.isfinite(n) else math.nan for key, n in numbers.items()}


def _called(scorer: Scorer, method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except SpeechgaugeError:
        raise
    except Exception as error:
        raise ModelError(f"{scorer.name} raised {describe(error)}.") from error


def _require_complete(given: type[Scorer]) -> None:
    name = given.__name__
    inputs, keys = getattr(given, "inputs", None), getattr(given, "keys", None)
    if not _is_list_of(inputs, str, Input):
        raise OptionError(f'{name} needs inputs: a list of columns, such as ["predictions"].')
    if not _is_list_of(keys, Key):
        raise OptionError(f"{name} needs keys: a list with a speechgauge.Key for each score.")
    if not (_overrides(given, "row") or _overrides(given, "measure")):
        raise OptionError(f"{name} needs a method row(self, item), which returns its numbers.")
    for key in given.keys:
        if key.better not in ("higher", "lower", None):
            raise OptionError(f'In {key.name}, better is "higher" or "lower", not {key.better!r}.')
        if bool(key.formula) == _overrides(given, "score"):
            raise OptionError(
                f"{name} needs either a formula in every key or a method score(self, totals)."
            )
        if key.formula:
            read_formula(key.formula)
    if taken := given.own_options.keys() & _RESERVED_OPTIONS:
        raise OptionError(f"{name} cannot have an option called {taken.pop()}. Rename it.")
    try:
        inspect.signature(given).bind({}, {})
    except TypeError:
        raise OptionError(f"{name}'s __init__ must take (self, options, columns).") from None


def _overrides(given: type[Scorer], method: str) -> bool:
    return inspect.getattr_static(given, method) is not vars(Scorer)[method]


def _is_list_of(entries: Any, *kinds: type) -> bool:
    is_list = isinstance(entries, list | tuple) and len(entries) > 0
    return is_list and all(isinstance(entry, kinds) for entry in entries)


def _is_vector(value: Any) -> bool:
    try:
        return np.ndim(value) == 1 and bool(np.isfinite(value).all())
    except (TypeError, ValueError, RuntimeError):
        return False
