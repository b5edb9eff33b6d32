"""``compute_metrics`` for a ``Seq2SeqTrainer``."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import InputError
from speechgauge.core.options.table import parse_options
from speechgauge.models.loaded import park_models
from speechgauge.models.torch_tools import undisturbed
from speechgauge.modules.combined import is_ours
from speechgauge.modules.loading import combine


def make_compute_metrics(
    tokenizer: Any, evaluation: Any, *, offload: bool = False, **arguments: Any
) -> Callable[[Any], dict[str, float]]:
    """A function that decodes generated ids and labels, and returns the numbers of their scores.

    ``evaluation`` is a module, a combined evaluation or a list of names. ``arguments`` go to its
    ``compute``: options, or further columns such as ``sources``. ``offload`` moves scoring models
    off the GPU after each evaluation.
    """
    evaluation = as_evaluation(evaluation)
    if all(map(is_ours, getattr(evaluation, "evaluation_modules", [evaluation]))):
        # Now, and not hours later at the first evaluation.
        parse_options({name: value for name, value in arguments.items() if name not in COLUMNS})

    def decode(ids: Any) -> list[str]:
        ids = np.asarray(ids[0] if isinstance(ids, tuple) else ids)
        if ids.ndim != 2 or ids.dtype.kind not in "iu":
            raise InputError(
                "compute_metrics was given logits, not generated ids. "
                "Set predict_with_generate=True in Seq2SeqTrainingArguments."
            )
        # The Trainer pads predictions, as well as labels, with -100.
        rows = [row[row >= 0].tolist() for row in ids]
        return [text.strip() for text in tokenizer.batch_decode(rows, skip_special_tokens=True)]

    def compute_metrics(output: Any) -> dict[str, float]:
        predictions, references = decode(output.predictions), decode(output.label_ids)
        with undisturbed():
            scores = evaluation.compute(
                **{"predictions": predictions, "references": references, **arguments}
            )
        if offload:
            park_models()
        return only_numbers(scores)

    return compute_metrics


def as_evaluation(evaluation: Any) -> Any:
    if isinstance(evaluation, str):
        evaluation = [evaluation]
    return evaluation if hasattr(evaluation, "compute") else combine(evaluation)


def only_numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """Trackers refuse strings and lists, and an array breaks the saving of a checkpoint."""
    return {
        key: int(value) if isinstance(value, numbers.Integral) else float(value)
        for key, value in scores.items()
        if isinstance(value, numbers.Real)
    }
