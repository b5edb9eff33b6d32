"""From one metric's rows to its scores, each with its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.options import Options
from speechgauge.core.score import Score
from speechgauge.core.scorer import Key
from speechgauge.engine.groups import Clusters, count_units
from speechgauge.engine.measured import Measured, is_shown
from speechgauge.stats.bootstrap import (
    Bounds,
    Sample,
    intervals,
    percentile_interval,
    resampled_together,
)
from speechgauge.stats.significance import expanded_interval


@dataclass(frozen=True)
class Reporting:
    """How rows become a result. None of it changes a row."""

    confidence: bool = False
    resamples: int = 1000
    seed: int = 12345
    per_item: bool = False
    on_error: str = "raise"
    by: tuple[str, ...] = ()
    resample_by: str | None = None

    @classmethod
    def of(cls, options: Options) -> "Reporting":
        return cls(**{name: options[name] for name in vars(cls()) if name in options})


def scores_of(measured: Measured, reporting: Reporting, clusters: Clusters) -> list[Score]:
    """In the order in which the metric gives them."""
    keys = {key.name: key for key in measured.keys}
    bounds = _bounds(measured, reporting, clusters) if reporting.confidence else {}
    headlines = measured.headlines([k for k in measured.score_keys if k.name in measured.values])
    return [
        Score(
            keys[name],
            plain_number(value, is_count=keys[name].count),
            *bounds.get(name, (math.nan, math.nan)),
            items=len(measured.partly_defined.get(name, range(measured.items_scored))),
            signature=measured.signature,
            headline=keys[name] in headlines,
        )
        for name, value in measured.values.items()
    ]


def shown_scores(
    measured: Measured, scores: Sequence[Score], *, counts: bool = True
) -> list[Score]:
    """Those that tell most come first, and the number of any skipped items last."""
    by_key = {score.key: score for score in scores if is_shown(score.key, score.value)}
    headlines = measured.headlines([key for key in measured.score_keys if key in by_key])
    keys = dict.fromkeys([*headlines, *measured.keys])
    shown = [by_key[key] for key in keys if key in by_key and (counts or not key.count)]
    if skipped := len(measured.skipped):
        key, items = (
            Key(f"{measured.name}_skipped", "items left out", count=True),
            len(measured.ids),
        )
        shown.append(Score(key, skipped, math.nan, math.nan, items, measured.signature, False))
    return shown


def plain_number(value: float, *, is_count: bool) -> float:
    return round(float(value)) if is_count and math.isfinite(value) else float(value)


def resample(
    systems: Sequence[Measured], clusters: Clusters, resamples: int, seed: int
) -> tuple[list[dict[str, Floats]], list[int]]:
    """Each system's scores on the same draws, and the number of units drawn in each stratum.

    No table is empty or has skipped items, and all systems have the same ids.
    Units are numbered in the order of their names, so the order of the rows plays no part.
    """
    ids = systems[0].ids
    clusters = clusters or {item: item for item in ids}
    # Each language keeps its number of units, unless a speaker or document is in several.
    strata = [sorted({clusters[i] for i in table.ids}) for table in systems[0].tables.values()]
    if len(names := set().union(*strata)) < sum(map(len, strata)):
        strata = [sorted(names)]
    numbers = {name: unit for unit, name in enumerate(chain(*strata))}
    unit_of = {item: numbers[clusters[item]] for item in ids}
    sizes = list(map(len, strata))
    samples = [
        Sample(table.fields, system.formula(table), np.array([unit_of[i] for i in table.ids]))
        for system in systems
        for table in system.tables.values()
    ]
    drawn = iter(resampled_together(samples, sizes, resamples, seed))
    return [own.across_languages([next(drawn) for _ in own.tables]) for own in systems], sizes


def _bounds(measured: Measured, reporting: Reporting, clusters: Clusters) -> Bounds:
    """Only of the scores that rest on more units than there are languages."""
    scored, languages = measured.scored(), len(measured.values_by_table)
    tables = [table for table in scored.tables.values() if table.fields]
    if len(tables) < languages or len(scored.ids) <= languages:
        return {}
    draws = reporting.resamples, reporting.seed
    if languages == 1 and clusters is None:
        bounds = intervals(tables[0].fields, scored.formula(tables[0]), *draws)
    else:
        [drawn], strata = resample([scored], clusters, *draws)
        bounds = {
            key: percentile_interval(values)
            if clusters is None
            else expanded_interval(values, sum(strata), len(strata))
            for key, values in drawn.items()
        }
    resting = measured.partly_defined.items()
    too_few = {key for key, ids in resting if count_units(ids, clusters) <= languages}
    return {key: ends for key, ends in bounds.items() if key not in too_few}
