"""The tags that say who speaks next in a text: [S1], [SPEAKER_00] or Speaker 1:."""

import unicodedata

import regex

_WORD = r"(?:speaker|spk|说话人|說話人|发言人|發言人|話者|화자)"
_WHO = r"(?P<who>\d{1,4}|(?<=[ _])(?-i:[A-Z]))"
_TAG = regex.compile(
    rf"(?i)(?:[\[【［]|<\|?) ?(?:{_WORD}[ _:-]?|[sｓ]){_WHO} ?(?:[\]】］]|\|?>)[:：]?"
    # With no brackets, it needs a colon. A sentence may be about "speaker 1: the left one".
    rf"|(?:(?m:^)[ \t]*(?:{_WORD}[ _]?|(?-i:S))|(?<![a-z])(?:(?-i:Speaker|SPEAKER) ?|{_WORD}_)"
    rf"|(?![a-z]){_WORD} ?){_WHO} ?[:：]"
)
_MARKS = frozenset("[【［<:：")


def tagged_turns(text: str) -> tuple[str, list[tuple[str, str]]]:
    """What stands before the first tag, and each tag's speaker and words."""
    if _MARKS.isdisjoint(text):
        return text, []
    opening, *parts = _TAG.split(text)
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
