"""A table, and reading one from CSV and TSV as spreadsheets and scripts write them."""

import csv
import io
import re
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from speechgauge.core.errors import Absent, BadItem, InputError, counted, some, warn
from speechgauge.inputs.headers import NONE, fold, is_index, is_position, meaning, suggests_id
from speechgauge.inputs.text_files import split_lines

_DELIMITERS = "\t,;|"
_LINES_ABOVE_A_HEADER = 30
_HEAD_CHARACTERS = 100_000
_DOUBLED_QUOTES = re.compile(r'"(?<![^\t\n]")[^\t\n"]*""')
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")[^"]*(?:""[^"]*)*"(?![^\t\n])')
_MOST_KEYS = 1000
_LONGEST_CELL = 2**31 - 1
# The csv module's limit on a cell's length is one setting for the whole process.
_LIMIT_LOCK = threading.Lock()

# The number of the line that a row starts on, and its cells.
_Row = tuple[int, list[str]]
# In a sheet every cell is text. A list is a toolkit's, and cues are those of subtitles.
Kind = Literal["sheet", "values", "list", "cues"]


class Formatted(str):
    """A workbook's number or date, which its sheet shows in another form than this."""

    place = ""


@dataclass(frozen=True)
class Table:
    """Columns of equal length. Without a header their names are 1, 2 and so on."""

    headers: list[str]
    columns: list[list[Any]]
    has_header: bool = True
    kind: Kind = "values"


def from_records(
    records: Sequence[Mapping[str, Any]], path: object, kind: Kind = "values"
) -> Table:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_KEYS:
        raise InputError(f"The rows of {path} do not share their keys: {some(keys)}.")
    missing = Absent(f"is missing from its row in {path}")
    cells = [[record.get(key, missing) for record in records] for key in keys]
    return Table(keys, cells, kind=kind)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quoted: bool
    spaced: bool = False
    header_line: int | None = None


class _Header(NamedTuple):
    dialect: _Dialect
    width: int
    known: int


def parse_delimited(text: str, origin: object, suffix: str, names: Collection[str] = ()) -> Table:
    """``names`` are the user's own column names, by which a header is also known."""
    by_number = any(map(is_position, names))
    known = {fold(name) for name in names if not is_position(name) and name != NONE}
    dialect = _find_dialect(text, suffix, known, by_number)
    if not dialect.quoted and is_quoted_throughout(text):
        warn(f"{origin} is quoted as pandas and Excel quote, and that was undone.")
        dialect = replace(dialect, quoted=True)
    above = dialect.header_line or 0
    *titles, body = text.split("\n", above)
    if title := next(filter(None, (line.strip(_DELIMITERS + ' "') for line in titles)), ""):
        warn(f"{origin}: the header is line {above + 1}; {title[:40]!r} above it was left out.")
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(_LONGEST_CELL)
        try:
            table = _collect(_rows(body, dialect, origin, above), dialect, origin)
        finally:
            csv.field_size_limit(limit)
    if not dialect.quoted and _DOUBLED_QUOTES.search(body):
        columns = [[*map(_unquoted, cells)] for cells in table.columns]
        if columns != table.columns:
            warn(f"{origin} has cells with doubled quote marks, as in CSV, and that was undone.")
            table = replace(table, columns=columns)
    if by_number and table.has_header:
        warn(f"{origin}: line {above + 1} was read as a header, and is no item.")
    return table


def has_known_header(text: str, names: Collection[str]) -> bool:
    """Of a sheet as CSV."""
    lines = text[:_HEAD_CHARACTERS].split("\n")[:_LINES_ABOVE_A_HEADER]
    return any(_headers(lines, ",", {*map(fold, names)}, by_number=False))


def _unquoted(cell: Any) -> Any:
    """Among bare quote marks, a cell is quoted only if those inside it are all doubled."""
    if isinstance(cell, str) and '""' in cell[1:-1] and _QUOTED_CELL.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def is_quoted_throughout(text: str) -> bool:
    """Whether a TSV has doubled quote marks, and no quote mark that a CSV writer would not put."""
    return bool(_DOUBLED_QUOTES.search(text)) and '"' not in _QUOTED_CELL.sub("", text)


def _find_dialect(text: str, suffix: str, names: Collection[str], by_number: bool) -> _Dialect:
    lines = text[:_HEAD_CHARACTERS].split("\n")[:_LINES_ABOVE_A_HEADER]
    usual = "," if suffix in (".csv", ".xlsx") else "\t"
    delimiters = usual if suffix == ".xlsx" else usual + _DELIMITERS.replace(usual, "")
    headers = [found for mark in delimiters for found in _headers(lines, mark, names, by_number)]
    if headers:
        best, *later = sorted(headers, key=lambda h: (h.dialect.header_line, -h.known, -h.width))
        return next((header for header in later if _is_title(best, header)), best).dialect
    # With no header, the delimiter is the first that most lines have.
    filled = [line for line in lines if line.strip()]
    rivals = delimiters if usual == "," else "\t|"
    common = [mark for mark in rivals if 2 * sum(mark in line for line in filled) > len(filled)]
    marks = (mark for line in filled for mark in re.sub(r'^"[^"]*"', "", line) if mark in common)
    delimiter = "\t" if "\t" in common else next(marks, usual)
    first, *others = (line.split(delimiter) for line in lines)
    name, below = first[0].strip('" '), [row[0] for row in others[:1]]
    # pandas leaves the header of its row numbers empty.
    is_header = len(first) > 1 and (suggests_id(name) or (not name and below == ["0"]))
    return _Dialect(delimiter, delimiter in ",;", header_line=0 if is_header else None)


def _is_title(upper: _Header, lower: _Header) -> bool:
    """The first header counts, unless it has only one name and a fuller one follows."""
    alike = upper.width == 1 or upper.dialect.delimiter == lower.dialect.delimiter
    return upper.known == 1 and alike and (lower.known > 1 or lower.width > upper.width)


def _headers(
    lines: list[str], delimiter: str, names: Collection[str], by_number: bool
) -> Iterator[_Header]:
    """The lines that could be the header, if this is the delimiter."""
    widths: list[int] = []
    for number, line in enumerate(lines):
        if delimiter in ",;":
            line = re.sub(r'"[^"]*"', lambda cell: cell[0].replace(delimiter, " "), line)
        raw = [cell.strip() for cell in line.split(delimiter) if cell.replace('"', "").strip()]
        cells = [cell.strip('"') for cell in raw]
        known = [cell for cell in cells if meaning(cell) or fold(cell) in names]
        # A row of data can hold a word such as "text", but begins with an id or lies
        # below rows as wide as itself.
        first = cells[0] if cells and not is_index(cells[0]) else ""
        is_data = first not in known and re.search(r"\d", first)
        as_wide = sum(width >= len(cells) for width in widths)
        may_be_titles = not by_number and (as_wide == 1 or widths[-1:] == [0])
        if len(set(known)) > 1:
            fits = not as_wide or may_be_titles
        else:
            fits = bool(known) and not as_wide and not is_data
        widths.append(0 if line.startswith("#") and not known[1:] else len(cells))
        # A sentence can list such words, but its commas do not part the other lines.
        below = [other for other in lines[number + 1 :] if other.strip()]
        is_alone = (below or number) and not any(delimiter in other for other in below)
        if (
            fits
            and not (is_alone and len(cells) > 1)
            and (delimiter == "\t" or "\t" not in line.strip())
        ):
            quoted = delimiter in ",;" or all(cell[0] == '"' == cell[-1] for cell in raw)
            spaced = delimiter in ",;" and f"{delimiter} " in line
            yield _Header(_Dialect(delimiter, quoted, spaced, number), len(cells), len(known))


def _rows(text: str, dialect: _Dialect, origin: object, above: int) -> Iterator[_Row]:
    if not dialect.quoted:
        for number, line in enumerate(split_lines(text), above + 1):
            yield number, line.split(dialect.delimiter)
        return
    reader = csv.reader(
        io.StringIO(text, newline="\n"),
        delimiter=dialect.delimiter,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    number = above + 1
    try:
        for row in reader:
            yield number, row
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {number}: a quote mark or line break is out of place ({error}). "
            "In a CSV, put such a cell in quote marks, and double those inside it."
        ) from None


def _collect(rows: Iterator[_Row], dialect: _Dialect, origin: object) -> Table:
    filled = _filled(rows, dialect)
    has_header = dialect.header_line is not None
    if has_header:
        headers = [header.strip() for header in _trimmed(next(filled, (0, [], 0))[1])]
    else:
        every = list(filled)
        # The first row alone would not do, as its last cell may be empty.
        width = max((len(_trimmed(row)) for _, row, _ in every[:_LINES_ABOVE_A_HEADER]), default=0)
        headers, filled = [str(at + 1) for at in range(width)], (entry for entry in every)
    width = len(headers)
    # In a lone column, a spreadsheet saves an empty cell as an empty line.
    keeps_gaps = width == 1 and meaning(headers[0]) not in ("id", "audio", "reference_audio")
    cells: list[Any] = []
    for number, row, empty_above in filled:
        if keeps_gaps:
            cells += [""] * empty_above
        if row == [""] and width > 1:
            continue
        if len(row) > width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{origin}, line {number}: there are {len(_trimmed(row))} cells, not {width}. "
                    f"Does a cell hold a {dialect.delimiter!r}?"
                )
            del row[width:]
        if has_header and row == headers and width > 1:
            warn(f"{origin}: line {number} repeats the header, and was left out.")
        elif len(row) == width:
            cells += row
        elif width == 2 and not has_header:
            cells += [row[0], ""]  # An id alone, as recognisers write for an empty transcript.
        else:
            cells += _short_row(row, headers, f"line {number} of {origin}")
    return Table(headers, [cells[at::width] for at in range(width)], has_header, "sheet")


def _short_row(row: list[str], headers: Sequence[str], place: str) -> list[Any]:
    """Any cell but the first may have moved left, unless the row only has fewer references."""
    cause = f"is missing: {place} has {counted(len(row), 'cell')}, not {len(headers)}"
    if all(meaning(own) == "references" for own in headers[len(row) - 1 :]):
        return [*row, *[Absent(cause)] * (len(headers) - len(row))]
    return [row[0], *[BadItem(cause)] * (len(headers) - 1)]


def _filled(rows: Iterator[_Row], dialect: _Dialect) -> Iterator[tuple[int, list[str], int]]:
    """The rows with content, each with the number of empty ones just above it."""
    empty = 0
    for number, row in rows:
        # A CSV writer puts "" for a row that is one empty cell, and nothing for no row.
        if "".join(row).strip() or (dialect.quoted and row == [""]):
            yield number, row, empty
            empty = 0
        else:
            empty += 1


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]
