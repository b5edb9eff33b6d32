"""cpWER and cpCER: error rates of each speaker's words, under the best match of speakers."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from speechgauge.core.measurements import Row
from speechgauge.metrics.recognition.cautions import caution_fields
from speechgauge.metrics.speakers.matching import Match, best_matches, distance
from speechgauge.metrics.speakers.timed_words import Span, TimedWords, shares, timed_distance
from speechgauge.text.alignment import JOINTS, align, characters, edit_blocks
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.normalise.interface import Normalised, Normaliser
from speechgauge.text.turns import Turns

_NO_WORDS = TimedWords.of([], [])


def rates_of(lang: str) -> list[str]:
    """The usual one first."""
    return ["wer", "cer"] if written_with_spaces(lang) else ["cer"]


def units_of(text: str, rate: str) -> Sequence[str]:
    return text.split() if rate == "wer" else characters(text)


def errors_and_length(counts: Any) -> tuple[float, float]:
    substitutions, deletions, insertions, hits = counts
    return substitutions + deletions + insertions, substitutions + deletions + hits


class _Unit(NamedTuple):
    text: str
    turn: int
    speaker: str


class _Side:
    """The turns of the reference or of the system, each normalised alone."""

    def __init__(self, turns: Turns, normaliser: Normaliser) -> None:
        self.turns = turns
        alone = cache(normaliser.alone)
        self._texts = [alone(turn.words) if turn.words else "" for turn in turns]
        self._places: dict[str, list[int]] = {}
        for at, turn in enumerate(turns):
            self._places.setdefault(turn.speaker, []).append(at)

    def written(self, speaker: str | None) -> str:
        places = self._places.get(speaker or "", ())
        return " ".join(filter(None, (self.turns[at].words for at in places)))

    def by_speaker(self, rate: str) -> dict[str, Sequence[str]]:
        return {
            speaker: units_of(" ".join(self._texts[at] for at in places), rate)
            for speaker, places in self._places.items()
        }

    def in_order(self, rate: str) -> list[_Unit]:
        return [
            _Unit(unit, at, turn.speaker)
            for at, turn in enumerate(self.turns)
            for unit in units_of(self._texts[at], rate)
        ]

    def timed(self, rate: str) -> dict[str, TimedWords]:
        found = {}
        for speaker, places in self._places.items():
            words, spans = list[str](), list[Span]()
            for at in places:
                own = units_of(self._texts[at], rate)
                words += own
                spans += shares(own, self.turns[at].start or 0, self.turns[at].end or 0)
            found[speaker] = TimedWords.of(words, spans)
        return found


class SpeakerEdits:
    """One recording. Speakers are matched on their own texts, and each pair is then normalised
    together, as a normaliser forgives a spelling only where it sees both.
    """

    def __init__(self, references: Turns, predictions: Turns, normaliser: Normaliser) -> None:
        self._normaliser = normaliser
        self._sides = _Side(references, normaliser), _Side(predictions, normaliser)
        self._pairs: dict[Match, Normalised] = {}
        self.rate = rates_of(normaliser.lang)[0]

    def row(self, *, per_item: bool) -> Row:
        """Its ``cpwer`` and ``cpcer`` hold substitutions, deletions, insertions and hits."""
        values: dict[str, Any] = {}
        for rate, matches in self._matches.items():
            counts = [_counts(*self._units(match, rate)) for match in matches]
            values[f"cp{rate}"] = [sum(own[at] for own in counts) for at in range(4)]
        cautions = Counter[str]()
        for match in self._matches[self.rate]:
            cautions.update(caution_fields(self._normaliser, self._pair(match)))
        # A loop cannot be told here from the words of another speaker.
        del cautions["loops"]
        for name in cautions.keys() & {"unread_digits", "broken_words"}:
            cautions[name] = min(cautions[name], 1)
        return Row({**values, **cautions}, self._details() if per_item else {})

    def timed_errors(self, collar: float) -> int:
        """Those of tcpWER, which has its own match of speakers."""
        ours, theirs = (side.timed(self.rate) for side in self._sides)
        known: dict[tuple[int, int], int] = {}

        def errors(a: TimedWords, b: TimedWords) -> int:
            known[id(a), id(b)] = timed_distance(a, b, collar)
            return known[id(a), id(b)]

        total = 0
        for match in best_matches(ours, theirs, errors, _NO_WORDS):
            a, b = ours.get(match[0] or "", _NO_WORDS), theirs.get(match[1] or "", _NO_WORDS)
            said, heard = map(list, self._units(match, self.rate))
            if (said, heard) == (a.words, b.words):
                total += known[id(a), id(b)]
            elif a.words and b.words:
                total += timed_distance(a.respelled(said), b.respelled(heard), collar)
            else:
                total += len(said) + len(heard)
        return total

    def wrong_speaker_errors(self) -> int:
        """The errors that go once the system's words are given to those who said them."""
        ours, theirs = (side.in_order(self.rate) for side in self._sides)
        said, heard = ([unit.text for unit in side] for side in (ours, theirs))
        partners = {b: a for a, b in self._matches[self.rate] if b is not None}
        mended: dict[str | None, list[str]] = {}
        for unit, speaker in zip(theirs, _true_speakers(ours, theirs), strict=True):
            mended.setdefault(speaker or partners[unit.speaker], []).append(unit.text)
        references, predictions = (side.by_speaker(self.rate) for side in self._sides)
        as_given = sum(
            distance(references.get(a or "", ()), predictions.get(b or "", ()))
            for a, b in self._matches[self.rate]
        )
        as_mended = sum(
            distance(references.get(name or "", ()), mended.get(name, ()))
            for name in {*references, *mended}
        )
        return as_given - min(as_given, as_mended, distance(said, heard))

    @cached_property
    def _matches(self) -> Mapping[str, list[Match]]:
        found = {}
        for rate in rates_of(self._normaliser.lang):
            ours, theirs = (side.by_speaker(rate) for side in self._sides)
            found[rate] = best_matches(ours, theirs, distance, units_of("", rate))
        return found

    def _pair(self, match: Match) -> Normalised:
        if match not in self._pairs:
            ours, theirs = map(_Side.written, self._sides, match)
            self._pairs[match] = self._normaliser.explained(ours, theirs)
        return self._pairs[match]

    def _units(self, match: Match, rate: str) -> tuple[Sequence[str], Sequence[str]]:
        pair = self._pair(match)
        return units_of(pair.reference, rate), units_of(pair.prediction, rate)

    def _details(self) -> dict[str, Any]:
        speakers, runs = [], []
        for match in self._matches[self.rate]:
            alignment = align(*self._units(match, self.rate))
            sizes = {"errors": alignment.errors(), "length": len(alignment.reference)}
            speakers.append({"reference": match[0], "prediction": match[1], **sizes})
            runs += alignment.to_json(JOINTS[self.rate], self._pair(match).forgiven)
        return {"speakers": speakers, f"{self.rate}_alignment": runs}


def _counts(reference: Sequence[str], prediction: Sequence[str]) -> list[int]:
    if isinstance(reference, str) or not (reference and prediction):
        return align(reference, prediction).counts()
    import kaldialign

    # Where alignments tie, this splits the errors as meeteval does. It is too slow for characters.
    edits = kaldialign.edit_distance(reference, prediction)
    return [edits["sub"], edits["del"], edits["ins"], len(reference) - edits["sub"] - edits["del"]]


def _true_speakers(references: Sequence[_Unit], predictions: Sequence[_Unit]) -> list[str | None]:
    """Who said each predicted unit: whoever said the nearest one of its turn that is right."""
    right: dict[int, list[tuple[int, str]]] = {}
    said, heard = ([unit.text for unit in side] for side in (references, predictions))
    for operation, first, _, start, end in edit_blocks(said, heard):
        for at in range(start, end) if operation == "equal" else ():
            speaker = references[first + at - start].speaker
            right.setdefault(predictions[at].turn, []).append((at, speaker))
    speakers: list[str | None] = []
    for at, unit in enumerate(predictions):
        own = right.get(unit.turn, [])
        place = bisect_left(own, (at, ""))
        around = own[max(place - 1, 0) : place + 1]
        speakers.append(min((abs(there - at), who) for there, who in around)[1] if own else None)
    return speakers
