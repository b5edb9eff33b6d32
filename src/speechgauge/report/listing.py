"""The items of each run, as data for the page's script, which draws a few at a time."""

import base64
import json
import math
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import InputError
from speechgauge.core.scorer import Key
from speechgauge.report.players import Players
from speechgauge.report.views import View
from speechgauge.report.wording import ARROWS
from speechgauge.streaming.timeline import timeline_svg

_MOST_ITEMS, _MOST_EMBEDDED, _MOST_TIMELINES, _LONGEST_DETAIL = 20_000, 60, 20, 300
_TEXTS = {
    "sources": "source",
    "references": "reference",
    "predictions": "output",
    "text": "script",
    "labels": "label",
}
_PLAYERS = {
    "audio": "output",
    "predictions": "output",
    "reference_audio": "source",
    "references": "source",
}
# Failures that can be heard or read come first.
_LEADS = ("wer_consistency", "cer_consistency", "asr_bleu", "mer", "wer", "cer", "chrf")


def lead_key(view: View) -> Key | None:
    """The score by which the items are first sorted: if possible, one that every language has."""
    overall = [key for key in view.headlines if key.name in view.scores]
    keys = {key.name: key for key in overall or view.headlines}
    return next((keys[name] for name in (*_LEADS, *keys) if name in keys), None)


def listings(views: Sequence[View], players: Players) -> list[dict[str, Any]]:
    orders = [_worst_by_any(view) for view in views]
    # The runs take turns, so that each gets its share of the page's room for audio.
    for places in islice(zip_longest(*orders), _MOST_EMBEDDED):
        for view, place in zip(views, places, strict=True):
            if place is not None:
                _audio(view, place, players, embed=True)
    return [_listing(view, order, players) for view, order in zip(views, orders, strict=True)]


def texts(view: View, place: int) -> list[tuple[str, str]]:
    """Each of the item's texts, with what it is."""
    columns = view.run.corpus.columns
    cells = {label: columns[name][place] for name, label in _TEXTS.items() if name in columns}
    if isinstance(trace := columns["traces"][place] if "traces" in columns else None, dict):
        written = None if trace.get("durations") else trace.get("prediction")
        cells = {"reference": trace.get("reference"), "output": written, **cells}
    cells["heard"] = view.items.details[place].get("transcript")
    found = []
    for label, cell in cells.items():
        entries = cell if isinstance(cell, list) else [cell]
        entries = [str(entry) for entry in entries if isinstance(entry, str | int | float)]
        if label == "output" and len(entries) > 1:
            entries = [", ".join(entries)]
        found += [(label, entry) for entry in entries]
    return found


def _worst_by_any(view: View) -> list[int]:
    """Every place: the worst by each headline score in turn, with the skipped items first."""
    lead, ids = lead_key(view), view.run.corpus.ids
    keys = dict.fromkeys([*filter(None, [lead]), *view.headlines])
    turns = zip_longest(*(view.worst_first(key) for key in keys))
    skipped = [place for place, item in enumerate(ids) if item in view.skipped]
    first = view.worst_first(lead)[:20] if lead else []
    rest = (place for turn in turns for place in turn if place is not None)
    return list(dict.fromkeys([*first, *skipped[:10], *rest, *range(len(ids))]))


def _listing(view: View, order: Sequence[int], players: Players) -> dict[str, Any]:
    corpus, lead = view.run.corpus, lead_key(view)
    scores = [view.items.scores[key.name].tolist() for key in view.item_keys]
    tags = [name for name in corpus.columns if name not in COLUMNS]
    drawn = set(order[:_MOST_TIMELINES]) if "traces" in corpus.columns else set()
    items = []
    for place in sorted(order[:_MOST_ITEMS]):
        item = corpus.ids[place]
        details = {k: _brief(v) for k, v in view.items.details[place].items() if k != "transcript"}
        parts = {
            "texts": texts(view, place),
            "alignments": list(view.items.alignments[place].values()),
            "audio": _audio(view, place, players, embed=False),
            "tags": [
                (name, _brief(cell)) for name in tags if (cell := corpus.columns[name][place])
            ],
            "details": list(details.items()),
            "skipped": [f"{', '.join(by)}: {c}" for c, by in view.skipped.get(item, {}).items()],
            "timeline": _timeline(corpus.columns["traces"][place]) if place in drawn else None,
        }
        values = [round(own[place], 4) if math.isfinite(own[place]) else None for own in scores]
        items.append({"id": item, "scores": values, **{k: v for k, v in parts.items() if v}})
    return {
        "name": view.name,
        "colour": view.colour,
        "total": len(corpus),
        "lead": view.item_keys.index(lead) if lead else -1,
        "keys": [
            {
                "name": key.name,
                "arrow": ARROWS[key.better],
                "better": key.better,
                "usual": view.usual(key),
                "headline": key in view.headlines,
            }
            for key in view.item_keys
        ],
        "items": items,
    }


def _audio(view: View, place: int, players: Players, *, embed: bool) -> list[tuple[str, int | str]]:
    columns = view.run.corpus.columns
    cells = [(label, columns[name][place]) for name, label in _PLAYERS.items() if name in columns]
    return [
        (label, players.player(cell, embed=embed))
        for label, cell in cells
        if isinstance(cell, dict) and cell.keys() & {"path", "sha256"}
    ]


def _timeline(trace: Any) -> str | None:
    """As an image, inside which no script can run."""
    if not isinstance(trace, dict):
        return None
    try:
        svg = timeline_svg(
            {**trace, "source_type": "text" if trace.get("text_input") else "speech"}
        )
    except InputError:
        return None
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        value = ", ".join(value) or "none"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_DETAIL else f"{text[:_LONGEST_DETAIL]}…"
