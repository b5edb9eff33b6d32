"""Each run's items and audio, as data for the page's script, which draws a few at a time."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, zip_longest
from pathlib import PureWindowsPath
from typing import Any

from speechgauge.comparing.matching import partner_ids
from speechgauge.core.corpus import COLUMNS, file_name
from speechgauge.core.errors import InputError
from speechgauge.core.score import key_heading, with_unit
from speechgauge.core.scorer import Key, labelled
from speechgauge.report.missed_keywords import keyword_facts
from speechgauge.report.players import Players
from speechgauge.report.speakers import judged_turns, matches_told, readable
from speechgauge.report.timelines import lag_key, timeline
from speechgauge.report.verdicts import Baselines
from speechgauge.report.views import View, largest_first

_MOST_ITEMS, _LONGEST_DETAIL = 20_000, 300
_EMBEDDED_A_RUN, _TIMELINES_A_RUN, _TIMELINE_BYTES = 60, 40, 3_000_000
# As many as the page's script draws at a time.
_FIRST_PAGE = 20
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
    "true_audio": "true",
    "reference_audio": "source",
    "references": "source",
}

# For each run, the place in its corpus of each row. A row is one item, in every run that has it.
Rows = Mapping[View, Mapping[int, int]]


def lead_key(view: View) -> Key | None:
    """The score by which the items are first sorted: if possible, one that every language has."""
    keys = [key for key in view.leading() if key in view.headlines]
    return next((key for key in keys if key.name in view.run.by_key), keys[0] if keys else None)


def listings(views: Sequence[View], baselines: Baselines, players: Players) -> list[dict[str, Any]]:
    rows = _rows(views, baselines)
    rankings = [[*_as_rows(rows[view], _worst_by_any(view))] for view in views]
    order = in_turn([*rankings, *_largest_gaps(rows, baselines)])
    # A row goes in whole, so that whatever is heard of one run can be heard of the others.
    for row in order[: _EMBEDDED_A_RUN * len(views)]:
        if players.room <= 0:
            break
        for view in views:
            if row in rows[view]:
                clips(view, rows[view][row], players, embed=True)
    drawn = _timelines(rows, order)
    listed = []
    for view in views:
        kept = [row for row in order if row in rows[view]][:_MOST_ITEMS]
        items = [
            {"row": row, **_item(view, rows[view][row], players, drawn.get((view, row)))}
            for row in sorted(kept, key=rows[view].__getitem__)
        ]
        listed.append({**_about(view, baselines[view]), "items": items})
    return listed


def texts(view: View, place: int) -> list[tuple[str, str]]:
    """Each of the item's texts, with what it is."""
    columns = view.run.corpus.columns
    cells = {label: readable(columns[n][place]) for n, label in _TEXTS.items() if n in columns}
    if isinstance(trace := columns["traces"][place] if "traces" in columns else None, dict):
        written = None if trace.get("durations") else trace.get("prediction")
        cells = {"reference": trace.get("reference"), "output": written, **cells}
    details = view.items.details[place]
    for name, label in _transcripts(view).items():
        cells[f"heard ({label})" if label else "heard"] = details.get(name)
    found = []
    for label, cell in cells.items():
        entries = cell if isinstance(cell, list) else [cell]
        entries = [str(entry) for entry in entries if isinstance(entry, str | int | float)]
        if label == "output" and len(entries) > 1:
            entries = [", ".join(entries)]
        found += [(label, entry) for entry in entries]
    return found


def wrong_keywords(view: View, place: int) -> list[tuple[str, str]]:
    """The item's keywords that were missed or inserted, under those labels."""
    return [
        (_told_apart(view, label, metric), text)
        for metric, own in view.items.keywords[place].items()
        for label, text in keyword_facts(own).items()
    ]


def alignments(view: View, place: int) -> list[tuple[str, str, list[Any]]]:
    """Each with its label, and what goes between its runs."""
    found = view.items.alignments[place].items()
    return [(_told_apart(view, "errors", metric), joint, runs) for metric, (joint, runs) in found]


def _told_apart(view: View, label: str, metric: str) -> str:
    return f"{label} ({metric})" if len(view.aligning) > 1 else label


def _transcripts(view: View) -> dict[str, str]:
    """The name that each recogniser's transcript has among the details, with its label."""
    return {labelled(own.label, "transcript"): own.label for own in view.metrics.values()}


def _rows(views: Sequence[View], baselines: Baselines) -> Rows:
    """Runs that were not compared still share the items that have one id and one task."""
    numbers, rows = count(), dict[View, dict[int, int]]()
    for view in views:
        found: dict[int, int] = {}
        for earlier, known in rows.items():
            try:
                ids, _ = partner_ids(earlier.run, view.run)
            except InputError:
                continue
            compared = earlier in baselines[view].values()
            row_of = {earlier.run.corpus.ids[place]: row for row, place in known.items()}
            for place, row in enumerate(map(row_of.get, ids)):
                if row is None or place in found:
                    continue
                if compared or _task(view, place) == _task(earlier, known[row]) != []:
                    found[place] = row
        places = range(len(view.run.corpus))
        rows[view] = {found[at] if at in found else next(numbers): at for at in places}
    return rows


def _task(view: View, place: int) -> list[str]:
    return [text for label, text in texts(view, place) if label in ("reference", "script")]


def _as_rows(rows: Mapping[int, int], places: Iterable[int]) -> Iterator[int]:
    return map({place: row for row, place in rows.items()}.__getitem__, places)


def in_turn(rankings: Iterable[Sequence[int]]) -> list[int]:
    turns = zip_longest(*rankings)
    return list(dict.fromkeys(entry for turn in turns for entry in turn if entry is not None))


def _worst_by_any(view: View) -> list[int]:
    """Every place: the worst by each headline score in turn, with the skipped items first."""
    lead, ids = lead_key(view), view.run.corpus.ids
    keys = dict.fromkeys([*filter(None, [lead]), *view.headlines])
    skipped = [place for place, item in enumerate(ids) if item in view.skipped]
    first = view.worst_first(lead)[:_FIRST_PAGE] if lead else []
    rest = in_turn(view.worst_first(key) for key in keys)
    return list(dict.fromkeys([*first, *skipped[:10], *rest, *range(len(ids))]))


def _timelines(rows: Rows, order: Sequence[int]) -> dict[tuple[View, int], list[str]]:
    """Of each run's slowest rows and of those that come first, in turn, while there is room."""
    lags = {view: key for view in rows if (key := lag_key(view))}
    slowest = in_turn([*_as_rows(rows[view], view.worst_first(key))] for view, key in lags.items())
    drawn, room = {}, _TIMELINE_BYTES
    for row in in_turn([slowest, order])[: _TIMELINES_A_RUN * len(rows)]:
        for view in (view for view in rows if row in rows[view]):
            drawn[view, row] = timeline(view, rows[view][row])
            room -= sum(map(len, drawn[view, row]))
        if room <= 0:
            break
    return drawn


def _largest_gaps(rows: Rows, baselines: Baselines) -> Iterator[list[int]]:
    """For each run, the rows where it is furthest behind its baseline, and furthest ahead."""
    for view, own in baselines.items():
        behind, ahead = [], []
        for metric, baseline in own.items():
            shared = [row for row in rows[view] if row in rows[baseline] and baseline is not view]
            for key in view.keys[metric]:
                if key in view.headlines and key in baseline.item_keys:
                    ours, theirs = (
                        side.badness(key)[[rows[side][row] for row in shared]]
                        for side in (view, baseline)
                    )
                    ranked = [shared[at] for at in largest_first(ours - theirs)]
                    behind.append(ranked)
                    ahead.append(ranked[::-1])
        yield from (in_turn(behind), in_turn(ahead))


def _about(view: View, baselines: Mapping[str, View]) -> dict[str, Any]:
    lead = lead_key(view)
    keys = [
        {
            "name": key.name,
            "title": key.title or key.name,
            "heading": key_heading(key),
            "suffix": with_unit(key, ""),
            "places": item_decimals(key, view.usual(key)),
            "better": key.better,
            "ranked": bool(key.better) or key.ideal is not None,
            "usual": view.usual(key),
            "lag": key.lag,
            "headline": key in view.headlines,
            # Two runs' scores can be subtracted where they have one baseline.
            "baseline": baselines[metric].number,
        }
        for metric, own in view.keys.items()
        for key in own
        if key in view.item_keys
    ]
    return {
        "name": view.name,
        "label": view.label,
        "colour": view.colour,
        "total": len(view.run.corpus),
        "lead": lead and lead.name,
        "keys": keys,
    }


def item_decimals(key: Key, usual: float) -> int:
    return 0 if key.unit == "ms" else 1 if key.unit or abs(usual) >= 10 else 3


def _item(view: View, place: int, players: Players, pictures: list[str] | None) -> dict[str, Any]:
    corpus = view.run.corpus
    item, columns = corpus.ids[place], corpus.columns
    heard = _transcripts(view)
    details = {name: own for name, own in view.items.details[place].items() if name not in heard}
    lanes = {name: turns for name, own in details.items() if (turns := judged_turns(own))}
    speakers = {name: told for name, own in details.items() if (told := matches_told(own))}
    details = {name: own for name, own in details.items() if name not in {*lanes, *speakers}}
    moments = {name: found for name, own in details.items() if (found := _moments(own))}
    tags = [(name, cells[place]) for name, cells in columns.items() if name not in COLUMNS]
    parts = {
        "texts": texts(view, place),
        "alignments": alignments(view, place),
        "keywords": wrong_keywords(view, place),
        "audio": clips(view, place, players, embed=False),
        "tags": [(name, _tag(cell)) for name, cell in tags if cell or cell == 0],
        "lanes": list(lanes.values()),
        "speakers": list(speakers.items()),
        "moments": list(moments.items()),
        "details": [(name, _brief(own)) for name, own in details.items() if name not in moments],
        "skipped": [f"{', '.join(by)}: {c}" for c, by in view.skipped.get(item, {}).items()],
        "timeline": pictures,
    }
    scores = (float(view.items.scores[key.name][place]) for key in view.item_keys)
    return {
        "id": corpus.name(item),
        "scores": [round(score, 4) if math.isfinite(score) else None for score in scores],
        **{name: part for name, part in parts.items() if part},
    }


def _moments(detail: Any) -> list[tuple[str, float, float | None]]:
    """What was heard and when, if a detail lists things with a name and a start in seconds."""
    found = []
    for entry in detail if isinstance(detail, list) else ():
        if not isinstance(entry, dict) or not isinstance(entry.get("start"), int | float):
            return []
        name = next((own for own in entry.values() if isinstance(own, str)), "")
        found.append((_brief(name), entry["start"], entry.get("end")))
    return found


def clips(view: View, place: int, players: Players, *, embed: bool) -> list[tuple[Any, ...]]:
    """Each clip's role, its source and the name of its file."""
    columns = view.run.corpus.columns
    cells = [(label, columns[name][place]) for name, label in _PLAYERS.items() if name in columns]
    # A codec's true recording is also the source of its voice.
    cells = [(n, cell) for n, cell in cells if n != "source" or ("true", cell) not in cells]
    if "reference_audio" in columns and isinstance(
        prompts := columns["reference_audio"][place], list
    ):
        cells += [(f"prompt_S{number}", cell) for number, cell in enumerate(prompts, 1)]
    return [
        (label, players.player(cell, embed=embed), PureWindowsPath(file_name(cell)).name)
        for label, cell in cells
        if isinstance(cell, dict) and cell.keys() & {"path", "sha256"}
    ]


def _tag(cell: Any) -> str:
    """A user's own number, such as a learning rate, is not rounded."""
    return _brief(str(cell) if isinstance(cell, float) else cell)


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        value = ", ".join(value) or "none"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_DETAIL else f"{text[:_LONGEST_DETAIL]}…"
