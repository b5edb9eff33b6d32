"""British and American spelling, from the list in the breame package."""

import functools
import unicodedata
from collections.abc import Iterator

import regex

from speechgauge.text.normalise.shared.respelling import Match, Stretch

# The list's pairs that sound different, or that are other forms of the word.
_OTHER_WORDS = regex.compile("aeroplane|aluminium|behove|flautist|misspelt|snowploughs|tranquilly")
# The regular differences, for the words that the list lacks. Each needs a stem before it, and
# the look-behinds keep words such as advise, surprise, improvise and contour out.
_REGULAR = (
    (
        regex.compile(r"(?<=\w{3}[bcdglmnrt])(?<!pr|chr|pert|treat|parad)is(?=ing|e[drs]?$|a[tb])"),
        "iz",
    ),
    (regex.compile(r"(?<=col|fav|hon|[hrt]um|lab|flav|behavi|neighb|harb|vap|sav|^od)our"), "or"),
    (regex.compile(r"(?<=met|lit|cent|theat|fib)re(?=s?$)"), "er"),
    (regex.compile(r"^in(?=clos|trust|quir)"), "en"),
    (regex.compile(r"^phantas(?=[yi])"), "fantas"),
)
_ACCENT = regex.compile(r"(?<=[a-z])\p{M}+")
_UNLISTED = {
    "cheque": "check",
    "cheques": "checks",
    "gaol": "jail",
    "skilful": "skillful",
    "verandah": "veranda",
    "mamma": "mama",
    "kerb": "curb",
    "kerbs": "curbs",
    "storey": "story",
    "storeys": "stories",
    "draughts": "drafts",
    "doughnut": "donut",
    "doughnuts": "donuts",
    "whisky": "whiskey",
    "oedema": "edema",
    "pummelled": "pummeled",
    "pummelling": "pummeling",
    "acknowledgement": "acknowledgment",
    "acknowledgements": "acknowledgments",
    "judgements": "judgments",
    "adviser": "advisor",
    "advisers": "advisors",
    "dependant": "dependent",
    "dependants": "dependents",
}


@functools.lru_cache(1 << 16)
def american(word: str) -> str:
    # English writes a loan with its accents or without: café, cafe.
    word = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    stem, apostrophe, ending = word.partition("'")
    stem = _listed().get(stem, stem)
    for british, other in _REGULAR:
        stem = british.sub(other, stem)
    return stem + apostrophe + ending


def british_spellings(one: Stretch, other: Stretch) -> Iterator[Match]:
    theirs = list(map(american, other.units))
    for at in one.differing:
        if (word := american(one.units[at])) in theirs:
            places = (place for place, spelled in enumerate(theirs) if spelled == word)
            yield from (Match(at, at + 1, place, place + 1, "spelling") for place in places)


@functools.cache
def _listed() -> dict[str, str]:
    from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

    pairs = BRITISH_ENGLISH_SPELLINGS.items()
    return {word: other for word, other in pairs if not _OTHER_WORDS.match(word)} | _UNLISTED
