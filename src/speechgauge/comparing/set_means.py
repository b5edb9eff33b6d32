"""The plain mean of a system's scores on several test sets, as leaderboards have it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from speechgauge.comparing.design import Design, System
from speechgauge.comparing.pairing import Pairing
from speechgauge.core.score import Counts, Score
from speechgauge.core.scorer import Key
from speechgauge.engine.drawing import draw
from speechgauge.engine.estimating import with_interval
from speechgauge.engine.takes import spread
from speechgauge.stats.drawn import Drawn, mean_of

MEAN_OF_SETS = "mean of sets"


@dataclass(frozen=True)
class Estimate:
    """One system's score on some items. ``sample`` is equal for test sets of the same items."""

    drawn: Drawn
    by_take: Sequence[float]
    items: int
    counts: Counts
    sample: str = ""


def estimates(pairing: Pairing, design: Design) -> dict[System, dict[str, Estimate]]:
    """Each system's scores by key, all on the same draws."""
    draws = draw(pairing.sides, pairing.units, design.resamples, design.seed)
    return {
        system: {
            key.name: Estimate(
                own[key.name],
                rows.by_take(key),
                len(rows.resting_on(key)),
                draws.counts,
                pairing.sample,
            )
            for key in rows.first.keys
            if key.name in own and not key.count
        }
        for (system, rows), own in zip(pairing.rows.items(), draws.scores, strict=True)
    }


def mean_estimate(sets: Sequence[Estimate]) -> Estimate:
    counts: dict[str, int] = {}
    for own in {own.sample: own for own in sets}.values():
        for kind, count in own.counts.items():
            counts[kind] = counts.get(kind, 0) + count
    # The first take on one set goes with the first on the others.
    takes = zip(*(own.by_take for own in sets), strict=False)
    have_as_many = len({len(own.by_take) for own in sets}) == 1
    return Estimate(
        mean_of([own.drawn for own in sets], [own.sample for own in sets]),
        [sum(scores) / len(sets) for scores in takes] if have_as_many else [],
        sum(own.items for own in sets),
        counts,
    )


def is_on_every_set(keys: Sequence[Key], design: Design) -> bool:
    """Whether a score, of which these are the keys on each test set that has it, has a mean."""
    return len(keys) == len(set(design.sets)) > 1 and len({key.unit for key in keys}) == 1


def mean_scores(blocks: Sequence[Pairing], design: Design) -> Iterator[tuple[str, Score]]:
    """With their systems' names."""
    found: dict[tuple[str, str], list[tuple[Key, Estimate, Pairing, System]]] = {}
    for block in blocks if design.sets else ():
        for system, own in estimates(block, design).items():
            for key in block.rows[system].first.keys:
                if key.name in block.keys and key.name in own:
                    entry = key, own[key.name], block, system
                    found.setdefault((system.name, key.name), []).append(entry)
    for (name, _), sets in found.items():
        if is_on_every_set([key for key, *_ in sets], design):
            mean = mean_estimate([estimate for _, estimate, *_ in sets])
            score = Score(
                sets[0][0],
                mean.drawn.value,
                items=mean.items,
                sd=spread(mean.by_take),
                takes=len(mean.by_take),
                drawn=mean.counts,
            )
            rows = [take for *_, block, system in sets for take in block.rows[system].each]
            yield name, with_interval(score, mean.drawn, rows)
