"""A table from JSON, in any of its usual layouts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import InputError, some
from speechgauge.inputs.formats.json_files import parse_json
from speechgauge.inputs.formats.lhotse import lhotse_table
from speechgauge.inputs.formats.subtitles import whisper_table
from speechgauge.inputs.formats.table import InputFile, Table, from_records
from speechgauge.inputs.headers import meaning

# The one column of a JSON file that holds bare values.
VALUES = "value"


def read_json(file: InputFile) -> Table:
    document = parse_json(file)
    if isinstance(document, list):
        return _list_table(document, file)
    if isinstance(document, dict):
        return whisper_table(document) or _split_table(document) or _object_table(document, file)
    raise InputError(f"{file} must hold a list or an object, not {str(document)[:40]!r}.")


def _list_table(entries: list[Any], file: InputFile) -> Table:
    objects = [isinstance(entry, dict) for entry in entries]
    if not any(objects):
        return Table([VALUES], [entries], has_header=False)
    if not all(objects):
        raise InputError(f"{file} lists objects, but entry {objects.index(False) + 1} is none.")
    numbers = () if file.text.lstrip().startswith("[") else file.numbers_of(len(entries))
    return lhotse_table(entries, file) or replace(from_records(entries, file), numbers=numbers)


def _object_table(document: dict[str, Any], file: InputFile) -> Table:
    """A wrapped list of rows, pandas' columns, one row, an object of lists, or one by id."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    names = set(map(meaning, document)) - {None}
    # Among many ids, one may be a word such as "file".
    named = "id" in names or 10 * len(names) > len(document)
    records = [cells for cells in lists.values() if cells and isinstance(cells[0], dict)]
    if len(lists) == len(records) == 1 and not any(map(meaning, lists)):
        inner = set(map(meaning, records[0][0])) - {None, "id"}
        if not named or (inner and not inner & names):
            return _list_table(records[0], file)
    if named and _is_by_index(list(document.values())):
        index = list(next(iter(document.values())))
        columns = [[cells[row] for row in index] for cells in document.values()]
        return Table([*document, ""], [*columns, index])
    if named and (not lists or isinstance(document.get("id"), str | int)):
        return _list_table([document], file)
    if any(map(meaning, lists)) or (len(lists) == 1 and len(document) == 1):
        if len({len(cells) for cells in lists.values()}) > 1:
            sizes = some([f"{key} has {len(cells):,}" for key, cells in lists.items()])
            raise InputError(f"The lists in {file} differ in length: {sizes}.")
        return Table(list(lists), list(lists.values()))
    if all(isinstance(value, dict) for value in document.values()):
        return from_records([{"id": key, **value} for key, value in document.items()], file)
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
