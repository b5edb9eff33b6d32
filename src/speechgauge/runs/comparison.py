"""Whether systems differ: each difference with its interval and a corrected p-value."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from speechgauge.core.errors import InputError, OptionError, counted, some
from speechgauge.core.options import COMMON_OPTIONS, check_options
from speechgauge.core.scorer import Key
from speechgauge.core.wording import (
    format_p,
    format_score,
    in_unit,
    is_defined,
    key_heading,
    notebook_remarks,
    notebook_table,
    paper_decimals,
    printable,
    text_table,
    unit_decimals,
)
from speechgauge.engine.measured import (
    Clusters,
    Measured,
    cluster_names,
    count_units,
    group_names,
    in_natural_order,
    resample,
)
from speechgauge.inputs.headers import our_name
from speechgauge.metrics.own import OwnMetric
from speechgauge.runs.headings import asked_scores, shown_keys
from speechgauge.runs.pairing import Pairing, pair_up
from speechgauge.runs.run import Run
from speechgauge.stats.significance import LEVEL, holm, paired_test

NUMERIC = ("baseline score", "system score", "difference", "95% interval", "p", "corrected p")

_LEAST_RESAMPLES = 1000
# The least p-value is 1 / resamples, and after correction it must still lie well under the level.
_RESAMPLES_A_TEST = 50


@dataclass(frozen=True)
class Design:
    """What is tested, and how. With no ``keys``, every score is.

    With ``own_text``, the column ``text`` is each system's own, and may differ.
    """

    keys: Collection[str] = ()
    by: Sequence[str] = ()
    resample_by: str | None = None
    own_text: bool = False
    resamples: int | None = None
    seed: int = 12345

    @classmethod
    def of(
        cls,
        baseline: Run,
        keys: Collection[str],
        by: Sequence[str],
        resample_by: str | None,
        own_text: bool,
        **draws: Any,
    ) -> "Design":
        """What the user does not say of ``resample_by`` and the ``seed`` is as in the baseline."""
        stored, columns = baseline.description.reporting, baseline.corpus.columns
        given = check_options(draws, COMMON_OPTIONS)
        return cls(
            keys,
            [our_name(column, columns) for column in by],
            our_name(resample_by, columns) if resample_by else stored.resample_by,
            own_text,
            **{"seed": stored.seed, **given},
        )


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

    def cells(self, key: Key, *, grouped: bool, for_paper: bool = False) -> dict[str, str]:
        """In the key's unit. A paper gets its title, and fewer digits."""
        numbers = (self.baseline_score, self.system_score, self.difference, self.low, self.high)
        before, after, difference, low, high = (in_unit(key, number) for number in numbers)
        if for_paper:
            places = paper_decimals(key, (before, after), [(high - low) / 2])
        else:
            places = unit_decimals(key, max(abs(before), abs(after)))
        ends = [format_score(end, places, "+") for end in (low, high)]
        return {
            "metric": key_heading(key, titled=for_paper),
            **({"group": printable(self.group) or "all"} if grouped else {}),
            "baseline": printable(self.baseline),
            "system": printable(self.system),
            "baseline score": format_score(before, places),
            "system score": format_score(after, places),
            "difference": format_score(difference, places, "+"),
            "95% interval": " to ".join(ends) if is_defined(self.low) else "",
            "p": format_p(self.p),
            "corrected p": format_p(self.p_corrected),
            "verdict": self.verdict,
        }


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each difference between systems, with its test. ``speechgauge.compare`` gives one."""

    differences: Sequence[Difference]
    design: Design
    signatures: Sequence[str]
    notes: Sequence[str]
    # By the baseline's name and the key's, as lags may be in another unit for each baseline.
    keys: Mapping[tuple[str, str], Key] = field(default_factory=dict)

    @property
    def method(self) -> str:
        tests = sum(not math.isnan(difference.p) for difference in self.differences)
        return (
            f"Paired bootstrap by {self.design.resample_by or 'item'}, "
            f"{self.design.resamples:,} resamples, seed {self.design.seed}. p is two-sided, and "
            f"corrected by Holm's method for {counted(tests, 'test')}; intervals are not corrected."
        )

    def records(self) -> list[dict[str, Any]]:
        return [{**vars(found), "verdict": found.verdict} for found in self.differences]

    def to_pandas(self) -> Any:
        """A row a test, with the fields of ``compare --json``."""
        import pandas

        return pandas.DataFrame(self.records())

    def key_of(self, found: Difference) -> Key:
        return self.keys.get((found.baseline, found.key)) or Key(found.key, "")

    def cells(self, *, for_paper: bool = False) -> list[dict[str, str]]:
        """The rows of a table for people, by heading."""
        grouped = any(difference.group for difference in self.differences)
        return [
            found.cells(self.key_of(found), grouped=grouped, for_paper=for_paper)
            for found in self.differences
        ]

    def __repr__(self) -> str:
        return "\n".join([text_table(self.cells(), NUMERIC), "", *self._remarks()])

    def _repr_html_(self) -> str:
        return (
            f"<div>{notebook_table(self.cells(), NUMERIC)}{notebook_remarks(self._remarks())}</div>"
        )

    def _remarks(self) -> list[str]:
        return [*map(printable, [self.method, *self.notes, *self.signatures])]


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
        if (shard := run.description.shard).count > 1 and not common_items:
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
    for column in dict.fromkeys([*["lang"] * several, *design.by]):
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
    is_own = issubclass(sides[0].scorer_class, OwnMetric)
    keys = [key for key in keys if key.lag or is_own]
    partly = [side.partly_defined() for side in sides] if keys else []
    uneven: dict[frozenset[str], list[Key]] = {}
    for key in keys:
        ids = {frozenset(own.get(key.name, sides[0].ids)) for own in partly} - {frozenset()}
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
    ours, theirs = (
        side.across_languages([side.scorer(t).score(t.totals()) for t in side.tables.values()])
        for side in sides
    )
    return {
        key: (float(ours[key.name]), float(theirs[key.name]))
        for key in sides[0].keys
        if not key.count
        and key.name in ours.keys() & theirs.keys()
        and (not keys or key.name in keys)
    }


def _test(scope: _Scope, resamples: int, seed: int) -> list[Difference]:
    (ours, theirs), sizes = resample(scope.sides, scope.clusters, resamples, seed)
    every, partly = scope.sides[0].ids, [side.partly_defined() for side in scope.sides]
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
