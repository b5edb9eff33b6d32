"""``speechgauge table``."""

import argparse
from pathlib import Path

from speechgauge.cli.compare import add_shared_arguments
from speechgauge.cli.display import show_in_format
from speechgauge.cli.flags import collector_paused, read_design, read_runs
from speechgauge.comparing.tabulating import systems_table
from speechgauge.runs.guarding import guard_output
from speechgauge.runs.request import as_list
from speechgauge.tables.formats import chosen_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument(
        "--unranked",
        metavar="NAMES",
        help="rows that are neither tested nor in bold, such as the ground truth",
    )


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.output) if arguments.output else None
    chosen = chosen_format(arguments.format, path)
    runs = read_runs(arguments)
    guard_output(path, runs)
    design, names = read_design(arguments, runs), as_list(arguments.names)
    table = systems_table(
        runs,
        design,
        names,
        common_items=arguments.common_items,
        unranked=as_list(arguments.unranked),
    )
    show_in_format(table, chosen, path, "table")
    return 0
