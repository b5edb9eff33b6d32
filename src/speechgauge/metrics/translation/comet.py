"""COMET: a translation's quality, as a model trained on human judgements estimates it."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.errors import InputError, worded
from speechgauge.core.options import MODEL_HELP, Option, Options, string
from speechgauge.core.scorer import SEVERAL_REFERENCES, Fit, Input, Item, Key, fit
from speechgauge.metrics.translation.learned import (
    TRUNCATE_OPTION,
    LearnedScorer,
    signed_truncation,
)
from speechgauge.models.devices import PRECISION_OPTION, signed_precision
from speechgauge.models.outputs import Output
from speechgauge.models.text.comet_scoring import CometScoring
from speechgauge.text.cells import TEXT


class Comet(LearnedScorer):
    name = "comet"
    summary = "COMET: the quality of translations, judged against their sources and references."
    inputs = (
        Input("predictions", TEXT),
        # Models that estimate quality, such as Kiwi, need none.
        Input("references", TEXT, required=False),
        Input("sources", TEXT),
    )
    keys = (
        Key("comet", "estimated human judgement, from about 0 to 1", "higher", title="COMET"),
        Key("comet_truncated", "items too long for the model", count=True),
    )
    own_options = {
        "comet_model": Option("Unbabel/wmt22-comet-da", string, MODEL_HELP),
        **TRUNCATE_OPTION,
        **PRECISION_OPTION,
    }

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(
            run={"predictions", "references", "sources"} <= columns
            and SEVERAL_REFERENCES not in columns
        )

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        # Known without a download of gigabytes.
        if options["comet_model"] == self.own_options["comet_model"].default:
            self._require_references()

    @cached_property
    def scoring(self) -> CometScoring:
        scoring = CometScoring(self.options)
        if scoring.needs_references:
            self._require_references()
        return scoring

    @cached_property
    def _read(self) -> list[str]:
        if "references" in self.columns and self.scoring.reads_references:
            return ["sources", "predictions", "references"]
        return ["sources", "predictions"]

    def signature(self) -> Mapping[str, Any]:
        return {
            **self.scoring.signature(),
            "references": "references" in self._read,
            **signed_truncation(self.options),
            **signed_precision(self.options),
        }

    def predict(self, items: Sequence[Item]) -> list[Output]:
        return self.scoring.score([tuple(item[name] for name in self._read) for item in items])

    def _require_references(self) -> None:
        if "references" not in self.columns:
            raise InputError(
                worded(
                    "comet needs the column references for the model "
                    f"{self.options['comet_model']}. To score without them, set comet_model to "
                    "one such as Unbabel/wmt22-cometkiwi-da.",
                    on_page="comet needs references. Add them.",
                )
            )
