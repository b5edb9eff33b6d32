"""The Little Prince, read in Chinese with English translations, and local sets laid out like it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.errors import BadItem, InputError, OptionError, counted, some, warn
from speechgauge.data.fetching import Source, fetch_archive, local_folder
from speechgauge.data.recipe import UNKNOWN_LICENCE, Choice, Field, Part, Recipe
from speechgauge.inputs.columns.column import read_ids
from speechgauge.inputs.formats.readers import read_table
from speechgauge.inputs.formats.table import InputFile
from speechgauge.inputs.paths import exists, require_inside, resolve_paths, walk
from speechgauge.inputs.text_files import AnyPath, as_path

SOURCE = Source(
    "https://github.com/sjtuayj/MultiMetric-Eval/releases/download/v0.1.0/zh-en-littleprince.zip"
)
_INDEX = "dataset_paired.json"
_SPEECH, _TEXTS = "source_speech_path", ("source_text", "reference_text")


def read_paired(
    path: AnyPath | None = None, cache_dir: AnyPath | None = None
) -> list[dict[str, Any]]:
    """The entries of a paired JSON, given it, its folder or an archive; else of the download.

    Each keeps its keys. ``id`` is text. ``source_speech_path`` is the absolute path where the
    file is or ought to be, or "" where the entry names none.
    """
    cache = None if cache_dir is None else as_path(cache_dir).absolute()
    given = None if path is None else as_path(path).absolute()
    if given is None:
        folder = fetch_archive(SOURCE, cache)
    elif given.suffix.lower() in (".json", ".jsonl"):
        return _entries(given)
    else:
        packed = given / SOURCE.file_name
        folder = local_folder(packed if packed.is_file() else given, cache)
    entries = _entries(_find_index(folder, given or SOURCE.url))
    if folder != given:
        # An archive is someone else's, and an export would carry off whatever it pointed at.
        for entry in entries:
            if exists(entry[_SPEECH], folder):
                require_inside(entry[_SPEECH], folder)
    return entries


def _find_index(folder: Path, origin: object) -> Path:
    if (folder / _INDEX).is_file():
        return folder / _INDEX
    files = walk(folder, (".json",))
    found = [file for file in files if file.rpartition("/")[2] == _INDEX] or files
    if len(found) != 1:
        others = f", and several other JSON files: {some(found)}" if found else ""
        raise InputError(f"{origin} has no single {_INDEX}{others}. Give the JSON file's own path.")
    return folder / found[0]


def _entries(index: Path) -> list[dict[str, Any]]:
    table = read_table(InputFile(index))
    columns = dict(zip(table.headers, table.columns, strict=True))
    if absent := [key for key in _TEXTS if key not in columns]:
        raise InputError(
            f"{index} has no {' or '.join(absent)}. It must be a list of objects with id, "
            f"{_SPEECH}, {' and '.join(_TEXTS)}."
        )
    ids = read_ids(columns.get("id", range(len(table.columns[0]))), index)
    entries = []
    for at, name in enumerate(ids):
        entry = {
            key: cells[at] for key, cells in columns.items() if not isinstance(cells[at], BadItem)
        }
        entry[_SPEECH] = entry.get(_SPEECH) or ""
        for key in (*_TEXTS, _SPEECH):
            if not isinstance(entry.get(key), str):
                raise InputError(f"{index}: item {name} has no text under {key}.")
        entries.append({**entry, "id": name, _SPEECH: locate(entry[_SPEECH], index.parent)})
    _require_own_files(columns.get(_SPEECH, ()), entries, index)
    return entries


def _require_own_files(written: Sequence[Any], entries: list[dict[str, Any]], index: Path) -> None:
    """By their base names, ann/1.wav and bob/1.wav would both be heard as audio/1.wav."""
    claimed: dict[str, str] = {}
    for path, entry in zip(written, entries, strict=False):
        if exists(file := entry[_SPEECH], index.parent):
            first = claimed.setdefault(file, path)
            if index.parent / first != index.parent / path:
                raise InputError(
                    f"{index}: {first} and {path} would both be read as {file}. "
                    "Write each path from the folder of that JSON file."
                )


def locate(written: str, folder: Path) -> str:
    """The paths in the published JSON are its makers' own, so only their base names hold."""
    if not written.strip():
        return ""
    name = written.replace("\\", "/").rpartition("/")[2]
    as_written, *by_name = resolve_paths([written, f"audio/{name}", f"./{name}"], folder)
    inside = Path(os.path.normpath(as_written)).is_relative_to(folder)
    places = [as_written, *by_name] if inside else [*by_name, as_written]
    return os.path.normpath(next((file for file in places if exists(file, folder)), by_name[0]))


def _read(choice: Choice) -> Part:
    if choice.config not in (None, "zh-en"):
        raise OptionError(f"little_prince has no config {choice.config!r}; it needs none.")
    entries = read_paired(choice.data_dir, choice.cache_dir)
    if lost := [entry["id"] for entry in entries if not exists(entry[_SPEECH], Path())]:
        warn(f"There is no audio file for {counted(len(lost), 'item')}: {some(lost)}.")
    rows = [
        {
            "id": entry["id"],
            "reference_audio": entry[_SPEECH] or None,
            "sources": entry["source_text"],
            "references": entry["reference_text"],
        }
        for entry in entries
    ]
    places = [str(choice.data_dir or SOURCE.url), *(entry[_SPEECH] for entry in entries[:1])]
    if any(Path(SOURCE.file_name).stem in place for place in places):
        return Part(rows, f"{RECIPE.summary}.", RECIPE.licence, RECIPE.credit)
    return Part(rows, "Speech with its transcript and translation.", UNKNOWN_LICENCE, credit="")


RECIPE = Recipe(
    name="little_prince",
    summary="The Little Prince: Chinese speech with English translations",
    licence=UNKNOWN_LICENCE,
    terms="none is stated, so do not pass it on without its makers' consent",
    credit="MultiMetric-Eval, https://github.com/sjtuayj/MultiMetric-Eval",
    urls=(SOURCE.url,),
    configs="none; data_dir also takes any set in the same layout",
    splits=("test",),
    fields={
        "id": Field("string", "the entry's id"),
        "reference_audio": Field("audio", "the source speech"),
        "sources": Field("string", "the source text"),
        "references": Field("string", "its translation"),
    },
    read=_read,
)
