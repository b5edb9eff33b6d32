"""Error rates as additive counts, for every metric that reports them."""

from collections.abc import Sequence
from typing import Any

from speechgauge.core.errors import counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import ratio
from speechgauge.core.signature import versioned
from speechgauge.text.alignment import JOINTS, Alignment, align
from speechgauge.text.languages import UNKNOWN, written_with_spaces
from speechgauge.text.normalisers import Normaliser, get_normaliser
from speechgauge.text.readings import has_readings, reading_units, readings_signature
from speechgauge.text.sclite_alignment import align_as_sclite
from speechgauge.text.units import characters

EDIT_OPTION_NAMES = ("normalize", "average", "alignment")
COUNT_NAMES = ("substitutions", "deletions", "insertions", "hits")

Pair = tuple[str, str]


class EditFormula:
    """For each rate, a row holds its counts (in the order of COUNT_NAMES) and the item's rate."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._lang = options["lang"]
        self._as_sclite = options["alignment"] == "sclite"
        self._align = align_as_sclite if self._as_sclite else align
        self.rates = [
            "cer",
            *["wer"] * written_with_spaces(self._lang),
            *["cer_reading"] * has_readings(self._lang),
        ]

    @property
    def _normaliser(self) -> Normaliser:
        return get_normaliser(self._options["normalize"], self._lang)

    def signature(self) -> dict[str, Any]:
        return {
            "normalize": self._normaliser.signature(),
            "reading": readings_signature(self._lang) if "cer_reading" in self.rates else None,
            "alignment": "sclite" if self._as_sclite else f"levenshtein+{versioned('jiwer')}",
            "average": self._options["average"],
        }

    def row(self, reference: str, prediction: str) -> Row:
        normaliser = self._normaliser
        pair = normaliser.pair(reference, prediction)
        alignments = {
            rate: self._alignment(rate, pair, (reference, prediction)) for rate in self.rates
        }
        return self._row(alignments, unread_digits(normaliser, *pair))

    def rate(self, name: str, totals: Totals) -> float:
        if self._options["average"] == "utterance":
            return ratio(totals.get(f"{name}_sum", 0), totals.get(f"{name}_items", 0))
        return ratio(sum(totals[name][:3]), _reference_length(totals[name]))

    def notes(self, totals: Totals) -> list[str]:
        notes = unread_digits_notes(self._lang, totals)
        empty = totals["items"] - totals.get(f"{self.rates[0]}_items", 0)
        if empty and self._options["average"] == "utterance":
            notes.append(
                f"The mean leaves out {counted(empty, 'item')} whose reference is empty. "
                "average=corpus counts what was inserted there."
            )
        return notes

    def _row(self, alignments: dict[str, Alignment], counters: dict[str, int]) -> Row:
        values: dict[str, Any] = {"items": 1, **counters}
        for rate, alignment in alignments.items():
            values[rate] = counts = alignment.counts()
            if length := _reference_length(counts):
                values[f"{rate}_sum"], values[f"{rate}_items"] = sum(counts[:3]) / length, 1
        if not self._options["per_item"]:
            return Row(values)
        details = {
            f"{rate}_alignment": alignment.to_json(JOINTS[rate])
            for rate, alignment in alignments.items()
            if rate in JOINTS
        }
        return Row(values, details)

    def _alignment(self, rate: str, pair: Pair, written: Pair) -> Alignment:
        """``pair`` is the reference and the prediction normalised, and ``written`` as given."""
        if rate == "cer_reading":
            return self._align_readings(pair, *written)
        return self._align(self._units(rate, pair[0]), self._units(rate, pair[1]))

    def _units(self, rate: str, text: str) -> Sequence[str]:
        return text.split() if rate == "wer" else characters(text)

    def _align_readings(self, pair: Pair, reference: str, prediction: str) -> Alignment:
        def aligned(sides: Pair) -> Alignment:
            return self._align(*(reading_units(side, self._lang) for side in sides))

        best = aligned(pair)
        if best.errors() and any(map(str.isdigit, reference + prediction)):
            # The readings that are closest in spelling need not be closest in sound.
            usual = aligned((self._normaliser.alone(reference), self._normaliser.alone(prediction)))
            return min(best, usual, key=Alignment.errors)
        return best


def unread_digits(normaliser: Normaliser, reference: str, prediction: str) -> dict[str, int]:
    """A row field that counts the pairs in which unread digits may pass for errors."""
    if not normaliser.leaves_digits():
        return {}
    digits = [list(filter(str.isdigit, side)) for side in (reference, prediction)]
    return {"unread_digits": int(digits[0] != digits[1])}


def unread_digits_notes(lang: str, totals: Totals) -> list[str]:
    if not totals.get("unread_digits"):
        return []
    cause = (
        "Set lang to have them read." if lang == UNKNOWN else f"{lang} has no number words here."
    )
    items = counted(totals["unread_digits"], "item")
    return [f"Digits were compared as written, and differ in {items}. {cause}"]


def _reference_length(counts: Any) -> float:
    substitutions, deletions, _, hits = counts
    return substitutions + deletions + hits
