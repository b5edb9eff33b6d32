"""``speechgauge report``."""

import argparse
from pathlib import Path

from speechgauge.cli.comparing import (
    add_comparing_arguments,
    collector_paused,
    read_design,
    read_runs,
)
from speechgauge.cli.display import say
from speechgauge.core.errors import OptionError
from speechgauge.core.files import write_atomically
from speechgauge.report.page import report_html


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparing_arguments(parser)
    parser.add_argument("--output", metavar="FILE", default="report.html", help="else report.html")
    parser.add_argument("--title", default="Evaluation report", help="the page's heading")
    parser.add_argument(
        "--audio-mb",
        type=int,
        default=12,
        metavar="N",
        help="megabytes of the worst items' audio to put in the page (12); the rest is linked",
    )


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.output)
    if path.is_dir():
        raise OptionError(f"{path} is a folder. --output names the page, such as report.html.")
    runs = read_runs(arguments)
    page = report_html(
        runs,
        read_design(arguments, runs),
        title=arguments.title,
        page_folder=path.parent,
        audio_bytes=arguments.audio_mb * 10**6,
    )
    write_atomically(path, page.encode(errors="backslashreplace"))
    say(f"The report is in {path}.")
    return 0
