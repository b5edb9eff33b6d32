"""Timed text as a table of start, end and text: SRT, WebVTT and Whisper's JSON."""

import html
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from speechgauge.core.errors import InputError, warn
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.text.speaker_tags import begins_with_tag

_TIME = r"(?:[0-9]{1,4}:)?[0-9]{1,2}:[0-9]{1,2}(?:[.,][0-9]{1,6})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_MOST_ROLLING_LINES = 4
_LEAST_REPEATED_LETTERS = 6
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
# Only these are markup, so <unk> and "a < b" stay text. Ruby readings go with their tags.
_MARKUP = re.compile(
    rf"<rt>[^<]*</rt>|</?(?:[biucv]|font|lang|ruby)(?:\.[^<>]*)?>|<(?:v|font|lang) [^<>]*>"
    rf"|<{_TIME}>|\{{\\[^{{}}]*\}}",
    re.IGNORECASE,
)
# As WhisperX and meeting tools name the speaker.
_SPEAKER = re.compile(r"^\[?speaker[ _]?[0-9]+\]?:", re.IGNORECASE)


def resembles_subtitles(lines: Sequence[str]) -> bool:
    return any(map(_TIMING.fullmatch, lines[:20]))


def has_inline_times(lines: Sequence[str]) -> bool:
    """As Whisper prints a transcript: [00:00.000 --> 00:02.000] Hello."""
    return any(re.match(rf"\[{_TIME} --> {_TIME}\]", line) for line in lines)


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_cues(file: InputFile) -> list[Cue]:
    lines = [line.strip() for line in file.lines()]
    is_vtt = file.text.lstrip().startswith("WEBVTT")
    cues: list[Cue] = []
    skipping = False
    for at, line in enumerate(lines):
        opens_block = not at or not lines[at - 1]
        if timing := _TIMING.fullmatch(line):
            cues.append(Cue(seconds(timing[1]), seconds(timing[2]), []))
            skipping = False
        elif re.match(rf"[0-9:.,]{{5,}}\s*[-–—]+\s*>|.*-->\s*{_TIME}", line):
            raise InputError(f"{file}, line {at + 1}: {line[:60]!r} is not a cue's two times.")
        elif not line or skipping:
            skipping = skipping and bool(line)
        elif is_vtt and opens_block and _NOT_A_CUE.match(line):
            skipping = True
        elif _names_a_cue(lines, at, is_vtt and opens_block):
            continue
        elif not cues or (opens_block and line.isdecimal()):
            raise InputError(f"{file}, line {at + 1}: a cue's times should follow or come first.")
        else:
            cues[-1].lines.append(line)
    return cues


def without_markup(text: str) -> str:
    return _MARKUP.sub("", text)


def read_subtitles(file: InputFile) -> Table:
    cues, is_vtt = read_cues(file), file.text.lstrip().startswith("WEBVTT")
    marked = [" ".join(own) for _, _, own in cues]
    bare = [[*filter(None, map(_spoken, cue.lines))] for cue in cues]
    if any(begins_with_tag(line) or line.startswith("<v ") for cue in cues for line in cue.lines):
        warn(f"{file} names its speakers. To score them too, use speaker_error_rate or der.")
    texts = [" ".join(own) for own in bare]
    if texts != marked:
        warn(f"{file}: markup such as <i> was left out of the text.")
    kept: Sequence[int] = range(len(cues))
    if new_lines := _unrolled(bare, has_word_times=bool(re.search(f"<{_TIME}>", file.text))):
        warn(f"{file} has rolling captions. A line that the next cue repeats was read once.")
        texts = [" ".join(own) for own in new_lines]
        kept = [at for at in kept if texts[at]]
    else:
        _require_finished_cues(texts, marked, file)
    texts = [html.unescape(cue) for cue in texts] if is_vtt else texts
    return _cue_table(
        [cues[at][0] for at in kept], [cues[at][1] for at in kept], [texts[at] for at in kept]
    )


def _spoken(line: str) -> str:
    return without_markup(_SPEAKER.sub("", line)).strip()


def _unrolled(cues: Sequence[list[str]], *, has_word_times: bool) -> list[list[str]] | None:
    """Each cue's new lines, if most cues that add a line keep the last one above it."""
    new_lines: list[list[str]] = []
    shown: list[str] = []
    carrying = 0
    for lines in cues:
        # Of several lines, the last is always new: a speaker can repeat one.
        sizes = range(min(len(shown), max(len(lines) - 1, 1), _MOST_ROLLING_LINES), 0, -1)
        kept = next((size for size in sizes if shown[-size:] == lines[:size]), 0)
        new_lines.append(lines[kept:])
        if 0 < kept < len(lines):
            carrying += 1
        shown = lines
    adding = sum(map(bool, new_lines)) - 1
    # One repeat may be the speaker's own.
    is_rolling = 2 * carrying > adding and carrying > (0 if has_word_times else 1)
    return new_lines if is_rolling else None


def _require_finished_cues(texts: Sequence[str], marked: Sequence[str], file: InputFile) -> None:
    """Live captions grow or slide a word at a time, and karaoke repeats a cue to mark each word."""
    steps = zip(pairwise(texts), pairwise(marked), strict=True)
    growing = sum(old != new and _repeats_the_end(a, b) for (a, b), (old, new) in steps)
    if growing > 1 and 3 * growing > len(texts):
        raise InputError(
            f"{file} has rolling captions: {growing:,} of its {len(texts):,} cues repeat the "
            "words of the cue before. Save the captions with each word once."
        )


def _repeats_the_end(before: str, text: str) -> bool:
    least = _LEAST_REPEATED_LETTERS if before.isascii() else _LEAST_REPEATED_LETTERS // 2
    ends = (before[-size:] for size in range(least, min(len(before), 200) + 1))
    return bool(before) and (text.startswith(before) or any(map(text.startswith, ends)))


def _names_a_cue(lines: Sequence[str], at: int, may_be_any_word: bool) -> bool:
    is_followed = at + 1 < len(lines) and _TIMING.fullmatch(lines[at + 1])
    return bool(is_followed) and (may_be_any_word or lines[at].isdecimal())


def seconds(clock: str) -> float:
    """From 01:02:03,5 or 02:03.5 or 3.5."""
    parts = clock.replace(",", ".").split(":")
    return round(sum(float(part) * 60**place for place, part in enumerate(parts[::-1])), 6)


def whisper_table(document: Any) -> Table | None:
    """As openai-whisper, WhisperX, transformers' pipeline or whisper.cpp write a transcript."""
    try:
        if "segments" in document:
            cues = [(s["start"], s["end"], s["text"]) for s in document["segments"]]
            # Rows that name more than a text are a manifest's.
            if any(s.keys() & {"audio", "predictions", "references"} for s in document["segments"]):
                return None
        elif "chunks" in document:
            cues = [(*c["timestamp"], c["text"]) for c in document["chunks"]]
        else:
            parts = [(c["offsets"], c["text"]) for c in document["transcription"]]
            cues = [(at["from"] / 1000, at["to"] / 1000, text) for at, text in parts]
        texts = [text.strip() for _, _, text in cues]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return _cue_table([cue[0] for cue in cues], [cue[1] for cue in cues], texts)


def _cue_table(starts: list[Any], ends: list[Any], texts: list[str]) -> Table:
    return Table(["start", "end", "text"], [starts, ends, texts], kind="cues")
