"""Whether the best of several systems beats the second."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.comparing.comparison import Contrast
from speechgauge.comparing.differences import Comparison, Difference
from speechgauge.comparing.estimates import MEAN_OF_SETS, Estimates, estimates_of, means_of_sets
from speechgauge.comparing.judging import judged
from speechgauge.comparing.pairing import Pairing
from speechgauge.core.scorer import Key
from speechgauge.stats.significance import LEVEL, holm

# Of two systems, the test against the baseline has said it all.
_FEWEST_SYSTEMS = 3


@dataclass(frozen=True)
class Lead:
    """The first two ``systems`` are the best and the second. ``p`` is corrected.

    Where there is no ``test``, the ``notes`` say why.
    """

    key: Key
    systems: Sequence[str]
    is_tie: bool
    test: Difference | None
    p: float = math.nan
    group: str = ""
    notes: Sequence[str] = ()

    @property
    def verdict(self) -> str:
        if self.is_tie:
            return "level"
        if math.isnan(self.p):
            return "not tested"
        return "better" if self.p <= LEVEL else "not clearly better"


def leads_of(blocks: Sequence[Pairing], comparison: Comparison) -> list[Lead]:
    """For the keys of each block. ``comparison`` has the tests against the baseline."""
    design, leads = comparison.design, list[Lead]()
    blocks = [block for block in blocks if len(block.rows) >= _FEWEST_SYSTEMS]
    for block in blocks:
        for group, part in {block.test_set: block, **block.groups(design.by)}.items():
            leads += _leads(estimates_of(part, design), group)
    leads += _leads(means_of_sets(blocks, design), MEAN_OF_SETS)
    return corrected(leads, comparison.differences)


def ranked(key: Key, scores: Mapping[str, float]) -> list[str]:
    """The systems, the best first; none if they are too few, or no score is the better."""
    defined = {name: score for name, score in scores.items() if math.isfinite(score)}
    if len(defined) < _FEWEST_SYSTEMS or not (key.better or key.ideal is not None):
        return []
    if key.better:
        return sorted(defined, key=defined.__getitem__, reverse=key.better == "higher")
    return sorted(defined, key=lambda name: abs(defined[name] - (key.ideal or 0)))


def corrected(leads: Sequence[Lead], family: Iterable[Difference]) -> list[Lead]:
    """A test that the ``family`` holds keeps its p. The others are corrected together with it."""
    family = [own for own in family if not math.isnan(own.p)]
    known = {_identity(own): own.p_corrected for own in family}
    new = [own.test for own in leads if own.test and _identity(own.test) not in known]
    known.update(zip(map(_identity, new), holm([own.p for own in (*new, *family)]), strict=False))
    return [replace(own, p=known[_identity(own.test)]) if own.test else own for own in leads]


def _leads(estimates: Estimates, group: str) -> Iterator[Lead]:
    for key in {own.key.name: own.key for own in estimates.values()}.values():
        scores = {name: own.drawn.value for (name, k), own in estimates.items() if k == key.name}
        if systems := ranked(key, scores):
            best, second = (estimates[name, key.name] for name in systems[:2])
            values = best.drawn.value, second.drawn.value
            contrast = Contrast(group, (systems[1], systems[0]), second, best, uneven=False)
            [test] = judged([contrast.tested()])
            lead = Lead(key, systems, math.isclose(*values), test, group=group)
            if not key.better and min(values) < (key.ideal or 0) < max(values):
                why = "The two are on either side of the ideal, so no difference tells the nearer."
                lead = replace(lead, test=None, notes=[why])
            yield lead


def _identity(test: Difference) -> tuple[Any, ...]:
    return test.key, test.group, test.items, frozenset([test.baseline, test.system])
