"""``speechgauge compare``."""

import argparse
from pathlib import Path

from speechgauge.cli.display import show_in_format
from speechgauge.cli.flags import (
    add_comparing_arguments,
    add_format_arguments,
    collector_paused,
    read_runs,
)
from speechgauge.comparing.comparison import compare_runs
from speechgauge.runs.guarding import guard_output
from speechgauge.tables.formats import chosen_format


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
    add_format_arguments(parser)
    parser.add_argument("--full", action="store_true", help="print the signatures too")


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.output) if arguments.output else None
    chosen = chosen_format(arguments.format, path)
    runs, design = read_runs(arguments)
    guard_output(path, runs)
    comparison = compare_runs(
        runs, design, all_pairs=arguments.all_pairs, common_items=arguments.common_items
    )
    show_in_format(comparison, chosen, path, "comparison", full=arguments.full)
    return 0
