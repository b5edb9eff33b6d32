"""Kaldi's files of an id and its value on each line, and folders of them, as CV3-Eval has too."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.errors import Absent, BadItem, InputError
from speechgauge.inputs.formats.table import InputFile, Table, require_distinct
from speechgauge.inputs.paths import find_base, resolve_paths

_COLUMNS = {
    "wav.scp": "audio",
    "text": "text",
    "utt2spk": "speaker",
    "prompt_wav.scp": "reference_audio",
    "gt_wav.scp": "true_audio",
}


def is_kaldi_folder(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or (folder / "prompt_wav.scp").is_file()


def read_kaldi_folder(folder: InputFile) -> Table:
    """Each file gives a column, by id. With ``segments``, ``wav.scp`` lists whole recordings."""
    columns: dict[str, dict[str, Any]] = {}
    absent: dict[str, Any] = {}
    for file_name, name in _COLUMNS.items():
        if (path := folder.path / file_name).exists():
            read = paths_by_id if path.suffix == ".scp" else _by_id
            columns[name] = read(replace(folder, path=path))
            absent[name] = Absent(f"has no entry in {path}")
    if "audio" in columns and (path := folder.path / "segments").exists():
        columns |= _segments(replace(folder, path=path), columns["audio"])
        absent["audio"] = BadItem(f"has no entry in {path}")
    ids = list(dict.fromkeys(item for cells in columns.values() for item in cells))
    filled = [[own.get(item, absent.get(name)) for item in ids] for name, own in columns.items()]
    return Table(["id", *columns], [ids, *filled], kind="list")


def read_wav_scp(file: InputFile) -> Table:
    paths = paths_by_id(file)
    return Table(["id", "audio"], [list(paths), list(paths.values())], kind="list")


def split_ids(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first word of each line that is not empty, and the rest."""
    words, rests = [], []
    for line in lines:
        if fields := line.split(maxsplit=1):
            words.append(fields[0])
            rests.append(fields[1].rstrip() if len(fields) > 1 else "")
    return words, rests


def _by_id(file: InputFile) -> dict[str, Any]:
    ids, values = split_ids(file.lines())
    require_distinct(ids, file)
    return dict(zip(ids, values, strict=True))


def paths_by_id(file: InputFile) -> dict[str, Any]:
    refuse_commands(file)
    entries = _by_id(file)
    for name, path in entries.items():
        if re.search(r"\.ark:[0-9]+", path):
            raise InputError(f"{file}: the entry {name} is inside a Kaldi archive. Give files.")
    paths = list(entries.values())
    return dict(zip(entries, resolve_paths(paths, find_base(paths, file.path)), strict=True))


def refuse_commands(file: InputFile) -> None:
    for number, line in enumerate(file.lines(), 1):
        if "|" in line and re.search(r"^(\S+\s+)?\||\|$", line.strip()):
            raise InputError(
                f"{file}, line {number}: {line[:60]!r} is a command, and commands are never run. "
                "Write its output to an audio file, and list that."
            )


def _segments(file: InputFile, recordings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {"audio": {}, "start": {}, "end": {}}
    for item, rest in _by_id(file).items():
        if len(fields := rest.split()) != 3:
            raise InputError(f"{file}: the line of {item} is not: id recording start end.")
        recording, start, end = fields
        absent = BadItem(f"is of the recording {recording}, which is not in wav.scp")
        columns["audio"][item] = recordings.get(recording, absent)
        columns["start"][item] = start
        columns["end"][item] = None if end in ("-1", "-1.0") else end
    if not columns["audio"]:
        raise InputError(f"{file} is empty.")
    return columns
