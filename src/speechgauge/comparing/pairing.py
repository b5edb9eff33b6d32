"""The rows of several systems and their takes, side by side on the same items."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from speechgauge.comparing.design import Design, System
from speechgauge.comparing.likeness import Pair, Unlike, pair_runs
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.signature import short_digest
from speechgauge.engine.estimating import signed
from speechgauge.engine.groups import group_names, in_natural_order
from speechgauge.engine.takes import Takes
from speechgauge.engine.units import Units
from speechgauge.runs.run import Run

# The columns that say what an item is, the surest first.
_TASKS = ("sources", "references", "text")


@dataclass(frozen=True)
class Pairing:
    """One metric's rows of some systems on one test set. The first system is the baseline.

    All their takes have the same items, under the baseline's ids, and none skipped. The ``corpus``
    has the columns to group them by. With ``keys``, these items are for those scores alone.
    """

    rows: Mapping[System, Takes]
    corpus: Corpus
    units: Units
    notes: Sequence[str]
    # Equal for test sets that have the same items, such as one set at two levels of noise.
    sample: str
    keys: Collection[str] = ()

    @property
    def baseline(self) -> System:
        return next(iter(self.rows))

    @property
    def system(self) -> System:
        """Of two, the other."""
        return list(self.rows)[-1]

    @property
    def sides(self) -> list[Takes]:
        return list(self.rows.values())

    @property
    def test_set(self) -> str:
        return self.baseline.test_set

    @property
    def signatures(self) -> list[str]:
        kinds = self.units.among(self.sides[0].by_language)
        return [
            rows.first.told_apart(signed(rows.first.signature, len(rows.each), kinds))
            for rows in self.sides
        ]

    def of(self, system: System) -> "Pairing":
        """Of the baseline and this system."""
        return replace(self, rows={own: self.rows[own] for own in (self.baseline, system)})

    def only(self, ids: Collection[str]) -> "Pairing":
        return replace(self, rows={system: rows.only(ids) for system, rows in self.rows.items()})

    def groups(self, columns: Sequence[str]) -> dict[str, "Pairing"]:
        """By names such as ``speaker=ann``, after any test set's. One language is no group."""
        found = {}
        for column in dict.fromkeys(columns):
            if column != "lang" or len(set(self.corpus.columns.get("lang", ()))) > 1:
                names = group_names(self.corpus, column)
                parts = {system: rows.split(names) for system, rows in self.rows.items()}
                for name in in_natural_order(parts[self.baseline]):
                    rows = {system: own[name] for system, own in parts.items()}
                    found[f"{self.test_set} {column}={name}".strip()] = replace(self, rows=rows)
        return found


def pair_up(
    systems: Sequence[System], metric: str, design: Design, *, common_items: bool
) -> Pairing:
    """Every take is held against the baseline's first."""
    first, *others = (take for system in systems for take in system.takes)
    pairs = []
    for run in others:
        try:
            pairs.append(pair_runs(first, run, metric, common_items, design.own_text))
        except Unlike as error:
            if not (systems[0].runs[1:] and run in systems[0].takes):
                raise
            hint = (
                "Runs of one name are takes of one test set, unless --sets or --by lang is given."
            )
            raise Unlike(error.cause, [*error.evidence, hint]) from None
    rows = [pairs[0].sides[0] if pairs else first.metrics[metric], *(p.sides[1] for p in pairs)]
    shared = set.intersection(*(set(own.scored().ids) for own in rows))
    if not shared:
        raise Unlike(f"{metric}: no item was scored in every run.")
    takes = (own.only(shared) for own in rows)
    corpus = _with_others_columns(first.corpus, others, pairs)
    corpus = corpus.take([at for at, item in enumerate(corpus.ids) if item in shared])
    texts = next((corpus.columns[name] for name in _TASKS if name in corpus.columns), corpus.ids)
    return Pairing(
        {system: Takes([next(takes) for _ in system.takes]) for system in systems},
        corpus,
        Units.of(corpus, design.resample_by or first.reporting.resample_by),
        list(dict.fromkeys(note for pair in pairs for note in pair.notes)),
        short_digest(sorted(zip(corpus.ids, map(str, texts), strict=True))) if design.sets else "",
    )


def _with_others_columns(corpus: Corpus, runs: Sequence[Run], pairs: Sequence[Pair]) -> Corpus:
    """Speakers that only one run knows are the others' too."""
    columns = dict(corpus.columns)
    for run, pair in zip(runs, pairs, strict=True):
        for name, cells in run.corpus.columns.items():
            if name not in (*columns, *COLUMNS, "lang"):
                by_id = dict(zip(pair.ids, cells, strict=True))
                columns[name] = [*map(by_id.get, corpus.ids)]
    return corpus.with_columns(columns)
