"""Roman numerals. Each is also a word or some letters, and is read only if the other side does."""

import regex

_VALUES = dict(zip("ivxlcdm", (1, 5, 10, 50, 100, 500, 1000), strict=True))
# Alone, I is nearly always the pronoun, and L, C, D and M are letters.
NUMERAL = (
    r"(?=[ivx]|[lcdm][ivxlcdm])m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})"
    r"(?<=[ivxlcdm])"
)
# Well formed, but far more often a word or an acronym.
NO_NUMERALS = frozenset({"cc", "cd", "cm", "cv", "dc", "di", "div", "mc", "md", "mi", "mix", "mm"})
_PARTS = (
    *("Part", "Chapter", "CHAPTER", "Volume", "Book", "Act", "Scene", "Phase", "Stage", "Type"),
    *("Class", "Title", "Section", "Article", "Level", "Grade", "Episode", "Division", "Vatican"),
)
_NAMES = (
    *("elizabeth", "charles", "james", "henry", "edward", "george", "william", "richard", "mary"),
    *("napoleon", "francis", "louis", "philip", "peter", "alexander", "nicholas", "frederick"),
    *("ferdinand", "constantine", "paul", "leo", "darius"),
)
# The words after which English I can be a numeral.
BEFORE_ONE = ("war", *map(str.lower, _PARTS), *_NAMES)
_NUMBERED = regex.compile(rf"(?:(?i:world war)|\b(?:{'|'.join(_PARTS)})) $")
_RULERS = regex.compile(rf"(?i)\b(?:{'|'.join(_NAMES)}) $")


def roman_value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def is_numbered(before: str) -> bool:
    """Whether English I may be one after this text, which has its capitals."""
    return _NUMBERED.search(before) is not None


def is_ruler(before: str) -> bool:
    return _RULERS.search(before) is not None
