"""Readings of numbers in the other languages, from the Unicode CLDR's spell-out rules."""

import functools
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

from speechgauge.text.numbers.speller import LONGEST_NUMBER, Readings, Speller, context, joined

_DECIMAL_COMMA = (
    *("af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "fi", "fr", "hr"),
    *("hu", "hy", "id", "is", "it", "ka", "kk", "ky", "lb", "lt", "lv", "mk", "nb", "nl", "nn"),
    *("no", "pl", "pt", "ro", "ru", "sk", "sl", "sq", "sr", "sv", "tr", "uk", "vi"),
)
# What the CLDR's rules lack. Spellings of one word are parted by bars.
_WORDS = {
    "de": {"%": "prozent", "€": "euro", "$": "dollar", "£": "pfund", "°": "grad", "-": "bis|zu"},
    "nl": {"%": "procent", "€": "euro", "$": "dollar", "°": "graden", "-": "tot"},
    "fr": {"%": "pour cent", "€": "euros|euro", "$": "dollars|dollar", "°": "degrés", "-": "à"},
    "es": {
        "%": "por ciento",
        "€": "euros|euro",
        "$": "dólares|dólar|pesos",
        "°": "grados",
        "-": "a",
    },
    "it": {"%": "per cento", "€": "euro", "$": "dollari|dollaro", "°": "gradi", "-": "a"},
    "pt": {"%": "por cento", "€": "euros|euro", "$": "dólares|dólar", "°": "graus", "-": "a"},
    "ru": {"%": "процентов|процента|процент", "€": "евро", "$": "долларов|доллара|доллар"},
    "pl": {"%": "procent", "€": "euro"},
    "sv": {"%": "procent", "€": "euro"},
    "id": {"%": "persen"},
    "vi": {"%": "phần trăm"},
    "th": {"%": "เปอร์เซ็นต์", "฿": "บาท"},
    "hi": {"%": "प्रतिशत", "₹": "रुपये|रुपए"},
    "ar": {"%": "بالمئة|في المئة|بالمائة|في المائة"},
}
_POINTS = {"es": ("coma", "punto"), "ru": ("запятая", "точка"), "de": ("komma", "punkt")}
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
        try:
            result = self._engine.format_number(value, purpose)
        # The engine's errors for a number or a purpose without rules have no common base.
        except Exception:  # noqa: BLE001
            return []
        return list(dict.fromkeys([result.text, *result.text_by_ruleset.values()]))


class GeneralSpeller(CldrSpeller):
    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        words = {mark: entry.split("|") for mark, entry in _WORDS.get(lang, {}).items()}
        self.connectors = {"-": words.pop("-", [])}
        templates = {mark: [f"{{}} {word}" for word in entry] for mark, entry in words.items()}
        self.units = {"%": ["yüzde {}" if lang == "tr" else "{} %"]}
        self.units.update({mark: templates.pop(mark) for mark in "%°" if mark in templates})
        self.currencies = templates
        one, five = self.cardinal(1)[0], self.cardinal(5)[0]
        self.minus = [self.cardinal(-5)[0].replace(five, "{}")]
        point = "".join(self.spell(Decimal("1.5"), FormatPurpose.CARDINAL)[:1])
        self.point = _POINTS.get(lang, [point.removeprefix(one).removesuffix(five) or "."])
        if lang in _DECIMAL_COMMA:
            self.number_pattern = r"[1-9]\d{0,2}(?:[. ]\d{3})+(?!\d)(?:,\d+)?|\d+(?:[,.]\d+)?"

    def cardinal(self, value: int) -> Readings:
        readings = super().cardinal(value)
        if self._lang == "de":
            short = [regex.sub("^ein(?=hundert|tausend)", "", reading) for reading in readings]
            return readings + short
        if self._lang == "ru":
            return readings + [regex.sub(r"^одн\w+ (?=тысяч)", "", r) for r in readings]
        return readings

    def split_number(self, written: str) -> tuple[str, str]:
        if self._lang not in _DECIMAL_COMMA:
            return super().split_number(written)
        if regex.match(r"[1-9]\d{0,2}[. ]\d{3}(?!\d)", written):
            written = regex.sub("[. ]", "", written)
        whole, _, fraction = written.replace(".", ",").partition(",")
        return whole, fraction

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        readings = super().number(written, before, after)
        if " " in written and "," not in written:
            # A space may group thousands, or part two numbers.
            readings = readings + joined(*map(self.whole, written.split()), joint=" ")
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
        if len(whole + fraction) <= LONGEST_NUMBER:
            readings += self.spell(Decimal(f"{whole}.{fraction}"), FormatPurpose.CARDINAL)
            if not fraction.startswith("0"):
                readings += joined(self.amount(whole), self.point, self.amount(fraction), joint=" ")
        return readings

    def money(self, written: str, currency: str) -> Readings:
        readings = super().money(written, currency)
        whole, cents = self.split_number(written)
        if len(cents) == 2 and int(cents):
            readings += joined(super().money(whole, currency), self.amount(cents), joint=" ")
        return readings

    def clock(self, hour: int, minute: int) -> Readings:
        word = {"de": ["uhr"], "fr": ["heures", "heure"], "nl": ["uur"], "es": ["y"], "it": ["e"]}
        minutes = self.cardinal(minute) if minute else [""]
        return joined(self.cardinal(hour), [*word.get(self._lang, []), ""], minutes, joint=" ")

    def own_patterns(self) -> Mapping[str, str]:
        return {"ordinal": rf"(?P<rank>\d{{1,4}})(?P<ending>{_ORDINAL_MARK})"}

    def read_ordinal(self, match: Any) -> Readings:
        as_written = joined(self.whole(match["rank"], *context(match)), [match["ending"]])
        return self.ordinal(int(match["rank"])) + as_written


class DigitSpeller(Speller):
    """For a language without rules: a number stays in digits, with its sign and its point."""

    def cardinal(self, value: int) -> Readings:
        return [str(value)]

    def find(self, text: str) -> Iterator[tuple[int, int, Readings]]:
        for match in regex.finditer(r"(?:(?<![\w)-])[-−])?\d+(?:[.,]\d+)*%?", text):
            yield match.start(), match.end(), [match[0].replace("−", "-")]
