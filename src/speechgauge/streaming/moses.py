"""How the Moses tokenizer cuts one word, with hyphens split, as LongYAAL's official tool runs it.

sacremoses takes longer to import than five talks take to align, and follows a later revision of
the rules. Only its lists of abbreviations are used.
"""

import functools
import runpy
from importlib.util import find_spec
from pathlib import Path

import regex

_LETTER, _OTHER = r"\p{Alphabetic}", r"\P{Alphabetic}"
_ALPHANUMERIC = rf"{_LETTER}\p{{Nd}}"
_DOTS = "\0"

# Each is a pattern and its replacement. They are applied in order.
_RULES = (
    (r"[\x00-\x1f]", ""),
    (rf"([^{_ALPHANUMERIC}\s.'`,-])", r" \1 "),
    (rf"([{_ALPHANUMERIC}])-(?=[{_ALPHANUMERIC}])", r"\1 @-@ "),
    (r"\.\.+", rf" \g<0>{_DOTS} "),
    (r"(\P{N}),", r"\1 , "),
    (r",(\P{N})", r" , \1"),
)
_LONE_APOSTROPHE = r"\1 ' \2"
_ENGLISH = (
    (rf"({_OTHER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"([^{_LETTER}\p{{N}}])'({_LETTER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_LETTER})", r"\1 '\2"),
    (r"(\p{N})'s", r"\1 's"),
)
_ELIDING = (
    (rf"({_OTHER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_OTHER})'({_LETTER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_LETTER})", r"\1' \2"),
)
_APOSTROPHES = {"en": _ENGLISH, "fr": _ELIDING, "it": _ELIDING}


def moses_tokens(word: str, lang: str) -> list[str]:
    text = word
    for pattern, replacement in _rules(lang):
        text = pattern.sub(replacement, text)
    parts = text.split()
    tokens = []
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        if part[1:].endswith(".") and not _keeps_its_stop(part[:-1], following, lang):
            tokens += [part[:-1], "."]
        else:
            tokens.append(part.removesuffix(_DOTS))
    return tokens


def _keeps_its_stop(stem: str, following: str, lang: str) -> bool:
    if ("." in stem and any(map(str.isalpha, stem))) or following[:1].islower():
        return True
    only_before_numbers = abbreviations(lang).get(stem)
    return only_before_numbers is not None and (not only_before_numbers or following[:1].isdigit())


@functools.cache
def _rules(lang: str) -> list[tuple[regex.Pattern[str], str]]:
    rules = (*_RULES, *_APOSTROPHES.get(lang, [("'", " ' ")]))
    return [(regex.compile(pattern), replacement) for pattern, replacement in rules]


@functools.cache
def abbreviations(lang: str) -> dict[str, bool]:
    """Each one, and whether it is one only before a number. The default list is English."""
    try:
        package = find_spec("sacremoses")
        module = Path((package and package.origin) or "").with_name("_data_nonbreaking_prefixes.py")
        lists = runpy.run_path(str(module))["NONBREAKING_PREFIXES"]
        lines = lists.get(f"nonbreaking_prefix.{lang}", lists["nonbreaking_prefix.en"]).splitlines()
    except (OSError, KeyError, ValueError):
        # Other releases keep the lists elsewhere: the public way gives the same, more slowly.
        from sacremoses.corpus import NonbreakingPrefixes

        lines = NonbreakingPrefixes().words(lang)
    return {
        line.split()[0]: "#NUMERIC_ONLY#" in line
        for line in map(str.strip, lines)
        if line and not line.startswith("#")
    }
