"""Scores as the flat dict of ``compute`` and JSON, and each item's as lists."""

import math
from collections.abc import Sequence
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.score import Score
from speechgauge.engine.estimating import Reporting, plain_number
from speechgauge.engine.measured import Measured

Lists = dict[str, list[Any]]


def flat_scores(
    measured: Measured, scores: Sequence[Score], corpus: Corpus, reporting: Reporting
) -> dict[str, Any]:
    """One metric's, without its signature."""
    flat: dict[str, Any] = {}
    for score in scores:
        key = score.key.name
        flat[key] = score.value
        if reporting.confidence:
            flat[f"{key}_low"], flat[f"{key}_high"] = score.low, score.high
        if score.takes > 1 and not score.key.count:
            flat[f"{key}_sd"] = score.sd
    if reporting.per_item:
        lists = item_columns(measured, corpus)
        flat.update({f"{name}_per_item": cells for name, cells in lists.items()})
    if (skipped := measured.skipped) or reporting.on_error == "skip":
        flat[f"{measured.name}_skipped"] = len(skipped)
    if skipped:
        reasons = (f"{corpus.label(item)}: {cause}" for item, cause in skipped.items())
        flat[f"{measured.name}_skipped_reasons"] = "\n".join(reasons)
    return flat


def item_columns(measured: Measured, corpus: Corpus) -> Lists:
    """Each item's scores and details, under names that no other metric has.

    Where an item's language has no such score, it has None.
    """
    counts = {key.name for key in measured.keys if key.count}
    scores: dict[str, dict[str, Any]] = {}
    for name, values in measured.values_by_table.items():
        table = measured.tables[name]
        own = measured.item_scores(table)
        for key in values:
            cells = (plain_number(i.get(key, math.nan), is_count=key in counts) for i in own)
            scores.setdefault(key, {}).update(zip(table.ids, cells, strict=True))
    details = item_details(measured, corpus)
    return {**_in_order(scores, corpus), **{f"{measured.name}_{n}": c for n, c in details.items()}}


def item_details(measured: Measured, corpus: Corpus) -> Lists:
    details: dict[str, dict[str, Any]] = {}
    for table in filter(None, measured.tables.values()):
        for name, column in table.details.items():
            details.setdefault(name, {}).update(zip(table.ids, column, strict=True))
    return _in_order(details, corpus)


def _in_order(columns: dict[str, dict[str, Any]], corpus: Corpus) -> Lists:
    return {name: [cells.get(item) for item in corpus.ids] for name, cells in columns.items()}
