"""Japanese words in kanji or in kana, by Sudachi's readings and normalised forms."""

import functools
import itertools
import threading
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from speechgauge.text.alignment import edit_blocks
from speechgauge.text.normalise.folding import TO_HIRAGANA
from speechgauge.text.normalise.japanese.numbers import in_kana
from speechgauge.text.normalise.shared.respelling import Match, Stretch

_HIRAGANA = TO_HIRAGANA | str.maketrans("ぢヂづヅ", "じじずず")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー々]+")
_NUMERAL = regex.compile("[一二三四五六七八九十百千万億兆]{2,}")
# What the long-vowel mark may stand for after each vowel.
_LONG = {"A": "あぁ", "I": "いぃ", "U": "うぅ", "E": "えいぇ", "O": "おうぉ"}
# What differs between the spellings of one loanword: ヴァイオリン, ウィンドウ, プリンター.
_V_SOUNDS = {"ヴァ": "バ", "ヴィ": "ビ", "ヴェ": "ベ", "ヴォ": "ボ", "ヴ": "ブ"}
_V_OR_B = regex.compile("ヴ[ァィェォ]?|[バビブベボ]")
_LOANS = {**_V_SOUNDS, "イヤ": "イア"}
_LOAN_ENDING = regex.compile(
    r"(?<=[\p{Katakana}ー]{3})([カガサザタダナパバマヤラャリィ])ー?+(?!\p{Katakana})"
)
_LARGE = str.maketrans("ぁぃぅぇぉ", "あいうえお")
# By itself, this is the greeting, and not the word for today.
_GREETINGS = {"今日は": "こんにちは"}
_MOST_WORDS = 3

_THREAD = threading.local()


class _Word(NamedTuple):
    start: int
    end: int
    written: str
    reading: str
    lemma: str
    part_of_speech: str
    # Only the later part of a compound can be voiced: 本棚 is ほんだな, but 棚 is not だな.
    is_joined: bool = False


class _Side:
    """Only the words that differ are taken from the analysis."""

    def __init__(self, stretch: Stretch) -> None:
        self.text = text = "".join(stretch.units)
        self.kana = text.translate(_HIRAGANA)
        self.differing = set(stretch.differing)
        self._near = self.differing.union(stretch.gaps, [at - 1 for at in stretch.gaps])
        self._greeting = stretch.is_whole_text and _GREETINGS.get(text)
        self.differs_in_kana = _KANA.search("".join(text[at] for at in self.differing)) is not None

    def compounds(self) -> set[str]:
        """The normalised forms of the two-letter words round the letters that differ."""
        pairs = {
            self.text[max(0, at + shift) : at + shift + 2]
            for at in self.differing
            for shift in (-1, 0)
        }
        return {entry[1] for pair in pairs for entry in _entries(pair)}

    @functools.cached_property
    def words(self) -> list[_Word]:
        if self._greeting:
            return [_Word(0, len(self.text), self.text, self._greeting, self.text, "")]
        words, start, is_joined = [], 0, False
        for found in _tokenizer().tokenize(self.text):
            end, part = found.end(), found.part_of_speech()[0]
            if not self._near.isdisjoint(range(start, end)):
                written = self.text[start:end]
                reading = in_kana(written) if _NUMERAL.fullmatch(written) else found.reading_form()
                reading, lemma = reading.translate(_HIRAGANA), found.normalized_form()
                words.append(_Word(start, end, written, reading, lemma, part, is_joined))
            start, is_joined = end, part not in ("助詞", "助動詞", "連体詞")
        return words

    def readings(self) -> Iterator[tuple[int, int, str]]:
        """Of each word, and of each two that the dictionary also has as one, such as 一日."""
        for word in self.words:
            is_kana = _KANA.fullmatch(word.written) is not None
            own = [self.kana[word.start : word.end]] if is_kana else _readings(*word[2:])
            yield from ((word.start, word.end, reading) for reading in own)
        for word, following in itertools.pairwise(self.words):
            if word.end == following.start:
                entries = _entries(word.written + following.written)
                yield from ((word.start, following.end, entry[0]) for entry in entries if entry[0])

    def phrases(self) -> Iterator[tuple[int, int, str]]:
        """The start, end and reading of a word or a few, as the sides may be cut differently."""
        for at, first in enumerate(self.words):
            yield from ((first.start, first.end, reading) for reading in _readings(*first[2:]))
            end, reading = first.end, first.reading
            for word in self.words[at + 1 : at + _MOST_WORDS]:
                if word.start != end:
                    break
                end, reading = word.end, reading + word.reading
                yield first.start, end, reading


def kana_spellings(one: Stretch, other: Stretch) -> Iterator[Match]:
    ours, theirs = _Side(one), _Side(other)
    yield from _other_script(ours, theirs)
    # Where only kanji differ, the costly analysis can find nothing but two forms of a compound.
    if ours.differs_in_kana or theirs.differs_in_kana:
        yield from _v_sounds(ours, theirs)
        yield from _final_long_marks(ours, theirs)
        yield from _in_kana(ours, theirs)
        for start, end, other_start, other_end, kind in _in_kana(theirs, ours):
            yield Match(other_start, other_end, start, end, kind)
        yield from _fewer_kanji(ours, theirs)
        yield from _same_lemma(ours, theirs)
    elif ours.compounds() & theirs.compounds():
        yield from _same_lemma(ours, theirs)


def _other_script(one: _Side, other: _Side) -> Iterator[Match]:
    """Hiragana for katakana, even within a word that is wrong."""
    if not (one.differs_in_kana and other.differs_in_kana):
        return
    for kind, start, end, other_start, _ in edit_blocks(one.kana, other.kana):
        shift = other_start - start
        places = range(start, end) if kind == "equal" else ()
        marks = "".join(" " if one.text[at] == other.text[at + shift] else "x" for at in places)
        for run in regex.finditer("x+", marks):
            first, last = start + run.start(), start + run.end()
            yield Match(first, last, first + shift, last + shift, "kana")


def _v_sounds(one: _Side, other: _Side) -> Iterator[Match]:
    """ヴァ is said as バ is, even in a name that the dictionary lacks."""
    for ours, theirs in itertools.product(*(_V_OR_B.finditer(side.text) for side in (one, other))):
        if _V_SOUNDS.get(ours[0], ours[0]) == _V_SOUNDS.get(theirs[0], theirs[0]):
            yield Match(ours.start(), ours.end(), theirs.start(), theirs.end(), "kana")


def _final_long_marks(one: _Side, other: _Side) -> Iterator[Match]:
    """A long loanword may drop its last mark, whatever the dictionary lists: アナライザ."""
    for ours, theirs in itertools.product(*(_LOAN_ENDING.finditer(s.text) for s in (one, other))):
        if (
            one.text[ours.start() - 3 : ours.end(1)]
            == other.text[theirs.start() - 3 : theirs.end(1)]
        ):
            yield Match(ours.start(), ours.end(), theirs.start(), theirs.end(), "kana")


def _in_kana(one: _Side, other: _Side) -> Iterator[Match]:
    """A word's reading is looked for letter by letter, as text in kana is often cut wrongly."""
    for first, last, reading in one.readings():
        at = other.kana.find(reading[:1])
        while at >= 0:
            end = at + len(reading)
            if _sound_alike(reading, other.kana[at:end]) and not _is_particle(other, at, end):
                yield Match(first, last, at, end, "kana")
            at = other.kana.find(reading[:1], at + 1)


def _is_particle(side: _Side, start: int, end: int) -> bool:
    """The particles は and へ are not said as they are written, so 歯 is no spelling of は."""
    return side.text[start:end] in ("は", "へ") and any(
        word.start == start and word.part_of_speech == "助詞" for word in side.words
    )


def _fewer_kanji(one: _Side, other: _Side) -> Iterator[Match]:
    """The same reading, with some kanji in kana or some kana left out: 友だち, 申込."""
    theirs: dict[str, list[tuple[int, int]]] = {}
    for start, end, reading in other.phrases():
        theirs.setdefault(reading, []).append((start, end))
    for start, end, reading in one.phrases():
        for other_start, other_end in theirs.get(reading, ()):
            sides = one.text[start:end], other.text[other_start:other_end]
            fewer, more = sorted((_KANA.sub("", side) for side in sides), key=len)
            rest = iter(more)
            if fewer and all(kanji in rest for kanji in fewer):
                yield Match(start, end, other_start, other_end, "kana")


def _same_lemma(one: _Side, other: _Side) -> Iterator[Match]:
    """One word by the dictionary's account, which alone is too wide: it has 会う for 遭う."""
    for ours, theirs in itertools.product(one.words, other.words):
        if ours.lemma != theirs.lemma or ours.written == theirs.written:
            continue
        in_kana = [word for word in (ours, theirs) if _KANA.fullmatch(word.written)]
        if len(in_kana) == 2:
            alike = _loanword(one.kana[ours.start : ours.end]) == _loanword(
                other.kana[theirs.start : theirs.end]
            )
        elif in_kana:
            written = (theirs if in_kana[0] is ours else ours).written
            alike = any(entry[0] == in_kana[0].reading for entry in _entries(written))
        else:
            shared = set(_KANA.sub("", ours.written)) & set(theirs.written)
            alike = (
                bool(shared) and ours.reading == theirs.reading and ours.part_of_speech == "名詞"
            )
        if alike:
            yield Match(ours.start, ours.end, theirs.start, theirs.end, "kana")


@functools.lru_cache(1 << 14)
def _readings(
    written: str, reading: str, lemma: str, part_of_speech: str, is_joined: bool
) -> tuple[str, ...]:
    """The reading in this context, and the word's others: 明日 is あす or あした.

    A noun of one kanji has readings that are different words, as 生 has なま and せい. Of those,
    only the ones that differ by voicing are taken, and only in a compound.
    """
    others = [entry[0] for entry in _entries(written) if entry[1:] == (lemma, part_of_speech)]
    if len(written) == 1 and part_of_speech in ("名詞", "接頭辞", "接尾辞"):
        others = [other for other in others if is_joined and _voiced(other) == _voiced(reading)]
    return tuple(filter(None, dict.fromkeys([reading, *others])))


@functools.lru_cache(1 << 14)
def _entries(written: str) -> list[tuple[str, str, str]]:
    return [
        (entry.reading_form().translate(_HIRAGANA), entry.normalized_form(), part[0])
        for entry in _dictionary().lookup(written)
        if (part := entry.part_of_speech())[2] != "人名"
    ]


def _voiced(kana: str) -> str:
    first = unicodedata.normalize("NFD", kana[:1])[:1] + "\u3099"
    return unicodedata.normalize("NFC", first).translate(_HIRAGANA) + kana[1:]


def _sound_alike(one: str, other: str) -> bool:
    if one == other or len(one) != len(other) or "ー" not in one + other:
        return one == other
    return _with_long_marks(one) == _with_long_marks(other)


def _with_long_marks(kana: str) -> str:
    letters = list(kana)
    for at in range(1, len(kana)):
        if kana[at] in _LONG.get(unicodedata.name(letters[at - 1], " ")[-1], ""):
            letters[at] = "ー"
    return "".join(letters)


def _loanword(kana: str) -> str:
    for spelling, usual in _LOANS.items():
        kana = kana.replace(spelling.translate(_HIRAGANA), usual.translate(_HIRAGANA))
    return _with_long_marks(kana.translate(_LARGE)).replace("ー", "")


def _tokenizer() -> Any:
    # A tokenizer serves one thread at a time.
    if not hasattr(_THREAD, "tokenizer"):
        _THREAD.tokenizer = _dictionary().tokenizer("A", {"pos", "normalized_form", "reading_form"})
    return _THREAD.tokenizer


@functools.cache
def _dictionary() -> Any:
    import sudachipy

    return sudachipy.Dictionary(dict="core")
