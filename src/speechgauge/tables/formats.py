"""The formats that a user can ask a result in, and writing it in one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from speechgauge.core.documents import document_bytes
from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.tables.latex import as_latex
from speechgauge.tables.markdown import as_markdown
from speechgauge.tables.model import Table
from speechgauge.tables.spreadsheet import as_csv
from speechgauge.tables.terminal import as_text

FORMATS = ("table", "json", "markdown", "csv", "latex")
_SUFFIXES = {".json": "json", ".md": "markdown", ".csv": "csv", ".tex": "latex"}
_WRITERS = {"table": as_text, "markdown": as_markdown, "csv": as_csv, "latex": as_latex}


class Tabular(Protocol):
    """A result that a command can write in every format."""

    @property
    def notes(self) -> Sequence[str]:
        """For whoever asked, and not for the table."""

    def tables(self, shape: str) -> Sequence[Table]:
        """Laid out for that format."""

    def to_json(self) -> Mapping[str, Any]: ...


def written_as(result: Tabular, shape: str) -> str:
    if shape == "json":
        return document_bytes(result.to_json()).decode()
    return _WRITERS[shape](result.tables(shape))


def chosen_format(name: str | None, path: Path | None) -> str:
    """The one that was named, else the one that the file's name shows, else the terminal's."""
    chosen = name or (_SUFFIXES.get(path.suffix.lower()) if path else None) or "table"
    if chosen not in FORMATS:
        raise OptionError(f"Unknown format {chosen!r}. {did_you_mean(str(chosen), FORMATS)}")
    if path and chosen == "table":
        raise OptionError(f"--output needs a name ending in {', '.join(_SUFFIXES)}, or --format.")
    return chosen
