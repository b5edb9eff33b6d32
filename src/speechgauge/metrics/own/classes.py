"""A user's Scorer subclass as a metric. What it declares is checked before it is used."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import OptionError
from speechgauge.core.formulas import read_formula
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Option, Parser, boolean, integer, list_of, number, string
from speechgauge.core.scorer import Input, Key, Scorer
from speechgauge.metrics.own.cells import named_input
from speechgauge.metrics.own.guard import Guard
from speechgauge.metrics.own.made import Recipe, as_a_name, make_scorer

# The methods that stored rows are scored with. A class that has one is needed for its runs.
_FOR_STORED_ROWS = ("score", "score_item", "notes", "complete_signature", "title_of", "keys_of")
# A run has settings of its own by these names.
_RESERVED_OPTIONS = {
    *("by", "resample_by", "takes"),
    *("code", "own", "lang_found", "reads", "formula", "scorer"),
}
# A command line gives text, of which bool("false") and list("a,b") would make the wrong value.
_PARSERS: dict[Any, Parser] = {
    bool: boolean,
    int: integer(),
    float: number(),
    list: list_of(string),
}


def class_scorer(given: type[Scorer]) -> type[Scorer]:
    # Else only the script would be read, and English would be "und".
    finds_language = {"has_language_rules": classmethod(lambda *_: True)}
    declared = {} if _overrides(given, "has_language_rules") else finds_language
    return guarded(given, UserFunction.of(given), (class_scorer, (given,)), **declared)


def guarded(
    given: type[Scorer], code: UserFunction, recipe: Recipe, **declared: Any
) -> type[Scorer]:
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
        own_options={
            name: replace(option, parse=_PARSERS.get(option.parse, option.parse))
            for name, option in given.own_options.items()
        },
        uses_model=given.uses_model or any(wanted.kind is AUDIO for wanted in inputs),
        **declared,
    )


def name_of(given: type[Scorer]) -> str:
    """As it declares, or else as the class is called: WordGap gives word_gap."""
    spelled = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", given.__name__).lower()
    return as_a_name(vars(given).get("name") or spelled)


def _require_complete(given: type[Scorer]) -> None:
    name = given.__name__
    inputs, keys = getattr(given, "inputs", None), getattr(given, "keys", None)
    if not _is_list_of(inputs, str, Input):
        raise OptionError(f'{name} needs inputs: a list of columns, such as ["predictions"].')
    if not _is_list_of(keys, Key):
        raise OptionError(f"{name} needs keys: a list with a speechgauge.Key for each score.")
    if len({key.name for key in given.keys}) < len(given.keys):
        raise OptionError(f"{name} has two keys of one name.")
    if not all(isinstance(option, Option) for option in given.own_options.values()):
        raise OptionError(f"Each of {name}'s own_options must be a speechgauge.Option.")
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
