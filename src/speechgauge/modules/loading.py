"""``load`` and ``combine``: the modules without a checkout or the Hub."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import OptionError
from speechgauge.core.scorer import Scorer
from speechgauge.metrics.registry import scorer_class
from speechgauge.modules.base import SpeechgaugeMetric
from speechgauge.modules.combined import Combined, is_ours


class Module(SpeechgaugeMetric):
    """One class for every metric, as pickle finds a class by its name."""

    def __init__(self, scorer: type[Scorer], /, **options: Any) -> None:
        self._scorer_class = scorer
        super().__init__(**options)

    @property
    def scorer_class(self) -> type[Scorer]:
        return self._scorer_class


def load(name: str, **options: Any) -> SpeechgaugeMetric:
    """The ``evaluate.Metric`` called ``name``. ``options`` hold for every ``compute``."""
    return Module(scorer_class(name), **options)


def combine(
    modules: Sequence[Any] | Mapping[str, Any], force_prefix: bool = False, **options: Any
) -> Combined:
    """Several modules as one. Each is a name or a loaded module.

    ``options`` go to a copy of a loaded module, and do not replace those that it was loaded with.
    In a dict, the keys become prefixes of result keys that would otherwise clash.
    """
    if isinstance(modules, str) or not modules:
        raise OptionError(f"combine takes a list of modules, not {modules!r}.")

    def loaded(module: Any) -> Any:
        if isinstance(module, str):
            return load(module, **options)
        if options and is_ours(module):
            module = copy.deepcopy(module)
            module.options = {**load(module.name, **options).options, **module.options}
        return module

    if isinstance(modules, Mapping):
        return Combined(
            {prefix: loaded(module) for prefix, module in modules.items()}, force_prefix
        )
    return Combined([loaded(module) for module in modules], force_prefix)
