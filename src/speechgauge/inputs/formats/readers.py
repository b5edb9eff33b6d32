"""Any table as columns under its own names. A file's suffix picks its reader."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, some
from speechgauge.inputs.formats.delimited import Table, from_records, parse_delimited
from speechgauge.inputs.formats.kaldi import (
    is_kaldi_folder,
    kaldi_table,
    lhotse_table,
    list_separator,
    list_table,
    scp_table,
)
from speechgauge.inputs.formats.subtitles import SUBTITLE_SUFFIXES, parse_subtitles, whisper_table
from speechgauge.inputs.formats.workbooks import read_workbook
from speechgauge.inputs.headers import ColumnMap, meaning, named_in
from speechgauge.inputs.in_memory import as_cells, decode_row, is_datasets, is_iterable
from speechgauge.inputs.text_files import plain_name, read_bytes, read_text, split_lines, suffix_of

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", *_JSON_SUFFIXES, *_PARQUET_SUFFIXES, *SUBTITLE_SUFFIXES)
# The one column of a JSON file that holds bare values.
VALUES = "value"
_DEEPEST = 50


def read_table(path: Path, column_map: ColumnMap | None = None) -> Table:
    if os.path.isdir(path):  # noqa: PTH112
        return _read_folder(path)
    if suffix_of(path) in _PARQUET_SUFFIXES:
        return _read_parquet(path)
    if suffix_of(path) == ".xlsx":
        return read_workbook(path, named_in(column_map))
    return parse_table(read_text(path), path, column_map)


def parse_table(text: str, path: Path, column_map: ColumnMap | None = None) -> Table:
    suffix = suffix_of(path)
    if plain_name(path) == "wav.scp":
        return scp_table(path)
    if suffix in SUBTITLE_SUFFIXES:
        return parse_subtitles(text, path)
    if suffix in _JSON_SUFFIXES or (suffix not in TABLE_SUFFIXES and re.match(r"\s*[\[{]", text)):
        return _json_table(_parse_json(text, path), path)
    # A user who numbers the columns has a table of their own.
    by_number = any(map(str.isdecimal, named_in(column_map))) and suffix != ".lst"
    if not by_number and (separator := list_separator(text, path)):
        return list_table(text, path, separator)
    return parse_delimited(text, path, suffix, named_in(column_map))


def is_saved_dataset(folder: Path) -> bool:
    files = ("dataset_dict.json", "dataset_info.json", "state.json")
    splits, info, state = ((folder / name).is_file() for name in files)
    return splits or (info and state)


def _read_folder(folder: Path) -> Table:
    if is_kaldi_folder(folder):
        return kaldi_table(folder)
    if runs := sorted(str(file.parent) for file in folder.glob("*/run.json")):
        raise InputError(
            f"{folder} holds runs ({some(runs)}), and is no manifest. To add a metric to one, "
            "give that run's own folder, and name the metric."
        )
    if not is_saved_dataset(folder):
        raise InputError(
            f"{folder} is a folder with no wav.scp and no saved data set, not a manifest. "
            "Give speech with --audio."
        )
    import datasets

    try:
        data = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} cannot be read as a saved data set: {error}") from None
    is_one_split = is_datasets(data, "DatasetDict") and len(data) == 1
    return as_table(next(iter(data.values())) if is_one_split else data)


def _parse_json(text: str, path: Path) -> Any:
    """Either suffix may hold either layout: NeMo's manifests are lines named .json."""
    lines = split_lines(text)
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return []
    alone = sum(1 for line in lines if line.strip()) == 1
    if suffix_of(path) == ".json" and alone:
        return _loads(text, path, 1)
    if first.strip() in ("[", "{") or (suffix_of(path) == ".json" and not is_json(first)):
        return _loads(text, path, 1)
    if alone and re.match(r"\s*\[\s*\{", first):
        return _loads(text, path, 1)
    return [_loads(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]


def is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated = [key for key, count in counts.items() if count > 1]
        raise ValueError(f"these keys occur more than once: {some(repeated)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _loads(text: str, path: Path, first_line: int) -> Any:
    try:
        document = _DECODER.decode(text)
        if text.count("[") + text.count("{") > _DEEPEST:
            _require_shallow(document)
        return document
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, from line {first_line}: {error}.") from None


def _require_shallow(document: Any) -> None:
    level = [document]
    for _ in range(_DEEPEST):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [value for values in nested for value in values]
    if level:
        raise ValueError(f"values are nested more than {_DEEPEST} deep")


def _read_records(path: Path) -> Any:
    document = _parse_json(read_text(path), path)
    return [document] if isinstance(document, dict) else document


def _json_table(document: Any, path: Path) -> Table:
    if isinstance(document, list):
        objects = [isinstance(entry, dict) for entry in document]
        if any(objects) and not all(objects):
            raise InputError(f"{path} lists objects, but entry {objects.index(False) + 1} is none.")
        if any(objects):
            return lhotse_table(document, path, _read_records) or from_records(document, path)
        return Table([VALUES], [document], has_header=False)
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold a list or an object, not {str(document)[:40]!r}.")
    if known := whisper_table(document) or _split_table(document):
        return known
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    names = set(map(meaning, document)) - {None}
    # Among many ids, one may be a word such as "file".
    named = "id" in names or 10 * len(names) > len(document)
    records = [cells for cells in lists.values() if cells and isinstance(cells[0], dict)]
    if len(lists) == len(records) == 1 and not any(map(meaning, lists)):
        inner = set(map(meaning, records[0][0])) - {None, "id"}
        if not named or (inner and not inner & names):
            return _json_table(records[0], path)
    if named and _is_by_index(list(document.values())):
        index = list(next(iter(document.values())))
        columns = [[cells[row] for row in index] for cells in document.values()]
        return Table([*document, ""], [*columns, index])
    if named and (not lists or isinstance(document.get("id"), str | int)):
        return _json_table([document], path)
    if any(map(meaning, lists)) or (len(lists) == 1 and len(document) == 1):
        if len({len(cells) for cells in lists.values()}) > 1:
            sizes = some([f"{key} has {len(cells):,}" for key, cells in lists.items()])
            raise InputError(f"The lists in {path} differ in length: {sizes}.")
        return Table(list(lists), list(lists.values()))
    if all(isinstance(value, dict) for value in document.values()):
        return from_records([{"id": key, **value} for key, value in document.items()], path)
    return Table(["id", VALUES], [list(document), list(document.values())])


def _split_table(document: dict[str, Any]) -> Table | None:
    """As pandas' ``to_json`` writes a table with ``orient="split"``."""
    headers, rows = document.get("columns"), document.get("data")
    if not (isinstance(headers, list) and isinstance(rows, list)):
        return None
    if not all(isinstance(row, list) and len(row) == len(headers) for row in rows):
        return None
    columns = [[row[at] for row in rows] for at in range(len(headers))]
    index = document.get("index")
    if isinstance(index, list) and len(index) == len(rows):
        headers, columns = [*headers, ""], [*columns, index]
    return Table([*map(str, headers)], columns)


def _is_by_index(columns: Sequence[Any]) -> bool:
    """As pandas' ``to_json`` writes a table."""
    alike = all(isinstance(cells, dict) and cells.keys() == columns[0].keys() for cells in columns)
    return alike and 10 * sum(bool(meaning(row)) for row in columns[0]) <= len(columns[0])


def _read_parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    content = read_bytes(path)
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
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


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
        files = [file or "" for batch in batches for file in batch.field("path").to_pylist()]
        return [Clip(partial(decode_row, rows, [name], at), file) for at, file in enumerate(files)]
    cells = [cell for batch in batches for cell in batch.to_pylist()]
    if is_datasets(kind, "ClassLabel"):
        return [None if cell is None or cell < 0 else kind.int2str(cell) for cell in cells]
    return cells
