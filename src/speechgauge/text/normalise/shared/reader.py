"""Finding what can be said in several ways: quantities, times, signs, short forms, numerals."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, ClassVar

import regex

from speechgauge.text.normalise.folding import Folded
from speechgauge.text.normalise.shared.names import (
    unit_names,
    unit_symbols,
)
from speechgauge.text.normalise.shared.quantities import DIGIT, QuantitySpeller
from speechgauge.text.normalise.shared.roman import NO_NUMERALS, NUMERAL, roman_value
from speechgauge.text.normalise.shared.signs import CASED_UNIT, COMPARISON, SHARP, SPOKEN_SIGN
from speechgauge.text.normalise.shared.speller import (
    Readings,
    Words,
    any_of,
    cased,
    filled,
    joined,
)

# The start, the end and the readings of a stretch that can be said in several ways.
Expression = tuple[int, int, Readings]

_QUOTES = "'\"“”„«»("
_PLAIN_WORD = regex.compile(rf"[{_QUOTES}]*[\p{{L}}\p{{M}}'-]*(?<!-)[.,;:!?){_QUOTES}]*")
_CASED_UNIT = regex.compile(CASED_UNIT)


class Reader(QuantitySpeller):
    """Comes before a language's speller among the bases. It finds in ``Folded`` text alone."""

    # What <, >, ≤ and ≥ are read as.
    comparisons: Mapping[str, Words] = {}
    abbreviations: Mapping[str, Words] = {}
    conjunction: Words = ("",)
    roman_endings: ClassVar[str] = ""
    # Words that are no expression, but can make one of the next word.
    openers: ClassVar[Words] = ()
    # Where no expression begins, so that the patterns need not be tried.
    no_start: ClassVar[str] = "(?<=[a-z])[a-z]| [a-z]"

    def ranked(self, value: int) -> Readings:
        """A Roman numeral's readings beyond the plain number."""
        return []

    def find(self, text: Folded) -> Iterator[Expression]:
        if DIGIT.search(text):
            return self._expressions(self._pattern, text)
        return iter(()) if self.is_plain(text) else self._expressions(self._pattern_for_words, text)

    def is_plain(self, text: Folded) -> bool:
        """A quick way to tell that most texts without digits hold nothing to find."""
        return all(map(self._is_plain_word, text.cased.split()))

    @cached_property
    def _is_plain_word(self) -> Callable[[str], bool]:
        openers = {*self.openers, *(short.split()[0] for short in self.abbreviations)}

        @lru_cache(1 << 16)
        def is_plain(word: str) -> bool:
            if not _PLAIN_WORD.fullmatch(word) or word.lower().lstrip(_QUOTES) in openers:
                return False
            return not any(self._expressions(self._pattern_for_words, Folded.of(word, self.lang)))

        return is_plain

    def _expressions(self, pattern: Any, text: Folded) -> Iterator[Expression]:
        # Not by lastgroup, which can name an inner group that two patterns share.
        methods = _methods(pattern)
        done = 0
        while match := pattern.search(text, done):
            if "read_quantity" in methods and match["read_quantity"]:
                match = self._without_words(match)
            if readings := getattr(self, next(filter(match.group, methods)))(match):
                yield match.start(), match.end(), readings
            done = match.end()

    def _without_words(self, match: Any) -> Any:
        span = self.quantity_span(match)
        return match if span == match.span() else self._pattern.search(match.string, *span)

    @cached_property
    def _pattern(self) -> Any:
        return self._compiled(self.patterns())

    @cached_property
    def _pattern_for_words(self) -> Any:
        """Most text has no digit, and is searched several times faster without those patterns."""
        wanted = (
            "comparison",
            "sharp",
            "symbol",
            "cased_unit",
            "short_form",
            "roman",
            *self.word_patterns(),
        )
        return self._compiled({k: v for k, v in self.patterns().items() if k in wanted})

    def _compiled(self, patterns: Mapping[str, str]) -> Any:
        choices = "|".join(f"(?P<read_{name}>{body})" for name, body in patterns.items())
        return regex.compile(rf"(?!{self.no_start})(?:{choices})")

    def word_patterns(self) -> Words:
        """The names of the language's own patterns that need no digit."""
        return ()

    def patterns(self) -> dict[str, str]:
        return {
            "comparison": COMPARISON,
            "seconds": r"(?<![\d:])(?P<h>\d\d?):(?P<m>[0-5]\d):(?P<s>[0-5]\d)(?![\d:])",
            **super().patterns(),
            "quantity": self.quantity_pattern(),
            "sharp": SHARP,
            # Elsewhere, these five are decoration.
            "symbol": rf"{SPOKEN_SIGN}|(?![<>#*^])(?:{any_of(self.symbols)})",
            "cased_unit": rf"(?<![a-z])(?i:{CASED_UNIT})(?![a-z])",
            "short_form": rf"(?<![\w'])(?:{any_of(self.abbreviations)})(?!(?<=\w)[\w'])",
            "roman": rf"(?<![\p{{Latin}}\d'])(?P<numeral>{NUMERAL})(?:{self.roman_endings})?"
            r"(?![\p{Latin}\d]|'(?!s\b))",
        }

    def read_comparison(self, match: Any) -> Readings:
        mark = {"<=": "≤", ">=": "≥"}.get(match[0], match[0])
        words = self.comparisons.get(mark, [mark])
        return [f"{self.joint}{word}{self.joint}" for word in words]

    def read_sharp(self, match: Any) -> Readings:
        return self.sign("♯")

    def read_cased_unit(self, match: Any) -> Readings:
        if not _CASED_UNIT.fullmatch(written := cased(match)):
            return []
        unit = unit_symbols(self.lang).get(written)
        names = unit_names(unit, self.lang) if unit else ()
        return [match[0], *(name.replace("{}", "") for name in names)]

    def read_short_form(self, match: Any) -> Readings:
        return [
            f"{word} " if match[0].endswith(".") else word
            for word in (match[0], *self.abbreviations[match[0]])
        ]

    def read_roman(self, match: Any) -> Readings:
        if not cased(match, "numeral").isupper() or match["numeral"] in NO_NUMERALS:
            return []
        value = roman_value(match["numeral"])
        plain = self.whole(str(value)) if match[0] == match["numeral"] else []
        return [match[0], *plain, *self.ranked(value)]

    def read_seconds(self, match: Any) -> Readings:
        hours, minutes, seconds = (
            filled(unit_names(f"duration-{unit}", self.lang)[::2], self.amount(match[unit[0]])[:3])
            for unit in ("hour", "minute", "second")
        )
        clock = self.clock(int(match["h"]), int(match["m"]))
        bare = joined(*(self.whole(match[part])[:4] for part in "hms"), joint=self.joint)
        return [
            *bare,
            *joined(hours, minutes, self.conjunction, seconds, joint=self.joint),
            *joined(clock, self.conjunction, seconds, joint=self.joint),
            *(clock if match["s"] == "00" else []),
        ]


@cache
def _methods(pattern: Any) -> list[str]:
    return [name for name in pattern.groupindex if name.startswith("read_")]
