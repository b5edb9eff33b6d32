"""The items that pull a test set's scores down, as HTML: their texts, errors and audio."""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from html import escape
from pathlib import Path
from typing import Any

from speechgauge.app.confinement import without_folder
from speechgauge.app.details import details_html, verdict_html
from speechgauge.app.limits import CLIP_SECONDS
from speechgauge.audio.cells import stretch_in
from speechgauge.audio.recordings import Recording
from speechgauge.core.corpus import Corpus, FileName
from speechgauge.core.errors import BadItem
from speechgauge.core.score import with_unit
from speechgauge.core.scorer import Key
from speechgauge.latency.drawing import NARROW
from speechgauge.report.alignment import alignment_html
from speechgauge.report.listing import (
    alignments,
    clips,
    in_turn,
    item_decimals,
    lead_key,
    texts,
    wrong_keywords,
)
from speechgauge.report.players import Players
from speechgauge.report.timelines import timeline
from speechgauge.report.views import View, unpacked, views_of
from speechgauge.runs.flat import Lists, item_details
from speechgauge.runs.run import Run

_SHOWN, _FOLDED = 5, 5
_AUDIO_BYTES = 6_000_000
_SHOWN_ABOVE = ("transcript", "_alignment", "keywords")
# Gradio gives the app's own rules more weight than these have.
_STYLE = """<style>
.sg-item { border-top: 1px solid var(--border-color-primary) !important; padding-top: 12px; }
.sg-item h4 { margin: 0 0 4px !important; }
.sg-item h4 small { font-weight: 400; }
.sg-item :is(.sg-detail, .sg-verdict) { font-size: 1em !important; margin-bottom: 8px !important; }
.sg-item .sg-verdict + .sg-counts { display: none; }
.sg-item .sg-detail > span { display: block; white-space: pre-wrap; max-height: 14em;
  overflow: auto; }
.sg-item audio { display: block; width: 100%; height: 36px; }
.dark .sg-item audio { color-scheme: dark; }
</style>"""


def with_clips_to_play(run: Run, folder: Path) -> Run:
    """With each uploaded clip as a stored run has it, which is how the report finds them."""
    columns = {name: _playable(list(cells), folder) for name, cells in run.corpus.columns.items()}
    run = copy(run)
    run.corpus = run.corpus.with_columns(columns)
    return run


def _playable(cell: Any, folder: Path) -> Any:
    """Only a reader marks a path. One that a visitor wrote into a cell is never opened."""
    if isinstance(cell, list):
        return [_playable(entry, folder) for entry in cell]
    if isinstance(cell, BadItem | tuple):
        return None
    path = cell.get("path") if isinstance(cell, dict) else cell
    if isinstance(cell, dict) and not isinstance(path, FileName):
        return {name: _playable(own, folder) for name, own in cell.items() if name != "path"}
    if not isinstance(path, FileName):
        return without_folder(cell, folder) if isinstance(cell, str) else cell
    try:
        stretch = stretch_in(cell) if isinstance(cell, dict) else None
        is_short = Recording(Path(path)).header().duration <= CLIP_SECONDS
    except BadItem:
        return None
    return {"path": path, **(stretch._asdict() if stretch else {})} if is_short else None


def worst_html(run: Run, rows: Mapping[str, int], folder: Path) -> str:
    """Of a run ``with_clips_to_play``. Each module's worst come in turn."""
    [view] = views_of([run])
    if (lead := lead_key(view)) is None:
        return ""
    firsts = ([k for k in view.telling(name) if k in view.headlines][:1] for name in view.metrics)
    keys = dict.fromkeys([lead, *(key for own in firsts for key in own)])
    places = [at for at in in_turn(_behind(view, key) for key in keys) if not _is_blank(view, at)]
    details = {name: item_details(metric, run.corpus) for name, metric in run.metrics.items()}
    players = Players(folder, _AUDIO_BYTES)
    items = [
        _item(view, place, rows, details, players)
        for place in (places or view.worst_first(lead))[: _SHOWN + _FOLDED]
    ]
    more = f"<details><summary>The next worst</summary>{''.join(items[_SHOWN:])}</details>"
    by = ", ".join(key.title or key.name for key in keys)
    legend = " In errors, red is missing, blue is extra and amber is replaced."
    return (
        f'{_STYLE}<div class="sg"><h4>The worst items</h4><p class="sg-counts">By {escape(by)}'
        f"{', in turn' if len(keys) > 1 else ''}.{legend if view.aligning else ''} "
        "The downloads have every item.</p>"
        f"{''.join(items[:_SHOWN])}{more if items[_SHOWN:] else ''}</div>"
    )


def _behind(view: View, key: Key) -> list[int]:
    """A score that all items share picks none of them, so those with the best are left out."""
    ranked, badness = view.worst_first(key), view.badness(key)
    return [place for place in ranked if badness[place] > badness[ranked[-1]]]


def _is_blank(view: View, place: int) -> bool:
    """A line that is blank on both sides has a chrF of 0, and adds nothing to the whole."""
    columns = view.run.corpus.columns
    if "audio" in columns or not {"predictions", "references"} <= columns.keys():
        return False
    return not any(text.strip() for _, text in texts(view, place))


def _item(
    view: View, place: int, rows: Mapping[str, int], details: Mapping[str, Lists], players: Players
) -> str:
    item = view.run.corpus.ids[place]
    parts = [*map(_text, texts(view, place))]
    for label, joint, runs in alignments(view, place):
        if any(isinstance(run, list) for run in runs):
            parts.append(_part(label, alignment_html(unpacked(runs), joint)))
    parts += map(_text, wrong_keywords(view, place))
    folded: list[str] = []
    for name, metric in view.metrics.items():
        if item not in metric.skipped:
            own = {
                detail: cells[place : place + 1]
                for detail, cells in details[name].items()
                if not detail.endswith(_SHOWN_ABOVE)
            }
            parts.append(verdict_html(metric, own))
            folded += details_html(own, 1)
    parts += _players(view, place, players)
    for narrow in timeline(view, place, [NARROW]):
        picture = f'<img src="{narrow}" alt="When each word was written">'
        parts.append(f"<details><summary>Timeline</summary>{picture}</details>")
    if folded:
        parts.append(f"<details><summary>Details</summary>{''.join(folded)}</details>")
    return (
        f'<div class="sg-item"><h4>{_heading(view.run.corpus, item, rows.get(item))}</h4>'
        f'<p class="sg-counts">{" ".join(_scores(view, place))}</p>{"".join(parts)}</div>'
    )


def _heading(corpus: Corpus, item: str, row: int | None) -> str:
    """An item with no id goes by its line, which counts a header as an editor does."""
    if row and corpus.counted_as:
        return f"line {row}"
    where = f" <small>line {row} of its file</small>" if row else ""
    return f"<bdi>{escape(corpus.name(item))}</bdi>{where}"


def _players(view: View, place: int, players: Players) -> Iterator[str]:
    """The upload is gone once it is scored, so only a clip that is in the page can play."""
    for label, source, file in clips(view, place, players, embed=players.room > 0):
        address = players.sources[source] if isinstance(source, int) else ""
        player = f'<audio controls preload="metadata" src="{address}"></audio>'
        shown = player if address.startswith("data:") else "Play this clip from your own file."
        yield _part(f"{label}: {file}", shown)


def _text(labelled: tuple[str, str]) -> str:
    label, text = labelled
    return _part(label, f'<span dir="auto">{escape(text)}</span>')


def _scores(view: View, place: int) -> Iterator[str]:
    for key in view.headlines:
        if math.isfinite(score := view.items.scores[key.name][place]):
            number = with_unit(key, f"{score:.{item_decimals(key, view.usual(key))}f}")
            yield f"<span>{escape(key.title or key.name)} <b>{number}</b></span>"


def _part(label: str, content: str) -> str:
    return f'<p class="sg-detail"><small>{escape(label)}</small>{content}</p>'
