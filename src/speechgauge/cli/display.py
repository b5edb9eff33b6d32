"""What the command shows: progress and notes on standard error, scores on standard output."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console

from speechgauge.core.documents import without_nan
from speechgauge.core.files import write_output
from speechgauge.core.progress import say
from speechgauge.runs.run import Run
from speechgauge.tables.formats import Tabular, written_as
from speechgauge.tables.terminal import print_tables


def output_console() -> Console:
    """Users' text is never markup, and a pipe gets lines that are not wrapped."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def show_run(run: Run, *, table: bool) -> int:
    """Returns the exit code. The scores are shown even if they could not be stored."""
    if table and run.metrics:
        print_tables(output_console(), run.as_tables())
    for note in run.remarks:
        say(f"note: {note}")
    for name, error in run.errors.items():
        say(f"error: {name} was not scored. {error}")
    if run.unsaved:
        raise run.unsaved
    if run.folder:
        say(f"The run is in {run.folder}.")
    return 1 if run.errors else 0


def show_in_format(result: Tabular, shape: str, path: Path | None, what: str) -> None:
    """Where it goes to a file, the terminal gets its own table too."""
    if path:
        write_output(path, written_as(result, shape))
        say(f"The {what} is in {path}.")
    if path or shape == "table":
        print_tables(output_console(), result.tables("table"))
    elif shape == "json":
        print_json(result.to_json())
    else:
        sys.stdout.write(written_as(result, shape))
    for note in result.notes:
        say(f"note: {note}")


def print_json(document: Mapping[str, Any]) -> None:
    """Strict JSON, in which an undefined score is null."""
    sys.stdout.write(json.dumps(without_nan(document), indent=2, allow_nan=False) + "\n")
