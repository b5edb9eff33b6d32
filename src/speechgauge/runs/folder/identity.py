"""What a run keeps of its inputs, and the digests that tell one run's inputs from another's."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from speechgauge.audio.cells import lists_clips, resembles_clip
from speechgauge.audio.clip import Clip, Clips
from speechgauge.audio.decoding import Stretch
from speechgauge.audio.threads import on_threads
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus, file_name
from speechgauge.core.errors import BadItem
from speechgauge.core.file_names import as_on_disk
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.plan import Plan
from speechgauge.runs.folder.layout import (
    EARLY,
    Description,
    Shard,
    all_shards,
    essence,
    for_entries,
    is_audio_cell,
)

OTHER_INPUTS = "inputs: the ids, the text or the audio differ"
_DIGEST_LENGTH = 16
_LONGEST_LISTED_ARRAY = 4096
# Enough of a path to tell speaker/chapter/001.wav from its namesakes.
_PARTS_OF_A_NAME = 4


class AudioCell(dict[str, Any]):
    """What a run stores of audio. While the run is in memory, it has the ``audio`` itself too."""

    audio: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Inputs:
    """A plan's corpus, as cells that JSON can hold."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._corpus = plan, plan.corpus
        self._columns = {name: list(cells) for name, cells in plan.corpus.columns.items()}
        self._scored = {"lang"} & set(self._columns)
        self._undecoded: list[tuple[AudioCell, Clip]] = []
        for name, positions, values in plan.columns_as_read():
            self._scored.add(name)
            for position, value in zip(positions, values, strict=True):
                if isinstance(value, Clip | Clips) or dataclasses.is_dataclass(value):
                    self._columns[name][position] = value

    def describe(
        self, shard: Shard, reporting: Reporting, *, decodes: bool = True
    ) -> tuple[Description, Corpus]:
        """What the shard's folder says of it, and the inputs that it stores.

        Unless it ``decodes``, they lack the samples' digests until ``complete``.
        """
        stored = self._converted(shard, self._columns, self._stored_cell)
        description = Description(
            items=len(self._corpus),
            shard=shard,
            metrics=[task.name for task in self._plan.tasks],
            tables={job.name: header for job, header in self._plan.headers().items()},
            scored_columns=sorted(self._scored),
            inputs=self.complete(stored) if decodes else early_digest(stored, self._scored),
            reporting=reporting,
            counted_as=self._corpus.counted_as or "",
        )
        return description, stored

    def complete(self, stored: Corpus) -> str:
        """Give each audio cell what decoding shows. Returns the digest of the inputs."""
        on_threads(Clip.facts, (clip for _, clip in self._undecoded if not clip.was_decoded))
        for cell, clip in self._undecoded:
            cell.update(decoded_cell(clip))
        self._undecoded = []
        return digest(stored, self._scored)

    def outlines(self, count: int) -> list[str]:
        """A digest of each shard's inputs that decodes nothing: a file counts by its size."""
        return [
            digest(self._converted(shard, self._scored, _outline_cell), self._scored)
            for shard in all_shards(count)
        ]

    def _converted(
        self, shard: Shard, columns: Collection[str], convert: Callable[[str, Any], Any]
    ) -> Corpus:
        positions = shard.positions(len(self._corpus))
        return Corpus(
            {
                name: [convert(name, self._columns[name][at]) for at in positions]
                for name in columns
            },
            [self._corpus.ids[at] for at in positions],
            self._corpus.counted_as,
        )

    def _stored_cell(self, column: str, cell: Any) -> Any:
        """Audio that is scored becomes its path and the digest of its samples."""
        if column not in AUDIO_COLUMNS and (isinstance(cell, str) or not resembles_clip(cell)):
            return _plain(cell)
        if lists_clips(cell):
            entries = [None if own is None else self._stored_cell(column, own) for own in cell]
            # So that a lone clip is stored alike, whichever metric has read it.
            return entries[0] if len(entries) == 1 else entries
        name = file_name(cell)
        stored = AudioCell(_place(name))
        parts = PureWindowsPath(name).parts[-_PARTS_OF_A_NAME:]
        # Without ids it is the name that pairs two runs' items, and a link's target has another.
        if self._corpus.counted_as and parts and Path(stored.get("path", "")).name != parts[-1]:
            stored["file"] = "/".join(parts)
        if "path" in stored:
            stored.update(_times(cell))
        if isinstance(cell, Clip) and column in self._scored:
            self._undecoded.append((stored, cell))
        stored.audio = None if "path" in stored else cell
        return stored


def decoded_cell(clip: Clip) -> dict[str, Any]:
    try:
        facts = clip.facts()
    except BadItem as problem:
        return {"problem": str(problem)}
    return {"sha256": facts.digest, **({"oddities": [*facts.oddities]} if facts.oddities else {})}


def digest(stored: Corpus, columns: Collection[str]) -> str:
    """Of the ids, and of the content of the columns that are scored."""
    content = hashlib.sha256(json.dumps(stored.ids).encode())
    for name in sorted(set(columns) & set(stored.columns)):
        cells = stored.columns[name]
        content.update(name.encode())
        for start in range(0, len(cells), 1000):
            block = [essence(cell) for cell in cells[start : start + 1000]]
            content.update(json.dumps(block, sort_keys=True).encode())
    return content.hexdigest()[:_DIGEST_LENGTH]


def early_digest(stored: Corpus, columns: Collection[str]) -> str:
    """Of all but the samples, for a run that is under way before they are decoded."""

    def without_samples(cell: Any) -> Any:
        return {**cell, "sha256": None} if is_audio_cell(cell) else cell

    early = {
        name: [for_entries(without_samples, cell) for cell in cells]
        for name, cells in stored.columns.items()
    }
    return EARLY + digest(stored.with_columns(early), columns)


def differences(held: Description, new: Description, stored: Corpus) -> list[str]:
    """Empty if the new run, whose inputs are ``stored``, is the held one or adds metrics to it."""
    if not set(held.metrics) <= set(new.metrics):
        return [held.metrics_difference(new)]
    found = held.table_differences(new)
    if held.shard != new.shard:
        return [*found, f"shard: {held.shard} against {new.shard}"]
    if held.items != new.items:
        return [*found, f"items: {held.items:,} against {new.items:,}"]
    columns = {*held.scored_columns, *({"lang"} & set(new.scored_columns))}
    if held.is_early:
        inputs = early_digest(stored, columns)
    else:
        inputs = new.inputs if columns == set(new.scored_columns) else digest(stored, columns)
    return found if held.inputs == inputs else [*found, OTHER_INPUTS]


def _outline_cell(column: str, cell: Any) -> Any:
    if isinstance(cell, Clips):
        return [_outline_cell(column, clip) for clip in cell]
    if isinstance(cell, Clip):
        size = Path(place["path"]).stat().st_size if (place := _place(cell.name)) else None
        return [size, *cell.stretch] if cell.stretch else size
    return None if column in AUDIO_COLUMNS else _plain(cell)


def _times(cell: Any) -> dict[str, Any]:
    """Of a stretch, whether or not a metric has read it."""
    if isinstance(cell, Clip):
        cell = cell.stretch._asdict() if cell.stretch else {}
    names = Stretch._fields if isinstance(cell, Mapping) else ()
    return {name: _plain(cell[name]) for name in names if cell.get(name) is not None}


def _place(name: str) -> dict[str, str]:
    path = as_on_disk(os.path.expanduser(name))  # noqa: PTH111
    return {"path": os.path.realpath(path)} if os.path.isfile(path) else {}  # noqa: PTH113


def _plain(cell: Any) -> Any:
    if cell is None or isinstance(cell, str | int):
        return cell
    if isinstance(cell, float):
        return cell if cell - cell == 0 else None
    if isinstance(cell, BadItem):
        return {"problem": str(cell)}
    if isinstance(cell, bytes | bytearray):
        return {"sha256": hashlib.sha256(cell).hexdigest()}
    if dataclasses.is_dataclass(cell):
        return {field.name: _plain(getattr(cell, field.name)) for field in dataclasses.fields(cell)}
    if isinstance(cell, Mapping):
        return {str(key): _plain(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [_plain(entry) for entry in cell]
    if isinstance(cell, set | frozenset):
        return sorted(map(_plain, cell), key=str)
    if hasattr(cell, "detach"):
        cell = cell.detach().cpu().double().numpy()
    if isinstance(cell, np.ndarray) and cell.size > _LONGEST_LISTED_ARRAY and cell.dtype != object:
        return _plain(cell.tobytes())
    return _plain(cell.tolist()) if hasattr(cell, "tolist") else str(cell)
