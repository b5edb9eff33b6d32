"""A stored ``scores.json``, as this release shows it."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from speechgauge.engine.estimating import INTERVAL_PART


def has_current_intervals(stored: Mapping[str, Any], metrics: Collection[str]) -> bool:
    return all(INTERVAL_PART in stored["scores"].get(f"{name}_signature", "") for name in metrics)


def renewed(
    stored: Mapping[str, Any], fresh: Mapping[str, Any], others: Collection[str]
) -> dict[str, Any]:
    """What ``fresh`` lacks stays: each item's lists, and the metrics named in ``others``."""
    theirs = tuple(f"{name}: " for name in others)
    kept = [note for note in stored.get("notes", ()) if note.startswith(theirs)]
    return {**_updated(stored, fresh), "notes": [*fresh["notes"], *kept]}


def with_nan(value: Any) -> Any:
    """A file has null for a score that is undefined."""
    if isinstance(value, dict):
        return {key: with_nan(entry) for key, entry in value.items()}
    return math.nan if value is None else value


def _updated(old: Any, new: Any) -> Any:
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return new
    return {**old, **{key: _updated(old.get(key), value) for key, value in new.items()}}
