"""Cells that say who spoke what in one recording: a list of turns, or a text with tags."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from speechgauge.core.corpus import Verbatim
from speechgauge.core.errors import BadItem, some
from speechgauge.core.options import Options
from speechgauge.core.scorer import Kind
from speechgauge.text.cells import MAX_CHARACTERS, is_missing, read_text
from speechgauge.text.speaker_tags import tagged_turns, without_speaker_tags

MOST_TURNS, MOST_SPEAKERS = 100_000, 100
# A later time is in milliseconds or samples, or counts from a date.
_LATEST_SECONDS = 48 * 3600
# SegLST's names, then Whisper's.
_WORDS, _STARTS, _ENDS = ("words", "text"), ("start_time", "start"), ("end_time", "end")


class Turn(NamedTuple):
    """Times are in seconds. A diariser's turns have no words, and a text's have no times."""

    speaker: str
    words: str | None = None
    start: float | None = None
    end: float | None = None


class Turns(tuple[Turn, ...]):
    """In the order of their starts. All have times, or none has."""

    @property
    def texts(self) -> list[str]:
        """As one, since a short turn may be in another language than its recording."""
        return [" ".join(turn.words for turn in self if turn.words)]

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for turn in self))

    @property
    def has_times(self) -> bool:
        return all(turn.start is not None for turn in self)


def read_turns(cell: Any, options: Options) -> Turns:
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, Mapping):
        raise BadItem("is one turn. An item is a recording, so put all its turns in one list")
    if isinstance(cell, str | bytes) or not isinstance(cell, Sequence):
        turns = _from_tags(read_text(cell, options))
    elif len(cell) > MOST_TURNS:
        raise BadItem(f"has {len(cell):,} turns, over the limit of {MOST_TURNS:,}")
    else:
        turns = _in_time_order([_turn(entry, number) for number, entry in enumerate(cell, 1)])
        if len(names := {str(e["session_id"]) for e in cell if "session_id" in e}) > 1:
            raise BadItem(f"mixes the recordings {some(sorted(names))}. Give each a list")
    if (speakers := len(turns.speakers)) > MOST_SPEAKERS:
        raise BadItem(f"has {speakers:,} speakers, over the limit of {MOST_SPEAKERS}")
    if (length := len(turns.texts[0])) > MAX_CHARACTERS:
        raise BadItem(f"has {length:,} characters, over the limit of {MAX_CHARACTERS:,}")
    return turns


def read_script(cell: Any, options: Options) -> Turns:
    turns = _from_tags(read_text(cell, options))
    if not turns.texts[0]:
        raise BadItem("has no words")
    return turns


def lists_turns(cell: Any) -> bool:
    """Whether the cell was meant as a list of turns."""
    is_list = isinstance(cell, list | tuple | np.ndarray) and getattr(cell, "ndim", 1) == 1
    first = cell[0] if is_list and len(cell) else cell
    return isinstance(first, Mapping) and "speaker" in first and "path" not in first


def as_tagged_text(turns: Turns) -> str:
    """For people to read."""
    return "\n".join(f"[{turn.speaker}] {turn.words}" for turn in turns if turn.words)


def _from_tags(text: str) -> Turns:
    opening, turns = tagged_turns(text)
    if opening.strip():
        where = "before its first speaker tag" if turns else "but no speaker tag, such as [S1]"
        raise BadItem(f"has words {where} ({opening.strip()[:30]!r})")
    return Turns(Turn(speaker, words) for speaker, words in turns)


def _turn(entry: Any, number: int) -> Turn:
    try:
        if not isinstance(entry, Mapping):
            raise BadItem("is no dict with a speaker, and words or times")
        start, end = (_seconds(entry, names) for names in (_STARTS, _ENDS))
        if (start is None) != (end is None):
            raise BadItem("has only one of start_time and end_time")
        if start is not None and end is not None and end < start:
            raise BadItem(f"ends at {end:g} s, before its start at {start:g} s")
        return Turn(_speaker(entry.get("speaker")), _words(entry), start, end)
    except BadItem as problem:
        raise BadItem(f"has a turn, number {number}, that {problem}") from None


def _speaker(name: Any) -> str:
    is_number = isinstance(name, int | float | np.number) and not is_missing(name)
    if is_number and float(name).is_integer():
        return str(int(name))
    if not isinstance(name, str) or not name.strip():
        raise BadItem("names no speaker")
    return " ".join(unicodedata.normalize("NFC", name).split())


def _words(entry: Mapping[str, Any]) -> str | None:
    """WhisperX has a text, and under "words" their times."""
    given = [entry[name] for name in _WORDS if not is_missing(entry.get(name))]
    if not given:
        return None
    text = next((own for own in given if isinstance(own, str)), None)
    words = read_text(given[0] if text is None else Verbatim(text), {})
    return without_speaker_tags(words)[0].strip()


def _seconds(entry: Mapping[str, Any], names: Sequence[str]) -> float | None:
    name = next((name for name in names if not is_missing(entry.get(name))), None)
    if name is None:
        return None
    seconds = math.nan
    with suppress(TypeError, ValueError, OverflowError):
        seconds = math.nan if isinstance(entry[name], bool) else float(entry[name])
    if not 0 <= seconds <= _LATEST_SECONDS:
        raise BadItem(
            f"has the {name} {entry[name]!r:.30}, and not seconds from 0 to {_LATEST_SECONDS:,}"
        )
    return seconds


def _in_time_order(turns: Sequence[Turn]) -> Turns:
    untimed = [number for number, turn in enumerate(turns, 1) if turn.start is None]
    if 0 < len(untimed) < len(turns):
        raise BadItem(f"has a turn, number {untimed[0]}, that lacks the times which others have")
    return Turns(sorted(turns, key=lambda turn: turn.start or 0))


TURNS = Kind("turns", read_turns)
SCRIPT = Kind("script", read_script)
