"""A user's function of one item as a metric. Its parameters name the columns that it reads."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.formulas import read_formula
from speechgauge.core.functions import UserFunction
from speechgauge.core.scorer import Better, Item, Key, Scorer
from speechgauge.metrics.own.cells import for_the_user, named_input, numbers_in
from speechgauge.metrics.own.classes import guarded
from speechgauge.metrics.own.means import mean_scorer

F = TypeVar("F", bound=Callable[..., Any])

# The parameters that are no columns.
_CONTEXT = ("id", "lang")


def define_metric(
    function: F | None = None,
    /,
    *,
    better: Better | Mapping[str, Better] | None = None,
    formula: str | Mapping[str, str] | None = None,
    name: str | None = None,
    version: object = None,
) -> Any:
    """Mark a function as a metric. Its parameters name the columns that it reads.

    It gets one item, and returns a number or a dict of numbers. A score is their mean or, with a
    ``formula`` such as "errors / words", that of their sums. ``{}`` leaves the item out.
    ``better`` is "higher" or "lower". It and ``formula`` can be dicts by key. With a ``version``,
    a run folder may reuse the function's rows: change it whenever the function changes.
    """
    directions = better.values() if isinstance(better, Mapping) else [better]
    if any(direction not in ("higher", "lower", None) for direction in directions):
        raise OptionError(f'better is "higher" or "lower", or a dict of those, not {better!r}.')
    if formula is not None:
        for text in formula.values() if formula and isinstance(formula, Mapping) else [formula]:
            read_formula(text)

    def mark(function: F) -> Callable[..., Any]:
        if not callable(function) or isinstance(function, type):
            raise OptionError(f"define_metric takes a function, not {function!r}. Write better=.")

        @functools.wraps(function)
        def metric(*arguments: Any, **named: Any) -> Any:
            return function(*arguments, **named)

        own = UserFunction.of(function)
        metric.__name__ = name or own.name
        chosen = own.version if version is None else version
        vars(metric).update(better=better, formula=formula, version=chosen)
        return metric

    return mark if function is None else mark(function)


def function_scorer(function: Callable[..., Any]) -> type[Scorer]:
    own, parameters = UserFunction.of(function), _parameters(function)
    inputs = tuple(named_input(*own) for own in parameters.items() if own[0] not in _CONTEXT)
    if not inputs:
        raise OptionError(f"The metric {own.name} needs a parameter that names a column.")
    better, formula = getattr(function, "better", None), getattr(function, "formula", None)

    def numbers(scorer: Scorer, item: Item) -> dict[str, float]:
        given = {**for_the_user(item, parameters), "lang": scorer.options["lang"]}
        returned = own(**{name: given[name] for name in parameters if name in given})
        if formula and not isinstance(returned, Mapping):
            raise BadItem(f"{own.name} returned {returned!r:.40}, and its formula needs a dict")
        named = returned if isinstance(returned, Mapping) else {own.name: returned}
        return numbers_in(named, own.name)

    declared = {
        "inputs": inputs,
        "language_from": tuple(wanted.name for wanted in inputs) if "lang" in parameters else (),
        # A function makes what it likes of the language.
        "checks_script": False,
        "uses_model": any(wanted.kind is AUDIO for wanted in inputs),
    }
    documented = inspect.getdoc(function) if inspect.isroutine(function) else None
    summary, recipe = (documented or "").partition("\n")[0], (function_scorer, (function,))
    if not formula:
        summary = summary or f"mean of the function {own.name}"
        definition = {"key": own.name, "better": better, "summary": summary}
        return mean_scorer(
            own.name, definition, recipe, users_code=own, numbers=numbers, **declared
        )
    formulas = formula if isinstance(formula, Mapping) else {own.name: formula}
    directions = better if isinstance(better, Mapping) else dict.fromkeys(formulas, better)
    if others := directions.keys() - formulas.keys():
        raise OptionError(f"better names {others.pop()!r}, for which {own.name} has no formula.")
    keys = [
        Key(n, summary or text, directions.get(n), formula=text) for n, text in formulas.items()
    ]
    declared.update(name=own.name, summary=summary, keys=keys, row=numbers)
    return guarded(type(own.name, (Scorer,), {**declared, "__module__": __name__}), own, recipe)


def _parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """Each one's name, and its default."""
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    # What functools.partial has bound is the user's choice, and no column may replace it.
    inner = inspect.unwrap(function)
    bound = inner.keywords if isinstance(inner, functools.partial) else {}
    declared = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in declared if p.kind in kinds and p.name not in bound}
