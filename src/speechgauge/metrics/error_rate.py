"""Character, word and reading error rates of transcripts."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import BadItem
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Key, Scorer
from speechgauge.metrics.edits import COUNT_NAMES, EDIT_OPTION_NAMES
from speechgauge.metrics.transcript_edits import TRANSCRIPT_OPTION_NAMES, TranscriptFormula
from speechgauge.text.cells import TEXT

_COUNTED_UNITS = {"cer": "character", "wer": "word", "mer": "mixed-unit"}


class ErrorRate(Scorer):
    name = "error_rate"
    summary = "Error rates of transcripts that count what a listener would hear, not spelling."
    inputs = (Input("predictions", TEXT), Input("references", TEXT))
    keys = (
        Key("cer", "character errors over reference characters", "lower"),
        Key("wer", "word errors over reference words", "lower"),
        Key("mer", "errors over mixed units: CJK by character, Latin by word", "lower"),
        Key("cer_reading", "the error rate of kana, or of pinyin with tones", "lower"),
        *(
            Key(f"{rate}_{count}", f"{unit} {count}", count=True)
            for rate, unit in _COUNTED_UNITS.items()
            for count in COUNT_NAMES
        ),
    )
    option_names = (*EDIT_OPTION_NAMES, *TRANSCRIPT_OPTION_NAMES)
    language_from = ("references", "predictions")

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = TranscriptFormula(options)
        self._counted = [rate for rate in self.formula.rates if rate in _COUNTED_UNITS]

    def signature(self) -> Mapping[str, Any]:
        return self.formula.signature()

    def check(self, item: Item) -> None:
        for name in ("references", "predictions"):
            try:
                self.formula.check(item[name])
            except BadItem as problem:
                raise BadItem(f"{self.columns[name]} {problem}") from None

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        rows: list[Row | BadItem] = []
        for item in items:
            try:
                rows.append(self.formula.row(item["references"], item["predictions"]))
            except BadItem as problem:
                rows.append(problem)
        return rows

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {rate: self.formula.rate(rate, totals) for rate in self.formula.rates}
        for rate in self._counted:
            scores.update(zip((f"{rate}_{n}" for n in COUNT_NAMES), totals[rate], strict=True))
        return scores

    def promised_keys(self) -> list[str]:
        return self.formula.rates + [f"{rate}_{n}" for rate in self._counted for n in COUNT_NAMES]

    def notes(self, totals: Totals) -> list[str]:
        return self.formula.notes(totals)
