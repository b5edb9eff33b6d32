"""The scorer for whatever a user gives as a metric, and for the rows of a stored run."""

from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NoReturn

from speechgauge.core.errors import InputError, OptionError
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import Measurements, Totals
from speechgauge.core.scorer import Key, Scorer, labelled
from speechgauge.core.user_code import find_function, names_a_function
from speechgauge.metrics.own.classes import class_scorer, name_of
from speechgauge.metrics.own.functions import function_scorer
from speechgauge.metrics.own.guard import Guard
from speechgauge.metrics.own.made import Made, OwnScorer, make_scorer
from speechgauge.metrics.own.means import COLUMN_PREFIX, column_scorer, mean_scorer
from speechgauge.metrics.registry import scorer_class


class _WithoutItsClass(OwnScorer):
    """A run never runs code that it names, as it may come from anyone."""

    can_score = False

    def score(self, totals: Totals) -> NoReturn:
        needed = self.definition["class"]
        raise InputError(
            f"The scores of {self.name} are worked out by the class {needed}, as it was when the "
            f"run was scored. Give --scorer FILE.py:{needed.partition('@')[0]} or, in Python, "
            "import that class before you open the run. One that gives "
            "other scores now is passed over."
        )


def loaded_if_named(value: Any, imported: dict[str, ModuleType]) -> Any:
    """``file.py:name`` stands for that function or class. ``imported`` has the files run so far."""
    is_named = names_a_function(value) and not value.startswith(COLUMN_PREFIX)
    return find_function(value, imported) if is_named else value


def scorer_for(metric: Any, imported: dict[str, ModuleType] | None = None) -> type[Scorer]:
    """From a name, ``column:NAME``, ``file.py:name``, a function or a Scorer subclass."""
    metric = loaded_if_named(metric, {} if imported is None else imported)
    if isinstance(metric, str) and metric.startswith(COLUMN_PREFIX):
        return column_scorer(metric.removeprefix(COLUMN_PREFIX).strip())
    if isinstance(metric, str):
        return scorer_class(metric)
    if isinstance(metric, type) and issubclass(metric, Scorer):
        return metric if _is_ours(metric) else class_scorer(metric)
    if not callable(metric) or isinstance(metric, type):
        raise OptionError(
            "A metric is a name, column:NAME, a function or a subclass of speechgauge.Scorer, "
            f"not {metric!r:.80}."
        )
    return function_scorer(metric)


def scorer_of_table(table: Measurements, *, with_class: bool = True) -> type[Scorer]:
    """Where it needs a user's class, that is the latest of its name that this process defined."""
    name = table.metric.removeprefix(labelled(table.label, ""))
    if "own" not in table.settings:
        return scorer_class(name)
    definition = table.settings["own"]
    if "class" in definition and with_class:
        for given in reversed([own for own in _subclasses(Scorer) if not _is_ours(own)]):
            if (UserFunction.of(given).spelling, name_of(given)) == (definition["class"], name):
                return class_scorer(given)
    return _stored_scorer(name, definition)


def _stored_scorer(name: str, definition: Mapping[str, Any]) -> type[Scorer]:
    recipe = _stored_scorer, (name, definition)
    if "keys" not in definition:
        return mean_scorer(name, definition, recipe)
    known = vars(Key(""))
    keys = [Key(**{n: v for n, v in key.items() if n in known}) for key in definition["keys"]]
    return make_scorer(
        name,
        (_WithoutItsClass if "class" in definition else Guard,),
        recipe,
        definition=definition,
        keys=tuple(keys),
        headlines=tuple(definition["headlines"]),
    )


def _is_ours(scorer: type[Scorer]) -> bool:
    return isinstance(scorer, Made) or scorer.__module__.startswith("speechgauge.")


def _subclasses(base: type[Scorer]) -> Iterator[type[Scorer]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
