"""BERTScore (Zhang et al. 2020): texts compared by the contextual embeddings of their tokens."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import MODEL_HELP, Option, Options, boolean, integer, string
from speechgauge.core.scorer import Fit, Input, Item, Key, Scorer, fit, ratio
from speechgauge.metrics.translation.learned import (
    TRUNCATE_OPTION,
    signed_truncation,
    truncation_notes,
    unless_truncated,
)
from speechgauge.metrics.translation.overlap import reference_counts, with_reference_count
from speechgauge.models.devices import PRECISION_OPTION, signed_precision
from speechgauge.models.outputs import Output
from speechgauge.models.text.token_matching import OPTION, TokenMatcher, Tokens
from speechgauge.text.cells import TEXT, TEXTS, require_filled

_MEASURES = ("bertscore_precision", "bertscore_recall", "bertscore_f1")


class BertScore(Scorer):
    name = "bertscore"
    summary = "BERTScore: how closely the tokens of texts and references match in meaning."
    inputs = (Input("predictions", TEXT), Input("references", TEXTS))
    keys = (
        Key(
            "bertscore_precision",
            "how well the prediction's tokens are matched",
            "higher",
            title="BERTScore P",
        ),
        Key(
            "bertscore_recall",
            "how well the reference's tokens are matched",
            "higher",
            title="BERTScore R",
        ),
        Key(
            "bertscore_f1",
            "mean over items of their harmonic mean, up to 1",
            "higher",
            title="BERTScore",
        ),
        Key("bertscore_truncated", "items too long for the model", count=True),
    )
    headlines = ("bertscore_f1",)
    own_options = {
        OPTION: Option("google-bert/bert-base-multilingual-cased", string, MODEL_HELP),
        "bertscore_layer": Option(None, integer(0), "the layer that BERTScore reads; else tuned"),
        "idf": Option(False, boolean, "weigh BERTScore's tokens by their rarity in the references"),
        **TRUNCATE_OPTION,
        **PRECISION_OPTION,
    }
    uses_model = True

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(suggest={"predictions", "references"} <= columns)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._references = 0
        self._references_with: Counter[int] = Counter()

    @cached_property
    def matcher(self) -> TokenMatcher:
        return TokenMatcher(self.options)

    def check(self, item: Item) -> None:
        require_filled(item)

    def prepare(self, items: Iterable[Item]) -> None:
        if self.options["idf"]:
            texts = [text for item in items for text in item["references"]]
            self._references = len(texts)
            self._references_with = Counter(
                token for text in texts for token in set(self.matcher.tokens(text)[0])
            )

    def signature(self) -> Mapping[str, Any]:
        counts = repr((self._references, sorted(self._references_with.items())))
        return {
            "nrefs": "?",
            "model": self.matcher.checkpoint.identity,
            "layer": self.matcher.layer,
            "idf": self.options["idf"] and hashlib.sha256(counts.encode()).hexdigest()[:12],
            **signed_truncation(self.options),
            **signed_precision(self.options),
        }

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        matcher = self.matcher
        read = [[*map(matcher.tokens, [i["predictions"], *i["references"]])] for i in items]
        pairs = [[(texts[0][0], tokens) for tokens, _ in texts[1:]] for texts in read]
        full = [pair for group in pairs for pair in group if matcher.empty not in pair]
        matches = dict(zip(full, matcher.match(full), strict=True))
        rows = []
        for item, texts, group in zip(items, read, pairs, strict=True):
            # Each measure takes its own best reference, as in the bert-score package.
            best = np.fmax.reduce([self._compare(*pair, matches.get(pair)) for pair in group])
            values = {
                "scores": np.nan_to_num(best),
                "defined": np.isfinite(best),
                "empty": not any(pair in matches for pair in group),
                "truncated": any(truncated for _, truncated in texts),
            }
            rows.append(Row({**values, **reference_counts(item["references"])}))
        return [unless_truncated(row, self.options) for row in rows]

    def score(self, totals: Totals) -> dict[str, float]:
        means = map(ratio, totals["scores"], totals["defined"])
        return {
            **dict(zip(_MEASURES, means, strict=True)),
            "bertscore_truncated": totals["truncated"],
        }

    def notes(self, totals: Totals) -> list[str]:
        notes = truncation_notes(self.name, totals)
        if totals["empty"]:
            notes.append(f"{counted(totals['empty'], 'item')} with an empty text scored 0.")
        if weightless := totals["items"] - min(totals["defined"]):
            notes.append(
                f"{counted(weightless, 'item')} left out of a mean: none of a text's tokens has "
                "any weight. With idf, a token that is in every reference has none."
            )
        return notes

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return with_reference_count(signature, totals)

    def _compare(self, prediction: Tokens, reference: Tokens, match: Output | None) -> list[float]:
        if match is None:
            return [0.0, 0.0, 0.0]
        precision = self._mean(match["first"], prediction)
        recall = self._mean(match["second"], reference)
        return [precision, recall, ratio(2 * precision * recall, precision + recall)]

    def _mean(self, cosines: Any, tokens: Tokens) -> float:
        if self.options["idf"]:
            seen = self._references_with
            weights = [math.log((self._references + 1) / (seen[token] + 1)) for token in tokens]
        else:
            weights = [float(token not in self.matcher.markers) for token in tokens]
        return ratio(np.dot(cosines, weights), sum(weights))
