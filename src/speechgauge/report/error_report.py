"""A run's errors as text, for ``--error-report``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import OptionError, counted
from speechgauge.core.files import write_output
from speechgauge.core.measurements import Measurements
from speechgauge.core.wording import escaped
from speechgauge.engine.groups import NO_VALUE, group_name
from speechgauge.report.errors import AlignedUtterance, error_report
from speechgauge.report.missed_keywords import Outcomes, keyword_facts, keyword_tallies
from speechgauge.runs.guarding import ERROR_REPORT_START
from speechgauge.runs.request import ErrorReport
from speechgauge.runs.run import Run
from speechgauge.text.alignment import JOINTS, Alignment

# The first that a metric gives is the one reported.
UNITS = {"mer": "mixed units", "wer": "words", "cer": "characters"}


def asked_report(place: str | Path | None, rate: str | None) -> ErrorReport | None:
    """From the two flags. The place - stands for the terminal."""
    if not (place or rate):
        return None
    return ErrorReport(Path(place).expanduser() if place and place != "-" else None, rate)


def write_errors(run: Run, asked: ErrorReport, stream: TextIO) -> None:
    """To its file, or else to ``stream``."""
    path, rates, reports = asked.path, [asked.rate] if asked.rate else list(UNITS), []
    for table in run.tables.values():
        if found := next((own for own in rates if f"{own}_alignment" in table.details), None):
            reports.append(_report(table, found, run.corpus))
    if not reports:
        raise OptionError(
            f"There is no error report, as nothing was aligned for {' or '.join(rates)}. It needs "
            "the metric error_rate or cer_consistency; the option error_rates adds a rate."
        )
    text = escaped("\n".join(reports))
    if path is None:
        stream.write(f"\n{text}\n")
    else:
        write_output(path, text)


def _report(table: Measurements, rate: str, corpus: Corpus) -> str:
    speakers = dict(zip(corpus.ids, corpus.columns.get("speaker", ()), strict=False))
    outcomes = dict(zip(table.ids, table.details.get("keywords", ()), strict=False))
    utterances = [
        AlignedUtterance(
            corpus.name(item),
            _name(speakers.get(item)),
            Alignment.from_json(runs, JOINTS[rate]),
            _forgiven(runs) | _keywords(outcomes.get(item)),
        )
        for item, runs in zip(table.ids, table.details[f"{rate}_alignment"], strict=True)
        if item not in table.skipped
    ]
    heading = [ERROR_REPORT_START + UNITS[rate] + (f" ({table.label})" if table.label else "")]
    heading.append(table.signature)
    if table.skipped:
        heading.append(f"Left out: {counted(len(table.skipped), 'skipped item')}.")
    report = error_report(utterances, UNITS[rate], keyword_tallies(outcomes.values()))
    return "\n".join([*heading, "", report])


def _keywords(outcomes: Outcomes | None) -> dict[str, str]:
    return {label.capitalize(): text for label, text in keyword_facts(outcomes).items()}


def _forgiven(runs: Sequence[Mapping[str, str]]) -> dict[str, str]:
    own = [f"{r['reference']} = {r['written']} ({r['forgiven']})" for r in runs if "forgiven" in r]
    return {"Forgiven": ", ".join(own)} if own else {}


def _name(speaker: object) -> str:
    return "" if (name := group_name(speaker)) == NO_VALUE else name
