"""``speechgauge report``."""

import argparse
from pathlib import Path

from speechgauge.cli.flags import add_comparing_arguments, collector_paused, read_runs
from speechgauge.core.progress import say
from speechgauge.report.page import AUDIO_MB, TITLE, write_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparing_arguments(parser)
    parser.add_argument("--output", metavar="FILE", default="report.html", help="else report.html")
    parser.add_argument("--title", default=TITLE, help="the page's heading")
    parser.add_argument(
        "--audio-mb",
        type=int,
        default=AUDIO_MB,
        metavar="N",
        help="megabytes of the worst items' audio to put in the page (12); the rest is linked",
    )


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    (runs, design), path = read_runs(arguments), Path(arguments.output)
    write_page(runs, design, path, arguments.title, arguments.audio_mb)
    say(f"The report is in {path}.")
    return 0
