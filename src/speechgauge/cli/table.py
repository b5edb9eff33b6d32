"""``speechgauge table``."""

import argparse
from pathlib import Path

from speechgauge.cli.compare import add_shared_arguments
from speechgauge.cli.display import show_in_format
from speechgauge.cli.flags import collector_paused, read_runs
from speechgauge.cli.ratings_flags import add_ratings_arguments, read_panels
from speechgauge.comparing.tabulating import systems_table
from speechgauge.listeners.table_column import column_keys, with_ratings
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
    parser.add_argument(
        "--decimals",
        action="append",
        default=[],
        metavar="N|KEY=N",
        help="for all columns or for one, such as 2 or wer=1,utmos=2",
    )
    add_ratings_arguments(parser, as_flag=True)


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.output) if arguments.output else None
    chosen = chosen_format(arguments.format, path)
    panels, unranked = read_panels(arguments, arguments.ratings), as_list(arguments.unranked)
    runs, design = read_runs(arguments, [key.name for key in column_keys(panels)])
    guard_output(path, runs, [panel.answers.path for panel in panels])
    table = systems_table(runs, design, common_items=arguments.common_items, unranked=unranked)
    table = with_ratings(table, panels, design, unranked)
    show_in_format(table, chosen, path, "table", full=arguments.full)
    return 0
