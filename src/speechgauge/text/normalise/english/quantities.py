"""The reader of English: units and titles, dates in digits, and clipped words."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import regex

from speechgauge.text.normalise.english.numbers import EnglishSpeller
from speechgauge.text.normalise.shared.quantities import unit_templates
from speechgauge.text.normalise.shared.reader import Reader
from speechgauge.text.normalise.shared.roman import roman_value
from speechgauge.text.normalise.shared.speller import Readings, Words, cased, filled, joined

_ABBREVIATIONS = {
    "messrs": ("messieurs",),
    "mme": ("madame",),
    "mlle": ("mademoiselle",),
    "fr.": ("father",),
    "pres.": ("president",),
    "maj": ("major",),
    "adm": ("admiral",),
    "cpl": ("corporal",),
    "pvt": ("private",),
    "cmdr": ("commander",),
    "supt": ("superintendent",),
    "insp": ("inspector",),
    "det.": ("detective",),
    "ft.": ("fort", "feet"),
    "dept": ("department",),
    "approx": ("approximately",),
    "vol.": ("volume",),
    "bros": ("brothers",),
    # Without its apostrophe, each of these is another word.
    "'cause": ("because",),
    "'cos": ("because",),
    "'em": ("them",),
    "'kay": ("okay",),
    "'bout": ("about",),
    "'round": ("around",),
    "'n'": ("and",),
}
_UNITS = {
    "t": "tons|ton|tonnes|tonne",
    "mbps": "megabits per second",
    "gbps": "gigabits per second",
    "kbps": "kilobits per second",
    "db": "decibels|decibel",
    "kv": "kilovolts|kilovolt",
    "mah": "milliamp hours|milliampere hours",
    "rpm": "revolutions per minute",
    "bpm": "beats per minute",
    "fps": "frames per second",
    "ppm": "parts per million",
    "mpg": "miles per gallon",
}
_PARTS = (
    *("Part", "Chapter", "CHAPTER", "Volume", "Book", "Act", "Scene", "Phase", "Stage", "Type"),
    *("Class", "Title", "Section", "Article", "Level", "Grade", "Episode", "Division", "Vatican"),
)
_NAMES = (
    *("elizabeth", "charles", "james", "henry", "edward", "george", "william", "richard", "mary"),
    *("napoleon", "francis", "louis", "philip", "peter", "alexander", "nicholas", "frederick"),
    *("ferdinand", "constantine", "paul", "leo", "darius"),
)
# The words after which I can be a numeral.
_BEFORE_ONE = ("war", *map(str.lower, _PARTS), *_NAMES)
_NUMBERED = regex.compile(rf"(?:(?i:world war)|\b(?:{'|'.join(_PARTS)})) $")
_RULERS = regex.compile(rf"(?i)\b(?:{'|'.join(_NAMES)}) $")


class EnglishReader(Reader, EnglishSpeller):
    lang = "en"
    comparisons = MappingProxyType(
        {
            "<": ("less than", "is less than", "under", "below", "fewer than"),
            ">": ("greater than", "is greater than", "more than", "over", "above"),
            "≤": ("less than or equal to", "is less than or equal to", "at most"),
            "≥": ("greater than or equal to", "is greater than or equal to", "at least"),
        }
    )
    scale_words = MappingProxyType(
        {w: (w,) for w in ("thousand", "million", "billion", "trillion")}
    )
    openers = _BEFORE_ONE
    per = ("per", "a", "an")
    conjunction = ("", "and")
    abbreviations = _ABBREVIATIONS
    more_units = unit_templates(**_UNITS)

    def ranked(self, value: int) -> Readings:
        return filled(["the {}", "{}"], self.ordinal(value))

    def part_of(self, fractions: Readings) -> Readings:
        return filled(["{}", "{} a", "{} an", "{} of a", "{} of an"], fractions)

    def word_patterns(self) -> Words:
        return ("abbreviation", "initials", "quiet_sign", "dropped_g", "grade")

    def own_patterns(self) -> Mapping[str, str]:
        return {
            "day_first": r"(?<![\d/.-])(?P<a>[0-3]?\d)(?P<cut>[-/.])(?P<b>[0-3]?\d)(?P=cut)"
            r"(?P<in_year>[12]\d{3}|(?<=/)\d\d)(?![\d/]|[-.]\d)",
            **super().own_patterns(),
            # No stutter (a- an) and no first half of a compound (B- and T-cells).
            "grade": r"(?<=\w )(?P<letter>[a-do]|ab)-(?=[.,;:!?)]|$| (?!(?P=letter)|and\b|or\b))",
            "quarter": r"\bq[1-4]\b",
            "dropped_g": r"\b[a-z]{2,20}in'(?!\w)",
        }

    def read_roman(self, match: Any) -> Readings:
        numeral, start = match[0], match.start()
        if numeral == "i":
            before = match.string.cased[max(0, start - 16) : start]
            if _NUMBERED.search(before):
                return [numeral, *self.cardinal(1)]
            return [numeral, self.ranked(1)[0]] if _RULERS.search(before) else []
        if len(numeral) > 1 and not numeral.strip("ivx"):
            value = roman_value(numeral)
            return [numeral, *self.cardinal(value), *self.ranked(value)]
        return super().read_roman(match)

    def read_day_first(self, match: Any) -> Readings:
        """Either order may be meant, so the other side decides."""
        a, b, year = int(match["a"]), int(match["b"]), match["in_year"]
        orders = [(m, d) for m, d in ((a, b), (b, a)) if 1 <= m <= 12 and 1 <= d <= 31]
        spoken = [reading for month, day in orders for reading in self.date(year, month, day)]
        return spoken + joined(*map(self.whole, (match["a"], match["b"], year)), joint=" ")

    def read_quarter(self, match: Any) -> Readings:
        number = int(match[0][1])
        named = filled(["{} quarter", "the {} quarter"], self.ordinal(number))
        return [f"q {self.cardinal(number)[0]}", *filled(["{}", "{} of"], named)]

    def read_grade(self, match: Any) -> Readings:
        """Of an essay, or a blood type."""
        if not cased(match).isupper() or match.string.cased.isupper():
            return []
        return filled([f"{match['letter']} {{}}"], ["minus", "negative"])

    def read_dropped_g(self, match: Any) -> Readings:
        return [match[0], match[0][:-1] + "g"]
