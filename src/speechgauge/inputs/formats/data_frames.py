"""The tables of pandas, Arrow and ``datasets``: in memory, as Parquet, or saved to a folder."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.inputs.formats.table import InputFile, Table, from_records
from speechgauge.inputs.in_memory import as_cells, is_datasets, is_iterable, row_clip
from speechgauge.inputs.text_files import read_bytes


def is_saved_dataset(folder: Path) -> bool:
    files = ("dataset_dict.json", "dataset_info.json", "state.json")
    splits, info, state = ((folder / name).is_file() for name in files)
    return splits or (info and state)


def read_saved_dataset(folder: Path) -> Table:
    import datasets

    try:
        data = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} cannot be read as a saved data set: {error}") from None
    is_one_split = is_datasets(data, "DatasetDict") and len(data) == 1
    return as_table(next(iter(data.values())) if is_one_split else data)


def read_parquet(file: InputFile) -> Table:
    import pyarrow
    import pyarrow.parquet

    content = read_bytes(file.path)
    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        headers, columns = table.column_names, [column.to_pylist() for column in table.columns]
        # pandas stores an index that is a range as its ends alone.
        for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict):
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == table.num_rows:
                    headers, columns = [*headers, ""], [*columns, list(numbers)]
        return Table(headers, columns)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from None


def as_table(data: Any, *, in_order: bool = False) -> Table:
    """Of a DataFrame, a Dataset, Arrow, a dict of columns or a list of dicts."""
    if is_datasets(data, "DatasetDict") or is_datasets(data, "IterableDatasetDict"):
        raise InputError(f"The data has the splits {', '.join(data)}. Give one of them.")
    if is_datasets(data, "IterableDataset"):
        data = data.decode(False) if data.features else data
    if is_datasets(data, "Dataset"):
        named = [(name, _dataset_cells(data, name)) for name in data.column_names]
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        levels = [level for level in data.index.names if level and level not in data.columns]
        columns = (data.reset_index(levels) if levels else data).items()
        named = [
            (name, cells.astype(object).where(cells.notna(), math.nan)) for name, cells in columns
        ]
    elif isinstance(data, Mapping) or hasattr(data, "to_pydict"):
        named = list((data if isinstance(data, Mapping) else data.to_pydict()).items())
        if not in_order:
            _require_rows_in_step({name: c.index for name, c in named if hasattr(c, "iloc")})
    else:
        rows = list(data) if is_iterable(data) and not isinstance(data, bytes) else [data]
        if odd := [type(row).__name__ for row in rows if not isinstance(row, Mapping)]:
            raise InputError(
                "The data must be a manifest's path, a DataFrame, a Dataset, a dict of columns "
                f"or a list of dicts. It is or holds a {odd[0]}."
            )
        table = from_records(rows, "the data")
        named = list(zip(table.headers, table.columns, strict=True))
    cells = [[*map(_plain, as_cells(str(name), column))] for name, column in named]
    headers = [str(name) for name, _ in named]
    # Refuses columns that differ in length.
    Corpus(dict(zip(headers, cells, strict=True)))
    return Table(headers, cells)


def _require_rows_in_step(indices: Mapping[str, Any]) -> None:
    """pandas would pair such Series by their index, and a list by position."""
    for (first, ours), (second, theirs) in pairwise(indices.items()):
        if not ours.equals(theirs) and set(ours) & set(theirs):
            raise InputError(
                f"{first} and {second} have the same index in another order. To pair them by it, "
                "give one DataFrame. To pair them in order, give in_order=True."
            )


def _plain(cell: Any) -> Any:
    """Python's own number or text, for one of numpy's or torch's, and NaN for pandas' NA."""
    if type(cell).__name__ == "NAType":
        return math.nan
    return cell.item() if getattr(cell, "ndim", None) == 0 else cell


def _dataset_cells(dataset: Any, name: str) -> list[Any]:
    kind, rows = dataset.features[name], dataset.select_columns([name]).with_format("arrow")
    batches = (batch.column(0).combine_chunks() for batch in rows.iter(100))
    if is_datasets(kind, "Audio"):
        return [*_clips(rows, name, batches)]
    cells = [cell for batch in batches for cell in batch.to_pylist()]
    if is_datasets(kind, "ClassLabel"):
        return [None if cell is None or cell < 0 else kind.int2str(cell) for cell in cells]
    return cells


def _clips(rows: Any, name: str, batches: Iterable[Any]) -> Iterator[Clip]:
    """Rows that only name a file share its decoding, as its stretches must."""
    cells = (
        cell
        for batch in batches
        for cell in zip(batch.field("path"), batch.field("bytes").is_null(), strict=True)
    )
    for at, (path, is_apart) in enumerate(cells):
        file = path.as_py() or ""
        is_file = is_apart.as_py() and os.path.isfile(file)  # noqa: PTH113
        yield read_clip(file, {}) if is_file else row_clip(rows, [name], at, file)
