"""The timelines of traces: which items have one, and how they go into the page."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgauge.core.errors import InputError
from speechgauge.core.score import written
from speechgauge.core.scorer import Key
from speechgauge.latency.drawing import NARROW, WIDE, Layout, as_svg
from speechgauge.latency.timeline import draw_timeline
from speechgauge.report.views import View

_SLOWEST = 3


def lag_key(view: View) -> Key | None:
    """The leading lag that most items have. One that waits for its whole source has no YAAL."""
    keys = [key for key in view.leading() if key.lag and key in view.item_keys]
    return max(keys, key=lambda key: np.isfinite(view.items.scores[key.name]).sum(), default=None)


def slowest_items(views: Sequence[View]) -> list[dict[str, Any]]:
    """For each run that has a lag, its leading lags and its slowest items."""
    return [
        {
            "view": view,
            "key": key,
            "scores": [
                (own, view.run.by_key[own.name])
                for own in view.leading()
                if own.lag and own.name in view.run.by_key
            ],
            "rows": [
                {
                    "id": view.run.corpus.name(view.run.corpus.ids[place]),
                    "lag": written(key, float(view.items.scores[key.name][place])),
                    "pictures": timeline(view, place),
                }
                for place in view.worst_first(key)[:_SLOWEST]
            ],
        }
        for view in views
        if (key := lag_key(view))
    ]


def timeline(view: View, place: int, layouts: Sequence[Layout] = (NARROW, WIDE)) -> list[str]:
    """Narrow and wide, so that neither has to shrink. No script can run inside an image."""
    columns = view.run.corpus.columns
    if "traces" not in columns or not isinstance(trace := columns["traces"][place], dict):
        return []
    trace = {**trace, "source_type": "text" if trace.get("text_input") else "speech"}
    try:
        drawn = [as_svg(draw_timeline(trace, layout)) for layout in layouts]
    except InputError:
        return []
    encoded = (base64.b64encode(svg.encode(errors="replace")).decode() for svg in drawn)
    return [f"data:image/svg+xml;base64,{own}" for own in encoded]
