"""Error rates as additive counts, for every metric that reports them."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.errors import advice, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, choice
from speechgauge.core.scorer import Note, ratio
from speechgauge.metrics.recognition.aligners import ALIGNERS, ALIGNMENT
from speechgauge.metrics.recognition.cautions import caution_fields, caution_notes, loop_note
from speechgauge.metrics.recognition.keywords import KEYWORD_OPTIONS, SIDES, Keywords, Naming
from speechgauge.text.alignment import JOINTS, Alignment, characters
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.normalise.interface import Normalised, Normaliser
from speechgauge.text.normalise.normalisers import NORMALIZE_OPTIONS, get_normaliser
from speechgauge.text.readings import has_readings, reading_units, readings_signature

COUNT_NAMES = ("substitutions", "deletions", "insertions", "hits")

Pair = tuple[str, str]

EDIT_OPTIONS = {
    **NORMALIZE_OPTIONS,
    "average": Option(
        "corpus",
        choice("corpus", "utterance"),
        "all errors over all units, or the mean of each utterance's rate",
    ),
    "alignment": ALIGNMENT,
    **KEYWORD_OPTIONS,
}


class EditFormula:
    """For each rate, a row holds its counts (in the order of COUNT_NAMES) and the item's rate.

    With keywords, it holds the same for the two sides of one rate, such as ``keyword_wer``.
    """

    def __init__(
        self, options: Options, columns: Mapping[str, str], usual_fillers: str = "ignore"
    ) -> None:
        """``usual_fillers`` is what the standard normaliser does where ``fillers`` is not set."""
        self._options = options
        is_standard = options["normalize"] == "standard"
        self._fillers = options["fillers"] or (usual_fillers if is_standard else None)
        self._lang = options["lang"]
        self._aligner = ALIGNERS[options["alignment"]]
        self.rates = ["cer", "wer"] if written_with_spaces(self._lang) else ["cer"]
        if has_readings(self._lang):
            self.rates.append("cer_reading")
        self.keywords = Keywords(options, columns, lambda: self._normaliser)

    @property
    def keyword_rate(self) -> str:
        """The rate that keywords are counted in: the language's, unless only the other is given."""
        usual, other = ("wer", "cer") if written_with_spaces(self._lang) else ("cer", "wer")
        return other if other in self.rates and usual not in self.rates else usual

    @cached_property
    def _normaliser(self) -> Normaliser:
        return get_normaliser(self._options["normalize"], self._lang, self._fillers)

    def signature(self) -> dict[str, Any]:
        return {
            "normalize": self._normaliser.signature(),
            "reading": readings_signature(self._lang) if "cer_reading" in self.rates else None,
            "alignment": self._aligner.signature(),
            "average": self._options["average"],
            "keywords": self.keywords.signature(),
        }

    def row(self, reference: str, prediction: str, keywords: Sequence[str] = ()) -> Row:
        """``keywords`` are the item's own."""
        normaliser = self._normaliser
        pair = normaliser.explained(reference, prediction)
        alignments = {
            rate: self._alignment(rate, pair, (reference, prediction)) for rate in self.rates
        }
        cautions = caution_fields(normaliser, pair)
        return self._row(alignments, pair, keywords, cautions)

    def rate(self, name: str, totals: Totals) -> float:
        if self._options["average"] == "utterance":
            return ratio(totals.get(f"{name}_sum", 0), totals.get(f"{name}_items", 0))
        return ratio(sum(totals[name][:3]), _reference_length(totals[name]))

    def keyword_scores(self, name: Naming, totals: Totals) -> dict[str, float]:
        scores = {}
        for side in SIDES if self.keywords else ():
            key, field = name(side, self.keyword_rate), f"{side}_{self.keyword_rate}"
            scores[key] = self.rate(field, totals)
            scores[f"{key}_errors"] = sum(totals[field][:3])
            scores[f"{key}_length"] = _reference_length(totals[field])
        return scores

    def promised_keyword_keys(self, name: Naming) -> list[str]:
        rates = [name(side, self.keyword_rate) for side in SIDES if self.keywords]
        return [rate + ending for rate in rates for ending in ("", "_errors", "_length")]

    def notes(self, totals: Totals) -> list[str | Note]:
        notes = caution_notes(self._lang, totals)
        if self.keywords:
            length = _reference_length(totals[f"keyword_{self.keyword_rate}"])
            notes += self.keywords.notes(totals, length)
        if totals.get("loops"):
            rest = {name: total - totals.get(f"looped_{name}", 0) for name, total in totals.items()}
            rates = (f"{rate} {self.rate(rate, rest):.2%}" for rate in self.rates)
            notes.append(loop_note(totals, ", ".join(rates)))
        if totals.get("no_reference"):
            notes.append(Note(self._empty_reference_note(totals), marked_by="no_reference"))
        return notes

    def _empty_reference_note(self, totals: Totals) -> str:
        items = counted(totals["no_reference"], "item")
        if self._options["average"] == "utterance":
            return f"The mean leaves out {items} whose reference is empty." + advice(
                " average=corpus counts what was inserted there."
            )
        return f"The reference is empty in {items}, so all that was written there is inserted."

    def _row(
        self,
        alignments: dict[str, Alignment],
        pair: Normalised,
        keywords: Sequence[str],
        cautions: Mapping[str, int],
    ) -> Row:
        values: dict[str, Any] = {}
        for rate, alignment in alignments.items():
            values |= _fields(rate, alignment.counts())
        if "loops" in cautions:
            values |= {f"looped_{name}": value for name, value in values.items()}
        values |= {"items": 1, **cautions}
        if f"{self.rates[0]}_items" not in values:
            values["no_reference"] = 1
        details: dict[str, Any] = {}
        if self._options["per_item"]:
            details = {
                f"{rate}_alignment": alignment.to_json(JOINTS[rate], pair.forgiven)
                for rate, alignment in alignments.items()
                if rate in JOINTS
            }
        if not self.keywords:
            return Row(values, details)
        more = self._keyword_row(alignments[self.keyword_rate], pair, set(keywords))
        return Row({**values, **more.values}, {**details, **more.details})

    def _keyword_row(self, alignment: Alignment, pair: Normalised, own: Set[str]) -> Row:
        rate = self.keyword_rate
        # Characters have lost the spaces that show where a word ends.
        texts = pair[:2] if rate == "cer" else [" ".join(side) for side in alignment[:2]]
        errors = self.keywords.errors(alignment, texts, own)
        values: dict[str, Any] = self.keywords.fields(errors, own)
        for side, counts in zip(SIDES, errors.counts(), strict=True):
            values |= _fields(f"{side}_{rate}", counts)
        if not self._options["per_item"]:
            return Row(values)
        joint = JOINTS[rate]
        runs = errors.marked(errors.alignment.to_json(joint, pair.forgiven), joint)
        return Row(values, {f"{rate}_alignment": runs, "keywords": errors.outcomes(joint)})

    def _alignment(self, rate: str, pair: Normalised, written: Pair) -> Alignment:
        """``pair`` is the reference and the prediction normalised, and ``written`` as given."""
        if rate == "cer_reading":
            return self._align_readings(pair)
        align = self._aligner.words if rate in ("wer", "mer") else self._aligner.others
        return align(self._units(rate, pair[0]), self._units(rate, pair[1]))

    def _units(self, rate: str, text: str) -> Sequence[str]:
        return text.split() if rate == "wer" else characters(text)

    def _align_readings(self, pair: Normalised) -> Alignment:
        reference = reading_units(pair.reference, self._lang)

        def aligned(prediction: str) -> Alignment:
            is_same = prediction == pair.reference
            heard = reference if is_same else reading_units(prediction, self._lang)
            return self._aligner.others(reference, heard)

        best = aligned(pair.prediction)
        if best.errors() and pair.unchanged and pair.unchanged != pair.prediction:
            # What is closest in spelling need not be closest in sound.
            return min(best, aligned(pair.unchanged), key=Alignment.errors)
        return best


def mostly_wrong(counts: Any) -> bool:
    return 2 * sum(counts[:3]) > _reference_length(counts)


def _fields(rate: str, counts: Sequence[int]) -> dict[str, Any]:
    if length := _reference_length(counts):
        return {rate: counts, f"{rate}_sum": sum(counts[:3]) / length, f"{rate}_items": 1}
    return {rate: counts}


def _reference_length(counts: Any) -> float:
    substitutions, deletions, _, hits = counts
    return substitutions + deletions + hits
