"""A file of keywords: one list for all items, or a list for each."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.errors import BadItem, InputError, OptionError, some, warn
from speechgauge.inputs.columns.cells import cleaned, table_cells
from speechgauge.inputs.columns.column import Column, read_ids
from speechgauge.inputs.formats.readers import READERS, read_table
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.headers import candidates, fold, is_index, listed, meaning, suggests_id
from speechgauge.inputs.in_memory import is_for_each_item
from speechgauge.inputs.text_files import AnyPath, as_path, suffix_of
from speechgauge.text.cells import read_keywords

_SUFFIXES = (".txt", ".lst", ".list", *READERS)
# What people call a sheet's column of keywords. In a plain list, each may be a keyword itself.
_HEADERS = ("term", "terms", "word", "words", "name", "names", "phrase", "phrases")
_FOR_EACH = (
    "For a list for each item, give a table with the columns id and keywords. For one list for "
    "all, give a keyword on each line, or a JSON list."
)


def names_a_file(keywords: Any) -> bool:
    """A text that looks like a file's name is never a keyword, so that a typo is refused."""
    if not isinstance(keywords, str) or keywords.lstrip().startswith("["):
        return isinstance(keywords, os.PathLike)
    path = as_path(keywords)
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return True
    return "," not in keywords and (suffix_of(path) in _SUFFIXES or bool({*keywords} & {*"/\\"}))


def list_for_all(keywords: Any) -> Any:
    """The option's value, with a file's keywords in the place of its name."""
    if not names_a_file(keywords):
        if is_for_each_item(keywords):
            raise OptionError(
                "The option keywords is one flat list for all items. A list for each item goes to "
                "compute or add_batch, beside the items."
            )
        return keywords
    found = read_keyword_file(keywords)
    if isinstance(found, Column):
        raise OptionError(
            f"{found.label} has a list of keywords for each item, and here items have no ids to "
            "pair them by. Give a list of lists, or use speechgauge.score."
        )
    return found


def read_keyword_file(name: AnyPath, encoding: str | None = None) -> list[str] | Column:
    """One list for all items, or a column if the file has ids or a list on each row."""
    file = InputFile(as_path(name), encoding=encoding)
    if file.suffix not in READERS and not file.text.lstrip().startswith(("[", "{")):
        lines = [line.strip() for line in file.lines()]
        if not any("\t" in line for line in lines):
            return _flat([line for line in lines if not line.startswith("# ")], file.path)
    return _of_table(read_table(file), file.path)


def _of_table(table: Table, path: Path) -> list[str] | Column:
    if table.is_empty:
        return _flat([], path)
    if table.is_bare_sheet and fold(str(table.columns[0][0])) in _HEADERS:
        warn(f"{path}: the column {table.columns[0][0]!r} was read as keywords.")
        return _flat(table.columns[0][1:], path)
    if table.is_bare_sheet and len(table.columns[0]) == 1 and suffix_of(path) in (".csv", ".xlsx"):
        return _flat([cells[0] for cells in table.columns], path)
    ids, chosen = _places(table, path)
    cells = table_cells(table, "keywords", [chosen], path)
    if ids is None and len(cells) == 1 and isinstance(cells[0], list):
        return _flat(cells[0], path, is_exact=True)
    if ids is None and not any(isinstance(cell, list) for cell in cells):
        return _flat(cells, path, is_exact=table.kind == "values")
    own = None if ids is None else read_ids(table.columns[ids], path)
    return Column("keywords", cells, own, str(path))


def _places(table: Table, path: Path) -> tuple[int | None, int]:
    """Those of the ids, if there are any, and of the keywords."""
    headers = table.headers
    rest = [at for at, header in enumerate(headers) if not is_index(header)]
    ids = candidates("id", headers, path)
    if not ids and len(rest) == 2 and (not table.has_header or suggests_id(headers[rest[0]])):
        ids = rest[:1]
    chosen = candidates("keywords", headers, path) or [at for at in rest if at not in ids]
    if len(chosen) != 1 or meaning(headers[chosen[0]]) not in (None, "keywords"):
        row = headers if table.has_header else [str(cells[0]) for cells in table.columns]
        raise InputError(f"{path} has no column keywords: it has {listed(row)}. {_FOR_EACH}")
    return next(iter(ids), None), chosen[0]


def _flat(cells: Sequence[Any], path: Path, *, is_exact: bool = False) -> list[str]:
    """Unless it ``is_exact``, as JSON is, a list may have a header, or stand on one line."""
    entries = cleaned([cell for cell in cells if cell != ""], path)
    if not is_exact and entries and meaning(str(entries[0]).rstrip(":")) == "keywords":
        del entries[0]
    try:
        keywords = read_keywords(entries, {})
        lists = [own for own in keywords if not is_exact and len(read_keywords(own, {})) > 1]
        if len(entries) == len(lists) == 1:
            keywords = read_keywords(lists[0], {})
    except BadItem as problem:
        raise InputError(f"{path} {problem}.") from None
    if not keywords:
        raise InputError(f"{path} holds no keyword.")
    if len(lists) > max(1, len(entries) / 4):
        raise InputError(
            f"Many lines of {path} may hold several keywords: {some([*map(repr, lists)], 2)}. "
            + _FOR_EACH
        )
    return list(keywords)
