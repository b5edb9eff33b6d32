"""``speechgauge merge``."""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from speechgauge.cli.display import print_json, show_conclusion
from speechgauge.cli.flags import add_grouping_arguments, add_output_arguments, grouping_columns
from speechgauge.core.errors import OptionError
from speechgauge.runs.folder.claiming import locked
from speechgauge.runs.folder.reading import Folder
from speechgauge.runs.keeping import Destination, conclude_merged
from speechgauge.runs.merging import merge
from speechgauge.runs.request import grouped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the folder of every shard")
    add_grouping_arguments(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = [Path(folder) for folder in arguments.runs]
    folder = Path(arguments.output) if arguments.output else None
    is_in_place = folder is not None and folder.resolve() in [path.resolve() for path in paths]
    if is_in_place and paths[1:]:
        raise OptionError(f"{folder} is one of the shards. Choose another --output.")
    # A run that is read is locked first. Any other folder is made only once the shards are sound.
    with ExitStack() as stack:
        if folder and is_in_place and folder.exists():
            stack.enter_context(locked(folder))
        merged = merge([Folder(path) for path in paths])
        by, stored = grouping_columns(arguments), merged.description.reporting
        reporting = grouped(stored, merged.corpus, by, arguments.resample_by)
        merged = replace(merged, description=replace(merged.description, reporting=reporting))
        if folder and not is_in_place:
            stack.enter_context(locked(folder))
        conclusion = conclude_merged(merged, Destination(folder, arguments.overwrite))
    if arguments.json:
        print_json(conclusion.result.to_json())
    return show_conclusion(conclusion, table=not arguments.json)
