"""The report's section on the listeners: their means, and where each score parts from them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.comparing.design import Design
from speechgauge.comparing.matching import speech_of
from speechgauge.core.errors import InputError
from speechgauge.core.score import in_unit, key_heading, written
from speechgauge.core.wording import is_defined
from speechgauge.listeners.agreement import Agreement, Matched
from speechgauge.listeners.panel import Panel
from speechgauge.listeners.results import Ratings
from speechgauge.report.charts import Axis, Mark
from speechgauge.report.listing import texts
from speechgauge.report.players import Players
from speechgauge.report.sections import Section, cloud_chart
from speechgauge.report.views import View

_CLIPS_EACH_WAY = 2


def listeners_section(
    panel: Panel, views: Mapping[str, View], design: Design, players: Players
) -> Section:
    """``views`` has each system's first run, and the baseline's comes first."""
    panel = panel.led_by([*views])
    rated = {name: view for name, view in views.items() if name in panel.systems}
    baseline = panel.baseline or next(iter(rated))
    tests = panel.differences([(baseline, name) for name in rated if name != baseline])
    notes = panel.notes
    try:
        if len(set(design.sets)) > 1:
            raise InputError("The ratings are of one test set: give its runs alone.")
        matched = Matched(panel, {name: view.run for name, view in rated.items()}, design.keys)
    except InputError as error:
        matched, notes = None, [*notes, f"The scores are not set against the ratings. {error}"]
    result = Ratings(panel, tests, matched)
    tables = (result.means_table(), result.tests_table(), result.agreement_table())
    return {
        "key": panel.scale.key,
        "tables": [table for table in tables if table.lines],
        "notes": [*notes, *(matched.notes if matched else ())],
        "signature": panel.signature,
        "scores": _scores(matched, rated, design.keys, players) if matched else [],
    }


def _scores(
    matched: Matched, views: Mapping[str, View], asked: Collection[str], players: Players
) -> list[Section]:
    leading = asked or {key.name for view in views.values() for key in view.headlines}
    return [
        {
            "key": clips.key,
            "chart": _chart(matched.panel, clips, systems, views),
            "clips": _disagreements(matched, clips, views, players),
        }
        for clips, systems in matched.agreements
        if clips.key.name in leading and is_defined(clips.spearman)
    ]


def _chart(
    panel: Panel, clips: Agreement, systems: Agreement, views: Mapping[str, View]
) -> Section:
    """A small point for each clip, and a named one for each system."""
    by_clip, by_system = (
        np.column_stack([in_unit(own.key, own.scores), own.ratings]) for own in (clips, systems)
    )
    names = np.array([system for system, _ in clips.points])
    clouds = {view: by_clip[names == name] for name, view in views.items() if name in names}
    chart = cloud_chart(clouds, by_system)

    def point(axis: Axis, value: float) -> Section:
        return {"mark": Mark(*[axis.place(value)] * 3), "score": f"{value:.3g}"}

    less = f", less that of {panel.baseline}" if panel.baseline else ""
    return {
        **chart,
        "title": f"Spearman's correlation is {clips.spearman:.2f} by clip",
        "across": key_heading(clips.key) + less,
        "up": panel.scale.key,
        "note": "A system's point is of its clips that were both rated and scored.",
        "runs": [
            (views[name], point(chart["x"], x), point(chart["y"], y))
            for (name, _), (x, y) in zip(systems.points, by_system.tolist(), strict=True)
        ],
    }


def _disagreements(
    matched: Matched, clips: Agreement, views: Mapping[str, View], players: Players
) -> list[Section]:
    """Those that the score ranks furthest above the listeners' rank, and furthest below."""
    from scipy.stats import rankdata

    key = clips.key
    rises = key.better == "higher" if key.better else clips.spearman >= 0
    by_score = rankdata(clips.scores if rises else -clips.scores)
    gaps = by_score - rankdata(clips.ratings)
    order = np.argsort(-gaps, kind="stable").tolist()
    over = [at for at in order[:_CLIPS_EACH_WAY] if gaps[at] > 0]
    under = [at for at in order[::-1][:_CLIPS_EACH_WAY] if gaps[at] < 0]
    found = []
    for at in (*over, *under):
        system, item = clips.points[at]
        heard = [name for name in (system, matched.panel.baseline) if name]
        said = dict(texts(views[system], matched.places[system][item]))
        found.append(
            {
                "item": item,
                "text": said.get("script", ""),
                "liked_by": "score" if gaps[at] > 0 else "listeners",
                "score": written(key, float(in_unit(key, clips.scores[at]))),
                "rating": f"{clips.ratings[at]:.3g}",
                "players": [
                    (views[name], _player(views[name], matched.places[name][item], players))
                    for name in heard
                ],
            }
        )
    return found


def _player(view: View, place: int, players: Players) -> int | str:
    cells: Sequence[Any] = speech_of(view.run.corpus)
    return players.player(cells[place], embed=players.room > 0) if cells else "has no audio"
