"""From a run's tables to its result: scores overall, by language and by group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import counted
from speechgauge.core.measurements import Measurements
from speechgauge.core.statistics import Bounds, percentile_interval
from speechgauge.io.run_format import Reporting
from speechgauge.runner.significance import expanded_interval
from speechgauge.runner.summary import Summary, summarise
from speechgauge.runner.tables import (
    across_languages,
    by_metric,
    cluster_names,
    count_keys,
    group_names,
    resample,
    scorer_of,
    split,
)

Clusters = Mapping[str, str] | None

_ENOUGH_CLUSTERS = 10


def build_result(
    corpus: Corpus, tables: Sequence[Measurements], reporting: Reporting, errors: Mapping[str, str]
) -> dict[str, Any]:
    """The object that ``--json`` prints and ``scores.json`` holds."""
    clusters = cluster_names(corpus, reporting.resample_by)
    summary = _summarise_all(tables, corpus.ids, reporting, clusters)
    result: dict[str, Any] = {"scores": summary.scores, "items": len(corpus)}
    notes = summary.notes
    if "lang" in corpus.columns:
        languages = set(corpus.columns["lang"])
        result["languages"] = (
            {languages.pop(): {"items": len(corpus), "scores": _without_lists(summary.scores)}}
            if len(languages) == 1
            else breakdown(corpus, tables, "lang", reporting, signed=True)
        )
    if reporting.by:
        result["groups"] = {by: breakdown(corpus, tables, by, reporting) for by in reporting.by}
    if (
        clusters
        and reporting.confidence
        and (units := len(set(clusters.values()))) < _ENOUGH_CLUSTERS
    ):
        notes.append(
            f"The intervals rest on {counted(units, 'value')} of {reporting.resample_by}, "
            f"and are too narrow with fewer than about {_ENOUGH_CLUSTERS}."
        )
    return {**result, "notes": notes, "errors": dict(errors)}


def breakdown(
    corpus: Corpus,
    tables: Sequence[Measurements],
    column: str,
    reporting: Reporting,
    *,
    signed: bool = False,
) -> dict[str, dict[str, Any]]:
    """The count of items and the scores for each value of ``column``."""
    # Within one speaker there are no speakers to draw, so its items are drawn.
    unit = None if column == reporting.resample_by else reporting.resample_by
    clusters, reporting = cluster_names(corpus, unit), replace(reporting, per_item=False)
    groups = {}
    for name, own in split(tables, group_names(corpus, column)).items():
        scores = _summarise_all(own, (), reporting, clusters).scores
        groups[name] = {
            "items": len({item for table in own for item in table.ids}),
            "scores": {k: v for k, v in scores.items() if signed or not k.endswith("_signature")},
        }
    return groups


def _summarise_all(
    tables: Sequence[Measurements], ids: Sequence[str], reporting: Reporting, clusters: Clusters
) -> Summary:
    scores: dict[str, Any] = {}
    notes: list[str] = []
    for own in by_metric(tables).values():
        filled = [table for table in own if table] or own[:1]
        if len(filled) > 1:
            summary = _summarise_languages(filled, ids, reporting, clusters)
        else:
            bounds = None if clusters is None else _bounds(filled, reporting, clusters)
            summary = summarise(scorer_of(filled[0]), filled[0], vars(reporting), bounds)
        scores.update(summary.scores)
        notes += summary.notes
    return Summary(scores, notes)


def _bounds(tables: Sequence[Measurements], reporting: Reporting, clusters: Clusters) -> Bounds:
    scored = [table.scored() for table in tables]
    if not reporting.confidence or not all(scored):
        return {}
    (drawn,), strata = resample([scored], clusters, reporting.resamples, reporting.seed)
    units = sum(strata)
    if clusters is not None:
        return {key: expanded_interval(values, units, len(strata)) for key, values in drawn.items()}
    if units == len(strata):
        return {}
    return {key: percentile_interval(values) for key, values in drawn.items()}


def _summarise_languages(
    tables: Sequence[Measurements], ids: Sequence[str], reporting: Reporting, clusters: Clusters
) -> Summary:
    """Counts from different tokenizers do not add up, so each language's score weighs the same."""
    metric, nan = tables[0].metric, float("nan")
    options = {**vars(reporting), "confidence": False}
    parts = {t.settings["lang"]: summarise(scorer_of(t), t, options) for t in tables}
    keys = {key.name for key in scorer_of(tables[0]).keys}
    values = [{k: v for k, v in part.scores.items() if k in keys} for part in parts.values()]
    bounds = _bounds(tables, reporting, clusters)
    scores: dict[str, Any] = {}
    for key, value in across_languages(values, count_keys(metric)).items():
        scores[key] = value
        if reporting.confidence:
            scores[f"{key}_low"], scores[f"{key}_high"] = bounds.get(key, (nan, nan))

    lists: dict[str, dict[str, Any]] = {}
    for table, part in zip(tables, parts.values(), strict=True):
        for key in (key for key in part.scores if key.endswith("_per_item")):
            lists.setdefault(key, {}).update(zip(table.ids, part.scores[key], strict=True))
    scores.update({key: [cells.get(item) for item in ids] for key, cells in lists.items()})

    skipped = [f"item {item}: {cause}" for t in tables for item, cause in t.skipped.items()]
    if skipped or reporting.on_error == "skip":
        scores[f"{metric}_skipped"] = len(skipped)
    if skipped:
        scores[f"{metric}_skipped_reasons"] = "\n".join(skipped)
    signed = f"{metric}_signature"
    own = [f"{lang}:[{part.scores[signed].split('|', 3)[-1]}]" for lang, part in parts.items()]
    # The release that measured the rows, which need not be this one.
    release = tables[0].signature.split("|")[1]
    scores[signed] = "|".join([metric, release, f"lang:{','.join(parts)}", "languages:mean", *own])
    notes = [f"{metric}: The overall scores are plain means over {', '.join(parts)}."]
    notes += [f"[{lang}] {note}" for lang, part in parts.items() for note in part.notes]
    return Summary(scores, notes)


def _without_lists(scores: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if not key.endswith("_per_item")}
