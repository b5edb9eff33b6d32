"""The patterns of numbers in folded text, and their readings. Each language adds its words."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import regex

from speechgauge.text.normalise.shared.telephone import is_telephone, may_be_telephone

# The usual reading comes first.
Readings = list[str]
Words = Sequence[str]

_MOST_READINGS = 600
# Longer runs of digits are codes, and are only read digit by digit.
LONGEST_NUMBER = 16
_OPERATOR = regex.compile(r"[=×÷]|\d ?[+*] ?\d|equals|等于")
_BETWEEN = regex.compile(r"between \S+$")
_FIRST_NUMBER = regex.compile(r"\d+(?:\.\d+)?")
_LAST_NUMBER = regex.compile(r"\d+(?:\.\d+)?(?=\D*$)")


def joined(*choices: Iterable[str], joint: str = "") -> Readings:
    """Every way to take one from each of ``choices``."""
    return [
        joint.join(way) for way in itertools.islice(itertools.product(*choices), _MOST_READINGS)
    ]


def filled(templates: Words, readings: Readings) -> Readings:
    return [template.replace("{}", reading) for template in templates for reading in readings]


def any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(regex.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"


class Speller(ABC):
    """In ``minus``, ``units`` and ``currencies``, ``{}`` stands for the number."""

    joint: ClassVar[str] = " "
    number_pattern = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
    minus: Words = ("-{}",)
    plus: Words = ("+{}",)
    point: Words = (".",)
    # What a mark between two numbers may be read as, apart from nothing. The keys are a colon, a
    # slash, and the senses of a dash: range, between, score, minus and dash.
    connectors: Mapping[str, Words] = {}
    # What a symbol that is no part of a number may be read as, apart from itself.
    symbols: Mapping[str, Words] = {}
    units: Mapping[str, Words] = {}
    currencies: Mapping[str, Words] = {}

    @abstractmethod
    def cardinal(self, value: int) -> Readings: ...

    def digit_by_digit(self, digits: str) -> Readings:
        return [self.joint.join(self._digit_names[int(digit)] for digit in digits)]

    @cached_property
    def _digit_names(self) -> list[str]:
        return [self.cardinal(digit)[0] for digit in range(10)]

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        """A run of digits with no separator, which may be an amount, a year or a code."""
        if len(digits) > LONGEST_NUMBER:
            return self.digit_by_digit(digits)
        if len(digits) > 1 and digits.startswith("0"):
            return self._with_zeros(digits)
        return self.cardinal(int(digits)) + (self.digit_by_digit(digits) if len(digits) > 2 else [])

    def _with_zeros(self, digits: str) -> Readings:
        """The zero of a day or an hour is not said, but those of a code are."""
        rest = digits.lstrip("0")
        zeros = self.digit_by_digit(digits[: -len(rest)]) if rest and len(digits) > 2 else []
        grouped = joined(zeros, self.whole(rest), joint=self.joint) if zeros else []
        plain = self.cardinal(int(digits)) if len(digits) == 2 else []
        return self.digit_by_digit(digits) + plain + grouped

    def decimal(self, whole: str, fraction: str) -> Readings:
        decimals = [fraction, fraction.rstrip("0")] if fraction.strip("0") else [fraction]
        tails = [reading for digits in decimals for reading in self.digit_by_digit(digits)]
        readings = joined(self.amount(whole), self.point, tails, joint=self.joint)
        return readings if fraction.strip("0") else readings + self.amount(whole)

    def amount(self, digits: str) -> Readings:
        return self.whole(digits) if len(digits) > LONGEST_NUMBER else self.cardinal(int(digits))

    def split_number(self, written: str) -> tuple[str, str]:
        """The digits before and after the decimal mark."""
        whole, _, fraction = written.replace(",", "").partition(".")
        return whole, fraction

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        whole, fraction = self.split_number(written)
        if fraction:
            return self.decimal(whole, fraction)
        return self.whole(whole, before, after) if whole == written else self.amount(whole)

    def money(self, written: str, currency: str) -> Readings:
        return filled(self.currencies[currency], self.number(written))

    def clock(self, hour: int, minute: int) -> Readings:
        return []

    def fraction(self, numerator: int, denominator: int, before: str) -> Readings:
        return []

    def date(self, year: str, month: int, day: int) -> Readings:
        return []

    def own_patterns(self) -> Mapping[str, str]:
        """Expressions of this language alone. ``read_<name>`` gets each one's match."""
        return {}

    def patterns(self) -> dict[str, str]:
        # A currency's name, unlike its sign, only follows the number.
        currency = any_of(sign for sign in self.currencies if not sign.isalpha())
        return {
            **self.own_patterns(),
            "date": r"(?P<year>[12]\d{3})(?P<mark>[-/.])(?P<month>0?[1-9]|1[0-2])(?P=mark)"
            r"(?P<day>0?[1-9]|[12]\d|3[01])(?!\d)",
            "clock": r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?!\d)",
            # A counter may stand between the numbers of a range, as in 3月-5月.
            "connector": r"(?<=\d[%°\p{Han}\p{Hangul}]{0,2})"
            rf"(?:[-—−~〜:/.]| [-−~〜:] )(?=(?:{currency}|[-−])?\d)"
            # So may a unit: 9am-5pm.
            rf"|(?<=\d ?[a-z][a-z.]{{0,3}})(?:[-—~]| [-~] )(?=(?:{currency})?\d)",
            "hyphen": r"(?<=\d)-(?=\p{Latin})",
        }

    def read_date(self, match: Any) -> Readings:
        parts = [self.whole(match[part]) for part in ("year", "month", "day")]
        spoken = self.date(match["year"], int(match["month"]), int(match["day"]))
        return spoken + joined(*parts, joint=self.joint)

    def read_clock(self, match: Any) -> Readings:
        spoken = self.clock(int(match["hour"]), int(match["minute"]))
        hours, minutes = self.whole(match["hour"]), self.whole(match["minute"])
        between = [""] if match["minute"][0] == "0" else [*self.connectors.get(":", ()), ""]
        return spoken + joined(hours, between, minutes, joint=self.joint)

    def read_connector(self, match: Any) -> Readings:
        mark = match[0].strip()
        senses = _senses(match)
        words = [word for sense in senses for word in self.connectors.get(sense, ())]
        words = [*self.point] if mark == "." else words
        said = [f"{self.joint}{word}{self.joint}" for word in words]
        # In a sum, the sign is never left out.
        return [*said, " − "] if senses[0] == "minus" else [" ", *said]

    def read_hyphen(self, match: Any) -> Readings:
        return [" "]

    def read_symbol(self, match: Any) -> Readings:
        return self.sign(match[0])

    def sign(self, sign: str) -> Readings:
        """Its words, and the sign itself, which is all that a language without them has."""
        words = [f"{self.joint}{word}{self.joint}" for word in self.symbols.get(sign, ())]
        return [*words, f" {sign} "]


def _senses(connector: Any) -> Words:
    mark, text, at = connector[0].strip(), connector.string, connector.start()
    if mark in "~〜—":
        return ["range"]
    if mark not in "-−":
        return [mark]
    before, after = context(connector)
    if _OPERATOR.search(f"{before}-{after}"):
        return ["minus", "range"]
    if is_telephone(text, at):
        return ["dash"]
    if may_be_telephone(text, at):
        return ["dash", "range"]
    first, second = _LAST_NUMBER.search(before), _FIRST_NUMBER.search(after)
    is_falling = first and second and float(first[0]) >= float(second[0])
    may_subtract = is_falling or connector[0] != "-"
    if _BETWEEN.search(before):
        return ["range", "between"]
    return ["range", "score", "dash", *(["minus"] if may_subtract else [])]


def context(match: Any, group: int | str = 0) -> tuple[str, str]:
    """A few characters before and after a match."""
    start, end = match.span(group)
    return match.string[max(0, start - 16) : start], match.string[end : end + 16]


def cased(match: Any, group: int | str = 0) -> str:
    """A match in ``Folded`` text, with its capitals."""
    return match.string.cased[slice(*match.span(group))]
