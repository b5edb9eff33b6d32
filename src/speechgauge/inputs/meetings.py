"""Input that says who spoke: a recording is an item, and its cell holds all its turns."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES, EITHER_KIND
from speechgauge.core.errors import InputError, some, warn
from speechgauge.inputs.columns.cells import cleaned
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.formats.readers import READERS
from speechgauge.inputs.formats.table import InputFile
from speechgauge.inputs.formats.turn_files import TURN_READERS
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.paths import list_folder, stem, walk
from speechgauge.inputs.sources import Reading, Sources, is_path
from speechgauge.inputs.text_files import as_path, plain_name, read_text, suffix_of
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation

_OF_MEETINGS = {"speaker_error_rate", "der"}
# A folder that has several kinds of file is read by the first, which has the most in it.
_SUFFIXES = (".json", ".jsonl", ".seglst", ".stm", ".rttm", ".vtt", ".srt", ".txt")
_KEY = re.compile(r'"(\w+)"\s*:')
# A larger text is no single recording.
_LARGEST_TEXT_BYTES = 5_000_000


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
    if any(_has_turns(path, sources) for path in files.values()):
        return True
    texts = []
    for path in files.values():
        if not (lines := _tagged_lines(InputFile(path, encoding=sources.encoding))):
            return False
        texts += lines
    return any(map(is_conversation, texts))


def read_meeting(sources: Sources) -> Reading:
    if sources.resegment or sources.documents or sources.segmentation or sources.ground_truth:
        raise InputError("Meetings are paired by their recordings' ids, and scored whole.")
    references, predictions = (
        _column(name, as_path(sources.of(name)[0]), sources)
        for name in ("references", "predictions")
    )
    references, predictions = _with_lines_settled(references, predictions)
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


def _suffix(path: Path) -> str:
    """Kaldi's recipes call their files ``rttm`` and ``stm``."""
    return suffix_of(path) or f".{plain_name(path)}"


def _has_turns(path: Path, sources: Sources) -> bool:
    """Whether it is RTTM, STM or SegLST. Subtitles and WhisperX's files are also plain texts."""
    if os.path.isdir(path):  # noqa: PTH112
        names = walk(path, (".rttm", ".stm")) or walk(path, (".json",))
        return bool(names) and not walk(path, (".txt",)) and _has_turns(path / names[0], sources)
    if _suffix(path) == ".json" and path.is_file():
        keys = set(_KEY.findall(read_text(path, sources.encoding)[:100_000]))
        # A manifest of utterances may name their sessions and speakers too.
        is_manifest = "words" not in keys and any(map(meaning, keys))
        return keys >= {"session_id", "speaker"} and not is_manifest
    return _suffix(path) in (".rttm", ".stm", ".seglst")


def _column(name: str, path: Path, sources: Sources) -> Column:
    file = InputFile(path, sources.column_map, sources.encoding, sources.sheet)
    if os.path.isdir(path):  # noqa: PTH112
        return _from_folder(name, file)
    reader = TURN_READERS.get(_suffix(path))
    if reader and not file.text.strip():
        raise InputError(f"{file} is empty.")
    if not reader and (lines := _tagged_lines(file)):
        return Column(name, cleaned(lines, file), origin=str(path))
    found = reader(file) if reader else None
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
    if silent := [recording for recording, cell in cells.items() if not cell]:
        warn(f"{folder} has no turns for {some(silent)}, so nobody speaks there.")
    return Column(name, list(cells.values()), list(cells), str(folder), unread=unread)


def _tagged_lines(file: InputFile) -> list[str]:
    """None, unless it is a text file that begins with a speaker tag."""
    is_text = file.path.is_file() and file.suffix not in (*READERS, *TURN_READERS, *AUDIO_SUFFIXES)
    if not is_text or file.path.stat().st_size > _LARGEST_TEXT_BYTES:
        return []
    return file.lines() if begins_with_tag(file.text) else []


def _with_lines_settled(*sides: Column) -> list[Column]:
    """Tagged lines are the turns of one recording, or else a recording each."""
    texts = [own for own in sides if own.ids is None and any(map(begins_with_tag, own.cells))]
    if len(texts) < len(sides):
        is_one = all(len(own.cells) == 1 for own in sides if own not in texts)
    else:
        is_one = not _are_recordings(texts)

    def whole(own: Column) -> Column:
        ids = [_recording_of(Path(own.origin))]
        return replace(own, cells=["\n".join(map(str, own.cells))], ids=ids, ids_from="list")

    return [whole(own) if is_one and own in texts else own for own in sides]


def _are_recordings(texts: Sequence[Column]) -> bool:
    """Scored alone, a line with one speaker could never have the wrong one."""
    several = [[at for at, c in enumerate(own.cells, 1) if is_conversation(c)] for own in texts]
    if any(len(own.cells) == 1 for own in texts):
        return False
    if any(2 * len(lines) > len(own.cells) for lines, own in zip(several, texts, strict=True)):
        return True
    for lines, own in zip(several, texts, strict=True):
        if lines:
            raise InputError(
                f"{own.label} has several speaker tags in line {some(lines)}, but not in most. If "
                "it is one recording, give each tag a line. If each line is one, begin each with "
                "its id."
            )
    return False


def _recording_of(path: Path) -> str:
    """As tools name what they write for talk.wav: talk.json, or talk.wav.json."""
    return stem(path.name.removesuffix(".gz").rpartition(".")[0] or path.name)


def _cleaned(cell: str | Sequence[dict[str, Any]], file: InputFile) -> Any:
    if isinstance(cell, str):
        return cleaned([cell], file)[0]
    texts = cleaned([turn.get("words") for turn in cell], file)
    return [{**t, "words": w} if w else t for t, w in zip(cell, texts, strict=True)]
