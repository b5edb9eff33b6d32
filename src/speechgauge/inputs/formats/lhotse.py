"""Lhotse's cuts, supervisions and recordings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import BadItem, InputError
from speechgauge.inputs.formats.json_files import parse_json
from speechgauge.inputs.formats.table import InputFile, Table, from_records

Record = Mapping[str, Any]


def lhotse_table(records: Sequence[Record], file: InputFile) -> Table | None:
    """None if the records are not Lhotse's."""
    keys = records[0].keys()
    try:
        if keys & {"supervisions", "tracks"} and {"id", "type"} <= keys:
            rows = [row for cut in records for row in _cut_rows(cut, file)]
        elif {"id", "recording_id", "start", "duration", "channel"} <= keys:
            rows = _supervision_rows(records, file)
        elif {"id", "sources", "sampling_rate", "num_samples"} <= keys:
            rows = [{"id": record["id"], **_audio(record, ())} for record in records]
        else:
            return None
    except (KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{file} is not as Lhotse writes it ({error!r}).") from None
    return from_records(rows, file, kind="list")


def _supervision_rows(records: Sequence[Record], file: InputFile) -> list[dict[str, Any]]:
    """With their audio, if the recordings lie beside them."""
    beside = file.path.with_name(file.path.name.replace("supervisions", "recordings"))
    is_there = beside != file.path and beside.is_file()
    listed = parse_json(replace(file, path=beside)) if is_there else []
    recordings = {own["id"]: own for own in ([listed] if isinstance(listed, dict) else listed)}
    rows = [_row(own, recordings.get(own["recording_id"]), 0) for own in records]
    absent = BadItem(f"is of a recording that is not in {beside}")
    return [{"audio": absent, **row} for row in rows] if recordings else rows


def _cut_rows(cut: Record, file: InputFile) -> list[dict[str, Any]]:
    """An item for each supervision, whose start counts from the cut's."""
    if cut["type"] not in ("MonoCut", "MultiCut", "Cut"):
        raise InputError(f"{file}: {cut['id']} is a {cut['type']}, which is no stretch of a file.")
    whole = {"start": 0, "duration": cut["duration"], "channel": cut.get("channel")}
    supervisions = cut.get("supervisions") or [whole]
    # Neighbouring cuts can share a supervision, so the cut names the item.
    names = [cut["id"]]
    if len(supervisions) > 1:
        names = [f"{cut['id']}/{own['id']}" for own in supervisions]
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
