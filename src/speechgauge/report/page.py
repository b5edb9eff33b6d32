"""One HTML page about some runs, which needs no other file and no network."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from speechgauge.comparing.design import Design
from speechgauge.comparing.headings import asked_scores
from speechgauge.core.errors import OptionError, counted
from speechgauge.core.files import write_output
from speechgauge.core.score import key_heading, written
from speechgauge.core.scorer import Note
from speechgauge.core.version import __version__
from speechgauge.engine.notes import how_made
from speechgauge.engine.units import named_columns
from speechgauge.listeners.panel import Panel
from speechgauge.listeners.table_column import with_ratings
from speechgauge.report import sections, sentences, verdicts
from speechgauge.report.alignment import alignment_html
from speechgauge.report.cautions import Notes, unlike_the_summary
from speechgauge.report.listeners import listeners_section
from speechgauge.report.listing import alignments, lead_key, listings, texts, wrong_keywords
from speechgauge.report.players import Players
from speechgauge.report.timelines import slowest_items
from speechgauge.report.views import View, unpacked, views_of
from speechgauge.runs.guarding import guard_output
from speechgauge.runs.run import Run

TITLE, AUDIO_MB = "Evaluation report", 12
_WITHOUT_SCRIPT = 10


def write_page(
    runs: Sequence[Run],
    design: Design,
    path: Path,
    title: str,
    audio_mb: float,
    panels: Sequence[Panel],
) -> None:
    """Audio beyond ``audio_mb`` is linked by its path from the page."""
    guard_output(path, runs, [panel.answers.path for panel in panels])
    for column in [*design.by, *named_columns(design.resample_by)]:
        if not any(column in ("id", *run.corpus.columns) for run in runs):
            raise OptionError(f"No run has the column {column!r}.")
    views = views_of([_as_asked(run, design) for run in runs], design.names)
    metrics = [metric for view in views for metric in view.metrics.values()]
    design = replace(design, keys=asked_scores(design.keys, metrics))
    compared = verdicts.compare_views(views, design)
    players = Players(path.parent, round(audio_mb * 10**6))
    table = with_ratings(compared.table, panels, design)
    rated = [*zip(panels, table.rankings[len(compared.table.rankings) :], strict=True)]
    # Before the other items, so that these few clips find room in the page.
    listeners = [listeners_section(own, compared.systems, design, players) for own in panels]
    data = {"runs": listings(views, compared.baselines, players), "audio": players.sources}
    environment = Environment(
        loader=PackageLoader("speechgauge.report", "template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(heading=key_heading, counted=counted)
    page = environment.get_template("page.html").render(
        title=title,
        version=__version__,
        views=views,
        notes=_notes(views, compared),
        panels=sections.score_panels(views),
        compared=compared,
        table=table.tables("report")[0],
        bands=sections.column_bands(table.tables("report")[0]),
        listeners=listeners,
        sentences=sentences.sentences(compared),
        leads=sentences.lead_sentences(compared, rated),
        differences=sentences.difference_tables(compared),
        distributions=sections.distributions(views),
        groups=sections.group_panels(views, design.by),
        keywords=sections.keyword_tables(views),
        confusions=sections.confusions(views),
        tradeoffs=sections.tradeoffs(views),
        slowest=slowest_items(views),
        worst=[_worst(view) for view in views],
        players=players,
        # With no "<" in it, no text can end the element that holds the data.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"),
    )
    write_output(path, page)


def _as_asked(run: Run, design: Design) -> Run:
    """Its own intervals then draw what the tests do, if it has the columns."""
    columns = named_columns(design.resample_by)
    if not design.resample_by or any(column not in run.corpus.columns for column in columns):
        return run
    return replace(run, reporting=replace(run.reporting, resample_by=tuple(design.resample_by)))


def _notes(views: Sequence[View], compared: verdicts.Compared) -> dict[str, Notes]:
    """The runs' warnings by metric, with "" for the rest. Skipped items have their own place."""
    notes: dict[str, Notes] = {}
    for metric, text, view in unlike_the_summary(compared):
        notes.setdefault(metric, {}).setdefault(text, []).append(view)
    for view in views:
        own = [note for note in view.run.remarks if not note.lists_skipped]
        if (shard := view.run.shard).count > 1:
            own.append(Note(f"This is only shard {shard} of a run."))
        own += map(Note, how_made(view.run.shown()))
        for note in own:
            text = str(replace(note, metric=""))
            notes.setdefault(note.metric, {}).setdefault(text, []).append(view)
    return notes


def _worst(view: View) -> dict[str, Any]:
    """For a viewer that runs no scripts, such as a mail program."""
    key = lead_key(view)
    items = [
        {
            "id": view.run.corpus.name(view.run.corpus.ids[place]),
            "score": written(key, float(view.items.scores[key.name][place])),
            "texts": [*texts(view, place), *wrong_keywords(view, place)],
            "alignments": [
                (label, alignment_html(unpacked(runs), joint))
                for label, joint, runs in alignments(view, place)
            ],
        }
        for key in filter(None, [key])
        for place in view.worst_first(key)[:_WITHOUT_SCRIPT]
    ]
    return {"view": view, "key": key, "rows": items}
