"""The details of meetings and dialogues, as a page shows them."""

from collections.abc import Mapping
from typing import Any

from speechgauge.core.errors import BadItem
from speechgauge.text.turns import as_tagged_text, lists_turns, read_turns

_TURN = ("speaker", "verdict", "start", "end", "voice", "similarity", "words")


def readable(cell: Any) -> Any:
    """A list of turns as a text, or None if it has no words. Any other cell stays."""
    try:
        return (as_tagged_text(read_turns(cell, {})) or None) if lists_turns(cell) else cell
    except BadItem:
        return None


def judged_turns(detail: Any) -> list[list[Any]]:
    """The fields of each, if the detail is a dialogue's turns."""
    are_turns = _all_have(detail, *_TURN)
    return [[turn[name] for name in _TURN] for turn in detail] if are_turns else []


def matches_told(detail: Any) -> str:
    """Which speaker was matched to which, if the detail says that."""
    if not _all_have(detail, "reference", "prediction") or "operation" in detail[0]:
        return ""
    return "; ".join(map(_match_told, detail))


def turn_told(turn: Mapping[str, Any]) -> str:
    when = "" if turn["start"] is None else f" at {turn['start']:.1f} to {turn['end']:.1f} s"
    is_another = turn["voice"] not in (None, turn["speaker"])
    nearest = f", nearest to {turn['voice']}" if is_another else ""
    return f"{turn['speaker']}{when}: {turn['verdict']}{nearest}"


def _match_told(match: Mapping[str, Any]) -> str:
    names = " → ".join(str(match[side] or "nobody") for side in ("reference", "prediction"))
    if "errors" in match:
        return f"{names} ({match['errors']:,} wrong of {match.get('length', 0):,})"
    return f"{names} ({match['seconds']:,.1f} s together)" if "seconds" in match else names


def _all_have(detail: Any, *names: str) -> bool:
    entries = detail if isinstance(detail, list) else []
    return bool(entries) and all(isinstance(e, dict) and e.keys() >= {*names} for e in entries)
