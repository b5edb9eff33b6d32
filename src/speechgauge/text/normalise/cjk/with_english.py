"""English inside Chinese, Japanese or Korean, which can be read in either language."""

from collections.abc import Iterator, Sequence

import regex

from speechgauge.text.normalise.english.quantities import EnglishReader
from speechgauge.text.normalise.folding import UNSPACED, Folded
from speechgauge.text.normalise.overlaps import overlapping
from speechgauge.text.normalise.shared.reader import Expression, Reader
from speechgauge.text.normalise.shared.speller import Readings, filled, joined

_STRETCH = regex.compile(rf"[^{UNSPACED}\p{{Hangul}}、。]+")
_WORD = regex.compile(r"[a-z][a-z']*")
# Fewer are a name, whose number is usually said in the language round it: iPhone 15 Pro.
_LEAST_WORDS = 3


class WithEnglish:
    def __init__(self, own: Reader) -> None:
        self._own, self._english = own, EnglishReader()

    def find(self, text: Folded) -> Iterator[Expression]:
        own = self._own.find(text)
        if not _WORD.search(text):
            yield from own
            return
        english, in_sentences = [], set()
        for stretch in _STRETCH.finditer(text):
            if words := list(_WORD.finditer(stretch[0])):
                shift = stretch.start()
                for start, end, readings in self._english.find(text.part(*stretch.span())):
                    english.append((start + shift, end + shift, filled([" {} "], readings)))
                    if len(words) >= _LEAST_WORDS and words[0].start() < start < words[-1].start():
                        in_sentences.add(start + shift)
        placed = ([(found[0], found[1], found) for found in side] for side in (own, english))
        for start, end, ours, theirs in overlapping(*placed):
            native = _readings(text, start, end, ours)
            # The language's own reader may leave letters unread, as in 3rd.
            if not theirs:
                yield start, end, native
            elif theirs[0][0] in in_sentences or not ours or _WORD.match(text, ours[-1][1], end):
                yield start, end, _readings(text, start, end, theirs) + native
            else:
                yield start, end, native + _readings(text, start, end, theirs)


def _readings(text: str, start: int, end: int, found: Sequence[Expression]) -> Readings:
    choices = []
    for since, until, readings in found:
        choices += [[text[start:since]], readings]
        start = until
    return joined(*choices, [text[start:end]])
