"""What the command shows: progress and notes on standard error, scores on standard output."""

import json
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from speechgauge.core.scorer import Scorer
from speechgauge.io.run_format import without_nan
from speechgauge.report.wording import ARROWS, format_interval, format_score, printable

_SECONDS_BETWEEN_LOG_LINES = 60


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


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
    with Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        done, logged = 0.0, time.monotonic()

        def advance(more: float) -> None:
            nonlocal done, logged
            done += more
            bar.update(task, completed=round(done))
            # A log file shows no bar, and someone may be watching it.
            if not console.is_terminal and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                logged = time.monotonic()
                say(f"{description}: {done:,.0f} of {total:,}")

        yield advance


def print_result(scorers: Sequence[Scorer], result: Mapping[str, Any]) -> None:
    """The scores, then their breakdowns, then how they were made."""
    scores, console = result["scores"], output_console()
    console.print(_score_table(scorers, scores))
    languages = result.get("languages", {})
    breakdowns = {**({"lang": languages} if len(languages) > 1 else {}), **result.get("groups", {})}
    for column, groups in breakdowns.items():
        console.print()
        console.print(_group_table(scorers, column, groups))
    console.print()
    for scorer in scorers:
        key = f"{scorer.name}_signature"
        own = [language["scores"][key] for language in languages.values()] or [scores[key]]
        for signature in dict.fromkeys(own):
            console.print(signature, style="dim", soft_wrap=True)


def _group_table(scorers: Sequence[Scorer], column: str, groups: Mapping[str, Any]) -> Table:
    numbers = ("items", "score", "95% interval")
    table = new_table("metric", column, *numbers, right=numbers)
    for scorer in scorers:
        shown = [(key.name, ARROWS[key.better]) for key in scorer.keys if not key.count]
        for key, arrow in [*shown, (f"{scorer.name}_skipped", "")]:
            label = f"{key} {arrow}"
            for name, group in groups.items():
                scores = group["scores"]
                if key in scores and (scores[key] or not key.endswith("_skipped")):
                    cells = format_score(scores[key]), format_interval(scores, key)
                    table.add_row(label, printable(name), f"{group['items']:,}", *cells)
                    label = ""
    return table


def _score_table(scorers: Sequence[Scorer], scores: Mapping[str, Any]) -> Table:
    numbers = ("score", "95% interval")
    table = new_table("metric", *numbers, "meaning", right=numbers)
    for column in table.columns[:3]:
        column.no_wrap = True
    for scorer in scorers:
        for key in scorer.keys:
            if key.name not in scores:
                continue
            table.add_row(
                f"{key.name} {ARROWS[key.better]}",
                format_score(scores[key.name]),
                "" if key.count else format_interval(scores, key.name),
                key.meaning,
                style="dim" if key.count else None,
            )
        if skipped := scores.get(f"{scorer.name}_skipped"):
            table.add_row(f"{scorer.name}_skipped", str(skipped), "", "items left out")
    return table


def print_json(document: Mapping[str, Any]) -> None:
    """Strict JSON, in which an undefined score is null."""
    sys.stdout.write(json.dumps(without_nan(document), indent=2, allow_nan=False) + "\n")
