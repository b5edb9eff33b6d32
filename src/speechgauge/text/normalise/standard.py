"""The standard normaliser: a stretch of text is right in any ordinary spelling.

The reference is folded and given its usual reading, whatever the prediction says. The prediction is
folded too, and takes the reference's reading and spelling wherever both are the same speech.
"""

import itertools

from speechgauge.core.signature import versioned
from speechgauge.text.languages import CHINESE, written_with_spaces
from speechgauge.text.normalise.folding import close_up
from speechgauge.text.normalise.interface import Normalised, Normaliser
from speechgauge.text.normalise.matching.readings import Read, read_like
from speechgauge.text.normalise.pieces import Cutter, Filler, Pieces, usual_reading
from speechgauge.text.normalise.shared.tags import count_bracketed, without_tags
from speechgauge.text.normalise.shared.telephone import grouped_like
from speechgauge.text.normalise.shared.vowel_marks import (
    with_contradicting_marks,
    without_vowel_marks,
)
from speechgauge.text.normalise.spellings import spelled_like

_MOST_READINGS = 100
# The packages whose tables shape a language's result, beside unicode-rbnf and babel.
_TABLES = {
    "en": ("breame",),
    "ja": ("sudachidict-core", "breame"),
    "ko": ("breame",),
    **dict.fromkeys(CHINESE, ("opencc", "breame")),
}
_NAMES = {
    "ignore": "standard-3",
    "added": "standard-3+added-fillers",
    "count": "standard-3+fillers",
}


class Standard(Normaliser):
    def __init__(self, lang: str, fillers: str = "ignore") -> None:
        super().__init__(lang)
        self._fillers = fillers
        self._cutter = Cutter(lang, finds_fillers=fillers != "count")
        self._by_letter = lang == "ko" or not written_with_spaces(lang)

    def signature(self) -> str:
        name = _NAMES[self._fillers]
        tables = ("unicode-rbnf", *_TABLES.get(self.lang, ()), "babel")
        return name if self.leaves_digits() else "+".join([name, *map(versioned, tables)])

    def leaves_digits(self) -> bool:
        return self._cutter.leaves_digits

    def alone(self, text: str) -> str:
        usual = usual_reading(self._cutter.cut(without_tags(text)[0]))
        return without_vowel_marks(close_up(usual, self.lang))

    def readings(self, text: str) -> list[str]:
        pieces = self._cutter.cut(without_tags(text)[0])
        # Alone, HMM would pass for a filler in a text of capitals.
        spelled = (piece[1] if isinstance(piece, Filler) else piece for piece in pieces)
        choices = ([piece] if isinstance(piece, str) else piece for piece in spelled)
        ways = itertools.islice(itertools.product(*choices), _MOST_READINGS)
        return [without_vowel_marks(close_up(usual_reading(way), self.lang)) for way in ways]

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        return self.explained(reference, prediction)[:2]

    def following(self, reference: str, prediction: str) -> str:
        return self.pair(prediction, reference)[1]

    def explained(self, reference: str, prediction: str) -> Normalised:
        (reference, tags), (prediction, other_tags) = map(without_tags, (reference, prediction))
        counts = {"tags": tags + other_tags} if tags or other_tags else {}
        if bracketed := count_bracketed(reference) + count_bracketed(prediction):
            counts["bracketed"] = bracketed
        read = self._read(reference, prediction)
        marked = close_up(read.reference, self.lang)
        reference = without_vowel_marks(marked)
        said = close_up(read.prediction, self.lang)
        unchanged = (
            said if read.unchanged == read.prediction else close_up(read.unchanged, self.lang)
        )
        prediction = with_contradicting_marks(marked, said)
        prediction, forgiven = spelled_like(reference, prediction, self.lang)
        return Normalised(reference, prediction, forgiven, counts, unchanged)

    def _read(self, reference: str, prediction: str) -> Read:
        first = self._cutter.cut(reference)
        if prediction == reference:
            return Read(*[usual_reading(first)] * 3)
        second = self._cutter.cut(grouped_like(reference, prediction))
        return read_like(*self._with_fillers_settled(first, second), by_letter=self._by_letter)

    def _with_fillers_settled(self, first: Pieces, second: Pieces) -> tuple[Pieces, Pieces]:
        if self._fillers == "ignore":
            return self._without_lone_fillers(first, second), self._without_lone_fillers(
                second, first
            )
        # Each filler of the reference pays for any one that the prediction has in its place.
        heard = dict.fromkeys(piece[1] for piece in second if isinstance(piece, Filler))
        return (
            [
                Filler.of([*p, *heard], p.source, p.start, p.end) if isinstance(p, Filler) else p
                for p in first
            ],
            [piece[1] if isinstance(piece, Filler) else piece for piece in second],
        )

    def _without_lone_fillers(self, pieces: Pieces, other: Pieces) -> Pieces:
        """A filler is nothing, unless the other side has its letters as a word: er beside ER."""
        fillers = {piece[1] for piece in pieces if isinstance(piece, Filler)}
        if not fillers:
            return pieces
        fixed = " ".join(piece for piece in other if isinstance(piece, str))
        words = set(fixed.split())
        words |= {"uh"} if "uhuh" in words else set()
        matched = {word for word in fillers if word in (fixed if self._by_letter else words)}
        return [" " if isinstance(p, Filler) and p[1] not in matched else p for p in pieces]
