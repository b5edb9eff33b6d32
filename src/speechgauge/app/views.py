"""An outcome as HTML. All text from a visitor is escaped here, or by the part that draws it."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from speechgauge.app.scoring import Outcome
from speechgauge.core.scorer import Key, Scorer
from speechgauge.report.alignment import alignment_html

CSS = """
.gradio-container { max-width: 1180px !important; margin: 0 auto; }
.sg { overflow-wrap: anywhere; }
.sg .sg-hint, .sg small, .sg .sg-signature { color: var(--body-text-color-subdued); }
.sg .sg-hint { padding: 48px 16px; text-align: center; border-radius: 8px;
  border: 1px dashed var(--border-color-primary); }
.sg .sg-scores { width: 100%; margin: 0 0 12px; border: 0 !important; border-collapse: collapse; }
.sg .sg-scores tr { border: 0 !important;
  border-bottom: 1px solid var(--border-color-primary) !important; }
.sg .sg-scores :is(th, td) { border: 0 !important; padding: 8px 4px; font-weight: 600;
  text-align: left; }
.sg .sg-scores td { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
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
.sg svg { display: block; margin: 0 auto 12px; border-radius: 6px; }
"""

_ITEMS_SHOWN = 3
_ALIGNMENTS = {"cer": ("characters", ""), "wer": ("words", " ")}


def hint_html(hint: str) -> str:
    return _framed([f'<p class="sg-hint">{escape(hint)}</p>'])


def error_html(message: str) -> str:
    return _framed([_error(message)])


def outcome_html(outcome: Outcome, *, details: bool) -> str:
    scores = outcome.scores
    keys = [key for scorer in outcome.scorers for key in scorer.keys if key.name in scores]
    rows = "".join(_row(key, scores) for key in keys if not key.count)
    counts = " ".join(
        f"<span>{escape(key.meaning)}: {format_score(scores[key.name])}</span>"
        for key in keys
        if key.count and scores[key.name]
    )
    return _framed(
        [
            f"<h3>{escape(outcome.title)}</h3>" if outcome.title else "",
            *map(_error, outcome.errors.values()),
            f'<table class="sg-scores">{rows}</table><p class="sg-counts">{counts}</p>',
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

    parts = [timeline_svg(trace) for trace in traces[:_ITEMS_SHOWN]]
    if len(traces) > _ITEMS_SHOWN:
        parts.insert(0, f"<p><small>The first {_ITEMS_SHOWN} of {len(traces):,} traces</small></p>")
    return _framed(parts)


def format_score(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    if math.isnan(value):
        return "undefined"
    return f"{value:.4f}" if abs(value) < 10 else f"{value:.2f}"


def _framed(parts: Sequence[str]) -> str:
    return f'<div class="sg">{"".join(parts)}</div>'


def _error(message: str) -> str:
    return f'<p class="sg-error" role="alert">{escape(message)}</p>'


def _row(key: Key, scores: dict[str, Any]) -> str:
    meaning = key.meaning + (f"; {key.better} is better" if key.better else "")
    ends = [scores.get(f"{key.name}_{end}", math.nan) for end in ("low", "high")]
    interval = "" if math.isnan(ends[0]) else f"95%: {' to '.join(map(format_score, ends))}"
    return (
        f"<tr><th>{key.name}<small>{escape(meaning)}</small></th>"
        f'<td><b data-key="{key.name}">{format_score(scores[key.name])}</b>'
        f"<small>{interval}</small></td></tr>"
    )


def _details(scorer: type[Scorer], outcome: Outcome) -> Iterator[str]:
    """What the metric says of a single item, such as its transcript and alignment."""
    if len(outcome.ids) != 1:
        return
    scored = {f"{key.name}_per_item" for key in scorer.keys}
    for name, cells in outcome.scores.items():
        if not name.endswith("_per_item") or name in scored or cells[0] is None:
            continue
        label, value = name.removeprefix(f"{scorer.name}_").removesuffix("_per_item"), cells[0]
        if label.endswith("_alignment"):
            unit, joint = _ALIGNMENTS.get(label.removesuffix("_alignment"), (label, " "))
            label = f"alignment of {unit}: red is missing, blue is extra, amber is replaced"
            shown = alignment_html(value, joint)
        else:
            shown = f'<span dir="auto">{escape(_spelled(value))}</span>'
        yield f'<p class="sg-detail"><small>{escape(label.replace("_", " "))}</small>{shown}</p>'


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_spelled(entry)}" for name, entry in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelled, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value) or "none"
