"""Finding keywords in a normalised text, in a time that does not grow with their number."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

import regex

from speechgauge.text.alignment import characters
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.normalise.english.british import american
from speechgauge.text.normalise.folding import UNSPACED
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.readings import kana_words

_LETTER = rf"[^\s\p{{P}}{UNSPACED}\p{{Hangul}}]"
# A word with any apostrophes inside it, or else one character.
_TOKEN = regex.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*|\S")
_INSIDE_KOREAN_WORD = regex.compile(r"(?<=\p{Hangul})\p{Hangul}+")
# What Korean joins to a noun: particles, then a form of the copula or of 하다, 되다 or 시키다.
_KOREAN_ENDING = regex.compile(
    "(?:[이가은는을를의에엔께와과도만로랑나야아요든뿐들님씨쯤서]|에게|한테|으로|로써|하고|부터|까지"
    "|처럼|보다|마다|조차|마저|밖에|대로|만큼|같이|끼리|더러|든지|나마|커녕){0,4}"
    "(?:이?(?:[다고며면지죠네니냐라란래든던자여였예]|므로|거나|기에|세요|시|었|에요|어[서도야요]"
    "|인|일|임|입니).*|[하한할함합해했되된될됨됩돼됐](?:[다고며면지죠니는게기여였서도야요어었습은을던자려]"
    ".*)?|시[키킨킬킵켜켰].*)?"
)
_KEPT_VERDICTS = 1 << 16


class Found(NamedTuple):
    """A keyword as the user wrote it, and where it stands."""

    start: int
    end: int
    keyword: str


class _Piece(NamedTuple):
    """A stretch of text that no keyword begins or ends in. Its spellings share a ``key``."""

    start: int
    end: int
    key: str


def _tokens(text: str) -> list[_Piece]:
    return [_Piece(own.start(), own.end(), american(own[0])) for own in _TOKEN.finditer(text)]


def _japanese_words(text: str) -> list[_Piece]:
    pieces, end = [], 0
    for written, sound in kana_words(text):
        start = text.index(written, end)
        end = start + len(written)
        pieces.append(_Piece(start, end, sound))
    return pieces


class _Index:
    """Proposes the keywords that a stretch of text may be a spelling of."""

    def __init__(self, cut: Callable[[str], Sequence[_Piece]]) -> None:
        self._cut = cut
        self._keywords: dict[str, set[str]] = {}
        self._beginnings: set[str] = set()

    def add(self, keyword: str, reading: str) -> None:
        if key := "".join(piece.key for piece in self._cut(reading)):
            self._keywords.setdefault(key, set()).add(keyword)
            self._beginnings.update(key[:length] for length in range(1, len(key) + 1))

    def candidates(self, text: str) -> Iterator[Found]:
        pieces = self._cut(text)
        for first, piece in enumerate(pieces):
            key = ""
            for last in range(first, len(pieces)):
                key += pieces[last].key
                if key not in self._beginnings:
                    break
                for keyword in self._keywords.get(key, ()):
                    yield Found(piece.start, pieces[last].end, keyword)


class KeywordSearch:
    """Each keyword is normalised once, however many items list it.

    ``fold`` is what was done to the texts before they were normalised.
    """

    def __init__(self, normaliser: Normaliser, fold: Callable[[str], str] = str) -> None:
        self._normaliser, self._fold = normaliser, fold
        self._indexes = [_Index(_tokens)]
        if normaliser.lang == "ja":
            self._indexes.append(_Index(_japanese_words))
        self._usual: dict[str, str] = {}
        self._spells = functools.lru_cache(_KEPT_VERDICTS)(self._judge)

    def learn(self, keywords: Set[str]) -> None:
        for keyword in list(itertools.filterfalse(self._usual.__contains__, keywords)):
            readings = self._normaliser.readings(self._fold(keyword))
            self._usual[keyword] = readings[0]
            # What the normaliser drops, such as a filler, is in no text.
            for reading in readings if readings[0].strip() else ():
                for index in self._indexes:
                    index.add(keyword, reading)

    def find(self, text: str, lists: Sequence[Set[str]]) -> list[Found]:
        """Every place of those that were learnt and are in ``lists``. Places may overlap."""
        candidates = {found for index in self._indexes for found in index.candidates(text)}
        places: dict[tuple[int, int], Found] = {}
        # Where each last ended: "a thousand" has 1,000 once, though "thousand" reads it too.
        ends: dict[str, int] = {}
        for found in sorted(candidates, key=lambda own: (own.start, -own.end, own.keyword)):
            start, end, keyword = found
            if end <= ends.get(keyword, 0) or not any(keyword in own for own in lists):
                continue
            if _is_whole(text, start, end) and self._spells(text[start:end], keyword):
                places.setdefault((start, end), found)
                ends[keyword] = end
        return list(places.values())

    def _judge(self, stretch: str, keyword: str) -> bool:
        """Whether a transcript that wrote the keyword for this stretch would be right."""
        if _TOKEN.findall(stretch) == _TOKEN.findall(self._usual[keyword]):
            return True
        units = str.split if written_with_spaces(self._normaliser.lang) else characters
        ours, theirs = self._normaliser.pair(stretch, self._fold(keyword))
        return units(ours) == units(theirs)


def _is_whole(text: str, start: int, end: int) -> bool:
    """Hangul is cut into syllables, as spacing varies. Yet 삼성 is not in 삼성동, as in 삼성은."""
    if _INSIDE_KOREAN_WORD.match(text, start):
        return False
    rest = _INSIDE_KOREAN_WORD.match(text, end)
    return rest is None or _KOREAN_ENDING.fullmatch(rest[0]) is not None
