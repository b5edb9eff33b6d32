"""From a table of rows to the flat result that users see."""

import math
from dataclasses import dataclass
from typing import Any

from speechgauge.core.errors import counted, list_problems
from speechgauge.core.measurements import Measurements
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Scorer
from speechgauge.core.statistics import Bounds, intervals


@dataclass(frozen=True)
class Summary:
    """``scores`` is what ``compute`` returns; ``notes`` are the warnings that go with it."""

    scores: dict[str, Any]
    notes: list[str]


def summarise(
    scorer: Scorer, table: Measurements, options: Options, bounds: Bounds | None = None
) -> Summary:
    """``options`` gives confidence, resamples, seed, per_item and on_error.

    ``bounds`` take the place of the intervals that resampling the items would give.
    """
    name, scored = scorer.name, table.scored()
    counts = {key.name for key in scorer.keys if key.count}
    signature, notes = table.signature, []
    if scored:
        totals = scored.totals()
        values = scorer.score(totals)
        signature = scorer.complete_signature(signature, totals)
        notes += scorer.notes(totals)
    else:
        values = {key: 0 if key in counts else math.nan for key in scorer.promised_keys()}
    if undefined := [key for key, value in values.items() if math.isnan(value)]:
        notes.append(f"{', '.join(undefined)}: undefined for these items, so given as NaN.")

    if options["confidence"] and len(scored) < 2:
        notes.append("An interval needs at least two items, so its ends are NaN.")
    elif options["confidence"] and bounds is None:
        bounds = intervals(scored.fields, scorer.score, options["resamples"], options["seed"])
    bounds = bounds or {}
    items = item_scores(scorer, table) if options["per_item"] else []

    scores: dict[str, Any] = {}
    for key, value in values.items():
        scores[key] = _plain(value, key in counts)
        if options["confidence"]:
            scores[f"{key}_low"], scores[f"{key}_high"] = bounds.get(key, (math.nan, math.nan))
        if options["per_item"]:
            scores[f"{key}_per_item"] = [_plain(i.get(key, math.nan), key in counts) for i in items]
    if options["per_item"]:
        for detail, cells in table.details.items():
            scores[f"{name}_{detail}_per_item"] = list(cells)
    if table.skipped or options["on_error"] == "skip":
        scores[f"{name}_skipped"] = len(table.skipped)
    if table.skipped:
        reasons = (f"item {item}: {cause}" for item, cause in table.skipped.items())
        scores[f"{name}_skipped_reasons"] = "\n".join(reasons)
        notes.append(
            f"Skipped {len(table.skipped):,} of {counted(len(table), 'item')}:\n"
            + list_problems(table.skipped)
        )
    scores[f"{name}_signature"] = signature
    return Summary(scores, [f"{name}: {note}" for note in notes])


def item_scores(scorer: Scorer, table: Measurements) -> list[dict[str, float]]:
    """Each item's own scores; none for one that was skipped."""
    return [
        {} if item in table.skipped else scorer.score_item(table.row(position))
        for position, item in enumerate(table.ids)
    ]


def _plain(value: float, is_count: bool) -> float:
    return round(float(value)) if is_count and math.isfinite(value) else float(value)
