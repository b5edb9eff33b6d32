"""The quality of translated speech: BLEU and chrF of its transcript."""

from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Levenshtein

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Options
from speechgauge.core.scorer import Fit, Input, Item, Key, Note, fit
from speechgauge.metrics.recognition.cautions import caution_fields, caution_notes, loop_note
from speechgauge.metrics.recognition.transcribed import TranscriptScorer
from speechgauge.metrics.translation.overlap import (
    BLEU_OPTIONS,
    CHRF_OPTIONS,
    BleuFormula,
    ChrfFormula,
    reference_counts,
    with_reference_count,
)
from speechgauge.models.asr.backends import ASR_OPTIONS
from speechgauge.text.cells import TEXTS, require_filled
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.normalisers import NORMALIZE_OPTIONS, get_normaliser


class AsrBleu(TranscriptScorer):
    name = "asr_bleu"
    summary = "The quality of translated speech: BLEU and chrF of its transcript."
    inputs = (Input("audio", AUDIO, ("predictions",)), Input("references", TEXTS))
    keys = (
        Key(
            "asr_bleu",
            "BLEU of what was heard, from 0 to 100",
            "higher",
            title="ASR-BLEU",
            out_of=100,
        ),
        Key(
            "asr_chrf",
            "chrF of what was heard, from 0 to 100",
            "higher",
            title="ASR-chrF",
            out_of=100,
        ),
        Key("asr_bleu_silent", "clips with no speech", count=True),
    )
    own_options = {**ASR_OPTIONS, **NORMALIZE_OPTIONS, **BLEU_OPTIONS, **CHRF_OPTIONS}
    language_from = ("references",)

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run={"audio", "references"} <= columns)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        # Only the standard normaliser has changed.
        self.method = 3 if options["normalize"] == "standard" else 1
        self._bleu, self._chrf = BleuFormula(options), ChrfFormula(options)

    @cached_property
    def _normaliser(self) -> Normaliser:
        options = self.options
        return get_normaliser(options["normalize"], options["lang"], options["fillers"])

    def title_of(self, key: Key) -> str:
        return self._chrf.title_of(key)

    def signature(self) -> Mapping[str, Any]:
        return {
            **super().signature(),
            "normalize": self._normaliser.signature(),
            **self._bleu.signature(),
            **self._chrf.signature(),
        }

    def check(self, item: Item) -> None:
        require_filled(item)

    def compare(self, transcript: str, item: Item) -> Row:
        # The transcript is read and spelled to suit the nearest reference; then the others follow.
        normaliser = self._normaliser
        pairs = [normaliser.explained(reference, transcript) for reference in item["references"]]
        nearest = min(pairs, key=lambda pair: (Levenshtein.distance(*pair[:2]), pair[:2]))
        heard = nearest.prediction
        references = [
            pair.reference if pair.prediction == heard else normaliser.following(reference, heard)
            for reference, pair in zip(item["references"], pairs, strict=True)
        ]
        values = {
            "bleu": self._bleu.statistics(heard, references),
            "chrf": self._chrf.statistics(heard, references),
            **reference_counts(references),
            **caution_fields(normaliser, nearest),
        }
        return Row(values | {"looped_bleu": values["bleu"]} if "loops" in values else values)

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "asr_bleu": self._bleu.score(totals["bleu"]),
            "asr_chrf": self._chrf.score(totals["chrf"]),
            "asr_bleu_silent": totals["silent"],
        }

    def score_item(self, row: Totals) -> dict[str, float]:
        return {**self.score(row), "asr_bleu": self._bleu.score(row["bleu"], sentence=True)}

    def notes(self, totals: Totals) -> list[str | Note]:
        notes = super().notes(totals) + caution_notes(self.options["lang"], totals)
        if totals.get("loops"):
            rest = self._bleu.score(totals["bleu"] - totals["looped_bleu"])
            notes.append(loop_note(totals, f"asr_bleu {rest:.2f}"))
        return [*notes, *self._bleu.notes(totals["bleu"])]

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return with_reference_count(signature, totals)
