"""Whether a corpus is of meetings or of dialogues, which suit other metrics than one voice."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY
from speechgauge.core.corpus import EITHER_KIND, Corpus
from speechgauge.core.errors import BadItem, InputError, advice, some
from speechgauge.core.scorer import (
    SPEAKERS_PROMPTS,
    TAGGED_TEXTS,
    TURNS_WITH_TIMES,
    TURNS_WITH_WORDS,
    Scorer,
)
from speechgauge.engine.columns import read_cell
from speechgauge.text.cells import TEXT, TEXTS
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation
from speechgauge.text.turns import TURNS, lists_turns


def with_speakers_marked(names: set[str], corpus: Corpus) -> set[str]:
    """The names of its columns, with a mark in the place of those that hold several speakers."""
    firsts = {name: corpus.columns[name][:CELLS_TO_JUDGE_BY] for name in names}
    sides = [firsts.get(name, ()) for name in EITHER_KIND]
    if "sources" not in names and _are_meetings(sides):
        read = [read_cell(cell, TURNS, {}) for side in sides for cell in side]
        turns = [own for own in read if not isinstance(own, BadItem)]
        # A diariser's turns have none at all. Where only some lack them, that is a bad item.
        has_words = all(any(turn.words is not None for turn in own) for own in turns if own)
        # With neither, it is der that says what is missing.
        has_times = not has_words or (any(turns) and all(own.has_times for own in turns))
        marks = {TURNS_WITH_WORDS: has_words, TURNS_WITH_TIMES: has_times}
        return {mark for mark, holds in marks.items() if holds}
    if all(sides) and any(any(map(is_conversation, side)) for side in sides):
        # BLEU would take the tags of the one side for words.
        return names if names & {"sources", "audio"} else {TAGGED_TEXTS}
    if "reference_audio" in names and any(map(is_conversation, firsts.get("text", ()))):
        return names - {"reference_audio"} | {SPEAKERS_PROMPTS}
    return names


def require_tags_unscored(
    corpus: Corpus, scorers: Iterable[type[Scorer]], columns: Collection[str] = EITHER_KIND
) -> None:
    """Of these ``columns`` of a file. Conversations go to no metric that takes tags for words."""
    firsts = {name: corpus.columns.get(name, ())[:CELLS_TO_JUDGE_BY] for name in columns}
    tagged = [name for name, cells in firsts.items() if _are_tagged(cells)]
    others = [
        scorer.name
        for scorer in scorers
        if not scorer.drops_speaker_tags
        and any(own.name in tagged and own.kind in (TEXT, TEXTS) for own in scorer.inputs)
    ]
    if others:
        flags = " ".join(f"--column {name}=NUMBER" for name in tagged)
        raise InputError(
            f"The {' and the '.join(tagged)} have speaker tags, which {some(others)} would score "
            "as words. Take them out, or use speaker_error_rate."
            + advice(f" To score the texts as they stand, give {flags}.")
        )


def _are_meetings(sides: Sequence[Sequence[Any]]) -> bool:
    cells = [cell for side in sides for cell in side]
    are_tagged = all(any(map(begins_with_tag, side)) for side in sides)
    return (all(sides) and any(map(lists_turns, cells))) or (
        are_tagged and any(map(is_conversation, cells))
    )


def _are_tagged(cells: Sequence[Any]) -> bool:
    return sum(map(begins_with_tag, cells)) > 1 and any(map(is_conversation, cells))
