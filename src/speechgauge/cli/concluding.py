"""What ``score`` and ``merge`` share: their flags for the result, and storing and showing it."""

import argparse

from speechgauge.cli.display import print_json, print_result, say
from speechgauge.io.run_format import Reporting
from speechgauge.io.run_writing import RunWriter
from speechgauge.runner.scoring import Scored
from speechgauge.runner.tables import by_metric, scorer_of


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="RUN_DIR", help="keep the run in this folder")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a different run in that folder"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def conclude(
    arguments: argparse.Namespace, scored: Scored, reporting: Reporting, writer: RunWriter | None
) -> int:
    """The scores are shown even if they cannot be stored."""
    result = scored.result(reporting)
    try:
        if writer is not None:
            writer.finish(scored.tables, scored.items_files, result)
    finally:
        if arguments.json:
            print_json(result)
        elif scored.tables:
            print_result(
                [scorer_of(own[0]) for own in by_metric(scored.tables.values()).values()], result
            )
        for note in result["notes"]:
            say(f"note: {note}")
        for name, error in scored.errors.items():
            say(f"error: {name} was not scored. {error}")
    if writer is not None:
        say(f"The run is in {writer.folder}.")
    return 1 if scored.errors else 0
