"""The flags of ``speechgauge score`` that ask for a report of the errors."""

import argparse
import sys
from collections.abc import Sequence

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import OptionError, counted
from speechgauge.core.measurements import Measurements
from speechgauge.io.text_files import as_path
from speechgauge.report.errors_tally import AlignedUtterance
from speechgauge.report.errors_text import error_report
from speechgauge.text.alignment import JOINTS, Alignment

# The first that a metric gives is the one reported.
_UNITS = {"mer": "mixed units", "wer": "words", "cer": "characters"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--error-report",
        metavar="F",
        help="write totals, speakers, confusions and REF/HYP alignments as text; - prints them",
    )
    parser.add_argument(
        "--error-report-rate",
        choices=tuple(_UNITS),
        help="the rate to report on; else the first of these that is scored",
    )


def wanted(arguments: argparse.Namespace) -> bool:
    return bool(arguments.error_report or arguments.error_report_rate)


def write(arguments: argparse.Namespace, corpus: Corpus, tables: Sequence[Measurements]) -> None:
    if not wanted(arguments):
        return
    rates = [arguments.error_report_rate] if arguments.error_report_rate else list(_UNITS)
    speakers = dict(zip(corpus.ids, corpus.columns.get("speaker", ()), strict=False))
    reports = []
    for table in tables:
        if rate := next((rate for rate in rates if f"{rate}_alignment" in table.details), None):
            reports.append(_report(table, rate, speakers))
    if not reports:
        raise OptionError(
            f"There is no error report, as nothing was aligned for {' or '.join(rates)}. It needs "
            "the metric error_rate or cer_consistency; the option error_rates adds a rate."
        )
    text = "\n".join(reports)
    if arguments.error_report in (None, "-"):
        # Standard output holds one JSON object and nothing else.
        (sys.stderr if arguments.json else sys.stdout).write(f"\n{text}\n")
    else:
        path = as_path(arguments.error_report)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _report(table: Measurements, rate: str, speakers: dict[str, object]) -> str:
    utterances = [
        AlignedUtterance(item, _name(speakers.get(item)), Alignment.from_json(runs, JOINTS[rate]))
        for item, runs in zip(table.ids, table.details[f"{rate}_alignment"], strict=True)
        if item not in table.skipped
    ]
    heading = [f"Errors in {_UNITS[rate]}", table.signature]
    if table.skipped:
        heading.append(f"Left out: {counted(len(table.skipped), 'skipped item')}.")
    return "\n".join([*heading, "", error_report(utterances, _UNITS[rate])])


def _name(speaker: object) -> str:
    return "" if speaker is None or isinstance(speaker, Exception) else str(speaker)
