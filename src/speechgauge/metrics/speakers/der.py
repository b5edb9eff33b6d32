"""The diarisation error rate, by pyannote.metrics."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

from speechgauge.core.errors import BadItem, counted, needs
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, boolean, number
from speechgauge.core.scorer import TURNS_WITH_TIMES, Fit, Input, Item, Key, Note, Scorer, fit
from speechgauge.metrics.speakers.matching import best_matches
from speechgauge.text.turns import TURNS, Turns

# pyannote's time grows with the square of the turns, so it gets a recording in pieces.
_TURNS_A_PIECE = 50
# By our name, pyannote's.
_PARTS = {"missed": "missed detection", "false_alarm": "false alarm", "confusion": "confusion"}


class _Stretch(NamedTuple):
    start: float
    end: float
    speaker: str = ""


class _Piece(NamedTuple):
    """pyannote's annotations of a part of a recording, and its timeline of what is scored there."""

    reference: Any
    prediction: Any
    scored: Any


def _share(name: str, meaning: str, title: str, seconds: str) -> Key:
    return Key(name, meaning, "lower", title=title, unit="%", formula=f"({seconds}) / speech")


class Der(Scorer):
    name = "der"
    summary = "Who spoke when: the diarisation error rate, by pyannote.metrics."
    inputs = (Input("predictions", TURNS), Input("references", TURNS))
    keys = (
        _share("der", "time in error, over the time that is spoken", "DER", " + ".join(_PARTS)),
        _share("der_missed", "speech that was not found", "Missed", "missed"),
        _share("der_false_alarm", "speech where there is none", "False alarm", "false_alarm"),
        _share("der_confusion", "speech given to the wrong speaker", "Confusion", "confusion"),
    )
    headlines = ("der",)
    own_options = {
        "collar": Option(0.0, number(0), "seconds not scored on each side of a boundary"),
        "skip_overlap": Option(
            False, boolean, "leave out where the reference has several speakers"
        ),
    }
    extra = "der"

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=TURNS_WITH_TIMES in columns)

    @classmethod
    def require_extra(cls) -> None:
        with needs("der", "pyannote.metrics"):
            import pyannote.metrics.identification  # noqa: F401

    def signature(self) -> Mapping[str, Any]:
        self.require_extra()
        overlap = "skipped" if self.options["skip_overlap"] else "scored"
        return {"collar": self.options["collar"], "overlap": overlap}

    def check(self, item: Item) -> None:
        for name, column in self.columns.items():
            if not item[name].has_times:
                raise BadItem(f"{column} has no times. Give each turn its start_time and end_time")

    def row(self, item: Item) -> Row:
        from pyannote.metrics.identification import IdentificationErrorRate

        references, predictions = item["references"], item["predictions"]
        pieces = list(_pieces(references, predictions, self.options["collar"]))
        metric = IdentificationErrorRate(skip_overlap=self.options["skip_overlap"])
        together = Counter[tuple[str, str]]()
        for piece in pieces:
            together.update(_seconds_together(metric, piece))
        names = references.speakers, predictions.speakers
        matches = best_matches(*names, lambda a, b: -together[a, b])
        # No name ends in a space, so an extra speaker cannot pass for one of the reference's.
        renamed = {b: a or f"{b} " for a, b in matches if b}
        seconds = Counter[str]()
        for reference, prediction, scored in pieces:
            named = prediction.rename_labels(renamed)
            seconds.update(metric.compute_components(reference, named, uem=scored))
        values = {ours: seconds[theirs] for ours, theirs in _PARTS.items()}
        speakers = [
            {"reference": a or None, "prediction": b or None, "seconds": round(together[a, b], 3)}
            for a, b in matches
        ]
        values |= {"speech": seconds["total"], "no_reference": int(not seconds["total"])}
        return Row(values, {"mapping": speakers})

    def notes(self, totals: Totals) -> list[Note]:
        if not totals["no_reference"]:
            return []
        empty = counted(totals["no_reference"], "recording")
        text = f"No speech of the reference is scored in {empty}, so any there is a false alarm."
        return [Note(text, marked_by="no_reference")]


def _seconds_together(metric: Any, piece: _Piece) -> dict[tuple[str, str], float]:
    reference, prediction = metric.uemify(
        piece.reference, piece.prediction, uem=piece.scored, skip_overlap=metric.skip_overlap
    )
    return {
        (ours, theirs): float(seconds)
        for ours, row in zip(reference.labels(), reference * prediction, strict=True)
        for theirs, seconds in zip(prediction.labels(), row, strict=True)
    }


def _pieces(references: Turns, predictions: Turns, collar: float) -> Iterator[_Piece]:
    from pyannote.core import Annotation, Segment, Timeline

    def annotation(stretches: Sequence[_Stretch]) -> Any:
        own = Annotation()
        for start, end, speaker in stretches:
            own[Segment(start, end), speaker] = speaker
        return own

    ours, theirs = ([*map(_stretch, side)] for side in (references, predictions))
    # As in NIST's md-eval, every turn has its collars, even where its speaker goes on.
    bounds = (time for start, end, _ in ours if end > start for time in (start, end))
    collars = [_Stretch(time - collar, time + collar) for time in bounds] if collar else []
    starts = sorted({own.start for own in (*ours, *theirs)})
    cuts = [*starts[::_TURNS_A_PIECE], max((own.end for own in (*ours, *theirs)), default=0)]
    cut = [_cut(_merged(side), cuts) for side in (ours, theirs, collars)]
    for (start, end), said, heard, left_out in zip(pairwise(cuts), *cut, strict=True):
        if whole := Segment(start, end):
            scored = Timeline(Segment(*own[:2]) for own in left_out).gaps(whole)
            yield _Piece(annotation(said), annotation(heard), scored)


def _stretch(turn: Any) -> _Stretch:
    return _Stretch(turn.start, turn.end, turn.speaker)


def _merged(stretches: Sequence[_Stretch]) -> list[_Stretch]:
    """pyannote would count a speaker twice where two of their turns overlap."""
    merged: dict[str, list[_Stretch]] = {}
    for stretch in sorted(stretches):
        own = merged.setdefault(stretch.speaker, [])
        if own and stretch.start <= own[-1].end:
            own[-1] = own[-1]._replace(end=max(own[-1].end, stretch.end))
        else:
            own.append(stretch)
    return [stretch for own in merged.values() for stretch in own]


def _cut(stretches: Sequence[_Stretch], cuts: Sequence[float]) -> list[list[_Stretch]]:
    """What lies between each two neighbouring cuts."""
    pieces: list[list[_Stretch]] = [[] for _ in cuts[1:]]
    for start, end, speaker in stretches:
        first, last = bisect_right(cuts, start) - 1, bisect_left(cuts, end)
        for at in range(max(first, 0), min(last, len(pieces))):
            pieces[at].append(_Stretch(max(start, cuts[at]), min(end, cuts[at + 1]), speaker))
    return pieces
