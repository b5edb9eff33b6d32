"""The scorer classes that are made as the program runs, around what a user wrote."""

import copyreg
import json
import os
import re
from abc import ABCMeta
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, cast

from speechgauge.core.errors import OptionError
from speechgauge.core.functions import UserFunction
from speechgauge.core.scorer import Scorer

# A function and the arguments with which it makes a class.
Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


class Made(ABCMeta):
    """Pickle cannot find such a class by its name, so it follows the recipe."""

    recipe: Recipe


copyreg.pickle(Made, lambda made: made.recipe)


class OwnScorer(Scorer):
    is_own = True
    # What a run stores, so that it opens without the user's code.
    definition: ClassVar[Mapping[str, Any]]
    # The user's function or class. A stored run has none, nor has a column.
    users_code: ClassVar[UserFunction | None] = None

    def settings(self) -> dict[str, Any]:
        try:
            stored = json.loads(json.dumps(super().settings(), default=os.fspath))
        except (TypeError, ValueError):
            raise OptionError(
                f"A run stores the options of {self.name}, so they must be texts, numbers or "
                "paths, or lists or dicts of those."
            ) from None
        return {**stored, "own": self.definition}

    def functions(self) -> list[UserFunction]:
        return [*super().functions(), *filter(None, [self.users_code])]


def make_scorer(
    name: str, bases: tuple[type, ...], recipe: Recipe, **declared: Any
) -> type[Scorer]:
    safe = as_a_name(name)
    summary = declared["definition"]["summary"]
    attributes = {"name": safe, "summary": summary, "inputs": (), "keys": (), **declared}
    made = Made(safe, bases, {**attributes, "__module__": __name__})
    made.recipe = recipe
    return cast("type[Scorer]", made)


def as_a_name(text: str) -> str:
    """A metric's name is also that of the files that hold its rows."""
    return re.sub(r"\W+", "_", text)
