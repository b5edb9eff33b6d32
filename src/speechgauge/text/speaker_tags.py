"""The tags that say who speaks next in a text: [S1], [SPEAKER_00] or Speaker 1:."""

import unicodedata

import regex

_WORD = r"(?:speaker|spk|说话人|說話人|发言人|發言人|話者|화자)"
_WHO = r"(?P<who>\d{1,4}|(?<![a-z])(?-i:[A-Z]))"
_IN_BRACKETS = rf"(?:[\[【［]|<\|?)\s?(?:{_WORD}[\s_:-]?|[sｓ]){_WHO}\s?(?:[\]】］]|\|?>)[:：]?"
# A time of day is none, as in "the Speaker 10:30 session".
_BARE = rf"(?:{_WORD}[^\S\n]?_?|(?-i:S)){_WHO} ?(?::(?!\d\d(?!\d))|：)"
_TAG = regex.compile(rf"(?i){_IN_BRACKETS}|(?m:^)[ \t]*{_BARE}")
# Inside a line, "speaker 2:" may be part of a sentence, unless the text begins with such a tag.
_ANY_TAG = regex.compile(rf"(?i){_IN_BRACKETS}|(?<![a-z]){_BARE}")
_BARE_OPENING = regex.compile(rf"(?i)\s*{_BARE}")
_MARKS = frozenset("[【［<:：")


def tagged_turns(text: str) -> tuple[str, list[tuple[str, str]]]:
    """What stands before the first tag, and each tag's speaker and words."""
    if _MARKS.isdisjoint(text):
        return text, []
    opening, *parts = (_ANY_TAG if _BARE_OPENING.match(text) else _TAG).split(text)
    turns = zip(parts[::2], parts[1::2], strict=True)
    return opening, [(_speaker(who), words.strip()) for who, words in turns]


def without_speaker_tags(text: str) -> tuple[str, int]:
    """The text, and the number of tags that it had."""
    opening, turns = tagged_turns(text)
    if not turns:
        return text, 0
    return " ".join(filter(None, [opening.strip(), *(words for _, words in turns)])), len(turns)


def begins_with_tag(cell: object) -> bool:
    return isinstance(cell, str) and _TAG.match(cell.lstrip()) is not None


def is_conversation(cell: object) -> bool:
    """Whether it is a text that begins with a tag, and has more."""
    return begins_with_tag(cell) and len(tagged_turns(str(cell))[1]) > 1


def _speaker(who: str) -> str:
    """One name for all the spellings of a tag."""
    return f"S{int(unicodedata.normalize('NFKC', who))}" if who.isdecimal() else who
