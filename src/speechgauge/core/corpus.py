"""The items to score, as columns of equal length with an id for each row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import InputError, some

COLUMNS = (
    "predictions",
    "references",
    "sources",
    "audio",
    "text",
    "reference_audio",
    "labels",
    "traces",
)
AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".aac", ".aiff", ".webm")


class Corpus:
    """Cells are as the user gave them. A reader marks a cell it could not fill with a BadItem.

    Columns outside ``COLUMNS``, such as ``speaker``, are carried along for grouping.
    Without ids, an item's id is its position, from 0.
    """

    def __init__(
        self, columns: Mapping[str, Sequence[Any]], ids: Sequence[str] | None = None
    ) -> None:
        lengths = {name: len(cells) for name, cells in columns.items()}
        if ids is not None and set(lengths.values()) - {len(ids)}:
            lengths["id"] = len(ids)
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise InputError(f"The columns differ in length: {sizes}.")
        if ids is None:
            ids = [str(position) for position in range(max(lengths.values(), default=0))]
        require_unique(ids)
        self.columns = dict(columns)
        self.ids = list(ids)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Sequence[int]) -> "Corpus":
        columns = {name: [cells[at] for at in positions] for name, cells in self.columns.items()}
        return Corpus(columns, [self.ids[at] for at in positions])


def require_unique(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once: {some(repeated)}.")
