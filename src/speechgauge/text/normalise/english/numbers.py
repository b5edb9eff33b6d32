"""Readings of numbers in English, and of the abbreviations that recognisers write for words."""

import functools
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import regex

from speechgauge.text.normalise.cldr.numbers import CldrSpeller
from speechgauge.text.normalise.english.words import (
    ABBREVIATIONS,
    ALSO_WORDS,
    CENTS,
    CURRENCIES,
    MONTHS,
    QUIET_SIGNS,
    SCALES,
    SHORT_MONTHS,
    SYMBOLS,
    TITLE_OR_STREET,
    UNITS,
)
from speechgauge.text.normalise.shared.speller import (
    Readings,
    Words,
    any_of,
    context,
    filled,
    joined,
)

_MONTH = any_of({*MONTHS, *SHORT_MONTHS})
_DOTTED_TIME = regex.compile(r"([01]?\d|2[0-3])\.([0-5]\d)")
_BEFORE_TIME = regex.compile(r"\b(?:at|until|till|before|after) $")
_NAME_BEFORE = regex.compile(r"\b(?:[A-Z][a-z]+|\d+(?:st|nd|rd|th)) $")
_NAME_AFTER = regex.compile(r"\.? [A-Z][a-z]")


class EnglishSpeller(CldrSpeller):
    minus = ("minus {}", "negative {}")
    plus = ("plus {}", "{}")
    point = ("point",)
    connectors = MappingProxyType(
        {
            "range": ("to", "through"),
            "between": ("and",),
            "dash": ("dash", "hyphen"),
            "minus": ("minus",),
            ":": ("to",),
            "/": ("over", "slash", "out of"),
        }
    )
    symbols = SYMBOLS
    units = UNITS
    currencies = CURRENCIES

    def __init__(self) -> None:
        super().__init__("en")

    def cardinal(self, value: int) -> Readings:
        if not value:
            return ["zero", "oh", "nought", "nil"]
        readings = list(_with_and(super().cardinal(value)[0]))
        hundreds, rest = divmod(value, 100)
        if 10 < hundreds < 100 and hundreds % 10:
            tail = self.cardinal(rest)[0] if rest else ""
            readings += _with_and(f"{self.cardinal(hundreds)[0]} hundred {tail}".strip())
        for size, word in ((10**9, "billion"), (10**6, "million")):
            if 2 * value == size:
                readings.append(f"half a {word}")
            if size < value < 1000 * size and value % size and not value % (size // 100):
                readings += filled([f"{{}} {word}"], self.number(f"{value / size:g}"))
        return readings

    def ordinal(self, value: int) -> Readings:
        return [way for reading in super().ordinal(value) for way in _with_and(reading)]

    def digit_by_digit(self, digits: str) -> Readings:
        reading = super().digit_by_digit(digits)[0]
        doubled = regex.sub(r"\b(\w+) \1\b", r"double \1", reading)
        return [
            way.replace("zero", zero) for way in (reading, doubled) for zero in ("zero", "oh", "o")
        ]

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits)
        if len(digits) > 4 or (len(digits) > 2 and digits[0] == "0"):
            return readings
        value = int(digits)
        if value > 100 and value % 100:
            in_pairs = joined(self.cardinal(value // 100), self.whole(digits[-2:])[:3], joint=" ")
            is_year = 1100 < value < 2000 or 2010 <= value < 2100
            readings = in_pairs + readings if is_year else readings + in_pairs
        if 1 <= value <= 31 and regex.search(rf"\b(?:{_MONTH})\.? $", before):
            readings += filled(["{}", "the {}"], self.ordinal(value))
        if 1 <= value <= 31 and regex.match(rf" (?:{_MONTH})\b", after):
            readings += filled(["{} of", "the {} of", "{}"], self.ordinal(value))
        if value == 1 and regex.match(r" ?(?:%|(?:hundred|thousand|[mb]illion|trillion)\b)", after):
            readings.append("a")
        return readings

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        readings = super().number(written, before, after)
        if (time := _DOTTED_TIME.fullmatch(written)) and _BEFORE_TIME.search(before):
            return readings + self.clock(int(time[1]), int(time[2]))
        return readings

    def decimal(self, whole: str, fraction: str) -> Readings:
        readings = super().decimal(whole, fraction)
        if len(fraction) == 2:
            readings += joined(self.amount(whole), ["point"], self.whole(fraction), joint=" ")
        if whole == "0":
            readings += filled(["point {}"], self.digit_by_digit(fraction))
        if fraction == "5":
            readings += (
                ["half", "half a"]
                if whole == "0"
                else filled(["{} and a half"], self.amount(whole))
            )
        return readings

    def money(self, written: str, currency: str) -> Readings:
        whole, cents = self.split_number(written)
        amounts = self.number(written if not cents else whole) + (["a"] if whole == "1" else [])
        named = filled(self.currencies[currency], amounts)
        if not cents or not cents.strip("0"):
            return named
        readings = super().money(written, currency)
        if len(cents) != 2 or currency not in CENTS:
            return readings
        small = joined(self.cardinal(int(cents)), CENTS[currency], joint=" ")
        if not whole.strip("0"):
            return small + readings
        return [
            *joined(named, ["and", ""], small, joint=" "),
            *joined(named + self.amount(whole), self.whole(cents), joint=" "),
            *readings,
        ]

    def clock(self, hour: int, minute: int) -> Readings:
        hours = self.cardinal(hour) + self.cardinal(hour % 12 or 12)
        if not minute:
            return filled(["{} o'clock", "{}", "{} hundred"], hours)
        nearest = min(minute, 60 - minute)
        names = {15: ["quarter", "a quarter"], 30: ["half"]}.get(nearest, [])
        names += filled(["{}", "{} minutes"], self.cardinal(nearest))
        return joined(hours, self.whole(f"{minute:02}"), joint=" ") + (
            joined(names, ["past", "after"], hours, joint=" ")
            if minute <= 30
            else joined(names, ["to"], self.cardinal(hour % 12 + 1), joint=" ")
        )

    def fraction(self, numerator: int, denominator: int, before: str) -> Readings:
        names = {2: ["half"], 4: ["quarter", "fourth"]}.get(denominator, self.ordinal(denominator))
        if numerator == 1:
            readings = filled(["one {}", "a {}", "an {}"], names)
            if denominator == 2:
                readings.append("half")
        else:
            readings = joined(self.cardinal(numerator), map(_plural, names), joint=" ")
        return filled(["and {}", "{}"], readings) if regex.search(r"\d $", before) else readings

    def date(self, year: str, month: int, day: int) -> Readings:
        name = MONTHS[month - 1]
        days = filled(
            [f"{name} {{}}", f"{name} the {{}}", f"the {{}} of {name}"], self.ordinal(day)
        )
        return joined(days, self.whole(year), joint=" ")

    def own_patterns(self) -> Mapping[str, str]:
        scale = rf"(?:thousand|[mb]illion|trillion|{any_of(SCALES)})\b"
        currency, until = any_of(CURRENCIES), "(?:-| to )"
        return {
            "ordinal": r"(?P<rank>\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:st|nd|rd|th)\b",
            "decade": r"(?P<tens>\d{1,3}0)'?s\b",
            "range_start": rf"(?P<sign_here>{currency})(?P<low>{self.number_pattern})"
            rf"(?={until}(?:{currency})?\d)",
            "range_end": rf"(?=\d)(?<=(?P<sign_before>{currency})[\d,.]{{1,16}}{until})"
            rf"(?P<high>{self.number_pattern})(?: ?(?P<high_scale>{scale}))?(?![\w%])",
            "dotted_clock": r"(?:1[0-2]|0?[1-9])\.[0-5]\d(?= ?[ap]\.?m\b)",
            "short_month": rf"\b(?:{any_of(SHORT_MONTHS)})\b(?=\.? \d)"
            rf"|(?<=\d(?:st|nd|rd|th)? )(?:{any_of(SHORT_MONTHS)})\b",
            "large_sum": rf"(?P<sum_currency>{currency})(?P<sum>{self.number_pattern})"
            rf" ?(?P<scale>{scale})",
            "bare_point": r"(?<![\w.])(?P<below>[-−])?\.(?P<decimals>\d+)",
            "number_sign": r"(?:#|\bno\. ?)(?=\d)",
            "abbreviation": rf"(?<!\w'?)(?:{any_of(ABBREVIATIONS)})(?!'?\w)",
            "initials": r"(?<![\w.])(?:[a-z]\.)+[a-z]\b|(?<=\d ?)[ap]m\b",
            "quiet_sign": r"(?<=[a-z\d])[./_](?=[a-z]{2})|(?<![\w#])#(?=[a-z])|(?<!\S)~(?=\$?\d)",
        }

    def read_ordinal(self, match: Any) -> Readings:
        readings = self.ordinal(int(match["rank"].replace(",", "")))
        before, after = context(match)
        if regex.search(rf"\b(?:{_MONTH})\.? $", before):
            readings += filled(["the {}"], readings)
        if regex.match(rf" (?:{_MONTH})\b", after):
            readings += filled(["{} of", "the {} of"], readings)
        return readings or [match[0]]

    def read_decade(self, match: Any) -> Readings:
        return [_plural(reading) for reading in self.whole(match["tens"])]

    def read_large_sum(self, match: Any) -> Readings:
        return self._large_sum(match["sum"], match["scale"], match["sum_currency"])

    def _large_sum(self, written: str, scale: str, currency: str) -> Readings:
        amounts = self.number(written) + (["a"] if written == "1" else [])
        scaled = filled([f"{{}} {SCALES.get(scale, scale)}"], amounts)
        return filled(self.currencies[currency], scaled)

    def read_range_start(self, match: Any) -> Readings:
        """The currency may be said once, at the end: $5-10 is five to ten dollars."""
        return self.money(match["low"], match["sign_here"]) + self.number(match["low"])

    def read_range_end(self, match: Any) -> Readings:
        written, scale, currency = match["high"], match["high_scale"], match["sign_before"]
        if not scale:
            return self.number(written) + self.money(written, currency)
        bare = filled([f"{{}} {SCALES.get(scale, scale)}"], self.number(written))
        return bare + self._large_sum(written, scale, currency)

    def read_dotted_clock(self, match: Any) -> Readings:
        return self.clock(*map(int, match[0].split(".")))

    def read_short_month(self, match: Any) -> Readings:
        return [match[0], SHORT_MONTHS[match[0]]]

    def read_bare_point(self, match: Any) -> Readings:
        readings = self.decimal("0", match["decimals"])
        return filled(self.minus, readings) if match["below"] else readings

    def read_number_sign(self, match: Any) -> Readings:
        return ["number ", match[0].rstrip() + " "]

    def read_abbreviation(self, match: Any) -> Readings:
        if match[0] in ALSO_WORDS and not context(match)[1].startswith("."):
            return [match[0]]
        words = ABBREVIATIONS[match[0]]
        if match[0] in TITLE_OR_STREET:
            cased = match.string.cased
            has_name_before = _NAME_BEFORE.search(cased, max(0, match.start() - 24), match.start())
            if bool(has_name_before) != bool(_NAME_AFTER.match(cased, match.end())):
                words = words[1:] if has_name_before else words[:1]
        return [match[0], *words]

    def read_initials(self, match: Any) -> Readings:
        return [match[0].replace(".", "")]

    def read_quiet_sign(self, match: Any) -> Readings:
        is_rate = match[0] == "/" and context(match)[0][-1].isdigit()
        words = ("per", "a", "an") if is_rate else QUIET_SIGNS[match[0]]
        return [" ", *filled([" {} "], list(words))]


@functools.lru_cache(4096)
def _with_and(reading: str) -> Words:
    """The American reading, the British one with "and", and both with "a" for a leading "one"."""
    british = regex.sub(r"hundred (?!thousand|\w+illion)", "hundred and ", reading)
    british = regex.sub(r"(thousand|illion) (?=[\w-]+$)(?!\w+illion|thousand)", r"\1 and ", british)
    readings = list(dict.fromkeys([reading, british]))
    if regex.match(r"one (?:hundred|thousand|\w+illion)", reading):
        readings += [start + way[4:] for way in readings for start in ("a ", "")]
    return readings


def _plural(reading: str) -> str:
    return regex.sub("y$", "ie", reading.replace("half", "halve")) + "s"
