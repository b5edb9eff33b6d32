"""cpWER and cpCER: error rates of each speaker's words, under the best match of speakers."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from rapidfuzz.distance import Levenshtein

from speechgauge.core.measurements import Row
from speechgauge.metrics.recognition.cautions import normaliser_cautions
from speechgauge.metrics.speakers.matching import Match, best_matches, best_matches_near
from speechgauge.metrics.speakers.timed_words import Span, TimedWords, shares, timed_distance
from speechgauge.metrics.speakers.wrong_speakers import wrong_speaker_errors
from speechgauge.text.alignment import JOINTS, align, characters
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.normalise.interface import Normalised, Normaliser
from speechgauge.text.turns import Turns

_NO_WORDS = TimedWords.of([], [])


def rates_of(lang: str) -> list[str]:
    """The usual one first."""
    return ["wer", "cer"] if written_with_spaces(lang) else ["cer"]


def _units(text: str, rate: str) -> Sequence[str]:
    return text.split() if rate == "wer" else characters(text)


class _Side:
    """The turns of the reference or of the system, each normalised alone, in units of ``rate``."""

    def __init__(self, turns: Turns, normaliser: Normaliser, rate: str) -> None:
        alone = cache(normaliser.alone)
        self._turns = turns
        self.spoken = [(t.speaker, _units(alone(t.words) if t.words else "", rate)) for t in turns]
        self.units: dict[str, list[str]] = {speaker: [] for speaker in turns.speakers}
        for speaker, units in self.spoken:
            self.units[speaker] += units

    def written(self, speaker: str) -> str:
        return " ".join(t.words for t in self._turns if t.words and t.speaker == speaker)

    def characters(self) -> dict[str, str]:
        return {speaker: "".join(units) for speaker, units in self.units.items()}

    def timed(self) -> dict[str, TimedWords]:
        spans: dict[str, list[Span]] = {speaker: [] for speaker in self.units}
        for turn, (speaker, units) in zip(self._turns, self.spoken, strict=True):
            spans[speaker] += shares(units, turn.start or 0, turn.end or 0)
        return {name: TimedWords.of(self.units[name], own) for name, own in spans.items()}


class SpeakerEdits:
    """One recording. Speakers are matched on their own texts, and each pair is then normalised
    together, as a normaliser forgives a spelling only where it sees both.
    """

    def __init__(self, references: Turns, predictions: Turns, normaliser: Normaliser) -> None:
        self.rate = rates_of(normaliser.lang)[0]
        self._normaliser = normaliser
        self._ours, self._theirs = (
            _Side(s, normaliser, self.rate) for s in (references, predictions)
        )
        self._pairs: dict[Match, Normalised] = {}
        ours, theirs = self._ours.units, self._theirs.units
        self._matches = best_matches(
            ours, theirs, lambda a, b: Levenshtein.distance(ours.get(a, ()), theirs.get(b, ()))
        )

    def row(self, *, per_item: bool) -> Row:
        """Each rate has its errors and its length, and ``edits`` the usual rate's four counts."""
        counts = [_counts(*self._paired(match, self.rate)) for match in self._matches]
        edits = [sum(own[at] for own in counts) for at in range(4)]
        values = {"edits": edits, f"cp{self.rate}": (sum(edits[:3]), sum(edits) - edits[2])}
        if self.rate == "wer":
            values["cpcer"] = self._character_errors()
        cautions = Counter[str]()
        for match in self._matches:
            cautions.update(normaliser_cautions(self._normaliser, self._pair(match)))
        # These count items.
        for name in cautions.keys() & {"unread_digits", "broken_words"}:
            cautions[name] = min(cautions[name], 1)
        return Row({**values, **cautions}, self._details() if per_item else {})

    def timed_errors(self, collar: float) -> int:
        """Those of tcpWER, which has its own match of speakers."""
        ours, theirs = self._ours.timed(), self._theirs.timed()

        def sides(*match: str) -> tuple[TimedWords, TimedWords]:
            return ours.get(match[0], _NO_WORDS), theirs.get(match[1], _NO_WORDS)

        total = 0
        matches = best_matches(ours, theirs, lambda a, b: timed_distance(*sides(a, b), collar))
        for match, errors in matches.items():
            (a, b), (said, heard) = sides(*match), map(list, self._paired(match, self.rate))
            if (said, heard) == (a.words, b.words):
                total += errors
            elif a.words and b.words:
                total += timed_distance(a.respelled(said), b.respelled(heard), collar)
            else:
                total += len(said) + len(heard)
        return total

    def wrong_speaker_errors(self) -> int:
        return wrong_speaker_errors(self._ours.spoken, self._theirs.spoken, self._matches)

    def _character_errors(self) -> tuple[int, int]:
        ours, theirs = self._ours.characters(), self._theirs.characters()
        total = length = 0
        for match, errors in best_matches_near(ours, theirs, self._matches).items():
            pair = self._paired(match, "cer")
            is_as_matched = pair == (ours.get(match[0], ""), theirs.get(match[1], ""))
            total += errors if is_as_matched else Levenshtein.distance(*pair)
            length += len(pair[0])
        return total, length

    def _pair(self, match: Match) -> Normalised:
        if match not in self._pairs:
            written = self._ours.written(match[0]), self._theirs.written(match[1])
            self._pairs[match] = self._normaliser.explained(*written)
        return self._pairs[match]

    def _paired(self, match: Match, rate: str) -> tuple[Sequence[str], Sequence[str]]:
        pair = self._pair(match)
        return _units(pair.reference, rate), _units(pair.prediction, rate)

    def _details(self) -> dict[str, Any]:
        speakers, runs = [], []
        for match in self._matches:
            alignment = align(*self._paired(match, self.rate))
            names = {"reference": match[0] or None, "prediction": match[1] or None}
            speakers.append(
                {**names, "errors": alignment.errors(), "length": len(alignment.reference)}
            )
            runs += alignment.to_json(JOINTS[self.rate], self._pair(match).forgiven)
        return {"speakers": speakers, f"{self.rate}_alignment": runs}


def _counts(reference: Sequence[str], prediction: Sequence[str]) -> list[int]:
    """Substitutions, deletions, insertions and hits."""
    if not (reference and prediction):
        return [0, len(reference), len(prediction), 0]
    if isinstance(reference, str):
        return align(reference, prediction).counts()
    import kaldialign

    # Where alignments tie, this splits the errors as meeteval does. It is too slow for characters.
    edits = kaldialign.edit_distance(reference, prediction)
    return [edits["sub"], edits["del"], edits["ins"], len(reference) - edits["sub"] - edits["del"]]
