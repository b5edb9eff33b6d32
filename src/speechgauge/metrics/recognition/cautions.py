"""What the reader of a transcript's scores is warned of, as row fields and their notes."""

import regex

from speechgauge.core.errors import counted, worded
from speechgauge.core.measurements import Totals
from speechgauge.core.scorer import Note
from speechgauge.text.alignment import characters
from speechgauge.text.languages import UNKNOWN
from speechgauge.text.normalise.interface import Normalised, Normaliser

# A loop says something five times or more, for this many characters beyond the reference.
_LEAST_SURPLUS = 20
_REPEATED = regex.compile(r"(.{1,300}?)\1{4,}+")


def caution_fields(normaliser: Normaliser, pair: Normalised) -> dict[str, int]:
    fields = normaliser_cautions(normaliser, pair)
    return {**fields, "loops": 1} if _is_loop(pair.reference, pair.prediction) else fields


def normaliser_cautions(normaliser: Normaliser, pair: Normalised) -> dict[str, int]:
    fields = dict(pair.counts)
    if normaliser.leaves_digits():
        digits = [list(filter(str.isdigit, side)) for side in (pair.reference, pair.prediction)]
        fields["unread_digits"] = int(digits[0] != digits[1])
    return fields


def _is_loop(reference: str, prediction: str) -> bool:
    if len(prediction) - len(reference) < _LEAST_SURPLUS:
        return False
    repeated = (
        sum(len(found[0]) for found in _REPEATED.finditer(characters(side)))
        for side in (prediction, reference)
    )
    return next(repeated) - next(repeated) >= _LEAST_SURPLUS


def caution_notes(lang: str, totals: Totals) -> list[str | Note]:
    notes: list[str | Note] = []
    if totals.get("unread_digits"):
        items = counted(totals["unread_digits"], "item")
        cause = (
            worded("Set lang", on_page="Choose the language in the lang drop-down")
            + " to have them read."
            if lang == UNKNOWN
            else f"{lang} has no number words here."
        )
        notes.append(f"Digits were compared as written, and differ in {items}. {cause}")
    if totals.get("tags"):
        tags = counted(totals["tags"], "tag")
        notes.append(f"Dropped {tags}, such as [laughter] or <unk>, before scoring.")
    if totals.get("bracketed"):
        kept = counted(totals["bracketed"], "phrase")
        text = f"Scored {kept} in brackets as speech, as only known tags are dropped."
        notes.append(Note(text, marked_by="bracketed"))
    if totals.get("broken_words"):
        notes.append(
            "Whisper's normaliser turns combining marks into spaces, which broke up the words of "
            f"{counted(totals['broken_words'], 'item')}. normalize=standard keeps them."
        )
    return notes


def loop_note(totals: Totals, scores_without: str) -> Note:
    """``scores_without`` spells the scores of the other items, if there are any."""
    items = counted(totals["loops"], "item")
    rest = f" Without them: {scores_without}." if totals["loops"] < totals["items"] else ""
    text = f"The transcript is caught in a repetition loop in {items}.{rest}"
    return Note(text, marked_by="loops")
