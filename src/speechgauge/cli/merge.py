"""``speechgauge merge``."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from speechgauge.cli.display import print_json, show_run
from speechgauge.cli.flags import (
    add_grouping_arguments,
    add_output_arguments,
    add_scorer_argument,
    columns_in,
    import_scorers,
)
from speechgauge.core.errors import OptionError
from speechgauge.runs.folder.claiming import locked
from speechgauge.runs.merging import keep_merged, merge
from speechgauge.runs.opening import open_folder
from speechgauge.runs.work import grouped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the folder of every shard")
    add_grouping_arguments(parser)
    add_output_arguments(parser)
    add_scorer_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    import_scorers(arguments)
    paths = [Path(folder) for folder in arguments.runs]
    folder = Path(arguments.output) if arguments.output else None
    is_in_place = folder is not None and folder.resolve() in [path.resolve() for path in paths]
    if is_in_place and paths[1:]:
        raise OptionError(f"{folder} is one of the shards. Choose another --output.")
    # A run that is read is locked first. Any other folder is made only once the shards are sound.
    with ExitStack() as stack:
        if folder and is_in_place and folder.exists():
            stack.enter_context(locked(folder))
        merged = merge([open_folder(path) for path in paths])
        by, units = columns_in(arguments.by), columns_in(arguments.resample_by)
        reporting = grouped(merged.reporting, merged.corpus, by, units)
        if folder and not is_in_place:
            stack.enter_context(locked(folder))
        merged = keep_merged(merged, folder, overwrite=arguments.overwrite, reporting=reporting)
    if arguments.json:
        print_json(merged.document)
    return show_run(merged, table=not arguments.json, full=arguments.full)
