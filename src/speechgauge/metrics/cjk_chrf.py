"""chrF++, or chrF with ``word_order=0``."""

from collections.abc import Mapping

from speechgauge.core.measurements import Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Key
from speechgauge.metrics.overlap import CHRF_OPTION_NAMES, ChrfFormula, TextOverlap


class Chrf(TextOverlap):
    name = "cjk_chrf"
    summary = "chrF++ of translations: an F-score over character and word n-grams."
    keys = (Key("chrf", "character n-gram F-score, from 0 to 100", "higher"),)
    option_names = CHRF_OPTION_NAMES

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = ChrfFormula(options)

    def score(self, totals: Totals) -> dict[str, float]:
        return {"chrf": self.formula.score(totals["ngrams"])}
