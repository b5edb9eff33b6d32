"""Who speaks in each cue of subtitles."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from speechgauge.core.errors import InputError, some, warn
from speechgauge.inputs.formats.subtitles import Cue, read_cues, without_markup
from speechgauge.inputs.formats.table import InputFile
from speechgauge.text.speaker_tags import tagged_turns

NOBODY = "(unknown)"
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
# A file that has these names its speakers in no other way.
_ONLY_MARKS = re.compile(r"<v[\s.]|\[SPEAKER_")
# As meeting tools write a name: "Ada Byron: Hello", or "[Ada]: Hello".
_NAME = re.compile(r"(?:[-–>]+ ?)?\[?([^\W\d][^:：\[\]!?。！？]{0,40}?)\]?(?::\s|:$|：)")

# A speaker, if one is named, and their words.
_Part = tuple[str | None, str]


def subtitle_turns(file: InputFile) -> list[dict[str, Any]]:
    cues = read_cues(file)
    parts = [_marked(cue.lines) for cue in cues]
    if not _ONLY_MARKS.search(file.text):
        parts = _with_names(cues, parts)
    if cues and not _names_in(parts):
        raise InputError(
            f"{file} names no speakers. Begin a cue with <v Name>, [SPEAKER_00]: or a name and a "
            "colon."
        )
    names_each = _names_each_cue(file, parts)
    turns: list[dict[str, Any]] = []
    for cue, own in zip(cues, parts, strict=True):
        speaker = NOBODY if names_each or not turns else turns[-1]["speaker"]
        turns += _shared_out(cue, own, speaker)
    if unknown := sum(turn["speaker"] == NOBODY for turn in turns):
        warn(
            f"{file} names no speaker in {unknown:,} of its {len(cues):,} cues. They were read as "
            f"one more speaker, {NOBODY}."
        )
    is_vtt = file.text.lstrip().startswith("WEBVTT")
    return [{**turn, "words": html.unescape(turn["words"])} for turn in turns] if is_vtt else turns


def _names_each_cue(file: InputFile, cues: Sequence[Sequence[_Part]]) -> bool:
    """Subtitles for viewers name a speaker only at a change. A tool names each cue's, if it can."""
    repeats = sum(a == b for a, b in pairwise(_names_in(cues)))
    unnamed = [number for number, own in enumerate(cues, 1) if not _names_in([own])]
    if "[SPEAKER_" in file.text or repeats >= 2 * len(unnamed):
        return True
    if len(unnamed) < 2 * repeats:
        raise InputError(
            f"{file} names no speaker in the cues {some(unnamed)}, but names one again where the "
            "speaker has not changed. So those cues may be the last speaker's, or nobody's. Begin "
            "each with its speaker."
        )
    warn(f"{file} names a speaker only at a change. A cue with no name went to the last one.")
    return False


def _names_in(cues: Sequence[Sequence[_Part]]) -> list[str]:
    return [name for parts in cues for name, _ in parts if name]


def _marked(lines: Sequence[str]) -> list[_Part]:
    """By WebVTT's voices, or by tags."""
    opening, *voices = _VOICE.split("\n".join(lines))
    opening, tagged = tagged_turns(without_markup(opening))
    named = zip(map(str.strip, voices[::2]), map(without_markup, voices[1::2]), strict=True)
    return [(None, opening), *tagged, *named]


def _with_names(cues: Sequence[Cue], marked: Sequence[list[_Part]]) -> list[list[_Part]]:
    """What stands before a colon is a name if it is in capitals. If the first cue has a speaker,
    so is what recurs, or is written as a name: "Ann Lee:", but not "One thing:".
    """
    texts = [[without_markup(line).strip() for line in cue.lines] for cue in cues]
    uses = Counter(found[1] for own in texts for line in own if (found := _NAME.match(line)))
    opens_with_one = any(map(_NAME.match, next(filter(None, texts), [])[:1]))

    def part(line: str) -> _Part:
        if found := _NAME.match(line):
            name, words = found[1], found[1].split()
            is_like_one = not any(word[0].islower() for word in words) and len(name) <= 20
            if name.isupper() or (opens_with_one and (is_like_one or uses[name] > 1)):
                return name.strip(), line[found.end() :]
        return None, line

    return [
        own if _names_in([own]) else [*map(part, lines)]
        for own, lines in zip(marked, texts, strict=True)
    ]


def _shared_out(cue: Cue, parts: Sequence[_Part], speaker: str) -> list[dict[str, Any]]:
    """Several speakers share a cue's time by the lengths of their texts."""
    spoken: list[tuple[str, list[str]]] = []
    for name, text in parts:
        if words := text.split() if text.strip("-–> \n") else []:
            if name or not spoken:
                spoken.append((name or speaker, []))
            spoken[-1][1].extend(words)
        elif name:
            spoken.append((name, []))
    texts = [(name, " ".join(words)) for name, words in spoken if words]
    turns, start, left = [], cue.start, sum(len(text) for _, text in texts)
    for name, text in texts:
        end = cue.end if left == len(text) else start + (cue.end - start) * len(text) / left
        turns.append({"speaker": name, "words": text, "start_time": start, "end_time": end})
        start, left = end, left - len(text)
    return turns
