"""``compute_metrics`` for a Trainer whose model writes text."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import evaluate
import numpy as np

from speechgauge.core.errors import InputError, OptionError, SpeechgaugeWarning
from speechgauge.inputs.in_memory import as_cells
from speechgauge.models.runtime import park_models, undisturbed
from speechgauge.modules.arguments import is_column, is_ours, meant_for, options_among
from speechgauge.modules.base import SpeechgaugeMetric, split_arguments
from speechgauge.modules.computing import compute_together
from speechgauge.modules.loading import Combined, twin_labels
from speechgauge.trainer.decoding import PASS_REFERENCES, Decoder, rows_of
from speechgauge.trainer.evaluation import (
    as_evaluation,
    merged,
    modules_of,
    only_numbers,
    our_modules,
    without_partial_scores,
)
from speechgauge.trainer.order import misfit
from speechgauge.trainer.processes import ranks_share_items


def make_compute_metrics(
    tokenizer: Any,
    evaluation: Any,
    *,
    offload: bool = False,
    in_order: bool = False,
    **arguments: Any,
) -> Callable[[Any], dict[str, float]]:
    """A function that decodes generated ids and labels, and returns the numbers of their scores.

    ``tokenizer`` can be a processor. ``evaluation`` is a module, a combined evaluation or a list
    of names. ``arguments`` go to its ``compute``: options, or columns such as ``references``,
    ``sources`` and ``lang``. ``offload`` moves scoring models off the GPU after each evaluation.
    ``in_order`` pairs the ``references`` with the items even where the labels are unlike them.
    """
    return _ComputeMetrics(tokenizer, as_evaluation(evaluation), offload, in_order, arguments)


class _ComputeMetrics:
    def __init__(
        self,
        tokenizer: Any,
        evaluation: Any,
        offload: bool,
        in_order: bool,
        arguments: dict[str, Any],
    ) -> None:
        if "predictions" in arguments:
            raise OptionError("make_compute_metrics takes no predictions: the model writes them.")
        self._tokenizer, self._evaluation, self._offload = tokenizer, evaluation, offload
        self._in_order, self._modules = in_order, modules_of(evaluation)
        self._columns = {
            name: as_cells(name, column)
            for name, column in arguments.items()
            if column is not None and is_column(self._modules, name, column)
        }
        self._options = {
            name: value
            for name, value in arguments.items()
            if not is_column(self._modules, name, value)
        }
        # Now, and not hours later at the first evaluation.
        if isinstance(evaluation, Combined):
            options_among(self._modules, self._options)
        for module in our_modules(evaluation):
            options_among([module], meant_for(module, self._modules, self._options))
        self._seen: set[tuple[str, ...]] = set()

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self._tokenizer)

    def __call__(self, output: Any) -> dict[str, float]:
        if ranks_share_items():
            raise InputError(
                "Under tensor, context or sequence parallelism the Trainer gives compute_metrics "
                "some items twice, and loses others. Use AudioEvaluationCallback, whose generate "
                'can return {"predictions": texts}.'
            )
        rows = rows_of(output.predictions)
        with undisturbed():
            references = self._references(output.label_ids)
            spelled = "\n".join(map(str, self._columns.get("references", ())))
            scores = self._scores(self._decoder.predictions(rows, spelled), references)
        if self._offload:
            park_models()
        return scores

    def _references(self, label_ids: Any) -> Sequence[Any]:
        given = self._columns.get("references")
        if label_ids is None:
            if given is None:
                raise InputError(f"The data set has no labels. {PASS_REFERENCES}")
            return given
        rows = rows_of(label_ids)
        labels = self._decoder.labels(rows)
        if given is None:
            self._decoder.require_whole(rows)
        if tuple(labels) not in self._seen:
            if self._seen and self._columns:
                raise self._unpaired("has other labels than the first evaluation had")
            if given is None:
                self._require_one_reading(labels)
            else:
                self._require_order(labels, given)
            self._seen.add(tuple(labels))
        return labels if given is None else given

    def _require_one_reading(self, labels: list[str]) -> None:
        """What a tokenizer loses does no harm where the metrics would set it aside anyway."""
        for lost, reading in self._decoder.other_readings(labels):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", SpeechgaugeWarning)
                own, other = self._scores(labels, labels), self._scores(labels, reading)
            if not np.allclose([*own.values()], [other.get(k, 0) for k in own], equal_nan=True):
                at = next(at for at, text in enumerate(labels) if text != reading[at])
                raise InputError(
                    f"The tokenizer does not keep {lost}, which changes the scores: the label of "
                    f"item {at} may be {labels[at]!r} or {reading[at]!r}. {PASS_REFERENCES}"
                )

    def _require_order(self, labels: list[str], references: Sequence[Any]) -> None:
        if len(labels) != len(references):
            raise self._unpaired(f"has {len(labels):,} items, not {len(references):,}")
        texts = [own if isinstance(own, list | tuple) and own else [own] for own in references]
        if self._in_order or not all(isinstance(text, str) for own in texts for text in own):
            return
        written = self._decoder.labels(self._decoder.ids([own[0] for own in texts]))
        if cause := misfit(labels, texts, written):
            raise self._unpaired(cause, " If they do belong together, give in_order=True.")

    def _unpaired(self, cause: str, remedy: str = "") -> InputError:
        names = " and ".join(f"{name}=" for name in self._columns)
        return InputError(
            f"This evaluation {cause}, so it cannot be paired with {names}. Evaluate one data set "
            "with each make_compute_metrics, in its own order: group_by_length shuffles it."
            + remedy
        )

    def _scores(self, predictions: list[str], references: Sequence[Any]) -> dict[str, float]:
        columns = {**self._columns, "predictions": predictions, "references": references}
        given = {**columns, **self._options}
        local = [module for module in self._modules if isinstance(module, SpeechgaugeMetric)]
        named = {
            n: v for module in local for n, v in meant_for(module, self._modules, given).items()
        }
        together = compute_together(
            local,
            *split_arguments(local, None, None, named),
            twin_labels(self._evaluation, local),
            defaults={"on_error": "skip"},
        )
        found = dict(zip(local, together, strict=True))
        results = [self._whole(m, found.get(m) or self._result(m, columns)) for m in self._modules]
        return only_numbers(merged(self._evaluation, results))

    def _whole(self, module: Any, scores: dict[str, Any]) -> dict[str, Any]:
        """Unless the user chose what a bad item does, it leaves the scores undefined."""
        if not is_ours(module) or self._options.get("on_error") or module.options.get("on_error"):
            return scores
        return without_partial_scores(module, scores)

    def _result(self, module: Any, columns: dict[str, Any]) -> dict[str, Any]:
        """Of a module from the Hub, or from elsewhere."""
        if is_ours(module):
            own = meant_for(module, self._modules, {**columns, **self._options})
            on_error = own.get("on_error") or module.options.get("on_error", "skip")
            return module.compute(**{**own, "on_error": on_error})
        if isinstance(self._evaluation, Combined) and isinstance(module, evaluate.EvaluationModule):
            return module.compute(
                **{n: columns[n] for n in module._feature_names() if n in columns}
            )
        return module.compute(**columns, **self._options)
