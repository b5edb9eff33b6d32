"""Finding the prompts and recordings that a manifest names by id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.errors import BadItem, InputError, OptionError, warn
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.stretches import with_stretches, with_stretches_unless_cut
from speechgauge.inputs.paths import (
    any_found,
    find_base,
    is_audio_name,
    resolve_paths,
    stem,
    without_audio_suffix,
)
from speechgauge.inputs.sources import Sources

_TRUE = "true recording"


def look_up(
    rows: list[Column], columns: list[Column], sources: Sources
) -> tuple[list[Column], list[Column]]:
    """The manifest's columns with the files that it names by id, and the flags' other columns.

    F5's list names its prompts, and a list of stretches its recordings, which a flag then holds.
    """
    own = {row.name: row.cells for row in rows}
    flagged = {column.name: column for column in columns}
    found: dict[str, Sequence[Any]] = {}
    prompts, audio = flagged.get("reference_audio"), flagged.get("audio")
    if "prompt_id" in own and prompts and prompts.ids_from == "folder":
        found["reference_audio"] = _files_named(own["prompt_id"], prompts)
        own.setdefault("true_audio", _files_named(rows[0].ids or (), prompts))
    elif prompts and (named := _prompts_named(own.get("reference_audio", ()), rows[0], prompts)):
        found["reference_audio"] = named
    # A row's times are those of its words, and so cut the true recording as they do the output.
    if any(row.name == "true_audio" for row in rows) and "true_audio" not in flagged:
        trues = own["true_audio"]
        found["true_audio"] = with_stretches_unless_cut(trues, own, rows[0].label, _TRUE)
    for name, noun in (("audio", "clip"), ("true_audio", _TRUE)):
        if name in flagged and (recordings := _recordings(own, rows[0], flagged[name])):
            found[name] = with_stretches(recordings, own, rows[0].label, noun)
    if sources.ground_truth:
        if audio or "predictions" in flagged:
            flag = "--audio" if audio else "--predictions"
            raise OptionError(f"--ground-truth scores the true recordings, in the place of {flag}.")
        trues = _true_recordings(own, rows[0])
        found["audio"] = with_stretches_unless_cut(trues, own, rows[0].label)
        if "predictions" in own:
            warn(f"The predictions in {rows[0].label} are a system's, and were left out.")
    replaced = {*found, "predictions"} if sources.ground_truth else found.keys()
    kept = [row for row in rows if row.name not in replaced]
    kept += [replace(rows[0], name=name, cells=cells) for name, cells in found.items()]
    return kept, [column for column in columns if column.name not in found]


def _prompts_named(paths: Sequence[Any], first: Column, prompts: Column) -> list[Any]:
    """Each row's prompt, where a folder has them by their own names and not by the rows' ids."""
    if prompts.ids_from != "folder" or set(prompts.ids or ()) & set(first.ids or ()):
        return []
    are_paths = all(isinstance(path, str) for path in paths)
    if not are_paths or len({*map(stem, paths)}) < len({*paths}):
        return []
    files = _files_named(paths, prompts)
    return [] if all(isinstance(file, BadItem) for file in files) else files


def _recordings(own: Mapping[str, Sequence[Any]], first: Column, audio: Column) -> list[Any]:
    """Each row's file, where the rows are stretches and a flag holds the whole recordings."""
    if not own.keys() & {"start", "offset"} or set(audio.ids or ()) & set(first.ids or ()):
        return []
    names = own.get("recording_id", ())
    if is_audio_name(audio.origin) and len(set(map(str, names))) < 2 and audio.name not in own:
        return [audio.cells[0]] * len(first.cells)
    return _files_named(names, audio) if audio.ids else []


def _files_named(names: Sequence[Any], files: Column) -> list[Any]:
    by_path = dict(zip(map(without_audio_suffix, files.ids or ()), files.cells, strict=True))
    by_stem: dict[str, Any] = {}
    for path, file in by_path.items():
        name = stem(path)
        by_stem[name] = BadItem(f"{files.label} has several of {name}") if name in by_stem else file
    return [
        by_path.get(without_audio_suffix(name))
        or by_stem.get(stem(name))
        or BadItem(f"{name} is not in {files.label}")
        for name in map(str, names)
    ]


def _true_recordings(own: Mapping[str, Sequence[Any]], first: Column) -> list[Any]:
    """seed-tts-eval's test sets keep those that their lists do not name in ``wavs``."""
    base = Path(first.origin).parent
    usual = [f"wavs/{name}.wav" for name in first.ids or () if first.origin.endswith(".lst")]
    if "true_audio" not in own and not any_found(usual, base):
        how = "their column with --column true_audio=NAME"
        if "prompt_id" in own:
            how = "LibriSpeech's folder with --reference-audio"
        elif usual:
            how = "each as its line's fifth field, or as wavs/<id>.wav beside the list"
        raise InputError(f"{first.label} names no true recordings. Give {how}.")
    files = own.get("true_audio", usual)
    return resolve_paths(files, find_base(files, Path(first.origin)))
