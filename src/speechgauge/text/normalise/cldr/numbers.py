"""Readings of numbers in the other languages, from the Unicode CLDR's spell-out rules."""

import functools
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

from speechgauge.text.normalise.cldr.words import (
    CONNECTORS,
    CURRENCIES,
    DECIMAL_COMMA,
    HOURS,
    MISSPELLED_FROM,
    POINTS,
    UNITS,
    VARIANTS,
)
from speechgauge.text.normalise.shared.speller import (
    Readings,
    Speller,
    Words,
    any_of,
    context,
    filled,
    joined,
)

# Where the word is not known. A full stop would be dropped as punctuation.
_UNSAID_POINT = "∙"
_RUSSIAN_PARTS = ("десят", "сот", "тысячн")
_ORDINAL_MARK = r"(?:\.?[oa]|ère|ème|er|re|e|-[а-я]{1,3})(?!\p{L})"


def has_rules(lang: str) -> bool:
    return lang in RbnfEngine.get_supported_languages()


class CldrSpeller(Speller):
    """Takes every gender and case that the rules know."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._engine = RbnfEngine.for_language(lang)
        self.spell = functools.lru_cache(4096)(self._spell)

    def cardinal(self, value: int) -> Readings:
        return self.spell(value, FormatPurpose.CARDINAL) or [str(value)]

    def ordinal(self, value: int) -> Readings:
        return self.spell(value, FormatPurpose.ORDINAL)

    def _spell(self, value: int | Decimal, purpose: FormatPurpose) -> Readings:
        if value >= MISSPELLED_FROM.get(self._lang, math.inf):
            return []
        try:
            result = self._engine.format_number(value, purpose)
        # The engine's errors for a number or a purpose without rules have no common base.
        except Exception:  # noqa: BLE001
            return []
        return list(dict.fromkeys([result.text, *result.text_by_ruleset.values()]))


class GeneralSpeller(CldrSpeller):
    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self.connectors = _spellings(CONNECTORS.get(lang, {}), "{}")
        self.currencies = _spellings(CURRENCIES.get(lang, {}), "{{}} {}")
        self.units = {
            "%": ["yüzde {}" if lang == "tr" else "{} %"],
            **_spellings(UNITS.get(lang, {}), "{{}} {}"),
        }
        five = self.cardinal(5)[0]
        minus = self.cardinal(-5)[0].replace(five, "{}")
        self.minus = [minus if "{}" in minus else "−{}"]
        self.point = POINTS[lang].split("|") if lang in POINTS else self._points()
        if lang == "hi":
            self.number_pattern = r"(?:\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
        if lang in DECIMAL_COMMA:
            self.number_pattern = (
                r"[1-9]\d{0,2}(?:[. ]\d{3})+(?!\d)(?:,\d+|,-)?|\d+(?:[,.]\d+|,-(?!\d))?"
            )

    def cardinal(self, value: int) -> Readings:
        return self._varied(super().cardinal(value))

    def ordinal(self, value: int) -> Readings:
        return self._varied(super().ordinal(value))

    def _points(self) -> Words:
        """The engine garbles some decimals, so only the word for the point is taken from it."""
        five = any_of(self.cardinal(5))
        readings = self.spell(Decimal("5.5"), FormatPurpose.CARDINAL)
        found = (regex.fullmatch(rf"(?:{five}) ?(\S+?) ?(?:{five})", way) for way in readings)
        return list(dict.fromkeys(match[1] for match in found if match)) or [_UNSAID_POINT]

    def _varied(self, readings: Readings) -> Readings:
        for pattern, other in VARIANTS.get(self._lang, ()):
            readings = readings + [regex.sub(pattern, other, reading) for reading in readings]
        return list(dict.fromkeys(readings))

    def split_number(self, written: str) -> tuple[str, str]:
        if self._lang not in DECIMAL_COMMA:
            return super().split_number(written)
        # A price without cents may end so.
        written = written.removesuffix(",-")
        if regex.match(r"[1-9]\d{0,2}[. ]\d{3}(?!\d)", written):
            written = regex.sub("[. ]", "", written)
        whole, _, fraction = written.replace(".", ",").partition(",")
        return whole, fraction

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        readings = super().number(written, before, after)
        if " " in written and "," not in written:
            # A space may group thousands, or part two numbers.
            readings = readings + joined(*map(self.whole, written.split()), joint=" ")
        if self._lang == "es" and regex.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
            # Mexico and Central America group thousands with commas.
            readings = readings + self.amount(written.replace(",", ""))
        return readings

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits)
        if len(digits) == 4:
            readings += self.spell(int(digits), FormatPurpose.YEAR)
        if len(digits) <= 4 and (after.startswith(".") or self._lang in ("ru", "uk", "pl")):
            readings += self.ordinal(int(digits))
        return readings

    def decimal(self, whole: str, fraction: str) -> Readings:
        readings = super().decimal(whole, fraction)
        if not fraction.startswith("0"):
            readings += joined(self.amount(whole), self.point, self.amount(fraction), joint=" ")
        if self._lang == "ru" and len(fraction) <= len(_RUSSIAN_PARTS):
            parts = filled(["{}ых", "{}ая"], [_RUSSIAN_PARTS[len(fraction) - 1]])
            ones = joined(self.amount(whole), ["целых", "целая"], joint=" ")
            readings += joined(ones[:4], self.amount(fraction)[:4], parts, joint=" ")
        return readings

    def money(self, written: str, currency: str) -> Readings:
        readings = super().money(written, currency)
        whole, cents = self.split_number(written)
        if len(cents) == 2 and int(cents):
            readings += joined(super().money(whole, currency), self.amount(cents), joint=" ")
        return readings

    def clock(self, hour: int, minute: int) -> Readings:
        words = [*HOURS.get(self._lang, "").split("|"), ""]
        minutes = self.cardinal(minute) if minute else [""]
        return joined(self.cardinal(hour), words, minutes, joint=" ")

    def own_patterns(self) -> Mapping[str, str]:
        ordinal = {"ordinal": rf"(?P<rank>\d{{1,4}})(?P<ending>{_ORDINAL_MARK})"}
        if self._lang == "tr":
            return {"percent_first": rf"% ?(?P<share>{self.number_pattern})", **ordinal}
        return ordinal

    def read_percent_first(self, match: Any) -> Readings:
        return filled(self.units["%"], self.number(match["share"]))

    def read_ordinal(self, match: Any) -> Readings:
        as_written = joined(self.whole(match["rank"], *context(match)), [match["ending"]])
        return self.ordinal(int(match["rank"])) + as_written


def _spellings(table: Mapping[str, str], form: str) -> dict[str, Words]:
    return {mark: [form.format(word) for word in entry.split("|")] for mark, entry in table.items()}
