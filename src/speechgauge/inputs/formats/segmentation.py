"""The sentences of long recordings: a list of wav, offset and duration, as in MuST-C."""

from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from speechgauge.core.errors import BadItem, InputError, counted, some
from speechgauge.core.options import number
from speechgauge.inputs.paths import without_audio_suffix
from speechgauge.inputs.text_files import read_lines, read_text

Segment = Mapping[str, Any]

_TABLES = (".csv", ".json", ".jsonl")


class Segmentation:
    """Each argument is a file or its content. ``references`` has one sentence for each segment.

    ``origin`` is what messages call the references, where they were already read.
    """

    def __init__(
        self,
        segments: str | Sequence[Segment],
        references: str | Sequence[str] | None = None,
        origin: str = "segment_references",
        encoding: str | None = None,
    ) -> None:
        name = segments if isinstance(segments, str) else "segmentation"
        entries = _read_yaml(segments, encoding) if isinstance(segments, str) else segments
        if not isinstance(entries, list | tuple) or not entries:
            raise InputError(f"{name} is not a list of segments with wav, offset and duration.")
        entries = [_checked(entry, f"{name}, segment {n},") for n, entry in enumerate(entries, 1)]
        if isinstance(references, str):
            origin, references = references, _plain_lines(references, encoding)
        if references is not None:
            texts = references
            if not any(text.strip() for text in texts[len(entries) :]):
                texts = texts[: len(entries)]
            if len(texts) != len(entries):
                raise InputError(
                    f"{name} has {counted(len(entries), 'segment')}, but {origin} has "
                    f"{counted(len(texts), 'sentence')}. Give one reference for each segment."
                )
            entries = [{**e, "reference": text} for e, text in zip(entries, texts, strict=True)]
        self.segments = entries
        self.recordings: dict[str, list[Segment]] = {}
        for entry in entries:
            self.recordings.setdefault(entry["wav"], []).append(entry)
        self._parts = {wav: _parts(wav) for wav in self.recordings}

    def recording(self, source: str | None) -> str:
        """The recording whose path ends most like ``source``; audio suffixes do not count."""
        if source is None:
            if len(self.recordings) > 1:
                raise BadItem("has no source, so its recording in the segmentation is unknown")
            return next(iter(self.recordings))
        own = _parts(source)
        shared = {wav: _shared_length(own, parts) for wav, parts in self._parts.items()}
        most = max(shared.values())
        found = [wav for wav, length in shared.items() if length == most]
        if not most or len(found) > 1:
            fault = "could be any of" if most else "is none of the segmentation's recordings:"
            raise BadItem(f"has the source {source[:200]}, which {fault} {some(found)}")
        return found[0]


def _read_yaml(path: str, encoding: str | None) -> Any:
    import yaml

    # Every value as a string: a recording called 0123 or no is a name, not a number or a boolean.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return yaml.load(read_text(path, encoding), loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}," if mark else ""
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"{path}{line} is not valid YAML or JSON: {cause}.") from None


def _plain_lines(path: str, encoding: str | None) -> list[str]:
    lines = read_lines(path, encoding)
    filled = [line for line in lines if line.strip()]
    if path.lower().endswith(_TABLES) or (filled and all("\t" in line.strip() for line in filled)):
        raise InputError(f"{path} is a table, and not a text file with one reference a line.")
    return lines


def _checked(entry: Any, place: str) -> Segment:
    for name in ("wav", "offset", "duration"):
        if not isinstance(entry, Mapping) or entry.get(name) in (None, ""):
            raise InputError(f"{place} has no {name}.")
    try:
        offset, duration = (number(0)(entry[name]) for name in ("offset", "duration"))
    except ValueError:
        offset = duration = 0
    if not duration:
        raise InputError(
            f"{place} has the offset {entry['offset']} and the duration {entry['duration']}. "
            "Both are in seconds: an offset from 0, and a duration above 0."
        )
    times = {"offset": offset, "duration": duration}
    return {"wav": str(entry["wav"]), **times, "reference": entry.get("reference")}


def _parts(path: str) -> list[str]:
    """From the name up."""
    return list(reversed(PureWindowsPath(without_audio_suffix(path)).parts)) or [""]


def _shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    same = [one == other for one, other in zip(first, second, strict=False)]
    return [*same, False].index(False)
