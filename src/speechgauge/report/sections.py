"""What each section of the report shows. The template only lays it out."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.score import Score, key_heading, written
from speechgauge.core.scorer import Key, labelled
from speechgauge.core.signature import method_of
from speechgauge.core.wording import is_defined
from speechgauge.engine.groups import group_names
from speechgauge.report.charts import Axis, histograms, mark
from speechgauge.report.missed_keywords import keyword_tallies
from speechgauge.report.views import View
from speechgauge.runs.run import Run
from speechgauge.tables.model import Table

Section = dict[str, Any]

_MOST_GROUPS, _MOST_UNASKED_GROUPS, _MOST_POINTS = 100, 30, 600
_MOST_KEYWORDS = 200
# As many scores, with their intervals, as fit across a printed page.
_MOST_COLUMNS = 8


def column_bands(table: Table) -> list[list[int]]:
    """The places of its columns, cut into tables that fit. A group stays whole if it can."""
    bands: list[list[int]] = [[]]
    for _, places in table.groups():
        for part in np.array_split(places, math.ceil(len(places) / _MOST_COLUMNS)):
            if len(bands[-1]) + len(part) > _MOST_COLUMNS:
                bands.append([])
            bands[-1] += part.tolist()
    return bands


def score_panels(views: Sequence[View]) -> list[Section]:
    """For each metric, every run that has it."""
    panels = []
    for metric in dict.fromkeys(metric for view in views for metric in view.metrics):
        own = [view for view in views if metric in view.metrics]
        keys = dict.fromkeys(k for v in own for k in (*v.telling(metric), *v.keys[metric]))
        rows = {key: [(v, score) for v in own if (score := v.score(metric, key))] for key in keys}
        signatures: dict[str, list[View]] = {}
        for view in own:
            signatures.setdefault(view.run.signature(metric), []).append(view)
        panels.append(
            {
                "metric": metric,
                "summary": own[0].metrics[metric].scorer_class.summary,
                "plots": [_plot(key, found) for key, found in rows.items() if found],
                "counts": [(view, counts) for view in own if (counts := _counts(view, metric))],
                "signatures": signatures,
                "differ": len({method_of(view.metrics[metric].signature) for view in own}) > 1,
            }
        )
    return panels


def distributions(views: Sequence[View]) -> list[Section]:
    charts = []
    for key in dict.fromkeys(key for view in views for key in view.headlines):
        own = [view for view in views if key in view.item_keys]
        series = [view.items.scores[key.name] for view in own]
        axis, bars = histograms(series)
        medians = [written(key, float(np.nanmedian(values))) for values in series]
        charts.append(
            {"key": key, "axis": axis, "rows": list(zip(own, bars, medians, strict=True))}
        )
    return charts


def group_panels(views: Sequence[View], asked: Sequence[str]) -> list[Section]:
    """By the columns that were asked for, now or when scoring, and by language and speaker."""
    stored = [column for view in views for column in view.run.reporting.by]
    panels = []
    for column in dict.fromkeys(["lang", *asked, *stored, "speaker"]):
        wanted = column in (*asked, *stored, "lang")
        found = {view: groups for view in views if (groups := _groups(view, column, wanted))}
        names = list(dict.fromkeys(name for groups in found.values() for name in groups))
        if len(names) < 2 and column not in (*asked, *stored):
            continue
        plots = []
        for key in dict.fromkeys(key for view in found for key in view.headlines):
            entries = [
                (name, view, groups[name].by_key[key.name])
                for name in names[:_MOST_GROUPS]
                for view, groups in found.items()
                if name in groups and key.name in groups[name].by_key
            ]
            plot = _plot(key, [(view, score) for _, view, score in entries])
            sizes = Counter(name for name, _ in {(name, own.items) for name, _, own in entries})
            for row, (name, _, score) in zip(plot["rows"], entries, strict=True):
                row.update(group=name, count=score.items, sizes_differ=sizes[name] > 1)
            plots.append(plot)
        panels.append({"column": column, "plots": plots, "left_out": len(names[_MOST_GROUPS:])})
    return panels


def keyword_tables(views: Sequence[View]) -> list[Section]:
    """For each run and metric with keywords, those that it got wrong."""
    tables = []
    for view in views:
        for metric in dict.fromkeys(metric for own in view.items.keywords for metric in own):
            tallies = keyword_tallies(own.get(metric) for own in view.items.keywords)
            wrong = [tally for tally in tallies if tally.missed or tally.inserted]
            tables.append(
                {
                    "view": view,
                    "metric": metric,
                    "said": sum(tally.said for tally in tallies),
                    "missed": sum(tally.missed for tally in tallies),
                    "inserted": sum(tally.inserted for tally in tallies),
                    "rows": wrong[:_MOST_KEYWORDS],
                    "left_out": len(wrong[_MOST_KEYWORDS:]),
                }
            )
    return tables


def confusions(views: Sequence[View]) -> list[Section]:
    """Where a metric's details hold each item's label, and the one that it predicted."""
    matrices = []
    for view, label in (
        (v, tag) for v in views for tag in sorted({m.label for m in v.metrics.values()})
    ):
        given, heard = labelled(label, "label"), labelled(label, "predicted")
        pairs = Counter(
            (own[given], own[heard]) for own in view.items.details if given in own and heard in own
        )
        totals = Counter(name for name, _ in pairs.elements())
        names = [*sorted(totals), *sorted({name for _, name in pairs} - set(totals))]
        rows = [(name, totals[name], [pairs[name, to] for to in names]) for name in sorted(totals)]
        if rows:
            matrices.append({"view": view, "label": label, "names": names, "rows": rows})
    return matrices


def tradeoffs(views: Sequence[View]) -> list[Section]:
    """Latency against quality, of the runs and of their items. Unlike units get their own chart."""
    alike: dict[tuple[Key, Key], list[View]] = {}
    for view in views:
        defined = {name for name, score in view.run.by_key.items() if is_defined(score.value)}
        keys = [key for key in view.leading() if key.name in defined]
        lag = next((key for key in keys if key.lag), None)
        # The quality of a translation comes before an error rate.
        quality = sorted((k for k in keys if k.better and not k.lag), key=lambda k: k.better or "")
        if lag and quality:
            alike.setdefault((lag, quality[0]), []).append(view)
    charts = []
    for (across, up), own in alike.items():
        labels = {"across": key_heading(across), "up": up}
        if len(views) > 1:
            runs = _runs_chart(own, across, up)
            charts.append({**labels, "title": "Runs, with 95% intervals", **runs})
        if own := [view for view in own if {across, up} <= set(view.item_keys)]:
            charts.append({**labels, "title": "Items", **_items_chart(own, across, up)})
    return charts


def _counts(view: View, metric: str) -> list[tuple[Key, float]]:
    scores = {score.key: score.value for score in view.run.by_metric[metric]}
    return [
        (key, scores[key]) for key in view.metrics[metric].keys if key.count and scores.get(key)
    ]


def _runs_chart(views: Sequence[View], across: Key, up: Key) -> Section:
    x, y = (
        _plot(key, [(view, view.run.by_key[key.name]) for view in views]) for key in (across, up)
    )
    runs = [(a["view"], a, b) for a, b in zip(x["rows"], y["rows"], strict=True)]
    return {"x": x["axis"], "y": y["axis"], "runs": runs, "clouds": []}


def _items_chart(views: Sequence[View], across: Key, up: Key) -> Section:
    keys = (across, up)
    return cloud_chart({v: np.column_stack([v.items.scores[k.name] for k in keys]) for v in views})


def cloud_chart(points: Mapping[View, Floats], others: Iterable[Floats] = ()) -> Section:
    """From each run's rows of two numbers. The axes leave room for the ``others`` too."""
    defined = [own[np.isfinite(own).all(axis=1)] for own in points.values()]
    clouds = [own[:: 1 + len(own) // _MOST_POINTS].tolist() for own in defined]
    every = [*chain(*clouds), *others]
    x, y = (Axis.around((point[side] for point in every), 0.04) for side in (0, 1))
    placed = [[(x.place(a), y.place(b)) for a, b in cloud] for cloud in clouds]
    return {"x": x, "y": y, "runs": [], "clouds": list(zip(points, placed, strict=True))}


def _groups(view: View, column: str, wanted: bool) -> Mapping[str, Run]:
    run = view.run
    if column not in ("id", *run.corpus.columns):
        return {}
    if not wanted and len(set(group_names(run.corpus, column).values())) > _MOST_UNASKED_GROUPS:
        return {}
    return run.split(column)


def _plot(key: Key, entries: Sequence[tuple[View, Score]]) -> Section:
    """Scores with their intervals, on one axis."""
    axis = Axis.around(value for _, score in entries for value in score.in_unit)
    rows = [
        {
            "view": view,
            "score": score.written,
            "sd": score.written_sd,
            "interval": score.written_interval,
            "mark": mark(axis, *score.in_unit),
        }
        for view, score in entries
    ]
    return {"key": key, "axis": axis, "rows": rows}
