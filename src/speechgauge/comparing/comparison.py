"""Testing whether systems differ: each difference with its interval and a corrected p-value."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from speechgauge.comparing.design import Design, System, system_names, systems_by_set
from speechgauge.comparing.differences import Comparison
from speechgauge.comparing.estimates import (
    MEAN_OF_SETS,
    Estimate,
    Estimates,
    estimates_of,
    means_of_sets,
)
from speechgauge.comparing.headings import asked_scores, shown_keys
from speechgauge.comparing.judging import Tested, judged
from speechgauge.comparing.pairing import Pairing, pair_up
from speechgauge.core.errors import InputError, OptionError, counted, some
from speechgauge.core.score import Counts
from speechgauge.core.scorer import Key
from speechgauge.core.wording import is_defined
from speechgauge.engine.estimating import span_of
from speechgauge.engine.takes import Takes
from speechgauge.runs.run import Run
from speechgauge.stats.significance import PairedTest, paired_test


@dataclass(frozen=True)
class Contrast:
    """One score of two systems. One that is ``uneven`` rests on other items in each."""

    group: str
    names: tuple[str, str]
    before: Estimate
    after: Estimate
    uneven: bool

    @property
    def items(self) -> int:
        return min(self.before.items, self.after.items)

    def tested(self) -> Tested:
        before, after, test = self.before, self.after, PairedTest()
        if not self.uneven:
            span = span_of(before.key, [*before.rows, *after.rows], before.drawn.value)
            test = paired_test(before.drawn, after.drawn, span.most if span.is_share else None)
        return Tested(
            self.names, before.bare_score, after.bare_score, test, self.group, self.uneven
        )


def compare_runs(
    runs: Sequence[Run], design: Design, *, all_pairs: bool = False, common_items: bool = False
) -> Comparison:
    """Each system against the first, or every pair, on the metrics that all of them have."""
    if len(names := system_names(runs, design)) < 2:
        takes = " Runs that have one name are one system." if runs[1:] else ""
        raise OptionError(f"compare needs two runs or more: the baseline, then the others.{takes}")
    require_whole(runs, common_items=common_items)
    test_sets = systems_by_set(runs, design)
    shared = {test_set: _shared_metrics(systems) for test_set, systems in test_sets.items()}
    if design.keys:
        held = (test_sets[test_set][0].metrics[m] for test_set in shared for m in shared[test_set])
        design = replace(design, keys=asked_scores(design.keys, held))
    pairs = list(combinations(names, 2)) if all_pairs else [(names[0], n) for n in names[1:]]
    pairings, notes = [], []
    for test_set, systems in test_sets.items():
        named = {system.name: system for system in systems}
        others = (m for s in systems for run in s.runs for m in run.metrics)
        left_out = (metric for metric in others if metric not in shared[test_set])
        notes += [f"{metric} is not in every run, and is left out." for metric in left_out]
        notes += [f"{name} has no run for {test_set}." for name in names if name not in named]
        for metric in shared[test_set]:
            keys = {key.name for key in systems[0].metrics[metric].keys}
            if not design.keys or keys.intersection(design.keys):
                pairings += [
                    pair_up([named[a], named[b]], metric, design, common_items=common_items)
                    for a, b in pairs
                    if a in named and b in named
                ]
    comparison = compare_pairings(pairings, design, common_items=common_items)
    if not comparison.differences:
        wanted = design.keys or _ranks([metric for own in shared.values() for metric in own])
        where = " on one test set" if len(test_sets) > 1 else ""
        raise InputError(f"The runs have no score for {', '.join(wanted)}{where}.")
    return replace(comparison, notes=[*_ranks([*notes, *comparison.notes])])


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
    """Of two systems each. All the tests are one family. The design's keys name scores alone."""
    notes = [note for pairing in pairings for note in pairing.notes]
    contrasts: list[Contrast] = []
    drawn: list[Counts] = []
    # For each two systems, their scores of whole test sets that can be compared.
    even: dict[tuple[str, str], list[Pairing]] = {}
    for pairing in pairings:
        names = pairing.baseline.name, pairing.system.name
        scopes = {pairing.test_set: pairing, **pairing.groups(["lang", *design.by])}
        for group, rows in scopes.items():
            for part, uneven in on_equal_items(rows, pairing.keys or design.keys, common_items):
                own = _contrasts(estimates_of(part, design), names, group, uneven=uneven)
                contrasts += own
                if own and rows is pairing:
                    drawn.append(own[0].before.counts)
                    notes += _notes_on_items(pairing, part, own)
                    even.setdefault(names, []).extend([] if uneven else [part])
    for names, parts in even.items():
        contrasts += _contrasts(means_of_sets(parts, design), names, MEAN_OF_SETS, uneven=False)
    differences = judged([own.tested() for own in contrasts])
    keys = _ranks([key.name for pairing in pairings for key in pairing.sides[0].first.keys])
    groups = _ranks(["", *(difference.group for difference in differences)])
    baselines = _ranks([difference.baseline for difference in differences])
    differences.sort(key=lambda d: (baselines[d.baseline], keys[d.key], groups[d.group]))
    firsts = {pairing.baseline.runs[0]: pairing.baseline.name for pairing in pairings}
    shown = shown_keys(list(firsts))
    return Comparison(
        differences,
        design,
        [*_ranks([signature for pairing in pairings for signature in pairing.signatures])],
        [*_ranks(notes)],
        {(firsts[r], k.name): k for r in shown for own in shown[r].values() for k in own},
        drawn,
        [(s.name, len(rows.each)) for pairing in pairings for s, rows in pairing.rows.items()],
    )


def uneven_scores(sides: Sequence[Takes], keys: Iterable[Key]) -> dict[frozenset[str], list[Key]]:
    """Those that some sides have for other items than others, by the items that all have.

    A lag, or a user's own score, leaves out the items that it could not be taken of. Those may be
    a system's worst, so they count as skipped. Other scores, such as a precision, are defined to
    rest on what each system put out.
    """
    uneven: dict[frozenset[str], list[Key]] = {}
    for key in (key for key in keys if key.lag or sides[0].first.scorer_class.is_own):
        ids = {frozenset(take.taken_of(key)) for side in sides for take in side.each}
        if len(ids := ids - {frozenset()}) > 1:
            uneven.setdefault(frozenset.intersection(*ids), []).append(key)
    return uneven


def _shared_metrics(systems: Sequence[System]) -> list[str]:
    shared = [metric for metric in systems[0].metrics if all(metric in s.metrics for s in systems)]
    if not shared:
        runs = (run for system in systems for run in system.runs)
        listed = "".join(f"\n  {run.name}: {', '.join(run.metrics) or 'none'}" for run in runs)
        raise InputError(f"The runs have no metric in common:{listed}")
    return shared


def on_equal_items(
    pairing: Pairing, asked: Collection[str], common_items: bool
) -> Iterator[tuple[Pairing, bool]]:
    """Its parts, each with the keys to test on it, and whether their items differ."""
    keys = [
        key
        for key in pairing.sides[0].first.keys
        if not key.count and (not asked or key.name in asked)
        if all(key.name in side.values for side in pairing.sides)
    ]
    defined = [k for k in keys if all(is_defined(side.values[k.name]) for side in pairing.sides)]
    uneven = uneven_scores(pairing.sides, defined)
    apart = {key for own in uneven.values() for key in own}
    if rest := [key.name for key in keys if key not in apart]:
        yield replace(pairing, keys=rest), False
    for ids, own in uneven.items():
        part = replace(pairing, keys=[key.name for key in own])
        yield (part.only(ids), False) if common_items and ids else (part, True)


def _contrasts(
    estimates: Estimates, names: tuple[str, str], group: str, *, uneven: bool
) -> list[Contrast]:
    return [
        Contrast(group, names, before, estimates[names[1], key], uneven)
        for (name, key), before in estimates.items()
        if name == names[0] and (names[1], key) in estimates
    ]


def _notes_on_items(pairing: Pairing, part: Pairing, contrasts: Sequence[Contrast]) -> list[str]:
    whole, keys = len(pairing.sides[0].ids), some([own.before.key.name for own in contrasts])
    if contrasts[0].uneven:
        return [
            f"{keys}: not compared, being defined for other items in {pairing.system.name} than "
            f"in {pairing.baseline.name}. --common-items uses the items that both have."
        ]
    if (items := len(part.sides[0].ids)) < whole:
        return [
            f"{keys}: compared on the {items:,} of {counted(whole, 'item')} that have it in both "
            f"{pairing.baseline.name} and {pairing.system.name}."
        ]
    return [
        f"{own.before.key.name} is defined for only {own.items:,} of {counted(whole, 'item')}."
        for own in contrasts
        if own.items < whole
    ]


def _ranks(names: Sequence[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}
