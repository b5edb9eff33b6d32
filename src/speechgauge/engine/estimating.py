"""From one metric's rows to its scores, each with its interval."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.options import Options
from speechgauge.core.score import ITEM, Score
from speechgauge.core.scorer import Key
from speechgauge.core.wording import printable
from speechgauge.engine.drawing import Draws, draw_alone
from speechgauge.engine.measured import Measured, is_shown
from speechgauge.engine.takes import Takes, spread
from speechgauge.engine.units import Units
from speechgauge.stats.drawn import Drawn
from speechgauge.stats.interval import METHOD, Span, interval

# The fewest with which the interval holds, of a score that is no share.
FEWEST_ITEMS = 10
INTERVAL_PART = f"|interval:{METHOD}"


@dataclass(frozen=True)
class Reporting:
    """How rows become a result. None of it changes a row.

    With no ``resample_by``, the columns decide. ``takes`` is the column that told takes apart.
    """

    confidence: bool = False
    resamples: int = 1000
    seed: int = 12345
    per_item: bool = False
    on_error: str = "raise"
    by: tuple[str, ...] = ()
    resample_by: tuple[str, ...] = ()
    takes: str | None = None

    @classmethod
    def of(cls, options: Options) -> "Reporting":
        return cls(**{name: options[name] for name in vars(cls()) if name in options})


def scores_of(takes: Takes, reporting: Reporting, units: Units) -> list[Score]:
    """In the order in which the metric gives them."""
    measured, draws = takes.first, Draws([{}], {})
    if reporting.confidence and all(map(_has_rows, takes.each)):
        draws = draw_alone(takes, units, reporting.resamples, reporting.seed)
    keys = {key.name: key for key in measured.keys}
    headlines = measured.headlines([k for k in measured.score_keys if k.name in takes.values])
    signature = signed(measured.signature, len(takes.each), draws.counts)
    scores = []
    for name, value in takes.values.items():
        key = keys[name]
        score = Score(
            key,
            plain_number(value, is_count=key.count),
            items=len(takes.resting_on(key)),
            signature=signature,
            headline=key in headlines,
            sd=math.nan if key.count else spread(takes.by_take(key)),
            takes=len(takes.each),
            drawn=draws.counts,
        )
        drawn = draws.scores[0].get(name)
        scores.append(with_interval(score, drawn, takes.each) if drawn else score)
    return scores


def with_interval(score: Score, drawn: Drawn, rows: Sequence[Measured]) -> Score:
    """Or else with the reason why it has none."""
    if not drawn.is_defined:
        return score
    span, parts = span_of(score.key, rows, drawn.value), drawn.basis.parts
    if not span.is_share and sum(part.items for part in parts) < FEWEST_ITEMS:
        return replace(score, no_interval=f"needs {FEWEST_ITEMS} items")
    if not drawn.basis.shows_spread:
        kind = "items" if min(part.items for part in parts) < 2 else "units"
        where = " in each language or set" if len(parts) > 1 else ""
        return replace(score, no_interval=f"needs 2 {kind}{where}")
    low, high = interval(drawn, span)
    if math.isnan(low):
        return replace(score, no_interval="needs items that differ")
    return replace(score, low=low, high=high)


def signed(signature: str, takes: int, drawn: Iterable[str]) -> str:
    """A metric's signature, with how its rows became a score and an interval."""
    averaged = f"|takes:{takes}" if takes > 1 else ""
    kinds = "".join(f",{printable(kind)}" for kind in drawn if kind != ITEM)
    return f"{signature}{averaged}{INTERVAL_PART}{kinds}"


def shown_scores(
    measured: Measured, scores: Sequence[Score], *, counts: bool = True
) -> list[Score]:
    """Those that tell most come first, and the number of any skipped items last."""
    by_key = {score.key.name: score for score in scores if is_shown(score.key, score.value)}
    headlines = measured.headlines([key for key in measured.score_keys if key.name in by_key])
    keys = dict.fromkeys([*headlines, *measured.keys])
    shown = [by_key[key.name] for key in keys if key.name in by_key and (counts or not key.count)]
    if skipped := len(measured.skipped):
        key = Key(f"{measured.name}_skipped", "items left out", count=True)
        # No score is to be read without it.
        shown.append(
            Score(
                key, skipped, items=len(measured.ids), signature=measured.signature, headline=True
            )
        )
    return shown


def plain_number(value: float, *, is_count: bool) -> float:
    return round(float(value)) if is_count and math.isfinite(value) else float(value)


def span_of(key: Key, rows: Sequence[Measured], value: float) -> Span:
    if key.count:
        # An unseen item may be twice as long as any, and have as many errors as it has words.
        largest = max(own.largest_count for own in rows)
        in_an_item = key.out_of or (2 * largest if largest > 1 else 1)
        most = in_an_item * sum(own.items_scored for own in rows)
        return Span(0, most, is_share=True, fail_together=True)
    if key.whole:
        # A voice can fail in every clip, but no document has a BLEU of 0 or 100.
        return Span(0, key.whole, is_share=True, fail_together=key.unit == "%")
    seen = np.concatenate([own.item_values.get(key.name, []) for own in rows])
    # A total, or a score of pairs of items, does not lie among those of its items.
    if not seen.size or not seen.min() - 1e-9 <= value <= seen.max() + 1e-9:
        return Span(0) if seen.size and min(seen.min(), value) >= 0 else Span()
    if rows[0].scorer_class.is_own and seen.min() >= 0 and value <= 1 and _is_counted(rows, seen):
        return Span(0, 1, is_share=True, fail_together=True)
    return Span(float(seen.min()), float(seen.max()), tail=key.tail)


def _is_counted(rows: Sequence[Measured], seen: Floats) -> bool:
    """Whether a user's score is a rate of counts, or looks like a mean of such rates."""
    if seen.max() > 1 and not (seen % 1).any():
        # Each item has a number of things, and no rate.
        return False
    fields = (
        own for take in rows for table in take.tables.values() for own in table.fields.values()
    )
    is_often_at_an_end = 3 * np.isin(seen, (0, 1)).sum() >= len(seen)
    return bool(is_often_at_an_end) or not any((own % 1).any() for own in fields)


def _has_rows(measured: Measured) -> bool:
    """In every language."""
    tables = [table for table in measured.scored().tables.values() if table.fields]
    return len(tables) == len(measured.values_by_table)
