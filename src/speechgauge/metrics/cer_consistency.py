"""Whether speech says what it should: the error rate of its transcript."""

from collections.abc import Mapping
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Key
from speechgauge.metrics.edits import EDIT_OPTION_NAMES, EditFormula
from speechgauge.metrics.transcribed import ASR_OPTION_NAMES, TranscriptScorer
from speechgauge.text.cells import TEXT

_KEYS = {
    "cer": "cer_consistency",
    "wer": "wer_consistency",
    "cer_reading": "cer_consistency_reading",
}


class CerConsistency(TranscriptScorer):
    name = "cer_consistency"
    summary = "Whether speech says what it should: the error rate of its transcript."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("text", TEXT, ("predictions", "references")),
    )
    keys = (
        Key("cer_consistency", "character errors in what was heard", "lower"),
        Key("wer_consistency", "word errors in what was heard", "lower"),
        Key("cer_consistency_reading", "errors of kana or toned pinyin in what was heard", "lower"),
        Key("cer_consistency_silent", "clips with no speech", count=True),
    )
    option_names = (*ASR_OPTION_NAMES, *EDIT_OPTION_NAMES)
    language_from = ("text",)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = EditFormula(options)

    def signature(self) -> Mapping[str, Any]:
        return {"against": self.columns["text"], **super().signature(), **self.formula.signature()}

    def compare(self, transcript: str, item: Item) -> Row:
        return self.formula.row(item["text"], transcript)

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {_KEYS[r]: self.formula.rate(r, totals) for r in self.formula.rates if r in _KEYS}
        return {**scores, "cer_consistency_silent": totals["silent"]}

    def promised_keys(self) -> list[str]:
        return [*(_KEYS[r] for r in self.formula.rates if r in _KEYS), "cer_consistency_silent"]

    def notes(self, totals: Totals) -> list[str]:
        return super().notes(totals) + self.formula.notes(totals)
