"""The mark with which Thai, Lao and Khmer repeat a word: ช้าๆ is ช้าช้า."""

from collections.abc import Iterator

from speechgauge.text.normalise.shared.respelling import Match, Stretch

_MARKS = "ๆໆៗ"


def repeated_words(one: Stretch, other: Stretch) -> Iterator[Match]:
    ours, theirs = "".join(one.units), "".join(other.units)
    for at in (at for at in one.differing if ours[at] in _MARKS):
        for word in (ours[start:at] for start in range(at - 1)):
            place = theirs.find(word + word)
            while place >= 0:
                yield Match(at, at + 1, place + len(word), place + 2 * len(word), "repeat mark")
                place = theirs.find(word + word, place + 1)
