"""Leaving out the items that have no reference, as the Open ASR Leaderboard does."""

from speechgauge.core.errors import counted
from speechgauge.core.measurements import Totals
from speechgauge.core.options import Option, choice
from speechgauge.core.scorer import Note
from speechgauge.text.normalise.interface import Normaliser

EMPTY_REFERENCES = Option(
    "count",
    choice("count", "drop", "drop-blank"),
    "count what is inserted there, or drop those empty once normalised, or only the blank",
)
# The row field that marks such an item. Its counts are all 0.
DROPPED = "dropped"
# TED-LIUM's reference for a stretch that nobody transcribed.
_NOT_TRANSCRIBED = "ignore time segment in scoring"


def is_dropped(reference: str, rule: str, normaliser: Normaliser) -> bool:
    if rule == "count":
        return False
    text = normaliser.alone(reference) if rule == "drop" else reference
    return text.strip() in ("", _NOT_TRANSCRIBED)


def dropped_notes(totals: Totals) -> list[Note]:
    if not totals.get(DROPPED):
        return []
    items = counted(totals[DROPPED], "item")
    return [Note(f"The rates leave out {items} whose reference is empty.", marked_by=DROPPED)]
