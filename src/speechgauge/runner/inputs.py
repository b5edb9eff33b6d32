"""What a run keeps of its inputs, and the digests that tell one run's inputs from another's."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem
from speechgauge.io.columns import AUDIO_COLUMNS
from speechgauge.io.run_format import essence
from speechgauge.io.run_shard import Shard, all_shards
from speechgauge.runner.plan import Plan

_DIGEST_LENGTH = 16


class Inputs:
    """A plan's corpus, as cells that JSON can hold."""

    def __init__(self, plan: Plan) -> None:
        self._corpus = plan.corpus
        self._columns = {name: list(cells) for name, cells in plan.corpus.columns.items()}
        self.scored_columns = {"lang"} & set(self._columns)
        for team in plan.teams:
            read = [job.columns_as_read() for job in team.jobs.values()]
            for name, values in (entry for columns in read for entry in columns.items()):
                self.scored_columns.add(name)
                for position, value in zip(team.positions, values, strict=True):
                    if isinstance(value, Clip) or dataclasses.is_dataclass(value):
                        self._columns[name][position] = value

    def stored(self, shard: Shard) -> Corpus:
        """Audio becomes its path and the digest of its samples, so it is decoded."""
        return self._converted(shard, self._columns, _stored_cell)

    def outlines(self, count: int) -> list[str]:
        """A digest of each shard's inputs that decodes nothing: a file counts by its size."""
        columns = {name: self._columns[name] for name in self.scored_columns}
        return [
            digest(self._converted(shard, columns, _outline_cell), columns)
            for shard in all_shards(count)
        ]

    def _converted(
        self, shard: Shard, columns: Mapping[str, Sequence[Any]], convert: Any
    ) -> Corpus:
        positions = shard.positions(len(self._corpus))
        return Corpus(
            {
                name: [convert(name, cells[at]) for at in positions]
                for name, cells in columns.items()
            },
            [self._corpus.ids[at] for at in positions],
        )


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


def _stored_cell(column: str, cell: Any) -> Any:
    if isinstance(cell, Clip):
        place = _place(cell.name)
        try:
            return {**place, "sha256": cell.facts().digest}
        except BadItem as problem:
            return {**place, "problem": str(problem)}
    if column in AUDIO_COLUMNS:
        return _place(cell) if isinstance(cell, str | os.PathLike) else {}
    return _plain(cell)


def _outline_cell(column: str, cell: Any) -> Any:
    if isinstance(cell, Clip):
        return Path(place["path"]).stat().st_size if (place := _place(cell.name)) else None
    return None if column in AUDIO_COLUMNS else _plain(cell)


def _place(name: str | os.PathLike[str]) -> dict[str, str]:
    path = os.path.expanduser(name)  # noqa: PTH111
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
    return _plain(cell.tolist()) if hasattr(cell, "tolist") else str(cell)
