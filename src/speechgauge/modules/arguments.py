"""Whose an argument is: a column, an option, or meant for another module of the same call."""

import difflib
import inspect
import sys
import traceback
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import evaluate

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.options import COMMON_OPTIONS, Options
from speechgauge.core.scorer import Scorer
from speechgauge.inputs.in_memory import is_for_each_item
from speechgauge.inputs.padded import LENGTHS
from speechgauge.metrics.registry import known_options, parse_options, users_options

# "normalise" and "normalize" have 0.89.
_LIKENESS_OF_A_TYPO = 0.8


def is_ours(module: Any) -> bool:
    """Also true of one from the Hub, which has its own copy of the base class."""
    return hasattr(module, "scorer_class")


def scorers_of(modules: Iterable[Any]) -> list[type[Scorer]]:
    return [module.scorer_class for module in modules if is_ours(module)]


def column_names(modules: Sequence[Any]) -> list[str]:
    """Ours, and those that the user's own metrics and modules from elsewhere read."""
    return list(dict.fromkeys([*COLUMNS, *LENGTHS, *columns_read_by(modules)]))


def columns_read_by(modules: Sequence[Any]) -> list[str]:
    names = []
    for module in modules:
        if is_ours(module):
            names += [wanted.name for wanted in module.scorer_class.inputs]
        elif isinstance(module, evaluate.EvaluationModule):
            names += module._feature_names()
    return names


def is_column(modules: Sequence[Any], name: str, value: Any) -> bool:
    """``lang`` and ``keywords`` are columns where they have an entry for each item."""
    if name == "keywords" and not any(_has_own_keywords(module) for module in modules):
        return is_for_each_item(value)
    if name == "lang":
        return isinstance(value, Iterable) and not isinstance(value, str)
    return name in column_names(modules)


def _has_own_keywords(module: Any) -> bool:
    """A user's metric, or a module from elsewhere, may have any kind of column by that name."""
    if not is_ours(module):
        return (
            isinstance(module, evaluate.EvaluationModule) and "keywords" in module._feature_names()
        )
    scorer = module.scorer_class
    return "keywords" in {wanted.name for wanted in scorer.inputs} - scorer.own_options.keys()


def options_among(modules: Sequence[Any], named: Mapping[str, Any]) -> Options:
    """All that is no column, parsed. Any other name is refused."""
    given = {name: value for name, value in named.items() if not is_column(modules, name, value)}
    known = known_options(given, scorers_of(modules))
    for name in given:
        if name not in known:
            nearest = did_you_mean(name, [*known, *column_names(modules)])
            raise OptionError(f"Unknown option {name!r}. {nearest}")
    return parse_options(given, scorers_of(modules))


def combined_with(module: Any) -> Sequence[Any]:
    """The modules of the stock ``evaluate.combine`` that is calling this one, if one is.

    It sends every keyword to every module and tells them nothing, so only the stack shows it.
    """
    call = _stock_call(module, evaluate.CombinedEvaluations.compute)
    return call["self"].evaluation_modules if call else []


def require_lengths_passed_on(module: Any, named: Mapping[str, Any]) -> None:
    """The stock ``combine`` drops each keyword of a batch that the module has not declared."""
    if any(wanted.kind.name == "audio" for wanted in module.scorer_class.inputs):
        stock = evaluate.CombinedEvaluations
        given = _stock_call(module, stock.add, stock.add_batch).get("kwargs", {})
        if lost := [name for name in LENGTHS if name in given and name not in named]:
            raise OptionError(
                f"evaluate.combine does not pass {lost[0]} on. Load {module.name} with "
                f'"{lost[0]}" among its columns, or use speechgauge.combine.'
            )


def _stock_call(module: Any, *methods: Any) -> Mapping[str, Any]:
    """The variables of the call to one of these methods that has led to this module, if any."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if any(frame.f_code is method.__code__ for method in methods):
            return frame.f_locals if module in frame.f_locals["self"].evaluation_modules else {}
    return {}


def meant_for(module: Any, modules: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keywords that only others of ``modules`` read. A typo stays, to be refused."""
    own = [*COMMON_OPTIONS, "protocol", *module.scorer_class.own_options, *column_names([module])]
    others = [other for other in modules if other is not module]
    return {
        name: value
        for name, value in named.items()
        if name in own or not any(_takes(other, name, own) for other in others)
    }


def _takes(module: Any, name: str, ours: Sequence[str]) -> bool:
    if name in column_names([module]):
        return True
    if is_ours(module):
        return name in users_options([module.scorer_class])
    parameters = inspect.signature(getattr(module, "_compute", module.compute)).parameters
    if name in parameters or name in inspect.signature(module.compute).parameters:
        return True
    # With **kwargs it may read any name, but hardly one that is a letter away from ours.
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return is_open and not difflib.get_close_matches(name.lower(), ours, 1, _LIKENESS_OF_A_TYPO)
