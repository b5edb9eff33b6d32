"""``load`` and ``combine``: the modules without a checkout or the Hub."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import OptionError
from speechgauge.metrics.registry import scorer_class
from speechgauge.modules.base import SpeechgaugeMetric
from speechgauge.modules.combined import Combined


def load(name: str, **options: Any) -> SpeechgaugeMetric:
    """The ``evaluate.Metric`` called ``name``. ``options`` hold for every ``compute``."""
    scorer = scorer_class(name)
    module_class = type(scorer.__name__, (SpeechgaugeMetric,), {"scorer_class": scorer})
    return module_class(**options)


def combine(
    modules: Sequence[Any] | Mapping[str, Any], force_prefix: bool = False, **options: Any
) -> Combined:
    """Several modules as one. Each is a name, which is loaded with ``options``, or a loaded module.

    In a dict, the keys become prefixes of result keys that would otherwise clash.
    """
    if isinstance(modules, str) or not modules:
        raise OptionError(f"combine takes a list of modules, not {modules!r}.")

    def loaded(module: Any) -> Any:
        if isinstance(module, str):
            return load(module, **options)
        if isinstance(module, SpeechgaugeMetric):
            module.options = {**load(module.name, **options).options, **module.options}
        return module

    if isinstance(modules, Mapping):
        return Combined(
            {prefix: loaded(module) for prefix, module in modules.items()}, force_prefix
        )
    return Combined([loaded(module) for module in modules], force_prefix)
