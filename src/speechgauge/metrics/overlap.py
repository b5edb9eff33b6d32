"""BLEU and chrF as additive statistics, for every metric that reports them.

sacrebleu has no public way to get a segment's statistics, so this file alone uses its private
methods. The property tests pin them to its public results.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from speechgauge.core.errors import OptionError
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Scorer
from speechgauge.text.cells import TEXT, TEXTS
from speechgauge.text.tokenizers import default_tokenizer, get_tokenizer

BLEU_OPTION_NAMES = (
    "tokenize",
    "lowercase",
    "max_order",
    "weights",
    "smooth_method",
    "smooth_value",
    "effective_order",
)
CHRF_OPTION_NAMES = ("lowercase", "char_order", "word_order", "beta")


class BleuFormula:
    def __init__(self, options: Options) -> None:
        self._options = options
        weights = options["weights"]
        self._order = options["max_order"] or len(weights or range(4))
        if weights and (len(weights) != self._order or not sum(weights)):
            raise OptionError(
                f"weights must give one number for each of {self._order} n-gram orders, "
                f"not all 0; it is {weights}."
            )
        self.weights = [weight / sum(weights) for weight in weights] if weights else None

    @cached_property
    def _metric(self) -> Any:
        from sacrebleu.metrics import BLEU

        options = self._options
        metric = BLEU(
            tokenize="none",
            max_ngram_order=self._order,
            **{name: options[name] for name in ("lowercase", "smooth_method", "smooth_value")},
            effective_order=options["effective_order"],
        )
        metric.tokenizer = get_tokenizer(options["tokenize"] or default_tokenizer(options["lang"]))
        metric.tokenizer_signature = metric.tokenizer.signature()
        return metric

    def signature(self) -> dict[str, Any]:
        return {"order": self._order, "weights": self.weights, "bleu": _signature(self._metric)}

    def statistics(self, prediction: str, references: Sequence[str]) -> list[int]:
        return _statistics(self._metric, prediction, references)

    def score(self, statistics: Floats, *, sentence: bool = False) -> float:
        """A sentence is scored with effective order, as by sacrebleu's ``sentence_bleu``."""
        from sacrebleu.metrics import BLEU

        length, reference_length, *counts = statistics.tolist()
        effective = sentence or self._options["effective_order"]
        result = BLEU.compute_bleu(
            correct=counts[: self._order],
            total=counts[self._order :],
            sys_len=int(length),
            ref_len=int(reference_length),
            smooth_method=self._options["smooth_method"],
            smooth_value=self._options["smooth_value"],
            effective_order=effective,
            max_ngram_order=self._order,
        )
        if self.weights is None:
            return min(result.score, 100.0)
        orders = zip(self.weights, result.precisions, result.totals, strict=True)
        used = [(w, precision) for w, precision, total in orders if w and (total or not effective)]
        if not used or not all(precision for _, precision in used):
            return 0.0
        mean = sum(w * math.log(precision) for w, precision in used) / sum(w for w, _ in used)
        return min(result.bp * math.exp(mean), 100.0)


class ChrfFormula:
    def __init__(self, options: Options) -> None:
        from sacrebleu.metrics import CHRF

        self._metric = CHRF(**{name: options[name] for name in CHRF_OPTION_NAMES})

    def signature(self) -> dict[str, Any]:
        return {"beta": self._metric.beta, "chrf": _signature(self._metric)}

    def statistics(self, prediction: str, references: Sequence[str]) -> list[int]:
        return _statistics(self._metric, prediction, references)

    def score(self, statistics: Floats) -> float:
        return self._metric._compute_f_score(statistics.tolist())


class TextOverlap(Scorer):
    """What cjk_bleu and cjk_chrf share: a formula over a prediction and its references."""

    inputs = (Input("predictions", TEXT), Input("references", TEXTS))
    language_from = ("references", "predictions")
    formula: BleuFormula | ChrfFormula

    def signature(self) -> Mapping[str, Any]:
        return self.formula.signature()

    def measure(self, items: Sequence[Item]) -> list[Row]:
        return [
            Row(
                {
                    "ngrams": self.formula.statistics(item["predictions"], item["references"]),
                    **reference_counts(item["references"]),
                }
            )
            for item in items
        ]

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return with_reference_count(signature, totals)


def reference_counts(references: Sequence[str]) -> dict[str, int]:
    """Row fields from which ``with_reference_count`` tells whether all items have as many."""
    return {"items": 1, "references": len(references), "references_squared": len(references) ** 2}


def with_reference_count(signature: str, totals: Totals) -> str:
    even = totals["references"] ** 2 == totals["items"] * totals["references_squared"]
    count = round(totals["references"] / totals["items"]) if even else "var"
    return signature.replace("nrefs:?", f"nrefs:{count}")


def _signature(metric: Any) -> str:
    metric.num_refs = "?"
    return f"[{metric.get_signature()}]"


def _statistics(metric: Any, prediction: str, references: Sequence[str]) -> list[int]:
    known = metric._extract_reference_info([metric._preprocess_segment(r) for r in references])
    return metric._compute_segment_statistics(metric._preprocess_segment(prediction), known)
