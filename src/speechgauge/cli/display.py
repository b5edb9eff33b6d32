"""What the command shows: progress and notes on standard error, scores on standard output."""

import json
import math
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from speechgauge.core.scorer import Key
from speechgauge.core.wording import ARROWS, escaped, printable, score_cells
from speechgauge.engine.result import Group, Result
from speechgauge.engine.summary import Summary
from speechgauge.runs.folder.layout import without_nan
from speechgauge.runs.keeping import Conclusion

_SECONDS_BETWEEN_LOG_LINES = 60
_SHORT_TABLE = 12


def say(message: str) -> None:
    sys.stderr.write(f"{escaped(message)}\n")


def output_console() -> Console:
    """Users' text is never markup, and a pipe gets lines that are not wrapped."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def new_table(*headings: str, right: Collection[str] = ()) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        justify: Literal["left", "right"] = "right" if heading in right else "left"
        table.add_column(printable(heading), justify=justify, overflow="fold")
    return table


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[float], None]]:
    """Yields the function that is told how many more items are done."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # A large model finishes a clip less often than the default period, which then has no speed.
    shown: dict[str, Any] = {"transient": console.is_terminal, "speed_estimate_period": 3600}
    with Progress(*columns, console=console, **shown) as bar:
        task = bar.add_task(description, total=total)
        done, logged = 0.0, (start := time.monotonic())

        def advance(more: float) -> None:
            nonlocal done, logged
            done += more
            bar.update(task, completed=round(done))
            # A log file shows no bar, and someone may be watching it.
            if not console.is_terminal and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                logged = time.monotonic()
                minutes = (logged - start) / 60 * (total - done) / done if done else None
                left = "" if minutes is None else f", about {math.ceil(minutes):,} min left"
                say(f"{description}: {done:,.0f} of {total:,}{left}")

        yield advance


def show_conclusion(conclusion: Conclusion, *, table: bool) -> int:
    """Returns the exit code. The scores are shown even if they could not be stored."""
    result = conclusion.result
    if table and result.overall.summaries:
        print_result(result)
    for note in result.notes:
        say(f"note: {note}")
    for name, error in result.errors.items():
        say(f"error: {name} was not scored. {error}")
    if conclusion.unsaved:
        raise conclusion.unsaved
    if conclusion.folder:
        say(f"The run is in {conclusion.folder}.")
    return 1 if result.errors else 0


def print_result(result: Result) -> None:
    """The scores, then their breakdowns, then how they were made."""
    console, languages = output_console(), result.languages
    console.print(_score_table(result.overall))
    breakdowns = {**({"lang": languages} if len(languages) > 1 else {}), **result.groups}
    for column, groups in breakdowns.items():
        console.print()
        console.print(_group_table(column, groups))
    console.print()
    parts = [group.summaries for group in languages.values()] or [result.overall.summaries]
    for signature in dict.fromkeys(s.signature for own in zip(*parts, strict=True) for s in own):
        console.print(printable(signature), style="dim", soft_wrap=True)


def _group_table(column: str, groups: Mapping[str, Group]) -> Table:
    numbers = ("items", "score", "95% interval")
    table = new_table("metric", column, *numbers, right=numbers)
    for summaries in zip(*(group.summaries for group in groups.values()), strict=True):
        rows: dict[str, list[tuple[str, ...]]] = {
            _label(key): [] for summary in summaries for key in summary.keys
        }
        for (name, group), summary in zip(groups.items(), summaries, strict=True):
            for key, label, *cells in _score_rows(summary):
                if key is None or not key.count:
                    items = summary.rests_on.get(key.name if key else "", group.items)
                    rows.setdefault(label, []).append((printable(name), f"{items:,}", *cells))
        for label, own in rows.items():
            for place, cells_of_row in enumerate(own):
                table.add_row("" if place else label, *cells_of_row)
    return table


def _score_table(group: Group) -> Table:
    numbers = ("score", "95% interval")
    table = new_table("metric", *numbers, "meaning", right=numbers)
    for column in table.columns[:3]:
        column.no_wrap = True
    rows = [(row, own.headlines) for own in group.summaries for row in _score_rows(own)]
    leading = [row for row, headlines in rows if row[0] in headlines]
    # In a long table, the few rows that tell most would be lost.
    parts = [leading, [row for row, _ in rows if row not in leading]]
    for at, part in enumerate(parts if len(rows) > _SHORT_TABLE else [[row for row, _ in rows]]):
        if at and part:
            table.add_row()
        for key, *cells in part:
            meaning = printable(key.meaning) if key else "items left out"
            table.add_row(*cells, meaning, style="dim" if key and key.count else None)
    return table


def _score_rows(summary: Summary) -> Iterator[tuple[Key | None, str, str, str]]:
    """Each key with its label, score and interval. The count of skipped items has no key."""
    scores = summary.scores(lists=False)
    for key in dict.fromkeys([*summary.headlines, *summary.keys]):
        if key.name in summary.values:
            yield key, _label(key), *score_cells(key, scores)
    if summary.skipped:
        yield None, f"{summary.metric}_skipped", str(len(summary.skipped)), ""


def _label(key: Key) -> str:
    return f"{printable(key.name)} {ARROWS[key.better]}"


def print_json(document: Mapping[str, Any]) -> None:
    """Strict JSON, in which an undefined score is null."""
    sys.stdout.write(json.dumps(without_nan(document), indent=2, allow_nan=False) + "\n")
