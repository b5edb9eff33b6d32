"""``load`` and ``combine``: the modules without a checkout or the Hub."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import evaluate

from speechgauge.core.errors import InputError, OptionError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer, labelled
from speechgauge.inputs.in_memory import snapshot
from speechgauge.metrics.own.finding import scorer_for
from speechgauge.metrics.registry import parse_options, users_options
from speechgauge.modules.arguments import column_names, is_ours, scorers_of
from speechgauge.modules.base import (
    EVALUATE_ARGUMENTS,
    SpeechgaugeMetric,
    one_item,
    only_columns,
    split_arguments,
)
from speechgauge.modules.computing import abandoned_on_error, compute_together
from speechgauge.modules.pending import Columns
from speechgauge.runs.request import as_metric
from speechgauge.runs.resolving import require_its_own


class Combined(evaluate.CombinedEvaluations):
    """Modules from elsewhere may be among ours. They get their declared columns and no options."""

    def __init__(self, modules: list[Any] | dict[str, Any], force_prefix: bool = False) -> None:
        super().__init__(modules, force_prefix=force_prefix)
        self._ours = [m for m in self.evaluation_modules if isinstance(m, SpeechgaugeMetric)]
        self._others = [m for m in self.evaluation_modules if m not in self._ours]
        self._batches_for_others: list[Columns] = []
        labels = twin_labels(self, self._ours)
        names = [labelled(label, own.name) for label, own in zip(labels, self._ours, strict=True)]
        for name, module in zip(names, self._ours, strict=True):
            module.pending.beside = [other for other in names if other != name]

    def add(self, prediction: Any = None, reference: Any = None, **columns: Any) -> None:
        """Store one item in every module, or in none."""
        self.add_batch(**one_item(self._ours, prediction, reference, columns))

    def add_batch(self, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Store items in every module, or in none."""
        batch = only_columns(self.evaluation_modules, predictions, references, columns)
        staged = [module.pending.stage(batch, module.options) for module in self._ours]
        for module in self._others:
            _inputs(module, [batch])
        for module, cells in zip(self._ours, staged, strict=True):
            module.pending.extend(cells)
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
            own = compute_together(self._ours, columns, options, twin_labels(self, self._ours))
            results = dict(zip(self._ours, own, strict=True))
            for module, given in zip(self._others, inputs, strict=True):
                results[module] = module.compute(
                    **given, **_options_for(module, self._ours, options)
                )
        finally:
            self.reset()
        ordered = [results[module] for module in self.evaluation_modules]
        return None if None in ordered else self._merge_results(ordered)

    def reset(self) -> None:
        """Forget the stored items."""
        self._batches_for_others = []
        for module in self._ours:
            module.reset()


def twin_labels(evaluation: Any, modules: Sequence[Any]) -> list[str]:
    """For these modules of a combined evaluation: none, unless two are of one metric.

    Such a one is known by its key in the dict that was combined, or else by its place.
    """
    every = getattr(evaluation, "evaluation_modules", [evaluation])
    keys = [*map(str, getattr(evaluation, "evaluation_module_names", [""]))]
    labels = {
        id(m): k if keys.count(k) == 1 else str(at)
        for at, (m, k) in enumerate(zip(every, keys, strict=True))
    }
    names = [module.name for module in modules]
    return [labels[id(module)] if names.count(module.name) > 1 else "" for module in modules]


def _options_for(module: Any, beside: Sequence[Any], options: Options) -> Options:
    """A module from elsewhere gets none, and one of ours none that a user's other scorer has."""
    if not is_ours(module):
        return {}
    return _without_others(module.scorer_class, scorers_of(beside), options)


def _without_others(
    scorer: type[Scorer], every: Sequence[type[Scorer]], options: Options
) -> Options:
    others = users_options(every).keys() - scorer.own_options.keys()
    return {name: value for name, value in options.items() if name not in others}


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

    ``name`` can also be ``"column:NAME"``, or the user's own function or Scorer subclass.
    """
    return Module(scorer_for(name), **options)


def combine(
    modules: Sequence[Any] | Mapping[str, Any], force_prefix: bool = False, **options: Any
) -> Combined:
    """Several modules as one. Each is what ``load`` takes, alone or with a dict of its own
    options, or a loaded module.

    ``options`` go to a copy of a loaded module, and do not replace those that it was loaded with.
    In a dict, the keys become prefixes of result keys that would otherwise clash.
    """
    if isinstance(modules, str) or not modules:
        raise OptionError(f"combine takes a list of modules, not {modules!r}.")
    given = [*map(as_metric, modules.values() if isinstance(modules, Mapping) else modules)]
    found = [m.given if hasattr(m.given, "compute") else scorer_for(m.given) for m in given]
    scorers = [*(own for own in found if isinstance(own, type)), *scorers_of(found)]
    # Here too, as modules from elsewhere never see them.
    stock = {*EVALUATE_ARGUMENTS, "columns"}
    parse_options({name: v for name, v in options.items() if name not in stock}, scorers)

    def loaded(module: Any, own: Options) -> Any:
        if isinstance(module, type):
            require_its_own(module, own)
            made = Module(module, **_without_others(module, scorers, options))
            made.pinned_options = parse_options(own, [module])
            return made
        if own:
            raise OptionError(f"{module.name} is loaded already. Give its options to load.")
        if options and is_ours(module):
            module = copy.deepcopy(module)
            wanted = _without_others(module.scorer_class, scorers, options)
            shared = Module(module.scorer_class, **wanted).options
            # A module from the Hub knows a function only in its own copy of the wrapper.
            if functions := {name: value for name, value in shared.items() if callable(value)}:
                shared = {**shared, **module.parse_options(functions)}
            module.options = {**shared, **module.options}
        return module

    every = [loaded(module, metric.options) for module, metric in zip(found, given, strict=True)]
    if isinstance(modules, Mapping):
        return Combined(dict(zip(modules, every, strict=True)), force_prefix)
    if any(metric.label for metric in given):
        raise OptionError('combine takes labels as the keys of a dict: {"LABEL": "NAME", ...}.')
    return Combined(every, force_prefix)
