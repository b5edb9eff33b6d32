"""BLEU and chrF as additive statistics, and the two metrics that give them for text.

sacrebleu has no public way to get a segment's statistics, so this file alone uses its private
methods. The property tests pin them to its public results.
"""

import math
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.errors import OptionError, worded
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, Options, boolean, choice, integer, list_of, number
from speechgauge.core.scorer import Fit, Input, Item, Key, Scorer, fit
from speechgauge.text.cells import TEXT, TEXTS, require_filled
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.tokenizers import TOKENIZE, default_tokenizer, get_tokenizer

_LOWERCASE = Option(False, boolean, "lower-case both sides for BLEU and chrF")
BLEU_OPTIONS = {
    "tokenize": TOKENIZE,
    "lowercase": _LOWERCASE,
    "max_order": Option(None, integer(1, 16), "BLEU's longest n-gram; 4, or as many as weights"),
    "weights": Option(None, list_of(number(0)), "BLEU's weight for each order; else equal"),
    "smooth_method": Option("exp", choice("exp", "floor", "add-k", "none"), "BLEU's smoothing"),
    "smooth_value": Option(None, number(0), "the constant of floor and add-k smoothing"),
    "effective_order": Option(False, boolean, "leave out BLEU orders that no output reaches"),
}
CHRF_OPTIONS = {
    "lowercase": _LOWERCASE,
    "char_order": Option(6, integer(1, 16), "chrF's longest character n-gram"),
    "word_order": Option(
        None,
        integer(0, 16),
        "chrF's longest word n-gram; 2 (chrF++), or 0 for a language without spaces",
    ),
    "beta": Option(2, integer(1), "how much more recall weighs than precision in chrF"),
}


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
            sys_len=round(length),
            ref_len=round(reference_length),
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

    def notes(self, statistics: Floats) -> list[str]:
        length, *_, longest_ngrams = statistics.tolist()
        is_too_short = length and not longest_ngrams and not self._options["effective_order"]
        if not is_too_short or self.score(statistics):
            return []
        return [
            f"BLEU is 0 because no output has {self._order} tokens. For texts this short, "
            + worded("set effective_order=true, or use chrF.", on_page="use cjk_chrf.")
        ]


class ChrfFormula:
    def __init__(self, options: Options) -> None:
        from sacrebleu.metrics import CHRF

        own = {name: options[name] for name in CHRF_OPTIONS}
        if own["word_order"] is None:
            # chrF++ cuts words at spaces, so it would count how many spaces a system writes.
            own["word_order"] = 2 if written_with_spaces(options["lang"]) else 0
        self._metric = CHRF(**own)

    def signature(self) -> dict[str, Any]:
        return {"beta": self._metric.beta, "chrf": _signature(self._metric)}

    def title_of(self, key: Key) -> str:
        """As in sacrebleu, chrF has a plus for each order of words."""
        pluses = "+" * self._metric.word_order
        return key.title + pluses if key.title.endswith("chrF") else key.title

    def statistics(self, prediction: str, references: Sequence[str]) -> list[int]:
        return _statistics(self._metric, prediction, references)

    def score(self, statistics: Floats) -> float:
        return self._metric._compute_f_score(statistics.tolist())


class TextOverlap(Scorer):
    """What cjk_bleu and cjk_chrf share: a formula over a prediction and its references."""

    inputs = (Input("predictions", TEXT), Input("references", TEXTS))
    language_from = ("references", "predictions")
    formula: BleuFormula | ChrfFormula

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run={"predictions", "references"} <= columns)

    def signature(self) -> Mapping[str, Any]:
        return self.formula.signature()

    def check(self, item: Item) -> None:
        # A line that is blank on both sides adds to no count.
        if item["predictions"].strip():
            require_filled(item)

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


class Bleu(TextOverlap):
    name = "cjk_bleu"
    summary = "BLEU of translations, with the tokenizer that suits the language."
    keys = (
        Key(
            "bleu",
            "n-gram overlap with the references, from 0 to 100",
            "higher",
            title="BLEU",
            out_of=100,
        ),
    )
    own_options = BLEU_OPTIONS
    formula: BleuFormula

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = BleuFormula(options)

    def score(self, totals: Totals) -> dict[str, float]:
        return {"bleu": self.formula.score(totals["ngrams"])}

    def score_item(self, row: Totals) -> dict[str, float]:
        return {"bleu": self.formula.score(row["ngrams"], sentence=True)}

    def notes(self, totals: Totals) -> list[str]:
        return self.formula.notes(totals["ngrams"])


class Chrf(TextOverlap):
    name = "cjk_chrf"
    summary = "chrF of translations: an F-score over character and word n-grams."
    keys = (
        Key("chrf", "character n-gram F-score, from 0 to 100", "higher", title="chrF", out_of=100),
    )
    lead = 1
    own_options = CHRF_OPTIONS

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula: ChrfFormula = ChrfFormula(options)

    def title_of(self, key: Key) -> str:
        return self.formula.title_of(key)

    def score(self, totals: Totals) -> dict[str, float]:
        return {"chrf": self.formula.score(totals["ngrams"])}
