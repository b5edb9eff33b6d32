"""What the command shows: progress and notes on standard error, scores on standard output."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console

from speechgauge.core.documents import without_nan
from speechgauge.core.errors import counted
from speechgauge.core.files import write_output
from speechgauge.core.progress import say
from speechgauge.core.scorer import Note
from speechgauge.core.signature import is_signature, main_parts
from speechgauge.runs.run import Run
from speechgauge.runs.showing import run_tables
from speechgauge.tables.formats import Tabular, written_as
from speechgauge.tables.model import Table
from speechgauge.tables.terminal import print_tables


def output_console() -> Console:
    """Users' text is never markup, and a pipe gets lines that are not wrapped."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def show_run(run: Run, *, table: bool, full: bool) -> int:
    """Returns the exit code. The scores are shown even if they could not be stored."""
    notes = run.remarks
    if table and run.metrics:
        hidden = {score.key.name for score in run.shown() if not (full or score.headline)}
        tables = run_tables(run, lambda score: score.key.name not in hidden)
        rest = f"{counted(len(hidden), 'more row')} and " if hidden else ""
        print_tables(output_console(), tables if full else _signed_briefly(tables, rest))
        # A note about a score comes with that score.
        notes = [n for n in notes if not (n.in_table or (n.keys and hidden.issuperset(n.keys)))]
    for note in _once_each(notes):
        say(f"note: {note}")
    for name, error in run.errors.items():
        say(f"error: {name} was not scored. {error}")
    if run.unsaved:
        raise run.unsaved
    if run.folder:
        say(f"The run is in {run.folder}.")
    return 1 if run.errors else 0


def show_in_format(
    result: Tabular, shape: str, path: Path | None, what: str, *, full: bool = True
) -> None:
    """Where it goes to a file, the terminal gets its own table too."""
    if path:
        write_output(path, written_as(result, shape))
        say(f"The {what} is in {path}.")
    if path or shape == "table":
        tables = result.tables("table")
        print_tables(output_console(), tables if full else _signed_briefly(tables))
    elif shape == "json":
        print_json(result.to_json())
    else:
        sys.stdout.write(written_as(result, shape))
    for note in result.notes:
        say(f"note: {note}")


def _signed_briefly(tables: Sequence[Table], rest: str = "") -> list[Table]:
    """With the main parts of the signatures in their place. ``rest`` is what else is left out."""
    *others, last = tables
    remarks = [remark for remark in last.remarks if not is_signature(remark)]
    if parts := main_parts(filter(is_signature, last.remarks)):
        remarks.append(f"Scored with {', '.join(parts)}.")
    return [*others, replace(last, remarks=[*remarks, f"--full adds {rest}the signatures."])]


def _once_each(notes: Sequence[Note]) -> list[Note]:
    """A note that several metrics have is told once, under all their names."""
    alike: dict[tuple[str | None, str], list[Note]] = {}
    for note in notes:
        alike.setdefault((note.lang, note.text), []).append(note)
    return [
        replace(own[0], metric=", ".join(note.metric for note in own if note.metric))
        for own in alike.values()
    ]


def print_json(document: Mapping[str, Any]) -> None:
    """Strict JSON, in which an undefined score is null."""
    sys.stdout.write(json.dumps(without_nan(document), indent=2, allow_nan=False) + "\n")
