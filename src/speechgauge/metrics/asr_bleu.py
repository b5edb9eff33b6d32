"""The quality of translated speech: BLEU and chrF of its transcript."""

from collections.abc import Mapping
from typing import Any

from rapidfuzz.distance import Levenshtein

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Key
from speechgauge.metrics.edits import unread_digits, unread_digits_notes
from speechgauge.metrics.overlap import (
    BLEU_OPTION_NAMES,
    CHRF_OPTION_NAMES,
    BleuFormula,
    ChrfFormula,
    reference_counts,
    with_reference_count,
)
from speechgauge.metrics.transcribed import ASR_OPTION_NAMES, TranscriptScorer
from speechgauge.text.cells import TEXTS
from speechgauge.text.normalisers import get_normaliser


class AsrBleu(TranscriptScorer):
    name = "asr_bleu"
    summary = "The quality of translated speech: BLEU and chrF of its transcript."
    inputs = (Input("audio", AUDIO, ("predictions",)), Input("references", TEXTS))
    keys = (
        Key("asr_bleu", "BLEU of what was heard, from 0 to 100", "higher"),
        Key("asr_chrf", "chrF++ of what was heard, from 0 to 100", "higher"),
        Key("asr_bleu_silent", "clips with no speech", count=True),
    )
    option_names = (*ASR_OPTION_NAMES, "normalize", *BLEU_OPTION_NAMES, *CHRF_OPTION_NAMES)
    language_from = ("references",)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._bleu, self._chrf = BleuFormula(options), ChrfFormula(options)
        self._normaliser = get_normaliser(options["normalize"], options["lang"])

    def signature(self) -> Mapping[str, Any]:
        return {
            **super().signature(),
            "normalize": self._normaliser.signature(),
            **self._bleu.signature(),
            **self._chrf.signature(),
        }

    def compare(self, transcript: str, item: Item) -> Row:
        # The transcript's numbers are read to suit the nearest reference; then the others follow.
        pairs = [self._normaliser.pair(reference, transcript) for reference in item["references"]]
        nearest, heard = min(sorted(pairs), key=lambda pair: Levenshtein.distance(*pair))
        references = [
            folded if other == heard else self._normaliser.pair(reference, heard)[0]
            for reference, (folded, other) in zip(item["references"], pairs, strict=True)
        ]
        return Row(
            {
                "bleu": self._bleu.statistics(heard, references),
                "chrf": self._chrf.statistics(heard, references),
                **reference_counts(references),
                **unread_digits(self._normaliser, nearest, heard),
            }
        )

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "asr_bleu": self._bleu.score(totals["bleu"]),
            "asr_chrf": self._chrf.score(totals["chrf"]),
            "asr_bleu_silent": totals["silent"],
        }

    def score_item(self, row: Totals) -> dict[str, float]:
        return {**self.score(row), "asr_bleu": self._bleu.score(row["bleu"], sentence=True)}

    def notes(self, totals: Totals) -> list[str]:
        return super().notes(totals) + unread_digits_notes(self.options["lang"], totals)

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return with_reference_count(signature, totals)
