"""BLEU, with the tokenizer that suits the language."""

from collections.abc import Mapping

from speechgauge.core.measurements import Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Key
from speechgauge.metrics.overlap import BLEU_OPTION_NAMES, BleuFormula, TextOverlap


class Bleu(TextOverlap):
    name = "cjk_bleu"
    summary = "BLEU of translations, with the tokenizer that suits the language."
    keys = (Key("bleu", "n-gram overlap with the references, from 0 to 100", "higher"),)
    option_names = BLEU_OPTION_NAMES
    formula: BleuFormula

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = BleuFormula(options)

    def score(self, totals: Totals) -> dict[str, float]:
        return {"bleu": self.formula.score(totals["ngrams"])}

    def score_item(self, row: Totals) -> dict[str, float]:
        return {"bleu": self.formula.score(row["ngrams"], sentence=True)}
