"""The lists of speech toolkits and test sets, as tables: Kaldi, CV3-Eval, Lhotse, seed-tts, F5."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import has_audio_suffix
from speechgauge.core.errors import Absent, BadItem, InputError, warn
from speechgauge.inputs.columns.column import require_distinct
from speechgauge.inputs.columns.line_ids import split_ids
from speechgauge.inputs.formats.delimited import Table, from_records
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.paths import find_base, resolve_paths
from speechgauge.inputs.text_files import read_lines, split_lines, suffix_of

Record = Mapping[str, Any]

_KALDI_FILES = {
    "wav.scp": "audio",
    "text": "text",
    "utt2spk": "speaker",
    "prompt_wav.scp": "reference_audio",
    "gt_wav.scp": "true_audio",
}
# A list's layouts are told apart by what parts its fields, and by their number.
_LISTS = {
    ("|", 2): ("id", "text"),
    ("|", 3): ("id", "text", "reference_audio"),
    ("|", 4): ("id", "prompt_text", "reference_audio", "text"),
    ("|", 5): ("id", "prompt_text", "reference_audio", "text", "true_audio"),
    ("\t", 4): ("id", "prompt_text", "reference_audio", "text"),
    ("\t", 6): ("prompt_id", "prompt_seconds", "prompt_text", "id", "true_seconds", "text"),
}


def is_kaldi_folder(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or (folder / "prompt_wav.scp").is_file()


def kaldi_table(folder: Path) -> Table:
    """Each file gives a column, by id. With ``segments``, ``wav.scp`` lists whole recordings."""
    columns: dict[str, dict[str, Any]] = {}
    absent: dict[str, Any] = {}
    for file, name in _KALDI_FILES.items():
        if (path := folder / file).exists():
            columns[name] = _by_id(path)
            absent[name] = Absent(f"has no entry in {path}")
    if "audio" in columns and (path := folder / "segments").exists():
        columns |= _segments(path, columns["audio"])
        absent["audio"] = BadItem(f"has no entry in {path}")
    ids = list(dict.fromkeys(item for cells in columns.values() for item in cells))
    filled = [[own.get(item, absent.get(name)) for item in ids] for name, own in columns.items()]
    return Table(["id", *columns], [ids, *filled], kind="list")


def scp_table(path: Path) -> Table:
    files = _by_id(path)
    return Table(["id", "audio"], [list(files), list(files.values())], kind="list")


def _by_id(path: Path) -> dict[str, Any]:
    if suffix_of(path) == ".scp":
        ids, files = split_wav_scp(read_lines(path), path)
        return dict(zip(ids, resolve_paths(files, find_base(files, path)), strict=True))
    ids, texts = split_ids(read_lines(path))
    require_distinct(ids, path)
    return dict(zip(ids, texts, strict=True))


def split_wav_scp(lines: Sequence[str], path: Path) -> tuple[list[str], list[str]]:
    ids, files = split_ids(lines)
    for name, file in zip(ids, files, strict=True):
        refuse_command(file, f"{path}: the entry {name}")
        if re.search(r"\.ark:[0-9]+", file):
            raise InputError(f"{path}: the entry {name} is inside a Kaldi archive. Give files.")
    require_distinct(ids, path)
    return ids, files


def refuse_command(entry: str, where: str) -> None:
    if entry.strip().endswith("|") or entry.strip().startswith("|"):
        raise InputError(
            f"{where} is a command, and commands are never run. "
            "Write its output to an audio file, and list that."
        )


def _segments(path: Path, recordings: Record) -> dict[str, dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {"audio": {}, "start": {}, "end": {}}
    for item, rest in _by_id(path).items():
        if len(fields := rest.split()) != 3:
            raise InputError(f"{path}: the line of {item} is not: id recording start end.")
        recording, start, end = fields
        absent = BadItem(f"is of the recording {recording}, which is not in wav.scp")
        columns["audio"][item] = recordings.get(recording, absent)
        columns["start"][item] = start
        columns["end"][item] = None if end in ("-1", "-1.0") else end
    if not columns["audio"]:
        raise InputError(f"{path} is empty.")
    return columns


def list_separator(text: str, path: Path) -> str | None:
    """What parts the fields, if this is the list of seed-tts-eval, F5 or k2-fsa's ZipVoice."""
    first, is_named = text.lstrip().partition("\n")[0], suffix_of(path) == ".lst"
    if is_named and first.count("\t") == 5 and first.split("\t")[1].replace(".", "").isdecimal():
        return "\t"
    if len(fields := first.split("\t")) == 4 and _are_audio(fields) == [False, False, True, False]:
        return "\t"
    fields = first.split("|")
    has_prompt = len(fields) in (4, 5) and has_audio_suffix(fields[2].strip())
    return "|" if fields[1:] and not meaning(fields[0]) and (has_prompt or is_named) else None


def _are_audio(fields: Sequence[str]) -> list[bool]:
    return [has_audio_suffix(field.strip()) for field in fields]


def list_table(text: str, path: Path, separator: str) -> Table:
    rows, layout = [], "id|prompt text|prompt wav|text[|true wav]"
    if separator == "\t":
        width = text.lstrip().partition("\n")[0].count("\t") + 1
        layout = ", ".join(_LISTS[separator, width])
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip():
            continue
        fields = line.split(separator)
        row = dict(zip(_LISTS.get((separator, len(fields)), ()), fields, strict=False))
        clips = [row.get(name, "").strip() for name in ("reference_audio", "true_audio")]
        if not row or not all(has_audio_suffix(clip) for clip in clips if clip):
            raise InputError(
                f"{path}, line {number}: expected {layout}, not {line[:80]!r}. "
                f"Does a text hold a {separator!r}?"
            )
        row["id"] = row["id"].strip().removesuffix(".wav")
        rows.append(row)
    if suffix_of(path) != ".lst":
        warn(f"{path} was read as a TTS test list: {layout}.")
    return from_records(rows, path, kind="list")


def lhotse_table(
    records: Sequence[Record], path: Path, read_records: Callable[[Path], Any]
) -> Table | None:
    """Of cuts, supervisions or recordings, if that is what the records are."""
    keys = records[0].keys()
    try:
        if keys & {"supervisions", "tracks"} and {"id", "type"} <= keys:
            rows = [row for cut in records for row in _cut_rows(cut, path)]
        elif {"id", "recording_id", "start", "duration", "channel"} <= keys:
            beside = path.with_name(path.name.replace("supervisions", "recordings"))
            listed = read_records(beside) if beside != path and beside.is_file() else []
            recordings = {recording["id"]: recording for recording in listed}
            absent = BadItem(f"is of a recording that is not in {beside}")
            rows = [_row(s, recordings.get(s["recording_id"]), 0) for s in records]
            rows = [{"audio": absent, **row} for row in rows] if recordings else rows
        elif {"id", "sources", "sampling_rate", "num_samples"} <= keys:
            rows = [{"id": record["id"], **_audio(record, ())} for record in records]
        else:
            return None
    except (KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{path} is not as Lhotse writes it ({error!r}).") from None
    return from_records(rows, path, kind="list")


def _cut_rows(cut: Record, path: Path) -> list[dict[str, Any]]:
    """An item for each supervision, whose start counts from the cut's."""
    if cut["type"] not in ("MonoCut", "MultiCut", "Cut"):
        raise InputError(f"{path}: {cut['id']} is a {cut['type']}, which is no stretch of a file.")
    whole = {"start": 0, "duration": cut["duration"], "channel": cut.get("channel")}
    supervisions = cut.get("supervisions") or [whole]
    # Neighbouring cuts can share a supervision, so the cut names the item.
    names = [f"{cut['id']}/{s['id']}" for s in supervisions] if supervisions[1:] else [cut["id"]]
    return [
        _row({**supervision, "id": name}, cut.get("recording"), cut["start"])
        for name, supervision in zip(names, supervisions, strict=True)
    ]


def _row(supervision: Record, recording: Record | None, offset: float) -> dict[str, Any]:
    start = round(math.fsum([offset, supervision["start"]]), 8)
    names = ("id", "recording_id", "text", "speaker", "language", "gender")
    row = {name: supervision[name] for name in names if name in supervision}
    row |= {"start": start, "end": round(start + supervision["duration"], 8)}
    # Further on, NaN is an empty cell, which reads to the file's end.
    if not math.isfinite(row["end"]):
        raise InputError(f"Lhotse's {row['id']} has a start or duration that is no time.")
    channel = supervision.get("channel")
    wanted = channel if isinstance(channel, list) else [] if channel is None else [channel]
    if recording:
        return row | _audio(recording, wanted)
    return row | ({"file_channel": wanted[0]} if len(wanted) == 1 else {})


def _audio(recording: Record, wanted: Sequence[int]) -> dict[str, Any]:
    sources = [s for s in recording["sources"] if set(wanted) <= set(s["channels"])]
    changes = {change["name"] for change in recording.get("transforms") or ()} - {"Resample"}
    if changes or len(sources) != 1 or sources[0]["type"] != "file":
        cause = "is not one file as it stands: Lhotse joins, changes, fetches or computes it"
        return {"audio": BadItem(cause)}
    channels = sources[0]["channels"]
    own = channels.index(wanted[0]) if len(wanted) == 1 < len(channels) else None
    return {"audio": sources[0]["source"], **({} if own is None else {"file_channel": own})}
