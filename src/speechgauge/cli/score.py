"""``speechgauge score``."""

import argparse
import shlex
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from speechgauge.cli.display import output_console, print_json, progress_bar, say, show_conclusion
from speechgauge.cli.flags import (
    add_cluster_arguments,
    add_grouping_arguments,
    add_option_arguments,
    add_output_arguments,
    comma_list,
    given_options,
    grouping_columns,
    read_slurm,
)
from speechgauge.cli.input_flags import add_input_arguments, read_sources
from speechgauge.core.errors import OptionError
from speechgauge.core.wording import printable
from speechgauge.inputs.keyword_column import with_keywords_read
from speechgauge.inputs.sources import Sources
from speechgauge.metrics.protocols import PROTOCOLS
from speechgauge.report.error_report import UNITS, report_file, write_errors
from speechgauge.runs.adding import add_metrics, is_run_folder
from speechgauge.runs.folder.layout import WHOLE
from speechgauge.runs.guarding import files_named
from speechgauge.runs.keeping import Conclusion, Destination
from speechgauge.runs.request import Request, read_systems, resolve, score_systems
from speechgauge.runs.run import named_runs
from speechgauge.runs.workers import sharing_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--metrics",
        metavar="A,B",
        help="names, column:NAME or file.py:function; else they follow from the columns",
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
    # Marks a shard that this command started: what it stores is all that is wanted of it.
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    sources, request = _request(arguments, read_sources(arguments))
    codes, systems = [], dict[str, Conclusion]()
    for system, conclusion in _conclusions(sources, request):
        if system and not arguments.json:
            output_console().print("\n" * bool(systems) + printable(system), style="bold underline")
        elif arguments.json and not system:
            print_json(conclusion.result.to_json())
        codes.append(show_conclusion(conclusion, table=not arguments.json))
        systems[system] = conclusion
    if arguments.json and "" not in systems:
        print_json({"systems": {name: own.result.to_json() for name, own in systems.items()}})
    if request.shard.count > 1:
        say(f"These are the scores of shard {request.shard}. `speechgauge merge` joins shards.")
    elif len(folders := [str(own.folder) for own in systems.values() if own.folder]) > 1:
        say(f"To compare the systems: speechgauge compare {shlex.join(folders)}")
    if request.to.details and systems[""].scored.metrics:
        # Standard output holds one JSON object and nothing else.
        stream = sys.stderr if arguments.json else sys.stdout
        path, rate = request.to.error_report, arguments.error_report_rate
        write_errors(systems[""].scored, path, rate, stream)
    return max(codes)


def _conclusions(sources: Sources, request: Request) -> Iterable[tuple[str, Conclusion]]:
    if is_run_folder(sources.manifest):
        if sources != Sources(sources.manifest):
            raise OptionError("A run is scored from its own inputs. Give no others.")
        [earlier] = named_runs([sources.manifest])
        return [("", add_metrics(earlier.in_memory(), request))]
    readings = read_systems(sources, request)
    if "" not in readings and request.to.details:
        raise OptionError("An error report is of one system. Pick it with --system.")
    return score_systems(readings, request)


def _request(arguments: argparse.Namespace, sources: Sources) -> tuple[Sources, Request]:
    if arguments.metrics is not None and not comma_list(arguments.metrics):
        raise OptionError("--metrics names no metric.")
    folder = Path(arguments.output) if arguments.output else None
    sharing = sharing_of(arguments.words, arguments.devices, read_slurm(arguments), folder)
    details = bool(arguments.error_report or arguments.error_report_rate) and not arguments.worker
    options = {"protocol": arguments.protocol, **given_options(arguments)}
    if arguments.keywords is not None:
        if "keywords" in options:
            raise OptionError("Give --keywords or --set keywords, not both.")
        options["keywords"] = arguments.keywords
    metrics, report = comma_list(arguments.metrics), report_file(arguments.error_report)
    inputs = files_named(sources, metrics, options)
    options, keywords = with_keywords_read(options, sources.encoding)
    return replace(sources, keywords=keywords), Request(
        *resolve(metrics, options),
        by=grouping_columns(arguments),
        resample_by=arguments.resample_by,
        to=Destination(folder, arguments.overwrite, details, report, inputs),
        shard=arguments.shard or WHOLE,
        sharing=sharing,
        progress=progress_bar,
        say=say,
    )
