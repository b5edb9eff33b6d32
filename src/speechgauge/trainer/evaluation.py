"""The modules that a user asks a Trainer to score with, and the numbers that it can log."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import warn
from speechgauge.core.scorer import Scorer
from speechgauge.metrics.registry import scorer_class
from speechgauge.modules.arguments import is_ours
from speechgauge.modules.base import SpeechgaugeMetric
from speechgauge.modules.loading import combine


def as_evaluation(evaluation: Any) -> Any:
    """From a module, a combined evaluation, or what ``combine`` takes, alone or in a list."""
    if hasattr(evaluation, "compute"):
        return evaluation
    is_one = isinstance(evaluation, str) or callable(evaluation)
    return combine([evaluation] if is_one else evaluation)


def modules_of(evaluation: Any) -> list[Any]:
    return getattr(evaluation, "evaluation_modules", [evaluation])


def our_modules(evaluation: Any) -> list[Any]:
    return [module for module in modules_of(evaluation) if is_ours(module)]


def scorer_of(module: Any) -> type[Scorer]:
    """A module from the Hub has its own copies of our classes, so it is known by its name."""
    is_local = isinstance(module, SpeechgaugeMetric)
    return module.scorer_class if is_local else scorer_class(module.name)


def merged(evaluation: Any, results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From each module's result, the one that ``evaluation`` would give."""
    is_one = modules_of(evaluation)[0] is evaluation
    return dict(results[0]) if is_one else evaluation._merge_results(results)


def without_partial_scores(module: Any, scores: dict[str, Any]) -> dict[str, Any]:
    """A score of only the items that a model got right would flatter it. The count stays."""
    count = f"{module.name}_skipped"
    if not scores[count]:
        return scores
    warn(f'{module.name} has bad items, so it is logged as NaN. on_error="skip" scores the rest.')
    return {**dict.fromkeys(only_numbers(scores), math.nan), count: scores[count]}


def only_numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """Trackers refuse strings and lists, and an array breaks the saving of a checkpoint."""
    return {
        key: int(value) if isinstance(value, numbers.Integral) else float(value)
        for key, value in scores.items()
        if isinstance(value, numbers.Real)
    }
