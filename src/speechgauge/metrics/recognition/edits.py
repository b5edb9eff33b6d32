"""Error rates as additive counts, for every metric that reports them."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import advice, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, choice
from speechgauge.core.scorer import Note, ratio
from speechgauge.metrics.recognition.aligners import ALIGNERS, ALIGNMENT
from speechgauge.metrics.recognition.cautions import caution_fields, caution_notes, loop_note
from speechgauge.text.alignment import JOINTS, Alignment, Forgiven, characters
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
}


class EditFormula:
    """For each rate, a row holds its counts (in the order of COUNT_NAMES) and the item's rate."""

    def __init__(self, options: Options, usual_fillers: str = "ignore") -> None:
        """``usual_fillers`` is what the standard normaliser does where ``fillers`` is not set."""
        self._options = options
        is_standard = options["normalize"] == "standard"
        self._fillers = options["fillers"] or (usual_fillers if is_standard else None)
        self._lang = options["lang"]
        self._aligner = ALIGNERS[options["alignment"]]
        self.rates = [
            "cer",
            *["wer"] * written_with_spaces(self._lang),
            *["cer_reading"] * has_readings(self._lang),
        ]

    @property
    def _normaliser(self) -> Normaliser:
        return get_normaliser(self._options["normalize"], self._lang, self._fillers)

    def signature(self) -> dict[str, Any]:
        return {
            "normalize": self._normaliser.signature(),
            "reading": readings_signature(self._lang) if "cer_reading" in self.rates else None,
            "alignment": self._aligner.signature(),
            "average": self._options["average"],
        }

    def row(self, reference: str, prediction: str) -> Row:
        normaliser = self._normaliser
        pair = normaliser.explained(reference, prediction)
        alignments = {
            rate: self._alignment(rate, pair, (reference, prediction)) for rate in self.rates
        }
        return self._row(alignments, caution_fields(normaliser, pair), pair.forgiven)

    def rate(self, name: str, totals: Totals) -> float:
        if self._options["average"] == "utterance":
            return ratio(totals.get(f"{name}_sum", 0), totals.get(f"{name}_items", 0))
        return ratio(sum(totals[name][:3]), _reference_length(totals[name]))

    def notes(self, totals: Totals) -> list[str | Note]:
        notes = caution_notes(self._lang, totals)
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
        cautions: Mapping[str, int],
        forgiven: Sequence[Forgiven] = (),
    ) -> Row:
        values: dict[str, Any] = {}
        for rate, alignment in alignments.items():
            values[rate] = counts = alignment.counts()
            if length := _reference_length(counts):
                values[f"{rate}_sum"], values[f"{rate}_items"] = sum(counts[:3]) / length, 1
        if "loops" in cautions:
            values |= {f"looped_{name}": value for name, value in values.items()}
        values |= {"items": 1, **cautions}
        if f"{self.rates[0]}_items" not in values:
            values["no_reference"] = 1
        if not self._options["per_item"]:
            return Row(values)
        details = {
            f"{rate}_alignment": alignment.to_json(JOINTS[rate], forgiven)
            for rate, alignment in alignments.items()
            if rate in JOINTS
        }
        return Row(values, details)

    def _alignment(self, rate: str, pair: Normalised, written: Pair) -> Alignment:
        """``pair`` is the reference and the prediction normalised, and ``written`` as given."""
        if rate == "cer_reading":
            return self._align_readings(pair, *written)
        align = self._aligner.words if rate in ("wer", "mer") else self._aligner.others
        return align(self._units(rate, pair[0]), self._units(rate, pair[1]))

    def _units(self, rate: str, text: str) -> Sequence[str]:
        return text.split() if rate == "wer" else characters(text)

    def _align_readings(self, pair: Normalised, reference: str, prediction: str) -> Alignment:
        def aligned(sides: Pair) -> Alignment:
            units = {side: reading_units(side, self._lang) for side in set(sides)}
            return self._aligner.others(units[sides[0]], units[sides[1]])

        best = aligned(pair[:2])
        if best.errors() and (pair.forgiven or any(map(str.isdigit, reference + prediction))):
            # What is closest in spelling need not be closest in sound.
            usual = aligned((self._normaliser.alone(reference), self._normaliser.alone(prediction)))
            return min(best, usual, key=Alignment.errors)
        return best


def mostly_wrong(counts: Any) -> bool:
    return 2 * sum(counts[:3]) > _reference_length(counts)


def _reference_length(counts: Any) -> float:
    substitutions, deletions, _, hits = counts
    return substitutions + deletions + hits
