"""Error rates of transcripts that also say who spoke: cpWER, cpCER and tcpWER."""

import math
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, number
from speechgauge.core.scorer import (
    TURNS_WITH_WORDS,
    Fit,
    Input,
    Item,
    Key,
    Note,
    Scorer,
    fit,
    ratio,
)
from speechgauge.metrics.recognition.cautions import caution_notes
from speechgauge.metrics.recognition.edits import COUNT_NAMES
from speechgauge.metrics.speakers.speaker_edits import SpeakerEdits, rates_of
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.normalisers import NORMALIZE_OPTIONS, get_normaliser
from speechgauge.text.turns import TURNS

_UNITS = {"wer": "word", "cer": "character"}


def _keys() -> tuple[Key, ...]:
    def share(name: str, meaning: str, title: str, **more: Any) -> Key:
        return Key(name, meaning, "lower", title=title, unit="%", **more)

    rates, parts, counts = [], [], []
    for rate, unit in _UNITS.items():
        title = f"cp{rate.upper()}"
        timed = f"the same, with {unit}s paired only if they are near in time"
        rates += [
            share(f"cp{rate}", f"{unit} errors, with each speaker scored apart", title),
            share(f"tcp{rate}", timed, f"t{title}", occasional=True),
        ]
        wrong = f"the part of cp{rate} from {unit}s given to the wrong speaker"
        parts.append(share(f"cp{rate}_wrong_speaker", wrong, f"{title}, wrong speaker"))
        counts += [Key(f"cp{rate}_{name}", f"{unit} {name}", count=True) for name in COUNT_NAMES]
    return (
        *rates,
        *parts,
        *counts,
        Key("speakers_missed", "speakers too few", count=True),
        Key("speakers_extra", "speakers too many", count=True),
    )


class SpeakerErrorRate(Scorer):
    name = "speaker_error_rate"
    summary = "Error rates of transcripts that also say who spoke: cpWER, cpCER and tcpWER."
    inputs = (Input("predictions", TURNS), Input("references", TURNS))
    keys = _keys()
    headlines = ("cpwer", "tcpwer", "cpcer", "tcpcer")
    lead = 2
    own_options = {
        **NORMALIZE_OPTIONS,
        "word_collar": Option(5.0, number(0), "for tcpWER: the seconds by which a word may be off"),
    }
    language_from = ("references", "predictions")

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=TURNS_WITH_WORDS in columns)

    @classmethod
    def with_defaults(cls, given: Options) -> dict[str, Any]:
        options = super().with_defaults(given)
        # No diariser is given so wide a collar, and meeteval has that name for ours.
        collar = given.get("collar", 0)
        if collar >= 1 and collar != options["word_collar"] and "word_collar" not in given:
            raise OptionError(f"collar is der's option. For tcpWER, set word_collar={collar:g}.")
        return options

    @classmethod
    def has_language_rules(cls, options: Options, values: Mapping[str, Sequence[Any]]) -> bool:
        chosen = options["normalize"]
        return isinstance(chosen, str) and chosen not in ("none", "multimetriceval")

    @cached_property
    def _normaliser(self) -> Normaliser:
        options = self.options
        return get_normaliser(options["normalize"], options["lang"], options["fillers"])

    def signature(self) -> Mapping[str, Any]:
        collar = self.options["word_collar"]
        return {"normalize": self._normaliser.signature(), "word_collar": collar}

    def check(self, item: Item) -> None:
        for name, column in self.columns.items():
            if lacking := [turn for turn in item[name] if turn.words is None]:
                first = lacking[0]
                when = "" if first.start is None else f" at {first.start:g} s"
                raise BadItem(
                    f"{column} has no words in {counted(len(lacking), 'turn')}, such as that of "
                    f"{first.speaker}{when}. To score times alone, use der"
                )

    def row(self, item: Item) -> Row:
        references, predictions = item["references"], item["predictions"]
        edits = SpeakerEdits(references, predictions, self._normaliser)
        row = edits.row(per_item=self.options["per_item"])
        errors, length = row.values[f"cp{edits.rate}"]
        surplus = len(predictions.speakers) - len(references.speakers)
        values = {
            **row.values,
            "wrong_speaker": min(edits.wrong_speaker_errors(), errors),
            "speakers_missed": max(-surplus, 0),
            "speakers_extra": max(surplus, 0),
            "no_reference": int(not length),
        }
        timed = [side.has_times for side in (references, predictions) if side]
        if timed and all(timed):
            values |= {"timed": 1, "timed_errors": edits.timed_errors(self.options["word_collar"])}
        elif timed:
            values["untimed"] = 1
        return Row(values, row.details)

    def score(self, totals: Totals) -> dict[str, float]:
        usual, *_ = rates = [f"cp{rate}" for rate in rates_of(self.options["lang"])]
        scores = {rate: ratio(*totals[rate]) for rate in rates}
        _, length = totals[usual]
        if "timed" in totals:
            is_partly = totals.get("untimed")
            scores[f"t{usual}"] = math.nan if is_partly else ratio(totals["timed_errors"], length)
        scores[f"{usual}_wrong_speaker"] = ratio(totals["wrong_speaker"], length)
        scores.update(
            zip((f"{usual}_{name}" for name in COUNT_NAMES), totals["edits"], strict=True)
        )
        return scores | {name: totals[name] for name in ("speakers_missed", "speakers_extra")}

    def promised_keys(self) -> list[str]:
        return [f"cp{rate}" for rate in rates_of(self.options["lang"])]

    def notes(self, totals: Totals) -> list[str | Note]:
        notes = caution_notes(self.options["lang"], totals)
        if totals.get("timed") and totals.get("untimed"):
            lacking = counted(totals["untimed"], "recording")
            text = f"There is no time-constrained rate, as times are missing in {lacking}."
            notes.append(Note(text, marked_by="untimed"))
        if totals["no_reference"]:
            empty = counted(totals["no_reference"], "recording")
            text = f"The reference is empty in {empty}, so all that was written there is inserted."
            notes.append(Note(text, marked_by="no_reference"))
        return notes
