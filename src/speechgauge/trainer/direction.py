"""Telling the Trainer which way a score is better."""

from typing import Any

from speechgauge.core.errors import needs
from speechgauge.core.scorer import Key
from speechgauge.metrics.registry import list_metrics, scorer_class

with needs("speech", "torch", "transformers", "accelerate"):
    from transformers import TrainerCallback


class ScoreDirectionCallback(TrainerCallback):
    """Sets ``greater_is_better=False`` when ``metric_for_best_model`` is one of our error scores.

    The Trainer takes any name but a loss as higher-is-better, and would keep the worst checkpoint.
    """

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        found = find_key(args.metric_for_best_model or "")
        if found is not None and found[1].better == "lower":
            args.greater_is_better = False


def find_key(logged: str) -> tuple[str, Key] | None:
    """The metric and key behind a logged name, which may have prefixes and an interval's end."""
    name = "_" + logged.removesuffix("_low").removesuffix("_high")
    matches = [
        (metric, key)
        for metric in list_metrics()
        for key in scorer_class(metric).keys
        if name.endswith(f"_{key.name}")
    ]
    return max(matches, key=lambda match: len(match[1].name), default=None)
