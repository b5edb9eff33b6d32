"""Words that join into the other side's one word."""

from collections.abc import Callable, Iterator, Sequence

import regex

from speechgauge.text.normalise.shared.respelling import Kind, Match, Stretch

_DIGITS_APART = regex.compile(r"\d \d")


def joins(
    spelled: Callable[[str], str] = str, false_joins: regex.Pattern[str] | None = None
) -> Kind:
    """``spelled`` gives one spelling of a word that has several, for water colour, watercolor.

    ``false_joins`` matches words that are said differently once they are joined: so on, soon.
    """

    def matches(one: Stretch, other: Stretch) -> Iterator[Match]:
        theirs = other.units
        for at in one.differing:
            word = one.units[at]
            for start in range(len(theirs) - 1):
                if theirs[start][0] != word[0]:
                    continue
                end = _end_of(word, theirs, start, str) or _end_of(word, theirs, start, spelled)
                if end > start + 1 and _may_join(theirs[start:end], word, false_joins):
                    yield Match(at, at + 1, start, end, "spacing")

    return matches


def _end_of(word: str, parts: Sequence[str], start: int, spelled: Callable[[str], str]) -> int:
    """Where the parts that make up the word end, or 0 if they do not."""
    rest = spelled(word)
    for at in range(start, len(parts)):
        if not rest.startswith(part := spelled(parts[at])):
            break
        # An apostrophe beside a space has been dropped as punctuation: c' est, it 's.
        rest = rest[len(part) :].removeprefix("'")
        if not rest:
            return at + 1
    return 0


def _may_join(parts: Sequence[str], word: str, false_joins: regex.Pattern[str] | None) -> bool:
    apart = " ".join(parts)
    if false_joins and "'" not in word and false_joins.fullmatch(apart):
        return False
    return not _DIGITS_APART.search(apart)
