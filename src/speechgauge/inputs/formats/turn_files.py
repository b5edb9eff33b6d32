"""Files that say who spoke when: RTTM, STM, SegLST, WhisperX's JSON and subtitles."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, TypeGuard

from speechgauge.core.errors import InputError, warn
from speechgauge.inputs.columns.column import id_text
from speechgauge.inputs.formats.json_files import parse_json
from speechgauge.inputs.formats.nist import IGNORED, NistFile
from speechgauge.inputs.formats.subtitle_speakers import NOBODY, subtitle_turns
from speechgauge.inputs.formats.table import InputFile
from speechgauge.text.cells import is_missing

Turn = dict[str, Any]
# Each recording's turns, by its id. That is empty where the file names none.
Recordings = dict[str, list[Turn]]

# The other kinds of line that RTTM has, none of which is a speaker's turn.
_NOT_TURNS = re.compile(r"SPKR-INFO|SEGMENT|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|CB|A/P|SU")
_RTTM = "SPEAKER recording channel start duration <NA> <NA> speaker <NA> <NA>"
_ALTERNATION = re.compile(r"\{[^{}]*/[^{}]*\}")


def read_rttm(file: InputFile) -> Recordings:
    nist, found = NistFile(str(file), file.lines()), Recordings()
    for number, fields in _fields(nist):
        kind = fields[0].upper()
        if _NOT_TURNS.fullmatch(kind):
            continue
        if kind != "SPEAKER" or not 8 <= len(fields) <= 10 or fields[7] == "<NA>":
            raise nist.error(number, f"an RTTM line is: {_RTTM}")
        # With a space in a name, two speakers could pass for one.
        if len(fields) > 8 and not re.fullmatch(r"<NA>|NA|[-+.\de]+\??", fields[8]):
            raise nist.error(number, "a speaker's name cannot hold a space")
        start, duration = (_seconds(nist, number, field) for field in fields[3:5])
        found.setdefault(fields[1], []).append(_turn(fields[7], start, start + duration))
    return found


def read_stm(file: InputFile) -> Recordings:
    nist, found = NistFile(str(file), file.lines()), Recordings()
    lines = list(_fields(nist))
    firsts = [fields[5] for _, fields in lines if fields[5:]]
    # <unk> is a word, unless every line has something in that place.
    all_have_labels = all(re.fullmatch("<.*>", first) for first in firsts)
    for number, fields in lines:
        if len(fields) < 5:
            raise nist.error(number, "an STM line is: recording channel speaker start end words")
        start, end = (_seconds(nist, number, field) for field in fields[3:5])
        if end < start:
            raise nist.error(number, f"the segment ends at {end}, before its start at {start}")
        has_labels = fields[5:] and (all_have_labels or re.fullmatch("<.*,.*>", fields[5]))
        words = " ".join(fields[6:] if has_labels else fields[5:])
        if IGNORED.search(words) or _ALTERNATION.search(words):
            raise nist.error(
                number,
                "alternatives and ignored stretches are sclite's, and cannot be scored by "
                "speaker. Keep one alternative, and take an ignored stretch out of both files",
            )
        turns = found.setdefault(fields[0], [])
        if words or fields[2] != "inter_segment_gap":
            turns.append({**_turn(fields[2], start, end), "words": words})
    return found


def read_json_turns(file: InputFile) -> Recordings | None:
    """None for JSON that is neither SegLST nor a recogniser's transcript of one recording."""
    document = parse_json(file)
    if isinstance(document, dict):
        segments = document.get("segments")
        return {"": _whisperx(segments, file)} if _are_objects(segments) else None
    if not _are_objects(document):
        return None
    if len(document) == 1 and _are_objects(segments := document[0].get("segments")):
        return {"": _whisperx(segments, file)}
    if any("session_id" in entry for entry in document):
        return _seglst(document, file) if any("speaker" in own for own in document) else None
    # With an id or a clip each, they are a manifest's rows.
    keys = {key for entry in document for key in entry}
    is_one_recording = "speaker" in keys and not keys & {"id", "audio", "audio_filepath", "path"}
    return {"": _whisperx(document, file)} if is_one_recording or not document else None


TURN_READERS: Mapping[str, Callable[[InputFile], Recordings | None]] = {
    ".rttm": read_rttm,
    ".stm": read_stm,
    ".json": read_json_turns,
    ".jsonl": read_json_turns,
    ".seglst": read_json_turns,
    ".srt": lambda file: {"": subtitle_turns(file)},
    ".vtt": lambda file: {"": subtitle_turns(file)},
}


def _fields(file: NistFile) -> Iterator[tuple[int, list[str]]]:
    lines = ((number, line) for number, line in file.records() if not line.startswith(";"))
    return ((number, line.split()) for number, line in lines)


def _seconds(file: NistFile, number: int, field: str) -> Decimal:
    """Exact, so that a start and a duration give the end that another format states."""
    try:
        if 0 <= (seconds := Decimal(field)) < 10**12:
            return seconds
    except InvalidOperation:
        pass
    raise file.error(number, f"{field[:30]!r} is not a time in seconds")


def _turn(speaker: str, start: Decimal, end: Decimal) -> Turn:
    return {"speaker": speaker, "start_time": float(start), "end_time": float(end)}


def _are_objects(value: Any) -> TypeGuard[list[Turn]]:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


def _seglst(entries: Sequence[Turn], file: InputFile) -> Recordings:
    found = Recordings()
    for number, entry in enumerate(entries, 1):
        if not (name := id_text(entry.get("session_id"))):
            raise InputError(f"{file}: entry {number} has no session_id.")
        found.setdefault(name, []).append(_in_our_names(entry))
    return found


def _whisperx(segments: Sequence[Turn], file: InputFile) -> list[Turn]:
    lacking = [segment for segment in segments if is_missing(segment.get("speaker"))]
    if segments and len(lacking) == len(segments):
        raise InputError(f"{file} names no speakers. WhisperX adds them with --diarize.")
    if lacking:
        warn(
            f"{file} names no speaker in {len(lacking):,} of its {len(segments):,} segments. "
            f"They were read as one more speaker, {NOBODY}."
        )
    for segment in lacking:
        segment["speaker"] = NOBODY
    return [*map(_in_our_names, segments)]


def _in_our_names(entry: Turn) -> Turn:
    """Without what no score reads, such as WhisperX's list of words."""
    words = entry.get("words")
    turn = {
        "words": words if isinstance(words, str) else entry.get("text", words),
        "start_time": entry.get("start_time", entry.get("start")),
        "end_time": entry.get("end_time", entry.get("end")),
    }
    return {"speaker": entry.get("speaker"), **{n: v for n, v in turn.items() if v is not None}}
