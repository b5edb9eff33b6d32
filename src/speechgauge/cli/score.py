"""``speechgauge score``."""

import argparse
import shlex
import sys
from pathlib import Path

from speechgauge.cli.display import output_console, print_json, show_run
from speechgauge.cli.flags import (
    add_cluster_arguments,
    add_grouping_arguments,
    add_option_arguments,
    add_output_arguments,
    add_scorer_argument,
    columns_in,
    given_options,
    import_scorers,
    read_slurm,
)
from speechgauge.cli.input_flags import add_input_arguments, read_sources
from speechgauge.core.errors import OptionError
from speechgauge.core.progress import progress_bar, say
from speechgauge.core.wording import printable
from speechgauge.metrics.protocols import PROTOCOLS
from speechgauge.report.error_report import UNITS, asked_report, write_errors
from speechgauge.runs.adding import run_or_sources
from speechgauge.runs.folder.layout import WHOLE
from speechgauge.runs.request import Request, as_metrics
from speechgauge.runs.run import Run
from speechgauge.runs.scoring import score_request
from speechgauge.runs.workers import as_ordered, read_devices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--metrics",
        metavar="A,B",
        help="names, column:NAME or file.py:name; else they follow from the columns. "
        "LABEL=NAME gives one a label, and --set LABEL.OPTION=VALUE an option of its own",
    )
    parser.add_argument(
        "--protocol",
        metavar="NAME",
        help=f"pick metrics, models and options as papers do: {', '.join(PROTOCOLS)}",
    )
    parser.add_argument(
        "--keywords",
        metavar="F|A,B",
        help="also score these words apart: a list, a file of them, or a table of id and keywords",
    )
    add_option_arguments(parser)
    add_grouping_arguments(parser)
    add_output_arguments(parser)
    add_scorer_argument(parser)
    parser.add_argument(
        "--error-report",
        metavar="F",
        help="write totals, speakers, confusions and REF/HYP alignments as text; - prints them",
    )
    parser.add_argument(
        "--error-report-rate",
        choices=tuple(UNITS),
        help="the rate to report on; else the first of these that is scored",
    )
    add_cluster_arguments(parser).add_argument(
        "--devices", metavar="A,B", help="one process for each, such as 0,1 or cpu,cpu or all"
    )
    # For a shard that this command started: the file that holds the request.
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    import_scorers(arguments)
    request = _request(arguments)
    codes, runs = [], dict[str, Run]()
    for scored in score_request(request):
        if scored.system and not arguments.json:
            heading = f"\n{printable(scored.system)}" if runs else printable(scored.system)
            output_console().print(heading, style="bold underline")
        elif arguments.json and not scored.system:
            print_json(scored.document)
        codes.append(show_run(scored, table=not arguments.json, full=arguments.full))
        runs[scored.system] = scored
    if arguments.json and "" not in runs:
        print_json({"systems": {name: own.document for name, own in runs.items()}})
    if request.shard.count > 1:
        say(f"These are the scores of shard {request.shard}. `speechgauge merge` joins shards.")
    elif len(folders := [str(own.folder) for own in runs.values() if own.folder]) > 1:
        say(f"To compare the systems: speechgauge compare {shlex.join(folders)}")
    if request.error_report and runs[""].metrics:
        # Standard output holds one JSON object and nothing else.
        write_errors(runs[""], request.error_report, sys.stderr if arguments.json else sys.stdout)
    return max(codes)


def _request(arguments: argparse.Namespace) -> Request:
    metrics = as_metrics(arguments.metrics)
    if arguments.metrics is not None and not metrics:
        raise OptionError("--metrics names no metric.")
    options = {"protocol": arguments.protocol, **given_options(arguments)}
    if arguments.keywords is not None:
        if "keywords" in options:
            raise OptionError("Give --keywords or --set keywords, not both.")
        options["keywords"] = arguments.keywords
    request = Request(
        run_or_sources(read_sources(arguments)),
        metrics,
        options,
        by=columns_in(arguments.by),
        resample_by=columns_in(arguments.resample_by),
        folder=Path(arguments.output) if arguments.output else None,
        overwrite=arguments.overwrite,
        error_report=asked_report(arguments.error_report, arguments.error_report_rate),
        shard=arguments.shard or WHOLE,
        devices=read_devices(arguments.devices),
        slurm=read_slurm(arguments),
        progress=progress_bar,
        say=say,
    )
    return as_ordered(request, arguments.worker) if arguments.worker else request
