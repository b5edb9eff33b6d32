"""What a reader takes, and what it gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from speechgauge.core.errors import Absent, InputError, some
from speechgauge.inputs.headers import ColumnMap
from speechgauge.inputs.text_files import read_text, split_lines, suffix_of
from speechgauge.inputs.upload import current_upload, require_room

# In a sheet every cell is text. A list is a toolkit's, and cues are those of subtitles.
Kind = Literal["sheet", "values", "list", "cues"]
_MOST_KEYS = 1000


@dataclass(frozen=True)
class InputFile:
    """A file or folder, with what the user said of how to read it."""

    path: Path
    column_map: ColumnMap = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @cached_property
    def text(self) -> str:
        """Read once, as a pipe has it only once."""
        return read_text(self.path, self.encoding)

    def lines(self) -> list[str]:
        return split_lines(self.text)

    def numbers_of(self, rows: int) -> Sequence[int]:
        """The line of each row, if each has one to itself. Only an upload's are shown."""
        lines = self.lines() if current_upload() else []
        filled = [number for number, line in enumerate(lines, 1) if line.strip()]
        return next((own for own in (range(1, len(lines) + 1), filled) if len(own) == rows), ())


@dataclass(frozen=True)
class Table:
    """Columns of equal length. Without a header their names are 1, 2 and so on."""

    headers: list[str]
    columns: list[list[Any]]
    has_header: bool = True
    kind: Kind = "values"
    # The line of its file that each row starts on, where that is known.
    numbers: Sequence[int] = ()

    @property
    def is_empty(self) -> bool:
        return not self.columns or not self.columns[0]

    @property
    def is_bare_sheet(self) -> bool:
        """Then its first row may still be a header, in the user's own words."""
        return self.kind == "sheet" and not self.has_header


def from_records(
    records: Sequence[Mapping[str, Any]], path: object, kind: Kind = "values"
) -> Table:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_KEYS:
        raise InputError(f"The rows of {path} do not share their keys: {some(keys)}.")
    require_room(len(keys) * len(records), path)
    missing = Absent(f"is missing from its row in {path}")
    cells = [[record.get(key, missing) for record in records] for key in keys]
    return Table(keys, cells, kind=kind)


def require_distinct(ids: Sequence[str], origin: object, remedy: str = "") -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once in {origin}: {some(repeated)}.{remedy}")
