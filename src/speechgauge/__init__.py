"""Scores for translation and speech that are right, repeatable and explained."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from speechgauge.core.errors import (
    BadItemsError,
    InputError,
    MissingDependencyError,
    ModelError,
    OptionError,
    SpeechgaugeError,
    SpeechgaugeWarning,
)
from speechgauge.core.version import __version__

if _TYPE_CHECKING:
    from speechgauge.api.comparing import table
    from speechgauge.api.scoring import compare, open_run, score, write_report
    from speechgauge.comparing.differences import Comparison
    from speechgauge.data.loading import list_datasets, load_dataset
    from speechgauge.metrics.own.functions import define_metric
    from speechgauge.metrics.registry import list_metrics
    from speechgauge.modules.loading import combine, load
    from speechgauge.runs.run import Run

__all__ = [
    "BadItemsError",
    "Comparison",
    "InputError",
    "MissingDependencyError",
    "ModelError",
    "OptionError",
    "Run",
    "SpeechgaugeError",
    "SpeechgaugeWarning",
    "__version__",
    "combine",
    "compare",
    "define_metric",
    "list_datasets",
    "list_metrics",
    "load",
    "load_dataset",
    "open_run",
    "score",
    "table",
    "write_report",
]

# Imported on first use: evaluate takes seconds to import, and the command never needs it.
_LAZY = {
    **dict.fromkeys(("compare", "open_run", "score", "write_report"), "speechgauge.api.scoring"),
    "table": "speechgauge.api.comparing",
    "Comparison": "speechgauge.comparing.differences",
    "Run": "speechgauge.runs.run",
    "define_metric": "speechgauge.metrics.own.functions",
    "combine": "speechgauge.modules.loading",
    "list_datasets": "speechgauge.data.loading",
    "list_metrics": "speechgauge.metrics.registry",
    "load": "speechgauge.modules.loading",
    "load_dataset": "speechgauge.data.loading",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'speechgauge' has no attribute {name!r}")
    return getattr(_import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
