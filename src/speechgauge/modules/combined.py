"""A ``CombinedEvaluations`` that takes named columns, and is clean again after an error."""

from typing import Any

import evaluate

from speechgauge.core.errors import InputError
from speechgauge.modules.base import (
    SpeechgaugeMetric,
    abandoned_on_error,
    compute_together,
    one_item,
    only_columns,
    split_arguments,
)
from speechgauge.modules.columns import snapshot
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
        batch = only_columns(predictions, references, columns)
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
                columns, options = split_arguments(predictions, references, arguments)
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
    """One of ours from the Hub takes every column, and any other those that it declares."""
    names = batches[0] if batches and is_ours(module) else module._feature_names()
    for batch in batches:
        if missing := [name for name in names if name not in batch]:
            raise InputError(f"{module.name} needs the column {missing[0]}.")
    return {name: [cell for batch in batches for cell in batch[name]] for name in names}


def is_ours(module: Any) -> bool:
    """Also true of one from the Hub, which has its own copy of the base class."""
    return hasattr(module, "scorer_class")
