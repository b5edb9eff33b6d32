"""``speechgauge compare``."""

import argparse
import sys
from pathlib import Path

from speechgauge.cli.display import new_table, output_console, print_json, say
from speechgauge.cli.flags import (
    add_comparing_arguments,
    collector_paused,
    read_design,
    read_runs,
)
from speechgauge.comparing.comparison import compare_runs
from speechgauge.comparing.differences import NUMERIC, Comparison
from speechgauge.comparing.formats import (
    FORMATS,
    as_csv,
    as_document,
    as_latex,
    as_markdown,
    chosen_format,
)
from speechgauge.core.files import write_output
from speechgauge.core.wording import printable
from speechgauge.runs.folder.layout import document_bytes
from speechgauge.runs.guarding import guard_output

_TEXT_FORMATS = {"markdown": as_markdown, "csv": as_csv, "latex": as_latex}
_STYLES = {"better": "green", "worse": "red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument("--all-pairs", action="store_true", help="test every pair of runs")


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that ``table`` takes too."""
    add_comparing_arguments(parser)
    parser.add_argument(
        "--common-items",
        action="store_true",
        help="where ids or skipped items differ, use the items that both runs scored",
    )
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--format", choices=FORMATS)
    shape.add_argument(
        "--json", dest="format", action="store_const", const="json", help="--format json"
    )
    parser.add_argument("--output", metavar="FILE", help="write a .json, .md, .csv or .tex file")


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.output) if arguments.output else None
    chosen = chosen_format(arguments.format, path)
    runs = read_runs(arguments)
    guard_output(path, runs)
    comparison = compare_runs(
        runs,
        read_design(arguments, runs),
        all_pairs=arguments.all_pairs,
        common_items=arguments.common_items,
    )
    if path:
        content = (
            document_bytes(as_document(comparison)).decode()
            if chosen == "json"
            else _TEXT_FORMATS[chosen](comparison)
        )
        write_output(path, content)
        say(f"The comparison is in {path}.")
    if path or chosen == "table":
        _print_table(comparison)
    elif chosen == "json":
        print_json(as_document(comparison))
    else:
        sys.stdout.write(_TEXT_FORMATS[chosen](comparison))
    for note in comparison.notes:
        say(f"note: {note}")
    return 0


def _print_table(comparison: Comparison) -> None:
    """One table for each pair, which keeps it narrow enough for a terminal."""
    console, pairs = output_console(), dict[tuple[str, str], list[dict[str, str]]]()
    for row in comparison.cells():
        pairs.setdefault((row.pop("baseline"), row.pop("system")), []).append(row)
    for (baseline, system), rows in pairs.items():
        headings = {heading: heading.removesuffix(" score") for heading in rows[0]}
        table = new_table(*headings.values(), right=[headings[heading] for heading in NUMERIC])
        table.columns[0].no_wrap = True
        for row in rows:
            table.add_row(*row.values(), style=_STYLES.get(row["verdict"]))
        console.print(f"{system} against the baseline {baseline}", style="bold")
        console.print(table)
        console.print()
    for line in (comparison.method, *comparison.signatures):
        console.print(printable(line), style="dim", soft_wrap=True)
