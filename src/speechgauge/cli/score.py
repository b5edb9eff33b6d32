"""``speechgauge score``."""

import argparse
from typing import Any

from speechgauge.cli import error_report
from speechgauge.cli.choosing import choose_metrics
from speechgauge.cli.display import print_json, print_scores, progress_bar, say
from speechgauge.cli.settings import add_option_arguments, read_options
from speechgauge.cli.sources.request import Request
from speechgauge.cli.sources.table import add_input_arguments, read_request
from speechgauge.core.errors import InputError, ModelError, OptionError
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.job import Job, ReadColumns
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--metrics", metavar="A,B", help="else they follow from the columns")
    add_option_arguments(parser)
    error_report.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    given = read_options(arguments)
    request = read_request(arguments, given)
    corpus, options = request.corpus, {"confidence": True, **request.options, **given}
    if not len(corpus):
        raise InputError("There are no items to score.")
    read: ReadColumns = {}
    names = _metric_names(arguments.metrics, request)
    jobs = [Job(scorer_class(name), corpus, options, read) for name in names]
    positions = range(len(corpus))
    with progress_bar("Checking", len(positions)) as progress:
        check_all(jobs, positions, progress)
    failures: dict[Job, ModelError] = {}
    with progress_bar("Scoring", len(positions)) as progress:
        tables = measure_all(jobs, positions, progress, failures)

    scores: dict[str, Any] = {}
    notes: list[str] = []
    for job, table in tables.items():
        summary = summarise(job.scorer, table, job.scorer.options)
        scores.update(summary.scores)
        notes += summary.notes
    errors = {job.scorer.name: str(error) for job, error in failures.items()}
    if arguments.json:
        print_json({"scores": scores, "items": len(corpus), "notes": notes, "errors": errors})
    elif tables:
        print_scores([job.scorer for job in tables], scores)
    for note in notes:
        say(f"note: {note}")
    for name, error in errors.items():
        say(f"error: {name} was not scored. {error}")
    return 1 if errors else 0


def _metric_names(named: str | None, request: Request) -> list[str]:
    if named is not None:
        names = list(dict.fromkeys(name.strip() for name in named.split(",") if name.strip()))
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
