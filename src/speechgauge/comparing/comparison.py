"""Testing whether systems differ: each difference with its interval and a corrected p-value."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from speechgauge.comparing.differences import Comparison, Design, Difference
from speechgauge.comparing.headings import asked_scores, shown_keys
from speechgauge.comparing.pairing import Pairing, pair_up
from speechgauge.core.errors import InputError, OptionError, counted, some
from speechgauge.core.scorer import Key
from speechgauge.core.wording import is_defined
from speechgauge.engine.estimating import resample
from speechgauge.engine.groups import (
    Clusters,
    cluster_names,
    count_units,
    group_names,
    in_natural_order,
)
from speechgauge.engine.measured import Measured
from speechgauge.runs.run import Run
from speechgauge.stats.significance import LEVEL, holm, paired_test

_LEAST_RESAMPLES = 1000
# The least p-value is 1 / resamples, and after correction it must still lie well under the level.
_RESAMPLES_A_TEST = 50


@dataclass(frozen=True)
class _Scope:
    """A pairing's rows in one group, with the scores of the keys to test.

    A score that is ``uneven`` rests on other items in one run than in the other.
    """

    pairing: Pairing
    group: str
    sides: tuple[Measured, Measured]
    scores: Mapping[Key, tuple[float, float]]
    clusters: Clusters
    uneven: bool = False


def compare_runs(
    runs: Sequence[Run], design: Design, *, all_pairs: bool = False, common_items: bool = False
) -> Comparison:
    """Each run against the first, or every pair, on the metrics that all of them have."""
    if len(runs) < 2:
        raise OptionError("compare needs two runs or more: the baseline, then the others.")
    require_whole(runs, common_items=common_items)
    held = [run.metrics for run in runs]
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
        asked = asked_scores(design.keys, [held[0][metric] for metric in shared])
        shared = [m for m in shared if any(key.name in asked for key in held[0][m].keys)]
        design = replace(design, keys=asked)
    pairs = list(combinations(runs, 2)) if all_pairs else [(runs[0], run) for run in runs[1:]]
    pairings = [
        pair_up(*pair, metric, common_items=common_items, own_text=design.own_text)
        for metric in shared
        for pair in pairs
    ]
    comparison = compare_pairings(pairings, design, common_items=common_items)
    if not comparison.differences:
        raise InputError(f"The runs have no score for {', '.join(design.keys or shared)}.")
    return replace(comparison, notes=[*notes, *comparison.notes])


def require_whole(runs: Sequence[Run], *, common_items: bool) -> None:
    """A shard's scores would pass for those of the whole corpus."""
    for run in runs:
        if (shard := run.shard).count > 1 and not common_items:
            raise InputError(
                f"{run.name} is only shard {shard} of a run. Join the shards with `speechgauge "
                "merge`, or give --common-items to use the items that it has."
            )


def compare_pairings(
    pairings: Sequence[Pairing], design: Design, *, common_items: bool = False
) -> Comparison:
    """All the tests are one family, for the correction. The design's keys name scores alone."""
    wholes = (scope for pairing in pairings for scope in _scopes(pairing, design))
    parts = (scope for whole in wholes for scope in _on_equal_items(whole, common_items))
    scopes = [scope for scope in parts if scope.scores]
    tests = sum(len(scope.scores) for scope in scopes if not scope.uneven)
    resamples = design.resamples or max(_LEAST_RESAMPLES, _RESAMPLES_A_TEST * tests)
    notes = [note for pairing in pairings for note in pairing.notes]
    found: list[Difference] = []
    for scope in scopes:
        differences = _test(scope, resamples, design.seed)
        found += differences
        if not scope.group:
            notes += _notes_on_items(scope, differences)
    corrected = holm([difference.p for difference in found])
    found = [
        replace(difference, p_corrected=p, significant=p <= LEVEL)
        for difference, p in zip(found, corrected, strict=True)
    ]
    if any(own.p == 1 / (resamples + 1) and not own.significant for own in found):
        raise OptionError(
            f"With {resamples:,} resamples, none of {tests:,} tests can be significant. Give "
            f"--resamples {_RESAMPLES_A_TEST * tests}, or fewer --keys."
        )
    keys = _ranks([key.name for pairing in pairings for key in pairing.sides[0].keys])
    groups = _ranks(["", *(difference.group for difference in found)])
    baselines = _ranks([difference.baseline for difference in found])
    found.sort(key=lambda d: (baselines[d.baseline], keys[d.key], groups[d.group]))
    signatures = [signature for pairing in pairings for signature in pairing.signatures]
    design = replace(design, resamples=resamples)
    shown = shown_keys(list(dict.fromkeys(pairing.baseline for pairing in pairings)))
    named = {(run.name, k.name): k for run in shown for own in shown[run].values() for k in own}
    return Comparison(found, design, list(_ranks(signatures)), list(_ranks(notes)), named)


def _scopes(pairing: Pairing, design: Design) -> Iterator[_Scope]:
    corpus = pairing.baseline.corpus
    whole, keys = pairing.sides, pairing.keys or design.keys
    clusters = cluster_names(corpus, design.resample_by)
    yield _Scope(pairing, "", whole, _scores(whole, keys), clusters)
    several = len(set(corpus.columns.get("lang", ()))) > 1
    for column in dict.fromkeys(["lang", *design.by] if several else design.by):
        names = group_names(corpus, column)
        ours, theirs = (side.split(names) for side in whole)
        within = None if column == design.resample_by else clusters
        for name in in_natural_order(ours):
            sides = ours[name], theirs[name]
            yield _Scope(pairing, f"{column}={name}", sides, _scores(sides, keys), within)


def uneven_scores(
    sides: Sequence[Measured], keys: Iterable[Key]
) -> dict[frozenset[str], list[Key]]:
    """Those that some sides have for other items than others, by the items that all have.

    A lag, or a user's own score, leaves out the items that it could not be taken of. Those may be
    a system's worst, so they count as skipped. Other scores, such as a precision, are defined to
    rest on what each system put out.
    """
    uneven: dict[frozenset[str], list[Key]] = {}
    for key in (key for key in keys if key.lag or sides[0].scorer_class.is_own):
        ids = {frozenset(side.taken_of(key)) for side in sides} - {frozenset()}
        if len(ids) > 1:
            uneven.setdefault(frozenset.intersection(*ids), []).append(key)
    return uneven


def _on_equal_items(scope: _Scope, common_items: bool) -> Iterator[_Scope]:
    defined = [key for key, pair in scope.scores.items() if all(map(is_defined, pair))]
    uneven = uneven_scores(scope.sides, defined)
    apart = {key for own in uneven.values() for key in own}
    yield replace(scope, scores={k: pair for k, pair in scope.scores.items() if k not in apart})
    for ids, own in uneven.items():
        if common_items and ids:
            sides = scope.sides[0].only(ids), scope.sides[1].only(ids)
            yield replace(scope, sides=sides, scores=_scores(sides, [key.name for key in own]))
        else:
            yield replace(scope, scores={key: scope.scores[key] for key in own}, uneven=True)


def _scores(
    sides: tuple[Measured, Measured], keys: Collection[str]
) -> dict[Key, tuple[float, float]]:
    ours, theirs = (side.values for side in sides)
    return {
        key: (float(ours[key.name]), float(theirs[key.name]))
        for key in sides[0].keys
        if not key.count
        and key.name in ours.keys() & theirs.keys()
        and (not keys or key.name in keys)
    }


def _test(scope: _Scope, resamples: int, seed: int) -> list[Difference]:
    (ours, theirs), sizes = resample(scope.sides, scope.clusters, resamples, seed)
    every, partly = scope.sides[0].ids, [side.partly_defined for side in scope.sides]
    differences = []
    for key, (before, after) in scope.scores.items():
        # A score that few items have is no surer for the items that lack it.
        ids = min((own.get(key.name, every) for own in partly), key=len)
        units = sum(sizes) if ids is every else count_units(ids, scope.clusters)
        drawn = theirs[key.name] - ours[key.name]
        difference = math.nan if scope.uneven else after - before
        differences.append(
            Difference(
                key=key.name,
                group=scope.group,
                baseline=scope.pairing.baseline.name,
                system=scope.pairing.system.name,
                items=len(ids),
                baseline_score=before,
                system_score=after,
                difference=difference,
                **vars(paired_test(difference, drawn, units, seed, len(sizes))),
                p_corrected=math.nan,
                significant=False,
                better=key.better,
            )
        )
    return differences


def _notes_on_items(scope: _Scope, differences: Sequence[Difference]) -> list[str]:
    pairing, whole = scope.pairing, len(scope.pairing.sides[0].ids)
    keys = some([key.name for key in scope.scores])
    if scope.uneven:
        return [
            f"{keys}: not compared, being defined for other items in {pairing.system.name} than "
            f"in {pairing.baseline.name}. --common-items uses the items that both have."
        ]
    if (items := len(scope.sides[0].ids)) < whole:
        return [
            f"{keys}: compared on the {items:,} of {counted(whole, 'item')} that have it in both "
            f"{pairing.baseline.name} and {pairing.system.name}."
        ]
    return [
        f"{own.key} is defined for only {own.items:,} of {counted(whole, 'item')}."
        for own in differences
        if own.items < whole
    ]


def _ranks(names: Sequence[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}
