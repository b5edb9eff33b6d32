"""German ß. The Swiss and the capitals write ss for it, which in a few words is another word."""

import unicodedata

import regex

# Maße and Masse, Buße and Busse, Floß and floss. Einigermaßen has no twin.
_TWINS = (
    r"(?:\w{0,30}ma§e|\w{0,30}(?<![^p]er)ma§en|\w{0,30}bu§en?|flo§|flö§e|scho§"
    r"|schö§e|a§(?:en)?|ru§(?:en?)?)"
)
TWIN_WITH_SS = rf"\b{_TWINS.replace('§', 'ss')}\b"
_TWIN = regex.compile(rf"\b{_TWINS.replace('§', 'ß')}\b")
_LONGEST = 40


def one_sharp_s(letter: regex.Match[str]) -> str:
    start = max(0, letter.start() - _LONGEST)
    before, after = (
        letter.string[start : letter.start()],
        letter.string[letter.end() : letter.end() + 3],
    )
    before = unicodedata.normalize("NFC", before).lower()
    twins = _TWIN.finditer(f"{before}ß{after.lower()}")
    return "ß" if any(twin.start() <= len(before) < twin.end() for twin in twins) else "ss"
