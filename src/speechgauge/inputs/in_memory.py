"""From the many things that users pass as a column to sequences of cells."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from typing import Any

import numpy as np

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Block, Header
from speechgauge.core.errors import BadItem, InputError
from speechgauge.text.cells import is_missing


def as_cells(name: str, column: Any) -> Sequence[Any]:
    if isinstance(column, str | bytes | os.PathLike | Mapping | Set) or not is_iterable(column):
        raise InputError(
            f"{name} must be a list with one entry for each item, not a single "
            f"{type(column).__name__}. Put one item in a list: {name}=[...]."
        )
    if is_datasets(getattr(column, "features", None), "Audio"):
        return _audio_cells(column)
    source: Any = getattr(column, "source", None)
    if is_datasets(source, "IterableDataset") and source.features:
        return list(source.decode(False)[column.column_name])
    if hasattr(column, "to_pylist"):
        column = column.to_pylist()
    if hasattr(column, "columns") or is_datasets(column, "Dataset"):
        raise InputError(f"{name} must be one column, not a whole table.")
    return keyword_cells(column) if name == "keywords" else list(column)


def keyword_cells(cells: Iterable[Any]) -> list[Any]:
    """An item whose cell was not filled has no keywords."""
    return ["" if is_missing(cell) else cell for cell in cells]


def is_for_each_item(keywords: Any) -> bool:
    """Of keywords in memory: a list of lists is a column, and a flat list serves all items."""
    if isinstance(keywords, str | Mapping | Iterator) or not is_iterable(keywords):
        return False
    # A table's own column holds each item's keywords, even as texts such as "a, b".
    if "keywords" in (getattr(keywords, "name", None), getattr(keywords, "column_name", None)):
        return True
    entries = keywords.to_pylist() if hasattr(keywords, "to_pylist") else keywords
    filled = [entry for entry in entries if not is_missing(entry)]
    if not filled:
        return any(map(is_missing, entries))
    return any(is_iterable(own) and not isinstance(own, str) for own in filled)


def snapshot(cell: Any) -> Any:
    """A copy that a loop cannot overwrite, with any tensor detached and off the GPU."""
    if hasattr(cell, "detach"):
        return cell.detach().cpu().clone()
    if isinstance(cell, np.ndarray):
        return cell.copy()
    if isinstance(cell, Mapping):
        return {key: snapshot(entry) for key, entry in cell.items()}
    if isinstance(cell, list | tuple):
        return [snapshot(entry) for entry in cell]
    return cell


def is_datasets(value: Any, kind: str) -> bool:
    """Of a class of ``datasets``, which takes a second to import and may play no part."""
    datasets = sys.modules.get("datasets")
    return datasets is not None and isinstance(value, getattr(datasets, kind))


def is_iterable(column: Any) -> bool:
    return isinstance(column, Iterable) and getattr(column, "ndim", 1) > 0


def _audio_cells(column: Any) -> list[Any]:
    """The stored bytes, fetched a row at a time: datasets' own decoding needs torchcodec."""
    names: list[str] = []
    source = column
    while not is_datasets(source, "Dataset"):
        names.insert(0, source.column_name)
        source = source.source
    rows = source.select_columns(names[:1]).with_format("arrow")
    return [row_clip(rows, names, index) for index in range(len(rows))]


def row_clip(rows: Any, names: Sequence[str], index: int, name: str = "") -> Clip:
    """The audio in a row of an Arrow table, which is fetched for each use."""
    row = rows, names, index
    return Clip(partial(_row_blocks, *row), name, header=partial(_row_header, *row))


def _row_blocks(rows: Any, names: Sequence[str], index: int) -> Iterator[Block]:
    return _fetched(rows, names, index).blocks()


def _row_header(rows: Any, names: Sequence[str], index: int) -> Header:
    return _fetched(rows, names, index).header()


def _fetched(rows: Any, names: Sequence[str], index: int) -> Clip:
    cell = rows[index].to_pylist()[0]
    for name in names:
        cell = cell and cell[name]
    if cell is None:
        raise BadItem("is None")
    # The row's own clip has the name, which a message needs only once.
    return read_clip(cell["bytes"] if cell.get("bytes") else cell, {})
