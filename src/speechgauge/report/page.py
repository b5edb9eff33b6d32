"""One HTML page about some runs, which needs no other file and no network."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from speechgauge.core.errors import OptionError, counted
from speechgauge.core.version import __version__
from speechgauge.io.run_reading import Run
from speechgauge.report import sections
from speechgauge.report.alignment import alignment_html
from speechgauge.report.listing import lead_key, listings, texts
from speechgauge.report.players import Players
from speechgauge.report.views import View, unpacked
from speechgauge.report.wording import ARROWS, format_score
from speechgauge.runner.comparison import Design, metrics_with

_WITHOUT_SCRIPT = 10


def report_html(
    runs: Sequence[Run], design: Design, *, title: str, page_folder: Path, audio_bytes: int
) -> str:
    """Audio beyond ``audio_bytes`` is linked by its path from ``page_folder``."""
    for column in filter(None, [*design.by, design.resample_by]):
        if not any(column in ("id", *run.corpus.columns) for run in runs):
            raise OptionError(f"No run has the column {column!r}.")
    views = [View(run, number) for number, run in enumerate(runs)]
    metrics_with(design.keys, [metric for view in views for metric in view.metrics])
    players = Players(page_folder, audio_bytes)
    data = {"runs": listings(views, players), "audio": players.sources}
    environment = Environment(
        loader=PackageLoader("speechgauge.report", "template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(arrows=ARROWS, counted=counted)
    return environment.get_template("page.html").render(
        title=title,
        version=__version__,
        views=views,
        notes=_notes(views),
        panels=sections.score_panels(views),
        differences=sections.differences(views, design),
        distributions=sections.distributions(views),
        groups=sections.group_panels(views, design.by),
        confusions=sections.confusions(views),
        tradeoffs=sections.tradeoffs(views),
        worst=[_worst(view) for view in views],
        players=players,
        # With no "<" in it, no text can end the element that holds the data.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"),
    )


def _notes(views: Sequence[View]) -> dict[str, dict[str, list[View]]]:
    """The runs' warnings by metric, with "" for the rest. Skipped items have their own place."""
    notes: dict[str, dict[str, list[View]]] = {}
    for view in views:
        own = [note for note in view.run.result.get("notes", []) if ": Skipped " not in note]
        if (shard := view.run.description.shard).count > 1:
            own.append(f"This is only shard {shard} of a run.")
        if unit := view.run.description.reporting.resample_by:
            own.append(f"Intervals are resampled by {unit}.")
        for note in own:
            metric = next((name for name in view.metrics if f"{name}: " in note), "")
            text = note.removeprefix(f"{metric}: ")
            notes.setdefault(metric, {}).setdefault(text, []).append(view)
    return notes


def _worst(view: View) -> dict[str, Any]:
    """For a viewer that runs no scripts, such as a mail program."""
    key = lead_key(view)
    items = [
        {
            "id": view.run.corpus.ids[place],
            "score": format_score(float(view.items.scores[key.name][place])),
            "texts": texts(view, place),
            "alignments": [
                alignment_html(unpacked(runs), joint)
                for joint, runs in view.items.alignments[place].values()
            ],
        }
        for key in filter(None, [key])
        for place in view.worst_first(key)[:_WITHOUT_SCRIPT]
    ]
    return {"view": view, "key": key, "rows": items}
