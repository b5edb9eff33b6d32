"""Whether a corpus is of meetings or of dialogues, which suit other metrics than one voice."""

from collections.abc import Sequence
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY
from speechgauge.core.corpus import EITHER_KIND, Corpus
from speechgauge.core.errors import BadItem
from speechgauge.core.scorer import SPEAKERS_PROMPTS, TURNS_WITH_TIMES, TURNS_WITH_WORDS
from speechgauge.engine.columns import read_cell
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation
from speechgauge.text.turns import TURNS, lists_turns


def with_speakers_marked(names: set[str], corpus: Corpus) -> set[str]:
    """The names of its columns, with a mark in the place of those that hold several speakers."""
    firsts = {name: corpus.columns[name][:CELLS_TO_JUDGE_BY] for name in names}
    sides = [firsts.get(name, ()) for name in EITHER_KIND]
    if _are_meetings(sides):
        read = [read_cell(cell, TURNS, {}) for side in sides for cell in side]
        turns = [own for own in read if not isinstance(own, BadItem)]
        has_words = all(own.has_words for own in turns)
        # With neither, it is der that says what is missing.
        has_times = not has_words or (any(turns) and all(own.has_times for own in turns))
        marks = {TURNS_WITH_WORDS: has_words, TURNS_WITH_TIMES: has_times}
        return {mark for mark, holds in marks.items() if holds}
    if "reference_audio" in names and any(map(is_conversation, firsts.get("text", ()))):
        return names - {"reference_audio"} | {SPEAKERS_PROMPTS}
    return names


def _are_meetings(sides: Sequence[Sequence[Any]]) -> bool:
    cells = [cell for side in sides for cell in side]
    are_tagged = all(any(map(begins_with_tag, side)) for side in sides)
    return (all(sides) and any(map(lists_turns, cells))) or (
        are_tagged and any(map(is_conversation, cells))
    )
