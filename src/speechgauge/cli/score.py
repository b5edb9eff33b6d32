"""``speechgauge score``."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from speechgauge.cli import error_report
from speechgauge.cli.choosing import choose_metrics
from speechgauge.cli.cluster import add_cluster_arguments, check_cluster_arguments
from speechgauge.cli.concluding import add_output_arguments, conclude
from speechgauge.cli.display import progress_bar, say
from speechgauge.cli.settings import (
    add_grouping_arguments,
    add_option_arguments,
    comma_list,
    grouping_columns,
    read_options,
)
from speechgauge.cli.sharing import already_scored, score_in_shards
from speechgauge.cli.sources.request import Request
from speechgauge.cli.sources.table import add_input_arguments, read_request
from speechgauge.core.errors import InputError, OptionError, counted
from speechgauge.core.options.table import with_defaults
from speechgauge.io.run_format import Reporting
from speechgauge.io.run_shard import WHOLE
from speechgauge.io.run_writing import RunWriter
from speechgauge.runner.merging import merge
from speechgauge.runner.plan import Plan
from speechgauge.runner.scoring import Scored, measure, open_folder, reporting_of, stored_tables
from speechgauge.runner.tables import cluster_names, group_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--metrics", metavar="A,B", help="else they follow from the columns")
    add_option_arguments(parser)
    add_grouping_arguments(parser)
    add_output_arguments(parser)
    error_report.add_arguments(parser)
    add_cluster_arguments(parser).add_argument(
        "--devices", metavar="A,B", help="one process for each, such as 0,1 or cpu,cpu or all"
    )
    # Marks a shard that this command started: what it stores is all that is wanted of it.
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    check_cluster_arguments(arguments)
    if arguments.slurm and not arguments.output:
        raise OptionError("--slurm needs --output, a folder that all the nodes can reach.")
    plan, reporting = _plan(arguments)
    folder = Path(arguments.output) if arguments.output else None
    if not (arguments.slurm or arguments.devices) or (
        folder and already_scored(folder, plan, reporting, overwrite=arguments.overwrite)
    ):
        return _conclude(arguments, plan, reporting, *_score_here(arguments, plan, reporting))
    with tempfile.TemporaryDirectory(prefix="speechgauge-") as scratch:
        shards = score_in_shards(arguments, folder or Path(scratch), plan, reporting)
        if not shards:
            return _conclude(arguments, plan, reporting, Scored(plan.corpus, {}, plan.errors), None)
        description, scored = merge(shards, reporting)
        writer = None
        if folder:
            writer = RunWriter(folder, description, scored.corpus, overwrite=arguments.overwrite)
        return _conclude(arguments, plan, reporting, scored, writer)


def _plan(arguments: argparse.Namespace) -> tuple[Plan, Reporting]:
    given = read_options(arguments)
    request = read_request(arguments, given)
    options = with_defaults({"confidence": True, **request.options, **given})
    if not len(request.corpus):
        raise InputError("There are no items to score.")
    reporting = replace(
        reporting_of(options),
        by=grouping_columns(arguments),
        resample_by=arguments.resample_by,
    )
    if arguments.output or error_report.wanted(arguments):
        options["per_item"] = True
    if arguments.slurm:
        # This process only finds the models, and a login node has no GPU.
        options["device"] = "cpu"
    plan = Plan(request.corpus, _metric_names(arguments.metrics, request), options)
    for column in reporting.by:
        group_names(plan.corpus, column)
    cluster_names(plan.corpus, reporting.resample_by)
    return plan, reporting


def _score_here(
    arguments: argparse.Namespace, plan: Plan, reporting: Reporting
) -> tuple[Scored, RunWriter | None]:
    shard = arguments.shard or WHOLE
    total = len(shard.positions(len(plan.corpus)))
    with progress_bar("Checking", total) as advance:
        plan.check(shard, advance)
    writer, stored = None, {}
    if arguments.output and plan.headers():
        folder = Path(arguments.output)
        writer = open_folder(folder, plan, shard, reporting, overwrite=arguments.overwrite)
        stored = stored_tables(plan, writer, reporting)
        if rows := sum(map(len, stored.values())):
            wanted = counted(total * len(plan.metrics), "row")
            say(f"Resuming: {folder} already holds {rows:,} of {wanted}.")
    with progress_bar("Scoring", total) as advance:
        return measure(plan, shard, stored, writer, advance), writer


def _conclude(
    arguments: argparse.Namespace,
    plan: Plan,
    reporting: Reporting,
    scored: Scored,
    writer: RunWriter | None,
) -> int:
    # Read now: finishing the folder moves the files that hold the details.
    wanted = error_report.wanted(arguments) and not arguments.worker
    detailed = scored.detailed_tables() if wanted else []
    code = conclude(arguments, scored, reporting, writer)
    if arguments.shard and arguments.shard.count > 1:
        say(f"These are the scores of shard {arguments.shard}. `speechgauge merge` joins shards.")
    if detailed:
        error_report.write(arguments, scored.corpus if arguments.shard else plan.corpus, detailed)
    return code


def _metric_names(named: str | None, request: Request) -> list[str]:
    if named is not None:
        names = list(dict.fromkeys(comma_list(named)))
        if not names:
            raise OptionError("--metrics names no metric.")
        return names
    names, others = (
        (list(request.metrics), []) if request.metrics else choose_metrics(request.corpus)
    )
    say(f"Picked from the columns: {', '.join(names)}.")
    if others:
        say(f"--metrics could also name: {', '.join(others)}.")
    return names
