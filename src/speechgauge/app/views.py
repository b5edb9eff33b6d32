"""A run as HTML. All text from a visitor is escaped here, or by the part that draws it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape

from speechgauge.app.details import details_html, verdict_html
from speechgauge.app.messages import shortened
from speechgauge.app.scales import SCALES
from speechgauge.core.errors import InputError, counted
from speechgauge.core.score import Score
from speechgauge.engine.estimating import shown_scores
from speechgauge.engine.notes import how_made
from speechgauge.latency.drawing import NARROW, WIDE, as_svg
from speechgauge.latency.timeline import draw_timeline
from speechgauge.latency.trace import trace_fields
from speechgauge.runs.flat import item_details
from speechgauge.runs.run import Run
from speechgauge.tables.model import Table
from speechgauge.tables.scores import scores_table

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
.sg .sg-scale { margin: 0 0 12px; }
.result { scroll-margin: 12px; }
.sg .sg-counts { font-size: .88em; margin: 0 0 12px; }
.sg .sg-counts span { display: inline-block; margin-right: 14px; }
.sg .sg-note, .sg .sg-error { white-space: pre-wrap; padding: 10px 12px; margin: 0 0 12px;
  border-radius: 6px; background: rgba(245, 158, 11, .14); }
.sg .sg-error { background: rgba(229, 72, 77, .14); }
.sg .sg-detail { margin: 0 0 12px; font-size: 1.1em; }
.sg .sg-detail > small { display: block; font-size: .78em; }
.sg .sg-signature { font: .76em/1.5 var(--font-mono); margin: 0 0 6px; }
.sg .sg-caption { text-align: center; }
.sg svg { display: block; margin: 0 auto 12px; border-radius: 6px; color-scheme: light; }
.dark .sg svg { color-scheme: dark; }
.sg .sg-scores code { font: 400 .78em var(--font-mono); opacity: .72; background: none; border: 0; }
.sg .sg-verdict { font-size: 1.25em; font-weight: 600; margin: 0 0 12px; }
.sg .sg-narrow { display: none; }
@media (max-width: 860px) {
  .sg .sg-wide { display: none; }
  .sg .sg-narrow { display: block; }
  :is(.result, .pictures) .html-container { padding: 0; }
}
"""

_ITEMS_SHOWN = 3
# Of each module. The rest are folded away.
_KEYS_SHOWN, _KEYS_AMONG_OTHERS = 6, 2
# Shares of items. Of one item each is 0 or 100%, and a verdict or another score says it better.
_SHARES_OF_ITEMS = re.compile(
    r"fault_.+|duration_within_.+|emotion_accuracy|para_event_(precision|recall)_.+|.+_failed"
)


def hint_html(hint: str) -> str:
    return _framed([f'<p class="sg-hint">{escape(hint)}</p>'])


def error_html(message: str) -> str:
    return _framed([_error(shortened(message))])


def run_html(run: Run, *, title: str = "", cautions: Sequence[str] = ()) -> str:
    """A test set has a ``title``. Without one, its first items are shown too.

    ``cautions`` are to be read before any score.
    """
    items = len(run)
    detailed = {} if title else {m: item_details(m, run.corpus) for m in run.metrics.values()}
    details = [p for own in detailed.values() for p in details_html(own, min(items, _ITEMS_SHOWN))]
    counts = " ".join(
        f"<span>{escape(score.key.meaning)}: {score.written}</span>"
        for score in run.shown()
        if score.key.count and score.value and score.key.name in run.by_key
    )
    more = "and more, all in items.csv" if title else "and more"
    notes = (shortened(str(note), more) for note in run.remarks)
    return _framed(
        [
            f"<h3>{escape(title)}</h3>" if title else "",
            *(_error(f"{name} was not scored. {cause}") for name, cause in run.errors.items()),
            *(f'<p class="sg-note">{escape(caution)}</p>' for caution in cautions),
            *(verdict_html(*own) for own in detailed.items() if items == 1),
            _scores(run, is_told=items == 1 and not title),
            *_scales(run),
            f'<p class="sg-counts">{counts}</p>',
            *_by_language(run),
            *(f'<p class="sg-note">{escape(note)}</p>' for note in notes),
            *(f'<p class="sg-counts">{escape(told)}</p>' for told in how_made(run.shown())),
            *details,
            _first_of(items, "items") if details else "",
            *(f'<p class="sg-signature">{escape(run.signature(m))}</p>' for m in run.metrics),
        ]
    )


def timelines_html(run: Run) -> str:
    """Each is drawn twice, and the style sheet shows the one that fits."""
    traces, (metric,) = run.corpus.columns["traces"], run.metrics.values()
    # A talk has these, and its times are drawn as long form scores them.
    sentences = item_details(metric, run.corpus).get("sentences") or [None] * len(traces)
    parts = [_first_of(len(traces), "traces")]
    for at, cell in enumerate(traces[:_ITEMS_SHOWN]):
        # A trace that was skipped has a note instead.
        with suppress(InputError):
            # Messages count from 1, and a log's own index from 0.
            trace = {**trace_fields(cell), "index": at + 1, "sentences": sentences[at]}
            for name, layout in {"wide": WIDE, "narrow": NARROW}.items():
                parts.append(f'<div class="sg-{name}">{as_svg(draw_timeline(trace, layout))}</div>')
    return _framed(parts)


def _first_of(total: int, things: str) -> str:
    caption = f"These are the first {_ITEMS_SHOWN} of {total:,} {things}."
    return f'<p class="sg-caption"><small>{caption}</small></p>' if total > _ITEMS_SHOWN else ""


def _framed(parts: Sequence[str]) -> str:
    return f'<div class="sg">{"".join(parts)}</div>'


def _error(message: str) -> str:
    return f'<p class="sg-error" role="alert">{escape(message)}</p>'


def _scales(run: Run) -> Iterator[str]:
    """Folded away where there are several modules."""
    told = {name: escape(SCALES[name]) for name in run.metrics if name in SCALES}
    if len(run.metrics) == 1:
        yield from (f'<p class="sg-scale"><b>What is good?</b> {t}</p>' for t in told.values())
    elif told:
        each = "".join(f'<p class="sg-scale"><b>{name}.</b> {t}</p>' for name, t in told.items())
        yield f"<details><summary>What is a good score?</summary>{each}</details>"


def _scores(run: Run, *, is_told: bool = False) -> str:
    """Each module's headline scores come first. A single item ``is_told`` of in words too."""
    shown: list[Score] = []
    folded: list[Score] = []
    most = _KEYS_SHOWN if len(run.metrics) == 1 else _KEYS_AMONG_OTHERS
    for name, metric in run.metrics.items():
        scores = [s for s in shown_scores(metric, run.by_metric[name]) if not s.key.count]
        scores = [s for s in scores if not (is_told and _SHARES_OF_ITEMS.fullmatch(s.key.name))]
        shown += scores[:most]
        folded += scores[most:]
    if not folded:
        return _table(scores_table(shown)) if shown else ""
    more = f"<summary>{counted(len(folded), 'more score')}</summary>{_table(scores_table(folded))}"
    return f"{_table(scores_table(shown))}<details>{more}</details>"


def _table(table: Table) -> str:
    """Two cells to a line, which a phone has room for."""
    lines = []
    for line in (line for line in table.lines if line.cells):
        key, (_, number, *_, interval, meaning) = line.subject.key, (c.text for c in line.cells)
        interval = "" if line.subject.no_interval else interval
        name = f"{escape(key.title)} <code>{key.name}</code>" if key.title else key.name
        way = f"; {key.better} is better" if key.better else ""
        lines.append(
            f"<tr><th>{name}<small>{escape(meaning)}{way}</small></th>"
            f'<td><b data-key="{key.name}">{number}</b>'
            f"<small>{interval and f'95%: {interval}'}</small></td></tr>"
        )
    return f'<table class="sg-scores">{"".join(lines)}</table>'


def _by_language(run: Run) -> Iterator[str]:
    for lang, own in run.by_language.items():
        title = f"{escape(lang)}: {counted(len(own), 'item')}"
        yield f"<details open><summary>{title}</summary>{_scores(own)}</details>"
