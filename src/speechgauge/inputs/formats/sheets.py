"""From rows of text, as a CSV, a TSV or a workbook has them, to a table under its header."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import Absent, BadItem, InputError, counted, warn
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.headers import (
    NONE,
    ColumnMap,
    fold,
    is_index,
    is_position,
    meaning,
    named_in,
    suggests_id,
)
from speechgauge.inputs.upload import require_room

# The header is among so many first rows.
HEAD_ROWS = 30
Head = Sequence[Sequence[str]]
# The number of the line that a row starts on, and its cells. An empty line has none.
Row = tuple[int, list[str]]


class Header(NamedTuple):
    """``known`` counts its cells that are our names, or those of the user's ``--column``."""

    row: int
    known: int
    width: int
    delimiter: str


def find_header(heads: Mapping[str, Head], column_map: ColumnMap) -> Header | None:
    """``heads`` has the first rows, as each possible delimiter parts them."""
    headers = [found for mark, head in heads.items() for found in _headers(head, mark, column_map)]
    if not headers:
        return None
    first, *later = sorted(headers, key=lambda header: (header.row, -header.known, -header.width))
    return next((header for header in later if _is_title(first, header)), first)


def _is_title(upper: Header, lower: Header) -> bool:
    """The first header counts, unless it has only one name and a fuller one follows."""
    alike = upper.width == 1 or upper.delimiter == lower.delimiter
    return upper.known == 1 and alike and (lower.known > 1 or lower.width > upper.width)


def _headers(head: Head, delimiter: str, column_map: ColumnMap) -> Iterator[Header]:
    given = named_in(column_map)
    by_number = any(map(is_position, given))
    names = {fold(name) for name in given if not is_position(name) and name != NONE}
    widths: list[int] = []
    for at, row in enumerate(head):
        cells = [cell.strip().strip('"') for cell in row if cell.replace('"', "").strip()]
        known = [cell for cell in cells if meaning(cell) or fold(cell) in names]
        # A row of data can hold a word such as "text", but begins with an id or lies
        # below rows as wide as itself.
        as_wide = sum(width >= len(cells) for width in widths)
        if len(set(known)) > 1:
            is_below_a_title = not by_number and (as_wide == 1 or widths[-1:] == [0])
            fits = not as_wide or is_below_a_title
        else:
            fits = bool(known) and not as_wide and (cells[0] in known or not _is_id(cells[0]))
        is_comment = "".join(row[:1]).startswith("#") and len(known) < 2
        widths.append(0 if is_comment else len(cells))
        if fits and _is_parted_like_the_rest(head, at, len(cells)):
            yield Header(at, len(known), len(cells), delimiter)


def _is_id(cell: str) -> bool:
    return not is_index(cell) and re.search(r"\d", cell) is not None


def _is_parted_like_the_rest(head: Head, at: int, width: int) -> bool:
    """A sentence can list our names, but its commas do not part the other lines."""
    if "\t" in "".join(head[at]).strip():
        return False
    below = [row for row in head[at + 1 :] if len(row) > 1 or "".join(row).strip()]
    is_only_row = at == 0 and not below
    return width == 1 or is_only_row or any(len(row) > 1 for row in below)


def begins_with_id_header(head: Head) -> bool:
    """Whether a first row with none of our names is a header all the same."""
    if not head or len(head[0]) < 2:
        return False
    name = head[0][0].strip('" ')
    # pandas leaves the header of its row numbers empty.
    return suggests_id(name) or (not name and [row[0] for row in head[1:2] if row] == ["0"])


def sheet_table(
    rows: Iterator[Row], header_row: int | None, file: InputFile, remedy: str = ""
) -> Table:
    """``remedy`` is for a row with too many cells."""
    if header_row is None:
        every = list(rows)
        # The first row alone would not do, as its last cell may be empty.
        widths = filter(None, (len(_trimmed(row)) for _, row in every))
        headers = [str(at + 1) for at in range(max(islice(widths, HEAD_ROWS), default=0))]
        rows = iter(every)
    else:
        titles = [",".join(row).strip(' \t,;|"') for _, row in islice(rows, header_row)]
        number, row = next(rows)
        headers = [header.strip() for header in _trimmed(row)]
        if title := next(filter(None, titles), ""):
            warn(f"{file}: the header is line {number}; {title[:40]!r} above it was left out.")
        if any(map(is_position, named_in(file.column_map))):
            warn(f"{file}: line {number} was read as a header, and is no item.")
    width, has_header = len(headers), header_row is not None
    # In a lone column, a spreadsheet saves an empty cell as an empty line.
    keeps_gaps = width == 1 and meaning(headers[0]) not in ("id", *AUDIO_COLUMNS)
    cells: list[Any] = []
    numbers: list[int] = []
    gaps = 0
    for number, row in rows:
        # A CSV writer puts "" for a row that is one empty cell, and nothing for no row.
        if not "".join(row).strip() and not (width == 1 and row == [""]):
            gaps += 1
            continue
        if keeps_gaps:
            cells += [""] * gaps
            numbers += range(number - gaps, number)
            gaps = 0
        if len(row) > width:
            if (count := len(_trimmed(row))) > width:
                raise InputError(
                    f"{file}, line {number}: there are {count} cells, not {width}.{remedy}"
                )
            del row[width:]
        if has_header and row == headers and width > 1:
            warn(f"{file}: line {number} repeats the header, and was left out.")
            continue
        numbers.append(number)
        if len(row) == width:
            cells += row
        elif width == 2 and not has_header:
            cells += [row[0], ""]  # An id alone, as recognisers write for an empty transcript.
        else:
            require_room(len(cells), file)
            cells += _short_row(row, headers, f"line {number} of {file}")
    return Table(headers, [cells[at::width] for at in range(width)], has_header, "sheet", numbers)


def _short_row(row: list[str], headers: Sequence[str], place: str) -> list[Any]:
    """Any cell but the first may have moved left, unless the row only has fewer references."""
    cause = f"is missing: {place} has {counted(len(row), 'cell')}, not {len(headers)}"
    if all(meaning(own) == "references" for own in headers[len(row) - 1 :]):
        return [*row, *[Absent(cause)] * (len(headers) - len(row))]
    return [row[0], *[BadItem(cause)] * (len(headers) - 1)]


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]
