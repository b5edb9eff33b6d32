"""``load`` and ``combine``: the modules without a checkout or the Hub."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import evaluate

from speechgauge.core.errors import InputError, OptionError
from speechgauge.core.scorer import Scorer
from speechgauge.inputs.in_memory import snapshot
from speechgauge.metrics.own.functions import scorer_for
from speechgauge.metrics.registry import parse_options
from speechgauge.modules.arguments import column_names, is_ours
from speechgauge.modules.base import (
    EVALUATE_ARGUMENTS,
    SpeechgaugeMetric,
    abandoned_on_error,
    compute_together,
    one_item,
    only_columns,
    split_arguments,
)
from speechgauge.modules.pending import Columns


class Combined(evaluate.CombinedEvaluations):
    """Modules from elsewhere may be among ours. They get their declared columns and no options."""

    def __init__(self, modules: list[Any] | dict[str, Any], force_prefix: bool = False) -> None:
        super().__init__(modules, force_prefix=force_prefix)
        self._ours = [m for m in self.evaluation_modules if isinstance(m, SpeechgaugeMetric)]
        self._others = [m for m in self.evaluation_modules if m not in self._ours]
        self._batches_for_others: list[Columns] = []

    def add(self, prediction: Any = None, reference: Any = None, **columns: Any) -> None:
        """Store one item in every module, or in none."""
        self.add_batch(**one_item(self._ours, prediction, reference, columns))

    def add_batch(self, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Store items in every module, or in none."""
        batch = only_columns(self.evaluation_modules, predictions, references, columns)
        staged = [module._stage(batch) for module in self._ours]
        for module in self._others:
            _inputs(module, [batch])
        for module, cells in zip(self._ours, staged, strict=True):
            module._store(cells)
        if self._others:
            self._batches_for_others.append(snapshot(batch))

    def compute(
        self, predictions: Any = None, references: Any = None, **arguments: Any
    ) -> dict[str, Any] | None:
        """Every module's result in one dict; None on processes other than 0."""
        try:
            with abandoned_on_error(self._ours):
                columns, options = split_arguments(
                    self.evaluation_modules, predictions, references, arguments
                )
                batches = [*self._batches_for_others, *([columns] if columns else [])]
                inputs = [_inputs(module, batches) for module in self._others]
            results = dict(
                zip(self._ours, compute_together(self._ours, columns, options), strict=True)
            )
            for module, given in zip(self._others, inputs, strict=True):
                results[module] = module.compute(**given, **(options if is_ours(module) else {}))
        finally:
            self.reset()
        ordered = [results[module] for module in self.evaluation_modules]
        return None if None in ordered else self._merge_results(ordered)

    def reset(self) -> None:
        """Forget the stored items."""
        self._batches_for_others = []
        for module in self._ours:
            module.reset()


def _inputs(module: Any, batches: list[Columns]) -> dict[str, list[Any]]:
    """One of ours from the Hub takes all of our columns, and any other those that it declares."""
    names = module._feature_names()
    if batches and is_ours(module):
        names = [name for name in batches[0] if name in ("lang", *column_names([module]))]
    for batch in batches:
        if missing := [name for name in names if name not in batch]:
            raise InputError(f"{module.name} needs the column {missing[0]}.")
    return {name: [cell for batch in batches for cell in batch[name]] for name in names}


class Module(SpeechgaugeMetric):
    """One class for every metric, as pickle finds a class by its name."""

    def __init__(self, scorer: type[Scorer], /, **options: Any) -> None:
        self._scorer_class = scorer
        super().__init__(**options)

    @property
    def scorer_class(self) -> type[Scorer]:
        return self._scorer_class


def load(name: Any, **options: Any) -> SpeechgaugeMetric:
    """The ``evaluate.Metric`` called ``name``. ``options`` hold for every ``compute``.

    ``name`` can also be ``"column:NAME"``, or the user's own function.
    """
    return Module(scorer_for(name), **options)


def combine(
    modules: Sequence[Any] | Mapping[str, Any], force_prefix: bool = False, **options: Any
) -> Combined:
    """Several modules as one. Each is what ``load`` takes, or a loaded module.

    ``options`` go to a copy of a loaded module, and do not replace those that it was loaded with.
    In a dict, the keys become prefixes of result keys that would otherwise clash.
    """
    if isinstance(modules, str) or not modules:
        raise OptionError(f"combine takes a list of modules, not {modules!r}.")
    # Here too, as modules from elsewhere never see them.
    parse_options({n: v for n, v in options.items() if n not in {*EVALUATE_ARGUMENTS, "columns"}})

    def loaded(module: Any) -> Any:
        if not hasattr(module, "compute"):
            return load(module, **options)
        if options and is_ours(module):
            module = copy.deepcopy(module)
            shared = Module(module.scorer_class, **options).options
            # A module from the Hub knows a function only in its own copy of the wrapper.
            if functions := {name: value for name, value in shared.items() if callable(value)}:
                shared = {**shared, **module.parse_options(functions)}
            module.options = {**shared, **module.options}
        return module

    if isinstance(modules, Mapping):
        return Combined(
            {prefix: loaded(module) for prefix, module in modules.items()}, force_prefix
        )
    return Combined([loaded(module) for module in modules], force_prefix)
