"""The caption of the table of systems: what its scores rest on, and what its marks mean."""

import math
from collections.abc import Iterator, Sequence

from speechgauge.comparing.differences import Comparison
from speechgauge.comparing.estimates import MEAN_OF_SETS
from speechgauge.comparing.pairing import Pairing
from speechgauge.comparing.systems_table import Ranking
from speechgauge.core.errors import counted, some
from speechgauge.core.score import ITEM, in_words
from speechgauge.engine.measured import Measured
from speechgauge.engine.notes import on_takes
from speechgauge.stats.significance import LEVEL


def caption_of(
    columns: Sequence[Ranking], blocks: Sequence[Pairing], comparison: Comparison, baseline: str
) -> list[str]:
    return [
        *_scope([own for own in columns if not _is_mean(own)]),
        *_means(columns, blocks),
        *_skipped(blocks),
        *on_intervals(columns),
        *_on_tests(columns, comparison, baseline),
    ]


def on_intervals(columns: Sequence[Ranking]) -> Iterator[str]:
    scores = [(column, score) for column in columns for score in column.scores.values()]
    yield from on_takes((name, s.takes) for c in columns for name, s in c.scores.items() if s.takes)
    having = [(column, score) for column, score in scores if math.isfinite(score.low)]
    forms = {column.shows_ends for column, _ in having}
    if False in forms:
        yield "± is half the width of the 95% bootstrap interval."
    if True in forms:
        yield "Brackets hold the ends of a 95% bootstrap interval that is uneven."
    drawn = {
        in_words(score.drawn) + _where(column): score.drawn.keys() == {ITEM}
        for column, score in having
        if not _is_mean(column)
    }
    if drawn:
        yield f"The intervals draw {'single items' if all(drawn.values()) else some([*drawn], 12)}."
    lacking: dict[str, dict[str, None]] = {}
    for column, score in scores:
        if score.no_interval:
            lacking.setdefault(score.no_interval, {})[_title(column) + _where(column)] = None
    for why, names in lacking.items():
        yield f"For {some([*names])}, an interval {why}."


def _scope(columns: Sequence[Ranking]) -> Iterator[str]:
    """On how many items the scores rest."""

    def span(column: Ranking) -> tuple[int, int]:
        items = [score.items for score in column.scores.values()]
        return max(items), min(items)

    def size(most: int, least: int, group: str) -> str:
        items = counted(most, "item") if least == most else f"{least:,} to {most:,} items"
        return f"{items} ({group})" if group else items

    widest: dict[str, tuple[int, int]] = {}
    for column in columns:
        widest[column.group] = max(widest.get(column.group, (0, 0)), span(column))
    yield f"Scores on {', '.join(size(*own, group) for group, own in widest.items())}."
    for column in columns:
        if column.is_uneven:
            name = _title(column) + _where(column)
            yield f"{name} rests on other items for each system, and is not compared."
        elif span(column) != widest[column.group]:
            yield f"{_title(column)} rests on {size(*span(column), column.group)}."


def _means(columns: Sequence[Ranking], blocks: Sequence[Pairing]) -> Iterator[str]:
    if any(map(_is_mean, columns)):
        yield "The mean is the plain mean of the test sets' scores. Their items are not pooled."
    yield from on_languages(columns, [rows.first for block in blocks for rows in block.sides])


def on_languages(columns: Sequence[Ranking], metrics: Sequence[Measured]) -> Iterator[str]:
    if any(len(rows.tables) > 1 for rows in metrics):
        # A metric in which language plays no part has one table for all the items.
        pooled = {key.name for rows in metrics if len(rows.tables) == 1 for key in rows.keys}
        names = dict.fromkeys(_title(column) for column in columns if column.key.name in pooled)
        others = f", except for {', '.join(names)}, where all items count alike" if names else ""
        yield f"A score over several languages is the plain mean of theirs{others}."


def _skipped(blocks: Sequence[Pairing]) -> Iterator[str]:
    """A system's worst outputs are the likeliest to be skipped, so a reader must be told."""
    skipped: dict[str, set[tuple[str, str]]] = {}
    for block in blocks:
        for system, rows in block.rows.items():
            items = (
                item for take in system.takes for item in take.metrics[rows.first.name].skipped
            )
            skipped.setdefault(system.name, set()).update((block.test_set, i) for i in items)
    for name, own in skipped.items():
        if own:
            yield f"Left out: {counted(len(own), 'item')} of {name} that could not be scored."


def _on_tests(columns: Sequence[Ranking], comparison: Comparison, baseline: str) -> Iterator[str]:
    if comparison.tests:
        yield (
            f"† marks a significant difference from {baseline} (paired bootstrap, "
            f"{comparison.design.resamples:,} resamples, p at most {LEVEL} after Holm's "
            f"correction for {counted(comparison.tests, 'test')})."
        )
    if lacking := [_title(c) + _where(c) for c in columns if baseline not in c.scores]:
        yield f"{baseline} has no {some(lacking)}, so that is not tested."
    yield from comparison.on_correction


def _is_mean(column: Ranking) -> bool:
    return column.group.lower() == MEAN_OF_SETS


def _title(column: Ranking) -> str:
    return column.key.title or column.key.name


def _where(column: Ranking) -> str:
    return f" ({column.group})" if column.group else ""
