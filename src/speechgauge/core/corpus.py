"""The items to score, as columns of equal length with an id for each row."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any

from speechgauge.core.errors import InputError, some

COLUMNS = (
    "predictions",
    "references",
    "sources",
    "audio",
    "text",
    "reference_audio",
    "true_audio",
    "labels",
    "traces",
    "keywords",
)
TEXT_COLUMNS = ("predictions", "references", "sources", "text")
AUDIO_COLUMNS = ("audio", "reference_audio", "true_audio")
# These hold text or audio.
EITHER_KIND = ("predictions", "references")
# For each column of audio, the one of those that can stand in for it.
STAND_INS = {"audio": "predictions", "reference_audio": "references", "true_audio": "references"}
AUDIO_SUFFIXES = (
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".opus",
    ".m4a",
    ".aac",
    ".aiff",
    ".webm",
    ".amr",
)
# Parts an item's id from its take, in the id of a row: utt1#3.
TAKE_MARK = "#"


class FileName(str):
    """A cell that names a file. Whoever builds a corpus marks it so, and no other is opened."""

    __slots__ = ()


class Verbatim(str):
    """A text that the user asked to have scored as it stands, whatever it looks like."""

    __slots__ = ()


class Corpus:
    """Cells are as the user gave them. A reader marks a cell it could not fill with a BadItem.

    Columns outside ``COLUMNS``, such as ``speaker``, are carried along for grouping.
    Without ids, an item's id is its position, from 0 as in a list. With ``counted_as``, such as
    "line", the ids are positions too, and people are shown that word and a number from 1.
    """

    def __init__(
        self,
        columns: Mapping[str, Sequence[Any]],
        ids: Sequence[str] | None = None,
        counted_as: str | None = None,
    ) -> None:
        lengths = {name: len(cells) for name, cells in columns.items()}
        if ids is not None and set(lengths.values()) - {len(ids)}:
            lengths["id"] = len(ids)
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise InputError(f"The columns differ in length: {sizes}.")
        if ids is None:
            ids = [str(position) for position in range(max(lengths.values(), default=0))]
        else:
            require_unique(ids)
        self.columns = dict(columns)
        self.ids = list(ids)
        self.counted_as = counted_as

    @classmethod
    def of_size(cls, items: int, columns: Mapping[str, Sequence[Any]] | None = None) -> "Corpus":
        """So many items, even with no columns."""
        return cls(columns or {}, [*map(str, range(items))])

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Sequence[int]) -> "Corpus":
        columns = {name: [cells[at] for at in positions] for name, cells in self.columns.items()}
        return Corpus(columns, [self.ids[at] for at in positions], self.counted_as)

    def with_columns(self, columns: Mapping[str, Sequence[Any]]) -> "Corpus":
        """The same items, with these columns in place of its own."""
        return Corpus(columns, self.ids, self.counted_as)

    def name(self, item: str) -> str:
        """What people call the item with this id."""
        if self.counted_as is None:
            return item
        file = self.audio_files.get(item)
        return f"{self.counted_as} {int(item) + 1}" + (f" ({file.name})" if file else "")

    def label(self, item: str) -> str:
        """The item's name, to stand in a sentence."""
        return self.name(item) if self.counted_as else f"item {item}"

    @cached_property
    def audio_files(self) -> dict[str, PureWindowsPath]:
        """By id, the file of the system's speech, where it has one. Both slashes part a path."""
        cells = self.columns.get("audio") or self.columns.get("predictions", ())
        names = (file_name(cell) for cell in cells)
        return {i: PureWindowsPath(name) for i, name in zip(self.ids, names, strict=False) if name}


def item_of(row: str) -> str:
    """The id of the item whose take has this id."""
    return row.rpartition(TAKE_MARK)[0]


def file_name(cell: Any) -> str:
    """The file that a cell of audio came from, or nothing."""
    if isinstance(cell, Mapping):
        name = cell.get("file") or cell.get("path")
    elif isinstance(cell, str):
        name = cell if isinstance(cell, FileName) or has_audio_suffix(cell) else None
    else:
        name = cell.name if hasattr(cell, "facts") else cell
    return str(os.fspath(name)) if isinstance(name, str | os.PathLike) else ""


def has_audio_suffix(name: str) -> bool:
    return name[-5:].lower().endswith(AUDIO_SUFFIXES)


def require_unique(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once: {some(repeated)}.")
