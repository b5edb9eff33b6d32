"""``speechgauge merge``."""

import argparse
from dataclasses import replace
from pathlib import Path

from speechgauge.cli.concluding import add_output_arguments, conclude
from speechgauge.cli.settings import add_grouping_arguments, grouping_columns
from speechgauge.core.errors import OptionError
from speechgauge.io.run_reading import open_run
from speechgauge.io.run_writing import RunWriter
from speechgauge.runner.merging import merge
from speechgauge.runner.tables import cluster_names, group_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the folder of every shard")
    add_grouping_arguments(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    shards = [open_run(Path(folder)) for folder in arguments.runs]
    description, scored = merge(shards)
    reporting = replace(
        description.reporting,
        by=grouping_columns(arguments) or description.reporting.by,
        resample_by=arguments.resample_by or description.reporting.resample_by,
    )
    for column in reporting.by:
        group_names(scored.corpus, column)
    cluster_names(scored.corpus, reporting.resample_by)
    writer = None
    if arguments.output:
        folder = Path(arguments.output)
        if len(shards) > 1 and any(folder.resolve() == run.folder.resolve() for run in shards):
            raise OptionError(f"{folder} is one of the shards. Choose another --output.")
        description = replace(description, reporting=reporting)
        writer = RunWriter(folder, description, scored.corpus, overwrite=arguments.overwrite)
    return conclude(arguments, scored, reporting, writer)
