"""``speechgauge table``."""

import argparse
import sys
from pathlib import Path

from speechgauge.cli.compare import add_shared_arguments
from speechgauge.cli.display import output_console, say
from speechgauge.cli.flags import collector_paused, comma_list, read_design, read_runs
from speechgauge.comparing.formats import chosen_format
from speechgauge.comparing.systems_table import for_terminal, table_text, terminal_remarks
from speechgauge.comparing.tabulating import systems_table
from speechgauge.core.files import write_output
from speechgauge.runs.guarding import guard_output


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
    design, names = read_design(arguments, runs), comma_list(arguments.names)
    table = systems_table(
        runs,
        design,
        names,
        common_items=arguments.common_items,
        unranked=comma_list(arguments.unranked),
    )
    if path:
        write_output(path, table_text(table, chosen))
        say(f"The table is in {path}.")
    if path or chosen == "table":
        console = output_console()
        console.print(for_terminal(table))
        for line in terminal_remarks(table):
            console.print(line, style="dim", soft_wrap=True)
    else:
        sys.stdout.write(table_text(table, chosen))
    for note in table.notes:
        say(f"note: {note}")
    return 0
