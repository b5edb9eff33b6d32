"""Whether speech says what it should: the error rate of its transcript."""

from collections.abc import Mapping, Sequence, Set
from functools import partial
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.functions import UserFunction
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Options
from speechgauge.core.scorer import SEVERAL_REFERENCES, Fit, Input, Item, Key, Note, fit, ratio
from speechgauge.metrics.recognition.edits import EDIT_OPTIONS, EditFormula, mostly_wrong
from speechgauge.metrics.recognition.keywords import KEYWORD_INPUT, keyword_keys
from speechgauge.metrics.recognition.speaker_tags import tag_notes, untagged_row
from speechgauge.metrics.recognition.transcribed import TranscriptScorer
from speechgauge.models.asr.backends import ASR_OPTIONS
from speechgauge.text.cells import TEXT
from speechgauge.text.normalise.normalisers import OF_PAPERS

_KEYS = {
    "cer": "cer_consistency",
    "wer": "wer_consistency",
    "cer_reading": "cer_consistency_reading",
}
_STANDARD = "standard_"


def _share(name: str, meaning: str, title: str) -> Key:
    return Key(name, meaning, "lower", title=title, unit="%")


def _keyword_key(side: str, rate: str) -> str:
    return f"{_KEYS[rate]}_{side}"


class CerConsistency(TranscriptScorer):
    name = "cer_consistency"
    summary = "Whether speech says what it should: the error rate of its transcript."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("text", TEXT, ("predictions", "references")),
        KEYWORD_INPUT,
    )
    keys = (
        _share("cer_consistency", "character errors in what was heard", "CER"),
        _share("wer_consistency", "word errors in what was heard", "WER"),
        _share(
            "cer_consistency_reading",
            "errors of kana or toned pinyin in what was heard",
            "Reading CER",
        ),
        _share(
            "cer_consistency_standard", "character errors with spelling forgiven", "CER, standard"
        ),
        _share("wer_consistency_standard", "word errors with spelling forgiven", "WER, standard"),
        _share(
            "cer_consistency_failed", "clips with over half their characters wrong", "CER over 50%"
        ),
        _share("wer_consistency_failed", "clips with over half their words wrong", "WER over 50%"),
        Key("cer_consistency_silent", "clips with no speech", count=True, out_of=1),
        *keyword_keys(_keyword_key),
    )
    headlines = (
        *("wer_consistency", "wer_consistency_keyword", "wer_consistency_non_keyword"),
        *("cer_consistency", "cer_consistency_keyword", "cer_consistency_non_keyword"),
        "cer_consistency_reading",
    )
    own_options = {**ASR_OPTIONS, **EDIT_OPTIONS}
    method = 4
    language_from = ("text",)

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        one_reference = "references" in columns and SEVERAL_REFERENCES not in columns
        has_script = bool(columns & {"text", "predictions"}) or one_reference
        return fit(run="audio" in columns and has_script)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = EditFormula(options, columns, usual_fillers="added")
        self._spelled = [rate for rate in self.formula.rates if rate != "cer_reading"]
        # Beside another tool's rate, ours shows how much of it is spelling.
        chosen = options["normalize"]
        self._gives_standard = isinstance(chosen, UserFunction) or chosen in OF_PAPERS
        ours = {"normalize": "standard", "fillers": "added", "per_item": False, "keywords": None}
        # The leaderboards' further steps would change the reference's length.
        alignment = options["alignment"].partition("+")[0]
        self._standard = EditFormula({**options, **ours, "alignment": alignment}, {})
        self._standard.rates = self._spelled

    def signature(self) -> Mapping[str, Any]:
        # The normaliser is asked first: if it is refused, no model has been downloaded.
        formula = self.formula.signature()
        if self._gives_standard:
            formula["beside"] = self._standard.signature()["normalize"]
        return {"against": self.columns["text"], **super().signature(), **formula}

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return self.formula.keywords.complete_signature(signature, totals)

    def compare(self, transcript: str, item: Item) -> Row:
        row_of = partial(self._compared, keywords=item.get("keywords", ()))
        return untagged_row(row_of, item["text"], transcript)

    def _compared(self, text: str, transcript: str, keywords: Sequence[str]) -> Row:
        row = self.formula.row(text, transcript, keywords)
        values = {f"{rate}_failed": (mostly_wrong(row.values[rate]), 1) for rate in self._spelled}
        if self._gives_standard:
            ours = self._standard.row(text, transcript).values
            values |= {_STANDARD + name: value for name, value in ours.items()}
        return Row({**row.values, **values}, row.details)

    def score(self, totals: Totals) -> dict[str, float]:
        """Rows from before the standard rate and the failures were counted give neither."""
        scores = {_KEYS[rate]: self.formula.rate(rate, totals) for rate in self.formula.rates}
        if ours := {n.removeprefix(_STANDARD): v for n, v in totals.items() if _STANDARD in n}:
            for rate in self._spelled:
                scores[f"{_KEYS[rate]}_standard"] = self._standard.rate(rate, ours)
        for rate in self._spelled:
            if f"{rate}_failed" in totals:
                scores[f"{_KEYS[rate]}_failed"] = ratio(*totals[f"{rate}_failed"])
        scores |= self.formula.keyword_scores(_keyword_key, totals)
        return {**scores, "cer_consistency_silent": totals["silent"]}

    def promised_keys(self) -> list[str]:
        suffixes = ["standard", "failed"] if self._gives_standard else ["failed"]
        more = [f"{_KEYS[rate]}_{suffix}" for suffix in suffixes for rate in self._spelled]
        more += self.formula.promised_keyword_keys(_keyword_key)
        return [*map(_KEYS.__getitem__, self.formula.rates), *more, "cer_consistency_silent"]

    def notes(self, totals: Totals) -> list[str | Note]:
        return [*super().notes(totals), *self.formula.notes(totals), *tag_notes(totals, "dialogue")]
