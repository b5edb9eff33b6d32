"""The lists of TTS test sets, which have no header: seed-tts-eval's, F5's and ZipVoice's."""

import re
from dataclasses import replace

from speechgauge.core.errors import InputError, warn
from speechgauge.inputs.formats.table import InputFile, Table, from_records
from speechgauge.inputs.headers import meaning, named_in
from speechgauge.inputs.paths import is_audio_name

# A list's layouts are told apart by what parts its fields, and by their number.
_LAYOUTS = {
    ("|", 2): ("id", "text"),
    ("|", 3): ("id", "text", "reference_audio"),
    ("|", 4): ("id", "prompt_text", "reference_audio", "text"),
    ("|", 5): ("id", "prompt_text", "reference_audio", "text", "true_audio"),
    ("\t", 4): ("id", "prompt_text", "reference_audio", "text"),
    ("\t", 6): ("prompt_id", "prompt_seconds", "prompt_text", "id", "true_seconds", "text"),
}
# ZipVoice-Dialog's has as many fields as F5's, and a prompt for each of two speakers.
_DIALOGUE = (
    *("id", "prompt_text_speaker1", "prompt_text_speaker2"),
    *("prompt_audio_speaker1", "prompt_audio_speaker2", "text"),
)
_CLIPS = ("reference_audio", "true_audio", *_DIALOGUE[3:5])


def list_separator(file: InputFile) -> str | None:
    """What parts the fields, if this is such a list."""
    is_named = file.suffix == ".lst"
    fields = _first_line(file).split("\t")
    if is_named and len(fields) == 6 and fields[1].replace(".", "").isdecimal():
        return "\t"
    if [*map(is_audio_name, fields)] == [False, False, True, False] or _is_of_dialogues(file):
        return "\t"
    fields = _first_line(file).split("|")
    has_prompt = len(fields) in (4, 5) and is_audio_name(fields[2])
    return "|" if len(fields) > 1 and not meaning(fields[0]) and (has_prompt or is_named) else None


def _is_of_dialogues(file: InputFile) -> bool:
    fields = _first_line(file).split("\t")
    return [*map(is_audio_name, fields)] == [name in _CLIPS for name in _DIALOGUE]


def _first_line(file: InputFile) -> str:
    found = re.search(r"\S[^\n]*", file.text)
    return found[0] if found else ""


def tts_list_table(file: InputFile) -> Table | None:
    separator = list_separator(file)
    # A user who numbers the columns has a table of their own.
    is_own = any(map(str.isdecimal, named_in(file.column_map))) and file.suffix != ".lst"
    if separator is None or is_own:
        return None
    rows, layout = [], "id|prompt text|prompt wav|text[|true wav]"
    layouts = {**_LAYOUTS, ("\t", 6): _DIALOGUE} if _is_of_dialogues(file) else _LAYOUTS
    if separator == "\t":
        layout = ", ".join(layouts[separator, _first_line(file).count("\t") + 1])
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        fields = line.split(separator)
        row = dict(zip(layouts.get((separator, len(fields)), ()), fields, strict=False))
        clips = [row.get(name, "").strip() for name in _CLIPS]
        if not row or not all(is_audio_name(clip) for clip in clips if clip):
            raise InputError(
                f"{file}, line {number}: expected {layout}, not {line[:80]!r}. "
                f"Does a text hold a {separator!r}?"
            )
        row["id"] = row["id"].strip().removesuffix(".wav")
        rows.append(row)
    if file.suffix != ".lst":
        warn(f"{file} was read as a TTS test list: {layout}.")
    return replace(from_records(rows, file, kind="list"), numbers=file.numbers_of(len(rows)))
