"""An outcome as HTML. All text from a visitor is escaped here, or by the part that draws it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from typing import Any

from speechgauge.app.scoring import Outcome
from speechgauge.core.errors import InputError, counted
from speechgauge.core.scorer import Key, Scorer
from speechgauge.report.alignment import alignment_html
from speechgauge.report.wording import format_interval, format_score

CSS = """
.gradio-container { max-width: 1280px !important; margin: 0 auto; }
.same-in-code { flex-grow: 0 !important; }
.sg { overflow-wrap: anywhere; }
.sg .sg-hint, .sg small, .sg .sg-signature { opacity: .72; }
.sg .sg-hint { padding: 48px 16px; text-align: center; border-radius: 8px;
  border: 1px dashed var(--border-color-primary); }
.sg .sg-scores { width: 100%; margin: 0 0 12px; border: 0 !important; border-collapse: collapse; }
.sg .sg-scores tr { border: 0 !important;
  border-bottom: 1px solid var(--border-color-primary) !important; }
.sg .sg-scores :is(th, td) { border: 0 !important; padding: 8px 4px; font-weight: 600;
  text-align: left; }
.sg .sg-scores td { text-align: right !important; white-space: nowrap; }
.sg summary { cursor: pointer; margin: 0 0 12px; }
.sg .sg-scores b { font-size: 1.35em; }
.sg .sg-scores small { display: block; font-weight: 400; }
.sg .sg-counts { font-size: .88em; margin: 0 0 12px; }
.sg .sg-counts span { display: inline-block; margin-right: 14px; }
.sg .sg-note, .sg .sg-error { white-space: pre-wrap; padding: 10px 12px; margin: 0 0 12px;
  border-radius: 6px; background: rgba(245, 158, 11, .14); }
.sg .sg-error { background: rgba(229, 72, 77, .14); }
.sg .sg-detail { margin: 0 0 12px; font-size: 1.1em; }
.sg .sg-detail > small { display: block; font-size: .78em; }
.sg .sg-signature { font: .76em/1.5 var(--font-mono); margin: 0 0 6px; }
.sg .sg-caption { text-align: center; }
.sg svg { display: block; margin: 0 auto 12px; border-radius: 6px; }
"""

_ITEMS_SHOWN = 3
# Of each module. The rest are folded away.
_KEYS_SHOWN = 6
_ALIGNMENTS = {"cer": ("characters", ""), "wer": ("words", " ")}


def hint_html(hint: str) -> str:
    return _framed([f'<p class="sg-hint">{escape(hint)}</p>'])


def error_html(message: str) -> str:
    return _framed([_error(message)])


def outcome_html(outcome: Outcome, *, details: bool) -> str:
    scores = outcome.scores
    keys = [key for scorer in outcome.scorers for key in scorer.keys if key.name in scores]
    shown, folded = [], []
    for scorer in outcome.scorers:
        rows = [_row(key, scores) for key in scorer.keys if key in keys and not key.count]
        shown += rows[:_KEYS_SHOWN]
        folded += rows[_KEYS_SHOWN:]
    more = f"<summary>{counted(len(folded), 'more score')}</summary>{_table(folded)}"
    counts = " ".join(
        f"<span>{escape(key.meaning)}: {format_score(scores[key.name])}</span>"
        for key in keys
        if key.count and scores[key.name]
    )
    if any(wanted.kind.name == "trace" for s in outcome.scorers for wanted in s.inputs):
        counts += "<span>Lags are in milliseconds, or in words where the source is text.</span>"
    return _framed(
        [
            f"<h3>{escape(outcome.title)}</h3>" if outcome.title else "",
            *map(_error, outcome.errors.values()),
            _table(shown),
            f"<details>{more}</details>" if folded else "",
            f'<p class="sg-counts">{counts}</p>',
            *(_by_language(outcome) if len(outcome.languages) > 1 else ()),
            *(f'<p class="sg-note">{escape(note)}</p>' for note in outcome.notes),
            *(part for s in outcome.scorers if details for part in _details(s, outcome)),
            *(
                f'<p class="sg-signature">{escape(scores[f"{scorer.name}_signature"])}</p>'
                for scorer in outcome.scorers
            ),
        ]
    )


def timelines_html(traces: Sequence[Any]) -> str:
    from speechgauge.streaming.timeline import timeline_svg

    parts = [_first_of(len(traces), "traces")]
    for trace in traces[:_ITEMS_SHOWN]:
        # A trace that was skipped has a note instead.
        with suppress(InputError):
            parts.append(timeline_svg(trace))
    return _framed(parts)


def _first_of(total: int, things: str) -> str:
    caption = f"These are the first {_ITEMS_SHOWN} of {total:,} {things}."
    return f'<p class="sg-caption"><small>{caption}</small></p>' if total > _ITEMS_SHOWN else ""


def _framed(parts: Sequence[str]) -> str:
    return f'<div class="sg">{"".join(parts)}</div>'


def _error(message: str) -> str:
    return f'<p class="sg-error" role="alert">{escape(message)}</p>'


def _table(rows: Sequence[str]) -> str:
    return f'<table class="sg-scores">{"".join(rows)}</table>'


def _row(key: Key, scores: dict[str, Any]) -> str:
    meaning = key.meaning + (f"; {key.better} is better" if key.better else "")
    ends = format_interval(scores, key.name)
    interval = ends and f"95%: {ends}"
    return (
        f"<tr><th>{key.name}<small>{escape(meaning)}</small></th>"
        f'<td><b data-key="{key.name}">{format_score(scores[key.name])}</b>'
        f"<small>{interval}</small></td></tr>"
    )


def _by_language(outcome: Outcome) -> Iterator[str]:
    keys = [key for scorer in outcome.scorers for key in scorer.keys if not key.count]
    for lang, own in outcome.languages.items():
        rows = [_row(key, own["scores"]) for key in keys if key.name in own["scores"]]
        title = f"{escape(lang)}: {counted(own['items'], 'item')}"
        yield f"<details open><summary>{title}</summary>{_table(rows)}</details>"


def _details(scorer: type[Scorer], outcome: Outcome) -> Iterator[str]:
    """What the metric says of the first items: their alignments, and all else of a single one."""
    first = range(min(len(outcome.ids), _ITEMS_SHOWN))
    if parts := [part for position in first for part in _of_item(scorer, outcome, position)]:
        yield from [*parts, _first_of(len(outcome.ids), "items")]


def _of_item(scorer: type[Scorer], outcome: Outcome, position: int) -> Iterator[str]:
    hidden = {f"{key.name}_per_item" for key in scorer.keys}
    # Where there are words, their alignment is the one that can be read.
    if f"{scorer.name}_wer_alignment_per_item" in outcome.scores:
        hidden.add(f"{scorer.name}_cer_alignment_per_item")
    for name, cells in outcome.scores.items():
        if not name.endswith("_per_item") or name in hidden or cells[position] is None:
            continue
        label = name.removeprefix(f"{scorer.name}_").removesuffix("_per_item")
        value = cells[position]
        if label.endswith("_alignment"):
            unit, joint = _ALIGNMENTS.get(label.removesuffix("_alignment"), (label, " "))
            legend = f"alignment of {unit}: red is missing, blue is extra, amber is replaced"
            label = "" if position else legend
            shown = alignment_html(value, joint)
        elif len(outcome.ids) == 1:
            shown = f'<span dir="auto">{escape(_spelled(value))}</span>'
        else:
            continue
        yield f'<p class="sg-detail"><small>{escape(label.replace("_", " "))}</small>{shown}</p>'


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_spelled(entry)}" for name, entry in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelled, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value) or "none"
