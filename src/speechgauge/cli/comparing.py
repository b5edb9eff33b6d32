"""The flags that ``compare`` and ``report`` share."""

import argparse
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from speechgauge.cli.settings import add_grouping_arguments, comma_list, grouping_columns
from speechgauge.core.options.table import parse_options
from speechgauge.io.run_reading import Run, open_runs
from speechgauge.runner.comparison import Design


def add_comparing_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    parser.add_argument("--names", metavar="A,B", help="else the runs are called by their folders")
    parser.add_argument(
        "--keys", "--metrics", metavar="A,B", help="test only these scores or metrics"
    )
    add_grouping_arguments(parser)
    parser.add_argument("--resamples", metavar="N", help="else 1,000, or 50 for each test")
    parser.add_argument("--seed", metavar="N", help="else the baseline's")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stored runs are many small objects with no cycles, which it would search in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def read_runs(arguments: argparse.Namespace) -> list[Run]:
    return open_runs(arguments.runs, comma_list(arguments.names) or None)


def read_design(arguments: argparse.Namespace, runs: Sequence[Run]) -> Design:
    given = parse_options({"resamples": arguments.resamples, "seed": arguments.seed})
    stored = runs[0].description.reporting
    return Design(
        keys=comma_list(arguments.keys),
        by=grouping_columns(arguments),
        resample_by=arguments.resample_by or stored.resample_by,
        resamples=given.get("resamples"),
        seed=given.get("seed", stored.seed),
    )
