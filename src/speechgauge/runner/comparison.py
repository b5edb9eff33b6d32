"""Whether systems differ: each difference with its interval and a corrected p-value."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from speechgauge.core.errors import InputError, OptionError, counted, did_you_mean
from speechgauge.core.measurements import Measurements
from speechgauge.core.scorer import Key
from speechgauge.io.run_reading import Run
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.pairing import Pairing, metrics_of, pair_up
from speechgauge.runner.significance import LEVEL, holm, paired_test
from speechgauge.runner.tables import (
    across_languages,
    cluster_names,
    group_names,
    resample,
    scorer_of,
    split,
)

Tables = Sequence[Measurements]

_LEAST_RESAMPLES = 1000
# The least p-value is 1 / resamples, and after correction it must still lie well under the level.
_RESAMPLES_A_TEST = 50
_ENOUGH_UNITS = 10


@dataclass(frozen=True)
class Design:
    """What is tested, and how. With no ``keys``, every score is."""

    keys: Collection[str] = ()
    by: Sequence[str] = ()
    resample_by: str | None = None
    resamples: int | None = None
    seed: int = 12345


@dataclass(frozen=True)
class Difference:
    """The system's score less the baseline's. ``group`` is empty, or such as ``lang=zh``."""

    key: str
    group: str
    baseline: str
    system: str
    items: int
    baseline_score: float
    system_score: float
    difference: float
    low: float
    high: float
    p: float
    p_corrected: float
    p_sacrebleu: float
    significant: bool
    better: str | None

    @property
    def verdict(self) -> str:
        if math.isnan(self.p):
            return "not tested"
        if not self.significant:
            return "no clear difference"
        direction = "higher" if self.difference > 0 else "lower"
        return direction if not self.better else "better" if direction == self.better else "worse"


@dataclass(frozen=True)
class Comparison:
    differences: Sequence[Difference]
    design: Design
    signatures: Sequence[str]
    notes: Sequence[str]

    @property
    def method(self) -> str:
        tests = sum(not math.isnan(difference.p) for difference in self.differences)
        return (
            f"Paired bootstrap by {self.design.resample_by or 'item'}, "
            f"{self.design.resamples:,} resamples, seed {self.design.seed}. p is two-sided, and "
            f"corrected by Holm's method for {counted(tests, 'test')}; intervals are not corrected."
        )


@dataclass(frozen=True)
class _Scope:
    """A pairing's rows in one group, with the scores of the keys to test."""

    pairing: Pairing
    group: str
    sides: tuple[Tables, Tables]
    scores: Mapping[Key, tuple[float, float]]
    clusters: Mapping[str, str] | None


def compare_runs(
    runs: Sequence[Run], design: Design, *, all_pairs: bool = False, common_items: bool = False
) -> Comparison:
    """Each run against the first, or every pair, on the metrics that all of them have."""
    held = [metrics_of(run) for run in runs]
    shared = [metric for metric in held[0] if all(metric in own for own in held)]
    if not shared:
        listed = "".join(
            f"\n  {run.name}: {', '.join(own) or 'none'}"
            for run, own in zip(runs, held, strict=True)
        )
        raise InputError(f"The runs have no metric in common:{listed}")
    left_out = dict.fromkeys(metric for own in held for metric in own if metric not in shared)
    notes = [f"{metric} is not in every run, and is left out." for metric in left_out]
    if design.keys:
        shared = metrics_with(design.keys, shared)
    pairs = list(combinations(runs, 2)) if all_pairs else [(runs[0], run) for run in runs[1:]]
    pairings = [
        pair_up(*pair, metric, common_items=common_items) for metric in shared for pair in pairs
    ]
    comparison = compare_pairings(pairings, design)
    if not comparison.differences:
        raise InputError(f"The runs have no score for {', '.join(design.keys or shared)}.")
    return replace(comparison, notes=[*notes, *comparison.notes])


def compare_pairings(pairings: Sequence[Pairing], design: Design) -> Comparison:
    """All the tests are one family, for the correction."""
    scopes = [scope for pairing in pairings for scope in _scopes(pairing, design) if scope.scores]
    tests = sum(len(scope.scores) for scope in scopes)
    resamples = design.resamples or max(_LEAST_RESAMPLES, _RESAMPLES_A_TEST * tests)
    notes = [note for pairing in pairings for note in pairing.notes]
    if tests / (resamples + 1) > LEVEL:
        notes.append(f"With {resamples:,} resamples, none of {tests:,} tests can be significant.")
    found: list[Difference] = []
    for scope in scopes:
        differences, units = _test(scope, resamples, design.seed)
        found += differences
        if units < _ENOUGH_UNITS and not scope.group:
            noun = "item" if scope.clusters is None else f"{design.resample_by} value"
            notes.append(f"With only {counted(units, noun)}, the tests are rough.")
    corrected = holm([difference.p for difference in found])
    found = [
        replace(difference, p_corrected=p, significant=p <= LEVEL)
        for difference, p in zip(found, corrected, strict=True)
    ]
    keys, groups = _ranks([d.key for d in found]), _ranks(["", *(d.group for d in found)])
    baselines = _ranks([difference.baseline for difference in found])
    found.sort(key=lambda d: (baselines[d.baseline], keys[d.key], groups[d.group]))
    signatures = [signature for pairing in pairings for signature in pairing.signatures]
    design = replace(design, resamples=resamples)
    return Comparison(found, design, list(_ranks(signatures)), list(_ranks(notes)))


def metrics_with(keys: Collection[str], metrics: Sequence[str]) -> list[str]:
    """Those of ``metrics`` that ``keys`` names, or that have a score that it names."""
    names = {
        metric: {metric, *(key.name for key in scorer_class(metric).keys if not key.count)}
        for metric in metrics
    }
    known = sorted(name for own in names.values() for name in own)
    for key in keys:
        if key not in known:
            raise OptionError(f"The runs share no score {key!r}. {did_you_mean(key, known)}")
    return [metric for metric in metrics if names[metric] & set(keys)]


def _scopes(pairing: Pairing, design: Design) -> Iterator[_Scope]:
    corpus = pairing.baseline.corpus
    whole = pairing.baseline_tables, pairing.system_tables
    clusters = cluster_names(corpus, design.resample_by)
    yield _Scope(pairing, "", whole, _scores(whole, design.keys), clusters)
    several = len(set(corpus.columns.get("lang", ()))) > 1
    for column in dict.fromkeys([*["lang"] * several, *design.by]):
        names = group_names(corpus, column)
        ours, theirs = (split(side, names) for side in whole)
        within = None if column == design.resample_by else clusters
        for name in filter(ours.get, ours):
            sides = ours[name], theirs[name]
            yield _Scope(pairing, f"{column}={name}", sides, _scores(sides, design.keys), within)


def _scores(sides: tuple[Tables, Tables], keys: Collection[str]) -> dict[Key, tuple[float, float]]:
    ours, theirs = (
        across_languages([scorer_of(table).score(table.totals()) for table in side], ())
        for side in sides
    )
    scorer = scorer_of(sides[0][0])
    return {
        key: (float(ours[key.name]), float(theirs[key.name]))
        for key in scorer.keys
        if not key.count
        and key.name in ours.keys() & theirs.keys()
        and (not keys or key.name in keys or scorer.name in keys)
    }


def _test(scope: _Scope, resamples: int, seed: int) -> tuple[list[Difference], int]:
    (ours, theirs), sizes = resample(scope.sides, scope.clusters, resamples, seed)
    units, strata = sum(sizes), len(sizes)
    differences = [
        Difference(
            key=key.name,
            group=scope.group,
            baseline=scope.pairing.baseline.name,
            system=scope.pairing.system.name,
            items=sum(map(len, scope.sides[0])),
            baseline_score=before,
            system_score=after,
            difference=after - before,
            **vars(
                paired_test(after - before, theirs[key.name] - ours[key.name], units, seed, strata)
            ),
            p_corrected=math.nan,
            significant=False,
            better=key.better,
        )
        for key, (before, after) in scope.scores.items()
    ]
    return differences, units


def _ranks(names: Sequence[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}
