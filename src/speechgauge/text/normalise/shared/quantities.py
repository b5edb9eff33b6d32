"""One grammar for a quantity, in every language.

A quantity is a sign, a currency, a number or a fraction, a scale word, a unit and a rate, of which
only the number must be there: -3/4 km, EUR 8 million, $20/mo.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import regex

from speechgauge.text.normalise.shared.names import (
    currency_codes,
    currency_names,
    unit_names,
    unit_symbols,
)
from speechgauge.text.normalise.shared.speller import (
    Readings,
    Speller,
    Words,
    any_of,
    cased,
    context,
    filled,
    joined,
)
from speechgauge.text.normalise.shared.telephone import is_telephone, may_be_telephone

DIGIT = re.compile(r"[0-9]")
_SIGNS = {"$": "usd", "€": "eur", "£": "gbp", "₩": "krw", "₹": "inr", "₽": "rub", "฿": "thb"}
_SIGNS |= {
    "us$": "usd",
    "hk$": "hkd",
    "nt$": "twd",
    "r$": "brl",
    "₺": "try",
    "₫": "vnd",
    "¥": "jpy",
}
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
# Currencies' codes that are also words, unless they are in capitals.
_ALSO_WORDS = ("all", "bob", "cop", "cup", "gel", "mad", "mop", "pen", "rub", "sos", "top", "try")
# No units: the p of p.m. and of 1080p, the G of 5G, and the "in" of 3 in a row.
_NO_UNIT = regex.compile(r"[A-Za-z]\.[A-Za-z]\b|(?<= |\d{3})p\b|G(?![A-Za-z])|(?<= )in \p{L}")


def unit_templates(**units: str) -> Mapping[str, Words]:
    """For ``more_units``, from each symbol's names with bars between them."""
    return {
        symbol: [f"{{}} {name}" for name in names.split("|")] for symbol, names in units.items()
    }


class QuantitySpeller(Speller):
    lang: str
    # Words such as million, as written and as said, and what joins them to a unit.
    scale_words: Mapping[str, Words] = {}
    after_scale: Words = ("",)
    per: Words = ()
    # Units as people say them, where the CLDR has none or a bookish name.
    more_units: Mapping[str, Words] = {}

    def part_of(self, fractions: Readings) -> Readings:
        """A fraction before a unit."""
        return fractions

    def quantity_pattern(self) -> str:
        signs = any_of({*_SIGNS, *(sign for sign in self.currencies if not sign.isalpha())})
        code = rf"(?=[a-z]{{3}}(?![a-z]))(?:{any_of(currency_codes())})"
        unit = any_of({*self.units, *self.more_units, *self._symbols})
        end = rf"(?!(?<={_LETTER})(?:{_LETTER}|'))"
        return (
            r"(?:(?:(?<![\p{Latin}\d)]|(?<!\d)-)|(?<=utc|gmt)(?=-))(?P<sign>[-−+]))?"
            rf"(?:(?:(?P<currency>{signs})|(?=[a-z]{{3}}[ $¥£]?\d)(?P<currency>{code})[$¥£]?) ?)?"
            r"(?:(?<![\d/])(?P<numerator>\d{1,4})[/⁄](?P<denominator>\d{1,4})(?![\d/])"
            rf"|(?P<number>{self.number_pattern}))"
            rf"(?: ?(?P<scale_word>{any_of(self.scale_words)})(?:\.(?= ))?{end})?"
            rf"(?: ?(?:(?P<unit>{unit})|(?P<coin>{signs}|{any_of(self.currencies)}|{code})){end})?"
            + (rf"(?: ?/ ?(?P<per>{unit}){end})?" if self.per else "(?P<per>(?!))?")
        )

    @cached_property
    def _symbols(self) -> dict[str, dict[str, str]]:
        """For each symbol in lower case, its forms with capitals and their units."""
        symbols: dict[str, dict[str, str]] = {}
        for symbol, unit in unit_symbols(self.lang).items():
            symbols.setdefault(symbol.casefold(), {})[symbol] = unit
        return symbols

    def quantity_span(self, match: Any) -> tuple[int, int]:
        """Less any word beside the quantity that only looks like its currency or its unit."""
        start, end = match.span()
        if _is_word(cased(match, "currency")):
            start = match.end("currency")
        if _is_word(cased(match, "coin")):
            end = match.start("coin")
        if match["unit"] and not self._is_unit(match):
            end = match.start("unit")
        return start, end

    def _is_unit(self, match: Any) -> bool:
        text, start = match.string, match.start("unit")
        # A price has no unit but an attached one: $12.50 a month, EUR 8m. Nor is one in 5 mp3s.
        needs_joining = match["currency"] or DIGIT.match(text, match.end("unit"))
        if (needs_joining and text[start - 1] == " ") or _NO_UNIT.match(text.cased, start):
            return False
        return self._unit_templates(match, "unit") != [f"{{}} {match['unit']}"]

    def read_quantity(self, match: Any) -> Readings:
        unsigned = readings = self._named(match, amounts := self._amounts(match))
        if match["sign"]:
            signs = self.plus if match["sign"] == "+" else self.minus
            readings = filled(signs, unsigned)
            if match["unit"]:
                # The sign may stay with the number: 百分之负五.
                readings += self._named(match, filled(signs, amounts))
        if match["per"]:
            nouns = [name.replace("{}", "") for name in self._unit_templates(match, "per")]
            said = joined(readings[:40], self.per, nouns[::-1], joint=self.joint)
            readings = said + joined(readings, [match["per"]], joint=" ")
        return readings

    def _amounts(self, match: Any) -> Readings:
        if match["numerator"]:
            amounts = self._fraction(match["numerator"], match["denominator"], context(match)[0])
            amounts = self.part_of(amounts) if match["unit"] else amounts
        else:
            written, (before, after) = match["number"], context(match, "number")
            amounts = self.number(written, before, after)
            if written.isdigit() and may_be_telephone(match.string, match.start("number")):
                # Pairs of digits are as often said as numbers.
                is_usual = len(written) > 2 and is_telephone(match.string, match.start("number"))
                digits = self.digit_by_digit(written)
                amounts = digits + amounts if is_usual else amounts + digits
        if scale := match["scale_word"]:
            amounts = joined(amounts, self.scale_words[scale], joint=" ")
            if match["unit"] or match["currency"] or match["coin"]:
                amounts = joined(amounts, self.after_scale, joint=" ")
        return amounts

    def _fraction(self, numerator: str, denominator: str, before: str) -> Readings:
        spoken = self.fraction(int(numerator), int(denominator), before)
        between = list(self.connectors.get("/", ()))
        # 24/7 and 9/11 are said as two numbers, but 1/2 is not "one two".
        if not int(numerator) < int(denominator) <= 10:
            between.append("")
        pairs = joined(self.whole(numerator), between, self.whole(denominator), joint=self.joint)
        return spoken + pairs or joined(self.whole(numerator), [" ⁄ "], self.whole(denominator))

    def _named(self, match: Any, amounts: Readings) -> Readings:
        is_one = match["number"] == "1" and not match["scale_word"]
        if match["unit"]:
            amounts = filled(_agreeing(self._unit_templates(match, "unit"), is_one), amounts)
        elif match["currency"] and match["coin"]:
            amounts = filled([f"{{}} {match['coin']}"], amounts) + amounts
        if not (currency := match["currency"] or match["coin"]):
            return amounts
        own = self.currencies.get(currency, ())
        code = _SIGNS.get(currency, currency)
        names = [*own, *(currency_names(code, self.lang) if code in currency_codes() else ())]
        # A code is also a word or some letters, as in top 10.
        as_written = [f"{currency} {{}}" if match["currency"] else f"{{}} {currency}"]
        names = as_written + names if currency.isalpha() and not own else names or as_written
        readings = filled(_agreeing(names, is_one), amounts)
        sign = next((s for s in self.currencies if _SIGNS.get(s) == code), currency)
        is_price = match["number"] and not match["scale_word"] and not match["unit"]
        if is_price and sign in self.currencies:
            coins = self.money(match["number"], sign)
            has_cents = sign == currency and self.split_number(match["number"])[1]
            readings = coins + readings if has_cents else readings + coins
        return readings

    def _unit_templates(self, match: Any, group: str) -> list[str]:
        symbol, written = match[group], cased(match, group)
        forms = self._symbols.get(symbol, {})
        own = [*self.units.get(symbol, ()), *self.more_units.get(symbol, ())]
        if written in forms:
            units = [forms[written]]
            # Capitals tell mW from MW, and Mb from MB.
            own = own if len(forms) == 1 or written.isupper() else []
        else:
            units = list(forms.values()) if len(symbol) > 1 or symbol in "lvw" else []
        names = [*own, *(name for unit in units for name in unit_names(unit, self.lang))]
        as_written = [f"{{}} {symbol}"] if symbol != "%" or not names else []
        # A letter or a short word after a number is more often just that: 3M, 2 mo.
        is_doubtful = symbol == "mo" or (len(symbol) == 1 and (written != symbol or not own))
        return as_written + names if is_doubtful else names + as_written


def _is_word(code: str) -> bool:
    return code.lower() in _ALSO_WORDS and not code.isupper()


def _agreeing(names: Words, is_one: bool) -> Words:
    """With the singular first for one, where it is the plural's beginning."""
    singulars = [name for name in names[1:] if names[0].startswith(name)] if is_one else []
    return [*singulars[:1], *names]
