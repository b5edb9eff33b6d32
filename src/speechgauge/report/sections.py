"""What each section of the report shows. The template only lays it out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from speechgauge.core.errors import InputError
from speechgauge.core.scorer import Key
from speechgauge.metrics.registry import scorer_class
from speechgauge.report.charts import Axis, histograms, mark
from speechgauge.report.formats import cells
from speechgauge.report.views import View
from speechgauge.report.wording import format_interval, format_score, is_defined
from speechgauge.runner.comparison import Design, compare_pairings
from speechgauge.runner.pairing import Pairing, pair_up
from speechgauge.runner.results import breakdown
from speechgauge.runner.tables import group_names

Section = dict[str, Any]

_MOST_GROUPS, _MOST_UNASKED_GROUPS, _MOST_POINTS = 100, 30, 600
_LATENCIES = ("long_yaal", "yaal", "laal", "stream_laal", "al", "start_offset")
_QUALITIES = ("long_bleu", "bleu", "asr_bleu", "comet", "chrf", "bleurt", "wer", "cer")


def score_panels(views: Sequence[View]) -> list[Section]:
    """For each metric, every run that has it."""
    panels = []
    for metric in dict.fromkeys(metric for view in views for metric in view.metrics):
        own = [view for view in views if metric in view.metrics]
        scorer = scorer_class(metric)
        rows = {key: [(v, v.scores) for v in own if key.name in v.scores] for key in scorer.keys}
        signatures: dict[str, list[View]] = {}
        for view in own:
            signatures.setdefault(view.scores[f"{metric}_signature"], []).append(view)
        panels.append(
            {
                "metric": metric,
                "summary": scorer.summary,
                "plots": [
                    _plot(key, found) for key, found in rows.items() if found and not key.count
                ],
                "counts": [
                    (view, counts)
                    for view in own
                    if (
                        counts := [
                            (k, view.scores[k.name])
                            for k in scorer.keys
                            if k.count and view.scores.get(k.name)
                        ]
                    )
                ],
                "signatures": signatures,
            }
        )
    return panels


def differences(views: Sequence[View], design: Design) -> Section:
    """Each run against the first earlier one that measures the same thing."""
    pairings: list[Pairing] = []
    refusals: dict[str, None] = {}
    baselines: dict[str, list[View]] = {}
    for view, metric in [(own, metric) for own in views for metric in own.metrics]:
        causes = []
        for baseline in baselines.setdefault(metric, []):
            try:
                pairing = pair_up(baseline.run, view.run, metric, common_items=True)
            except InputError as error:
                causes.append(str(error).splitlines()[0])
                continue
            pairings.append(pairing)
            break
        else:
            baselines[metric].append(view)
            refusals.update(dict.fromkeys(causes[:1]))
    column = design.resample_by
    if column and not all(column in ("id", *p.baseline.corpus.columns) for p in pairings):
        design = replace(design, resample_by=None)
    comparison = compare_pairings(pairings, replace(design, by=()))
    colours = {view.name: view.colour for view in views}
    reach: dict[str, float] = {}
    for found in comparison.differences:
        sizes = map(abs, filter(is_defined, (found.difference, found.low, found.high)))
        reach[found.key] = max([reach.get(found.key, 0), *sizes])
    rows = [
        {
            **row,
            "colours": (colours[found.baseline], colours[found.system]),
            "mark": mark(
                Axis.around([-reach[found.key], reach[found.key]]),
                found.difference,
                found.low,
                found.high,
            ),
        }
        for found, row in zip(comparison.differences, cells(comparison), strict=True)
    ]
    return {
        "rows": rows,
        "method": comparison.method,
        "notes": comparison.notes,
        "refusals": list(refusals),
    }


def distributions(views: Sequence[View]) -> list[Section]:
    charts = []
    for key in dict.fromkeys(key for view in views for key in view.headlines):
        own = [view for view in views if key in view.item_keys]
        series = [view.items.scores[key.name] for view in own]
        axis, bars = histograms(series)
        medians = [format_score(float(np.nanmedian(values))) for values in series]
        charts.append(
            {"key": key, "axis": axis, "rows": list(zip(own, bars, medians, strict=True))}
        )
    return charts


def group_panels(views: Sequence[View], asked: Sequence[str]) -> list[Section]:
    """By the columns that were asked for, now or when scoring, and by language and speaker."""
    stored = [column for view in views for column in view.run.result.get("groups", {})]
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
                (name, view, groups[name])
                for name in names[:_MOST_GROUPS]
                for view, groups in found.items()
                if name in groups and key.name in groups[name]["scores"]
            ]
            plot = _plot(key, [(view, group["scores"]) for _, view, group in entries])
            for row, (name, _, group) in zip(plot["rows"], entries, strict=True):
                row.update(group=name, count=group["items"])
            plots.append(plot)
        panels.append({"column": column, "plots": plots, "left_out": len(names[_MOST_GROUPS:])})
    return panels


def confusions(views: Sequence[View]) -> list[Section]:
    matrices = []
    for view in (view for view in views if "emotion2vec_sim" in view.metrics):
        pairs = Counter(
            (own["label"], own["predicted"])
            for own in view.items.details
            if "label" in own and "predicted" in own
        )
        totals = Counter(label for label, _ in pairs.elements())
        names = [*sorted(totals), *sorted({heard for _, heard in pairs} - set(totals))]
        rows = [(name, totals[name], [pairs[name, to] for to in names]) for name in sorted(totals)]
        if rows:
            matrices.append({"view": view, "names": names, "rows": rows})
    return matrices


def tradeoffs(views: Sequence[View]) -> list[Section]:
    """Latency against quality, of the runs and of their items. Unlike units get their own chart."""
    alike: dict[tuple[Key, Key, str], list[View]] = {}
    for view in (view for view in views if "simul_latency" in view.metrics):
        keys = {
            key.name: key
            for metric in view.metrics
            for key in view.keys(metric)
            if is_defined(view.scores.get(key.name))
        }
        latency, quality = ([keys[n] for n in own if n in keys] for own in (_LATENCIES, _QUALITIES))
        if latency and quality:
            in_words = "|source:text" in view.scores["simul_latency_signature"]
            unit = "source words" if in_words else "ms"
            alike.setdefault((latency[0], quality[0], unit), []).append(view)
    charts = []
    for (across, up, unit), own in alike.items():
        labels = {"across": f"{across.name} ({unit})", "up": up}
        charts.append(
            {**labels, "title": "Runs, with 95% intervals", **_runs_chart(own, across, up)}
        )
        if own := [view for view in own if {across, up} <= set(view.item_keys)]:
            charts.append({**labels, "title": "Items", **_items_chart(own, across, up)})
    return charts


def _runs_chart(views: Sequence[View], across: Key, up: Key) -> Section:
    x, y = (_plot(key, [(view, view.scores) for view in views]) for key in (across, up))
    runs = [(a["view"], a, b) for a, b in zip(x["rows"], y["rows"], strict=True)]
    return {"x": x["axis"], "y": y["axis"], "runs": runs, "clouds": []}


def _items_chart(views: Sequence[View], across: Key, up: Key) -> Section:
    clouds = []
    for view in views:
        points = np.column_stack([view.items.scores[key.name] for key in (across, up)])
        points = points[np.isfinite(points).all(axis=1)]
        clouds.append(points[:: 1 + len(points) // _MOST_POINTS].tolist())
    x, y = (Axis.around((p[side] for cloud in clouds for p in cloud), 0.04) for side in (0, 1))
    placed = [[(x.place(a), y.place(b)) for a, b in cloud] for cloud in clouds]
    return {"x": x, "y": y, "runs": [], "clouds": list(zip(views, placed, strict=True))}


def _groups(view: View, column: str, wanted: bool) -> Mapping[str, Any]:
    run = view.run
    stored = {"lang": run.result.get("languages"), **run.result.get("groups", {})}
    if stored.get(column):
        return stored[column]
    if column not in ("id", *run.corpus.columns):
        return {}
    if not wanted and len(set(group_names(run.corpus, column).values())) > _MOST_UNASKED_GROUPS:
        return {}
    return breakdown(run.corpus, list(run.tables.values()), column, run.description.reporting)


def _plot(key: Key, entries: Sequence[tuple[View, Mapping[str, Any]]]) -> Section:
    """Scores with their intervals, on one axis."""
    triples = [[s.get(key.name + end) for end in ("", "_low", "_high")] for _, s in entries]
    axis = Axis.around(value for triple in triples for value in triple)
    rows = [
        {
            "view": view,
            "score": format_score(triple[0]),
            "interval": format_interval(scores, key.name),
            "mark": mark(axis, *triple),
        }
        for (view, scores), triple in zip(entries, triples, strict=True)
    ]
    return {"key": key, "axis": axis, "rows": rows}
