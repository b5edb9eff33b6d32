"""Arabic and Hebrew vowel marks, which most writers leave out."""

import regex

from speechgauge.text.alignment import edit_blocks

# Not Arabic's hamza and madda, which are parts of letters.
_MARK = r"[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670\u06d6-\u06dc\u06e1]"
_MARKS = regex.compile(f"{_MARK}+")
_LETTER = regex.compile(rf"((?!{_MARK}).)({_MARK}*)")


def without_vowel_marks(text: str) -> str:
    return " ".join(_MARKS.sub("", text).split()) if _has_marks(text) else text


def with_contradicting_marks(reference: str, prediction: str) -> str:
    """The prediction with no marks, but on the letters that the reference marks otherwise."""
    if not (_has_marks(prediction) and _has_marks(reference)):
        return without_vowel_marks(prediction)
    ours, theirs = (
        [*filter(None, map(_LETTER.findall, side.split()))] for side in (reference, prediction)
    )
    wanted, words = (
        ["".join(letter for letter, _ in word) for word in side] for side in (ours, theirs)
    )
    for kind, start, end, other_start, _ in edit_blocks(wanted, words):
        for at, word in enumerate(ours[start:end] if kind == "equal" else (), other_start):
            words[at] = "".join(
                letter if set(marks) <= set(own) or set(own) <= set(marks) else letter + own
                for (letter, marks), (_, own) in zip(word, theirs[at], strict=True)
            )
    return " ".join(words)


def _has_marks(text: str) -> bool:
    return not text.isascii() and _MARKS.search(text) is not None
