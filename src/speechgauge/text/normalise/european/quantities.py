"""Dates, times, money and fractions in German, French and Spanish."""

import itertools
import string
from collections.abc import Mapping
from typing import Any

import regex

from speechgauge.text.normalise.cldr.quantities import GeneralReader
from speechgauge.text.normalise.european.sharp_s import TWIN_WITH_SS
from speechgauge.text.normalise.european.words import TONGUES
from speechgauge.text.normalise.shared.names import month_names
from speechgauge.text.normalise.shared.speller import (
    Readings,
    Words,
    any_of,
    cased,
    context,
    filled,
    joined,
)

_HOUR, _MINUTE = r"(?P<hours>[01]?\d|2[0-4])", r"(?P<minutes>[0-5]\d)"
_DAY, _MONTH = r"(?P<its_day>0?[1-9]|[12]\d|3[01])", r"(?P<its_month>0?[1-9]|1[0-2])"
_UNACCENTED = str.maketrans("éóú", "eou")


def _split(table: Mapping[str, str]) -> dict[str, Words]:
    return {key: entry.split("|") for key, entry in table.items()}


class _EuropeanReader(GeneralReader):
    # A time with its word for the hour, and an ordinal's ending.
    named_clock: str
    ordinal_ending: str

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._words = words = TONGUES[lang]
        self.comparisons, self.symbols = _split(words.comparisons), _split(words.symbols)
        self.scale_words, self.abbreviations = _split(words.scales), _split(words.abbreviations)
        self.after_scale, self.per = words.after_scale.split("|"), words.per.split("|")
        self.conjunction = words.conjunction.split("|")
        self.connectors = {**self.connectors, "/": words.over.split("|")}

    def day(self, day: int) -> Readings:
        return self.cardinal(day) + self.ordinal(1) if day == 1 else self.cardinal(day)

    def hours(self, hour: int) -> Readings:
        return self.cardinal(hour) + self.cardinal(hour % 12 or 12)

    def parts(self, denominator: int) -> Readings:
        """The names of a fraction's parts, such as fifths."""
        return self.ordinal(denominator)

    def decimal(self, whole: str, fraction: str) -> Readings:
        """The decimals may be read as a number after their zeros, or two at a time."""
        rest = fraction.lstrip("0")
        zeros = self.cardinal(0)[:1] * (len(fraction) - len(rest))
        tails = joined([" ".join(zeros)], self.amount(rest), joint=" ") if rest and zeros else []
        if 2 < len(fraction) <= 8:
            pairs = (fraction[at : at + 2] for at in range(0, len(fraction), 2))
            tails.append(" ".join(self.whole(pair)[0] for pair in pairs))
        more = joined(self.amount(whole), self.point, tails, joint=" ")
        return super().decimal(whole, fraction) + more

    def fraction(self, numerator: int, denominator: int, before: str) -> Readings:
        if denominator < 2:
            return []
        own = self._words.parts.get(denominator)
        names = own.split("|") if own else self.parts(denominator)
        readings = joined(self.cardinal(numerator), names, joint=" ")
        if (numerator, denominator) == (1, 2):
            readings += names
        if regex.search(r"\d $", before):
            return joined(self.conjunction, readings, joint=" ")
        return readings

    def money(self, written: str, currency: str) -> Readings:
        whole, cents = self.split_number(written)
        readings = super().money(written, currency)
        if len(cents) != 2:
            return readings
        units = filled(self.currencies[currency], self.amount(whole))
        if not int(cents):
            return units + readings
        small = joined(self.amount(cents), [*self._words.cents.split("|"), ""], joint=" ")
        if not whole.strip("0"):
            readings = [way for way in small if not way.endswith(" ")] + readings
        else:
            readings = joined(units[:1], self.amount(cents)[:1], joint=" ") + readings
        bare = joined(self.amount(whole), self.conjunction[:2], self.amount(cents), joint=" ")
        return readings + joined(units, self.conjunction, small, joint=" ") + bare

    def clock(self, hour: int, minute: int) -> Readings:
        times = self._words.times
        forms = [times[key] for key in ([None, minute] if minute else [0]) if key in times]
        words = {
            "h": self.hours(hour),
            "n": self.hours(hour % 24 + 1),
            "m": self.cardinal(minute) + self.whole(f"{minute:02}")[:1],
            "r": self.cardinal(60 - minute),
        }
        return [reading for form in "|".join(forms).split("|") for reading in _each(form, words)]

    def date(self, year: str, month: int, day: int) -> Readings:
        months = [month_names(self.lang)[month - 1], *self.month_numbers(month)]
        days = _each(self._words.date, {"d": self.day(day), "m": months})
        if not year:
            return days
        return joined(
            days, ["de", "del"] if self.lang == "es" else [""], self.whole(year), joint=" "
        )

    def month_numbers(self, month: int) -> Readings:
        return []

    def own_patterns(self) -> Mapping[str, str]:
        months = any_of({*month_names(self.lang), *month_names(self.lang, "abbreviated")})
        return {
            "day_first": rf"(?<![\d/.-]){_DAY}(?P<cut>[-/.]){_MONTH}(?P=cut)"
            r"(?P<in_year>[12]\d{3}|\d\d)(?![\d/]|[-.]\d)",
            "day_and_month": rf"(?<![\d,.]){_DAY}\.? (?P<of>de )?(?P<month_name>{months})\b",
            "named_clock": rf"(?<![\d,.]){self.named_clock}",
            "ordinal": rf"(?P<rank>\d{{1,4}})(?P<ending>{self.ordinal_ending})(?!\p{{L}})",
        }

    def read_day_first(self, match: Any) -> Readings:
        parts = match["its_day"], match["its_month"], match["in_year"] or ""
        spoken = self.date(parts[2], int(parts[1]), int(parts[0]))
        return spoken + joined(*map(self.whole, filter(None, parts)), joint=" ")

    def read_day_and_month(self, match: Any) -> Readings:
        name, day = match["month_name"], match["its_day"]
        full, short = month_names(self.lang), month_names(self.lang, "abbreviated")
        month = 1 + (full if name in full else short).index(name)
        days = self.whole(day, *context(match, "its_day"))
        as_written = joined(days, [(match["of"] or "") + name], joint=" ")
        spoken = self.date("", month, int(day))
        return spoken + as_written if name in full else as_written + spoken

    def read_named_clock(self, match: Any) -> Readings:
        return self.clock(int(match["hours"]), int(match["minutes"] or 0))


def _each(form: str, words: Mapping[str, Readings]) -> Readings:
    names = [name for _, name, _, _ in string.Formatter().parse(form) if name]
    ways = itertools.product(*(dict.fromkeys(words[name]) for name in names))
    return [form.format(**dict(zip(names, way, strict=True))) for way in ways]


class GermanReader(_EuropeanReader):
    named_clock = rf"{_HOUR}[:.]{_MINUTE} uhr\b"
    ordinal_ending = "s?te[mnrs]?"

    def cardinal(self, value: int) -> Readings:
        readings = super().cardinal(value)
        with_and = (
            regex.sub(r"(?<=hundert|tausend)(?!.*(?:hundert|tausend))\B", "und", way)
            for way in readings
        )
        return list(dict.fromkeys([*readings, *with_and]))

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits, before, after)
        if len(digits) == 4 and 1100 < int(digits) < 2100 and int(digits[2:]) >= 10:
            readings += joined(self.amount(digits[:2]), self.amount(digits[2:]), joint=" ")
        return readings

    def decimal(self, whole: str, fraction: str) -> Readings:
        readings = super().decimal(whole, fraction)
        if fraction == "5" and whole != "0":
            readings += filled(["{}einhalb"], self.amount(whole))
            if whole == "1":
                readings.append("anderthalb")
        return readings

    def day(self, day: int) -> Readings:
        return self.ordinal(day)

    def month_numbers(self, month: int) -> Readings:
        return self.ordinal(month)

    def parts(self, denominator: int) -> Readings:
        stems = [name.removesuffix("e") for name in self.ordinal(denominator) if name.endswith("e")]
        return filled(["{}el", "{}eln"], stems)

    def ranked(self, value: int) -> Readings:
        return filled(["{}", "der {}", "die {}", "des {}", "dem {}", "den {}"], self.ordinal(value))

    def own_patterns(self) -> Mapping[str, str]:
        patterns = dict(super().own_patterns())
        patterns["day_first"] += rf"|(?<![\d.]){_DAY}\.{_MONTH}\.(?!\d)"
        return {**patterns, "capital_ss": TWIN_WITH_SS}

    def word_patterns(self) -> Words:
        return ("capital_ss",)

    def read_capital_ss(self, match: Any) -> Readings:
        """MASSE is Masse or Maße."""
        stem, _, ending = match[0].rpartition("ss")
        return [match[0], f"{stem}ß{ending}"] if cased(match).isupper() else []

    def read_ordinal(self, match: Any) -> Readings:
        ending = match["ending"].removeprefix("s")
        return [name for name in self.ordinal(int(match["rank"])) if name.endswith(ending)] or [
            match[0]
        ]


class FrenchReader(_EuropeanReader):
    named_clock = rf"{_HOUR} ?h(?: ?{_MINUTE})?(?![\w'])"
    ordinal_ending = "(?:ère|ème|ième|er|re|e|nde?|de?)s?"
    roman_endings = "e|ème|er|re"

    def ordinal(self, value: int) -> Readings:
        others = ["second", "seconde", "seconds", "secondes"] if value == 2 else []
        return super().ordinal(value) + others

    def hours(self, hour: int) -> Readings:
        named = {0: ["minuit"], 12: ["midi"]}.get(hour % 24, [])
        return filled(["{} heures", "{} heure"], super().hours(hour)) + named

    def clock(self, hour: int, minute: int) -> Readings:
        bare = joined(self.cardinal(hour), self.cardinal(minute), joint=" ")
        return super().clock(hour, minute) + bare


class SpanishReader(_EuropeanReader):
    named_clock = rf"{_HOUR}[:.]{_MINUTE} ?h\b"
    ordinal_ending = r"\.?(?:[oa]s?|er|r[oa]|d[oa]|t[oa]|m[oa]|v[oa]|n[oa])"

    def parts(self, denominator: int) -> Readings:
        # 16 gives dieciseisavo, 40 cuarentavo and 31 treintaiunavo.
        plain = (way.translate(_UNACCENTED) for way in self.cardinal(denominator))
        own = [regex.sub("a$|(?<=un)o$", "", way.replace(" y ", "i")) for way in plain]
        ordinals = self.ordinal(denominator)
        feminine = filled(
            ["{} parte", "{}s partes"], [way for way in ordinals if way.endswith("a")]
        )
        with_avo = filled(["{}avo", "{}avos"], own) if denominator > 10 else []
        return ordinals + feminine + with_avo

    def read_named_clock(self, match: Any) -> Readings:
        return filled(["{}", "{} horas"], super().read_named_clock(match))
