"""The bootstrap: resampling weights times rows."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from speechgauge.core.measurements import Floats, Totals

Formula = Callable[[Totals], Mapping[str, float]]

_WEIGHTS_AT_ONCE = 4_000_000


def resampled_scores(
    fields: Mapping[str, Floats], formula: Formula, resamples: int, seed: int
) -> dict[str, Floats]:
    """Each key's score on each resample. Tables of one length get the same resamples."""
    scores: dict[str, Floats] = {}
    for number, totals in enumerate(_resampled_totals(fields, resamples, seed)):
        for key, value in formula(totals).items():
            if key not in scores:
                scores[key] = np.full(resamples, math.nan)
            scores[key][number] = value
    return scores


def intervals(
    fields: Mapping[str, Floats], formula: Formula, resamples: int, seed: int
) -> dict[str, tuple[float, float]]:
    """The 95% percentile interval of each key, whatever the order of the rows."""
    # Wide vectors are embeddings, whose rounding noise must not decide the order.
    narrow = [rows for _, rows in sorted(fields.items()) if rows[0].size <= 128]
    order = np.lexsort(np.column_stack(narrow).round(4).T)
    ordered = {name: rows[order] for name, rows in fields.items()}
    scores = resampled_scores(ordered, formula, resamples, seed)
    return {key: percentile_interval(values) for key, values in scores.items()}


def percentile_interval(values: Floats) -> tuple[float, float]:
    defined = values[np.isfinite(values)]
    if not defined.size:
        return math.nan, math.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def _resampled_totals(fields: Mapping[str, Floats], resamples: int, seed: int) -> Iterator[Totals]:
    size = len(next(iter(fields.values())))
    # RandomState's stream, unlike Generator's, is the same in every numpy release.
    random = np.random.RandomState(seed)
    step = max(1, _WEIGHTS_AT_ONCE // size)
    matrix = np.column_stack(list(fields.values()))
    ends = np.cumsum([rows[0].size for rows in fields.values()])
    places = {
        name: slice(end - rows.shape[1], end) if rows.ndim > 1 else end - 1
        for (name, rows), end in zip(fields.items(), ends, strict=True)
    }
    for start in range(0, resamples, step):
        weights = np.empty((min(step, resamples - start), size))
        for row in weights:
            row[:] = np.bincount(random.randint(size, size=size), minlength=size)
        for sums in weights @ matrix:
            yield {name: sums[place] for name, place in places.items()}
