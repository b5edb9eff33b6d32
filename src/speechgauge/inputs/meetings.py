"""Input that says who spoke: a recording is an item, and its cell holds all its turns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY
from speechgauge.core.corpus import EITHER_KIND
from speechgauge.core.errors import InputError, advice, some, warn
from speechgauge.inputs.columns.cells import cleaned
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.formats.table import InputFile
from speechgauge.inputs.formats.turn_files import TURN_READERS
from speechgauge.inputs.headers import is_position, theirs
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.paths import list_folder, stem, walk
from speechgauge.inputs.sources import Reading, Sources, is_path
from speechgauge.inputs.text_files import as_path, plain_name, read_text, suffix_of
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation
from speechgauge.text.turns import lists_turns

_OF_MEETINGS = {"speaker_error_rate", "der"}
_KNOWING_TAGS = {*_OF_MEETINGS, "dialogue", "error_rate", "cer_consistency"}
# A folder that has several kinds of file is read by the first, which has the most in it.
_SUFFIXES = (".json", ".jsonl", ".seglst", ".stm", ".rttm", ".vtt", ".srt", ".txt")
_SEGLST_KEYS = ('"session_id"', '"speaker"')


def is_meeting(sources: Sources) -> bool:
    """Of two files or folders, if their metric is named or their format has no other use."""
    files = {name: as_path(own) for name, own in sources.given if is_path(own) and own}
    is_pair = len(sources.given) == 2 and files.keys() == set(EITHER_KIND)
    if not is_pair or sources.manifest is not None:
        return False
    if sources.metrics:
        return bool(_OF_MEETINGS.intersection(sources.metrics))
    if sources.nist_format or sources.column_map:
        return False
    # Beside a CTM or a TRN file, an STM file is sclite's.
    if {".ctm", ".trn"}.intersection(map(_suffix, files.values())):
        return False
    return any(_has_turns(path, sources) for path in files.values())


def read_meeting(sources: Sources) -> Reading:
    if sources.resegment or sources.documents or sources.segmentation or sources.ground_truth:
        raise InputError("Meetings are paired by their recordings' ids, and scored whole.")
    references, predictions = (
        _column(name, as_path(sources.of(name)[0]), sources)
        for name in ("references", "predictions")
    )
    # A file's name says which recording it holds only among others.
    for own, other in ((predictions, references), (references, predictions)):
        if own.ids_from == "list" and len(own.cells) == len(other.cells) == 1:
            ids = other.ids or own.ids
            references, predictions = (replace(c, ids=ids) for c in (references, predictions))
            break
    stated = (
        replace(own, ids_from="stated") if own.ids else own for own in (references, predictions)
    )
    return Reading(pair_columns(stated, in_order=sources.in_order))


def with_tags_unscored(reading: Reading, sources: Sources) -> Reading:
    """Files of conversations go only to the metrics that do not take their tags for words."""
    columns = reading.corpus.columns
    tagged = [
        name
        for name in EITHER_KIND
        if any(map(is_conversation, columns.get(name, ())[:CELLS_TO_JUDGE_BY]))
        and any(map(is_path, [sources.manifest, *sources.of(name)]))
        and not any(map(is_position, theirs(sources.column_map, name)))
    ]
    others = [name for name in sources.metrics if name not in _KNOWING_TAGS]
    if tagged and others and "audio" not in columns:
        raise InputError(
            f"The {tagged[0]} have speaker tags, which {some(others)} would score as words. Take "
            "them out, or use speaker_error_rate."
            + advice(f" To score the texts as they stand, give --column {tagged[0]}=NUMBER.")
        )
    # Where both have tags, the columns show which metric suits.
    sides = [columns[name][:CELLS_TO_JUDGE_BY] for name in EITHER_KIND if name in columns]
    is_plain = [not any(begins_with_tag(c) or lists_turns(c) for c in side) for side in sides]
    return replace(reading, metrics=["error_rate"]) if tagged and any(is_plain) else reading


def _suffix(path: Path) -> str:
    """Kaldi's recipes call their files ``rttm`` and ``stm``."""
    return suffix_of(path) or f".{plain_name(path)}"


def _has_turns(path: Path, sources: Sources) -> bool:
    """Whether it is RTTM, STM or SegLST. Subtitles and WhisperX's files are also plain texts."""
    if os.path.isdir(path):  # noqa: PTH112
        names = walk(path, (".rttm", ".stm")) or walk(path, (".json",))
        return bool(names) and not walk(path, (".txt",)) and _has_turns(path / names[0], sources)
    if _suffix(path) == ".json" and path.is_file():
        start = read_text(path, sources.encoding)[:100_000]
        return all(key in start for key in _SEGLST_KEYS) and '"predictions"' not in start
    return _suffix(path) in (".rttm", ".stm", ".seglst")


def _column(name: str, path: Path, sources: Sources) -> Column:
    file = InputFile(path, sources.column_map, sources.encoding, sources.sheet)
    if os.path.isdir(path):  # noqa: PTH112
        return _from_folder(name, file)
    reader = TURN_READERS.get(_suffix(path))
    found = reader(file) if reader else _as_one_text(file)
    if found is None:
        return read_column_file(path, name, sources.column_map, sources.encoding, sources.sheet)
    if list(found) in ([], [""]):
        cell = _cleaned(found.get("", []), file)
        return Column(name, [cell], [_recording_of(path)], str(path), "list")
    return Column(name, [_cleaned(own, file) for own in found.values()], list(found), str(path))


def _from_folder(name: str, folder: InputFile) -> Column:
    suffix = next((own for own in _SUFFIXES if walk(folder.path, (own,))), None)
    if suffix is None:
        raise InputError(f"{folder} holds no file of turns ({', '.join(_SUFFIXES)}).")
    if others := [own for own in _SUFFIXES if own != suffix and walk(folder.path, (own,))]:
        warn(f"Of {folder}, the {suffix} files were read, and not the {some(others)} ones.")
    names, unread = list_folder(folder.path, (suffix,))
    cells: dict[str, Any] = {}
    for file in (replace(folder, path=folder.path / own) for own in names):
        found = TURN_READERS[suffix](file) if suffix in TURN_READERS else {"": file.text}
        if found is None:
            raise InputError(f"{file} is neither SegLST nor WhisperX's transcript.")
        for recording, cell in (found or {"": []}).items():
            recording = recording or _recording_of(file.path)
            if recording in cells:
                raise InputError(f"{folder} has the recording {recording} in more than one file.")
            cells[recording] = _cleaned(cell, file)
    return Column(name, list(cells.values()), list(cells), str(folder), unread=unread)


def _as_one_text(file: InputFile) -> dict[str, str] | None:
    """A text with a turn on each line is one recording. With more on a line, each line is one."""
    if not file.path.is_file() or file.suffix in (".tsv", ".csv", ".xlsx", ".parquet"):
        return None
    is_one = begins_with_tag(file.text) and not any(map(is_conversation, file.lines()))
    return {"": file.text} if is_one or not file.text.strip() else None


def _recording_of(path: Path) -> str:
    """As tools name what they write for talk.wav: talk.json, or talk.wav.json."""
    return stem(path.name.removesuffix(".gz").rpartition(".")[0] or path.name)


def _cleaned(cell: str | Sequence[dict[str, Any]], file: InputFile) -> Any:
    if isinstance(cell, str):
        return cleaned([cell], file)[0]
    texts = cleaned([turn.get("words") for turn in cell], file)
    return [{**t, "words": w} if w else t for t, w in zip(cell, texts, strict=True)]
