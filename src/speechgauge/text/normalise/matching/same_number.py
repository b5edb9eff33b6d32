"""Digits match other digits only where they are the same number.

10-15 and 1015 can both be "ten fifteen", and 5°C and 5°F "five degrees". Words match either, but
each says that the other is wrong.
"""

import itertools
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from speechgauge.text.alignment import edit_blocks
from speechgauge.text.normalise.cjk.numbers import LISTED_DIGITS, TO_DIGITS
from speechgauge.text.normalise.matching.closest import Side
from speechgauge.text.normalise.overlaps import overlapping
from speechgauge.text.normalise.pieces import Choice
from speechgauge.text.normalise.shared.signs import CASED_UNIT

_NUMERIC = regex.compile(rf"\d|{CASED_UNIT}|{LISTED_DIGITS}")
_CASED_UNIT = regex.compile(
    rf"(?<![A-Za-z])(?:{CASED_UNIT}|[mM][Agms]|[KMGT][bB](?:ps)?)(?![A-Za-z])"
)
_LATIN, _CURRENCY, _DIGITS = map(regex.compile, (r"[a-z]+", r"\p{Sc}", r"\d+"))
# What can stand between two runs of digits.
_CUT = regex.compile(
    r"(?<=\d)(?:(?P<thousands>[,. ](?=\d{3}(?!\d)))|(?P<mixed>,? (?=\d+[/⁄]))|(?P<point>[.,])"
    r"|(?P<colon> ?: ?)|(?P<slash>[/⁄])|(?P<dot>[·・])|(?P<dash> ?[-−—~〜] ?)"
    r"|(?P<gap>[^\p{L}\p{Sc}\d]+)|(?P<word>\D+))(?=\d)"
)
_MARKS = {"point", "colon", "slash", "dot", "dash", "gap"}
_CLASHES = [
    {"colon", "dash"},
    {"colon", "slash"},
    *({"point", m} for m in ("dash", "slash", "gap")),
]
_IDLE_ZEROS = regex.compile(r"(?<![\d.,])0+(?=\d)|(?<=[.,]\d+?)0+(?!\d)")
_ZERO_OF_HOUR = regex.compile(r"^0(?=\d[:.])")
# One number, written a digit at a time as it was said: 9-1-1.
_SPELLED_OUT = regex.compile(r"\d(?:[- ]\d){2,}")


class _Number(NamedTuple):
    """The piece at ``place`` of a side, from ``start`` to ``end`` of its chosen letters."""

    start: int
    end: int
    place: int
    piece: Choice
    is_unusual: bool


def part_unlike_numbers(one: Side, other: Side) -> None:
    """Unlike numbers take their usual readings. If those agree too, the other's stay in digits."""
    ours = _numbers(one)
    theirs = _numbers(other) if ours else []
    if not theirs:
        return
    for these, those in list(_read_alike(one, ours, other, theirs)):
        if not _are_unlike(these, those):
            continue
        for side, numbers in ((one, these), (other, those)):
            for number in numbers:
                side.picks[number.place] = 0
        usual = one.letters(these[0].place, these[-1].place + 1)
        other_usual = other.letters(those[0].place, those[-1].place + 1)
        if usual in other_usual or other_usual in usual:
            for number in those:
                other.fix(number.place, f" {number.piece.written} ")


def _numbers(side: Side) -> list[_Number]:
    return [
        _Number(start, end, index, piece, side.picks[index] > 0)
        for index, (piece, (start, end)) in enumerate(zip(side.pieces, side.spans(), strict=True))
        if isinstance(piece, Choice) and start < end and _NUMERIC.search(piece.written)
    ]


def _read_alike(
    one: Side, ours: list[_Number], other: Side, theirs: list[_Number]
) -> Iterator[tuple[list[_Number], list[_Number]]]:
    """The numbers of both sides whose readings overlap, where the sides agree."""
    for kind, start, end, other_start, other_end in edit_blocks(one.letters(), other.letters()):
        if kind == "equal":
            groups = overlapping(_within(ours, start, end), _within(theirs, other_start, other_end))
            yield from ((these, those) for _, _, these, those in groups if these and those)


def _within(numbers: list[_Number], start: int, end: int) -> list[tuple[int, int, _Number]]:
    """Those that lie wholly in this stretch, with their places in it."""
    begun = numbers[bisect_left(numbers, (start,)) : bisect_left(numbers, (end,))]
    return [(own.start - start, own.end - start, own) for own in begun if own.end <= end]


def _written(numbers: Sequence[_Number]) -> str:
    """With x for anything that is said between two numbers."""
    first, last = numbers[0].piece, numbers[-1].piece
    if _SPELLED_OUT.fullmatch(first.source, first.start, last.end):
        return "".join(number.piece.written for number in numbers)
    parts = [_ZERO_OF_HOUR.sub("", first.written)]
    for before, number in itertools.pairwise(numbers):
        marks = number.piece.source[before.piece.end : number.piece.start]
        # Two numbers are no groups of thousands.
        unsaid = marks if marks.strip(",. ") else ", "
        parts += ["x" if before.end < number.start else unsaid, number.piece.written]
    return "".join(parts).translate(TO_DIGITS)


def _are_unlike(these: Sequence[_Number], those: Sequence[_Number]) -> bool:
    one, other = _written(these), _written(those)
    if one == other:
        return False
    units = [_CASED_UNIT.findall(side) for side in (one, other)]
    if units[0] != units[1] and "".join(units[0]).lower() == "".join(units[1]).lower():
        return not any(_is_in_capitals(side[0].piece) for side in (these, those))
    if _each_has_its_own(_CURRENCY, one, other):
        return True
    # Only an unusual reading leaves a unit out.
    are_unusual = all(any(number.is_unusual for number in side) for side in (these, those))
    if are_unusual and _each_has_its_own(_LATIN, one.lower(), other.lower()):
        return True
    if "".join(_DIGITS.findall(one)) == "".join(_DIGITS.findall(other)):
        return _are_cut_otherwise(one, other)
    surplus = (these[-1].end - these[0].start) - (those[-1].end - those[0].start)
    return (
        _have_other_values(one, other)
        or _is_made_one(one, other, is_part=surplus > 0)
        or _is_made_one(other, one, is_part=surplus < 0)
    )


def _is_in_capitals(piece: Choice) -> bool:
    """Whether the text round it is, so that its own capitals tell nothing."""
    text = piece.source.cased
    return (
        text[max(0, piece.start - 40) : piece.start] + text[piece.end : piece.end + 40]
    ).isupper()


def _each_has_its_own(pattern: regex.Pattern[str], one: str, other: str) -> bool:
    ours, theirs = (set(pattern.findall(side)) - {"x"} for side in (one, other))
    return bool(ours - theirs) and bool(theirs - ours)


def _cuts(written: str) -> dict[int, str]:
    """The kind of each cut, by the number of digits before it."""
    places = itertools.accumulate(map(len, _DIGITS.findall(written)))
    kinds = (str(cut.lastgroup) for cut in _CUT.finditer(written))
    return dict(zip(places, kinds, strict=False))


def _are_cut_otherwise(one: str, other: str) -> bool:
    """The digits are the same: 1999 and $19.99, or 10:15 and 10-15."""
    ours, theirs = _cuts(one), _cuts(other)
    if any({**ours, **theirs}[at] in _MARKS for at in ours.keys() ^ theirs.keys()):
        return True
    # A date is one date with any marks.
    kinds = {*ours.values(), *theirs.values()}
    is_priced = "colon" in kinds and _CURRENCY.search(one + other) is not None
    return len(ours) == 1 and (kinds in _CLASHES or is_priced)


def _have_other_values(one: str, other: str) -> bool:
    """The digits differ, as those of 1.5万 and 15000 may, but not those of 3:30 and 15:30."""
    kinds = [list(_cuts(side).values()) for side in (one, other)]
    if sorted(kinds) == [["colon"], ["point"]]:
        return True
    if _DIGITS.sub("0", one) != _DIGITS.sub("0", other) or any(map(str.isalpha, one)):
        return False
    if len(kinds[0]) > 1:
        ours, theirs = ([run.lstrip("0") for run in _DIGITS.findall(s)] for s in (one, other))
        return ours != theirs
    return _IDLE_ZEROS.sub("", one) != _IDLE_ZEROS.sub("", other)


def _is_made_one(several: str, single: str, *, is_part: bool) -> bool:
    """As 20-5 is in 25. But 7:00, $0.50 and 1.5 million are said as one number."""
    if set(_cuts(single).values()) - {"thousands"}:
        return False
    kinds = set(_cuts(several).values())
    if kinds & {"dash", "gap"}:
        return True
    # A part of the reading has words for the rest: 7点半 for 7:30.
    if is_part:
        return False
    has_zero = any(not run.strip("0") for run in _DIGITS.findall(several))
    return bool(kinds & _MARKS) and not has_zero and not any(map(str.isalpha, several))
