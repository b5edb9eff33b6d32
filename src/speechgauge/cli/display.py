"""What the command shows: progress and notes on standard error, scores on standard output."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from speechgauge.core.scorer import Scorer
from speechgauge.runner import measuring

_ARROWS = {"higher": "↑", "lower": "↓", None: ""}


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def output_console() -> Console:
    """Users' text is never markup, and a pipe gets lines that are not wrapped."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[measuring.Progress]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)


def print_scores(scorers: Sequence[Scorer], scores: Mapping[str, Any]) -> None:
    table = Table("metric", "score", "95% interval", "meaning", box=None, pad_edge=False)
    for column in table.columns[:3]:
        column.no_wrap = True
    table.columns[1].justify = table.columns[2].justify = "right"
    for scorer in scorers:
        for key in scorer.keys:
            if key.name not in scores:
                continue
            ends = [scores.get(f"{key.name}_{end}", math.nan) for end in ("low", "high")]
            shown = not key.count and not math.isnan(ends[0])
            table.add_row(
                f"{key.name} {_ARROWS[key.better]}",
                format_score(scores[key.name]),
                " to ".join(map(format_score, ends)) if shown else "",
                key.meaning,
                style="dim" if key.count else None,
            )
        if skipped := scores.get(f"{scorer.name}_skipped"):
            table.add_row(f"{scorer.name}_skipped", str(skipped), "", "items left out")
    console = output_console()
    console.print(table)
    console.print()
    for scorer in scorers:
        console.print(scores[f"{scorer.name}_signature"], style="dim", soft_wrap=True)


def format_score(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    if math.isnan(value):
        return "undefined"
    return f"{value:.4f}" if abs(value) < 10 else f"{value:.2f}"


def print_json(document: Mapping[str, Any]) -> None:
    """Strict JSON, in which an undefined score is null."""
    sys.stdout.write(json.dumps(_without_nan(document), indent=2, allow_nan=False) + "\n")


def _without_nan(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_nan(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
