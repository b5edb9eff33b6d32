"""The rows of several systems and their takes, side by side on the same items."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.comparing.design import Design, System
from speechgauge.comparing.likeness import Unlike, pair_runs
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import OptionError, advice
from speechgauge.engine.estimating import signed
from speechgauge.engine.groups import group_names, in_natural_order
from speechgauge.engine.takes import Takes, one_row_an_item
from speechgauge.engine.units import Units

# A take's corpus, after its items' ids as the baseline has them.
_Take = tuple[Sequence[str], Corpus]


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
                within = replace(self, units=self.units.within(column))
                for name in in_natural_order(parts[self.baseline]):
                    rows = {system: own[name] for system, own in parts.items()}
                    found[f"{self.test_set} {column}={name}".strip()] = replace(within, rows=rows)
        return found


def pair_up(
    systems: Sequence[System], metric: str, design: Design, *, common_items: bool
) -> Pairing:
    """Every take is held against the baseline's first."""
    takes = {system: system.takes for system in systems}
    first, *others = (take for own in takes.values() for take in own)
    pairs = []
    for run in others:
        try:
            pairs.append(pair_runs(first, run, metric, common_items, design.own_text))
        except Unlike as error:
            if not (systems[0].runs[1:] and run in takes[systems[0]]):
                raise
            ways = advice(" For several sets, give --sets.")
            ways += "" if "lang" in design.by else " For several languages, give --by lang."
            hint = f"Runs of one name are takes of one test set.{ways}"
            raise Unlike(error.cause, [*error.evidence, hint]) from None
    rows = [pairs[0].sides[0] if pairs else first.metrics[metric], *(p.sides[1] for p in pairs)]
    shared = set.intersection(*(set(own.scored().ids) for own in rows))
    if not shared:
        raise Unlike(f"{metric}: no item was scored in every run.")
    kept = (own.only(shared) for own in rows)
    ids = iter([first.corpus.ids, *(pair.ids for pair in pairs)])
    corpora = [[(next(ids), take.corpus) for take in own] for own in takes.values()]
    corpus = _columns_of(first.corpus, corpora)
    corpus = corpus.take([at for at, item in enumerate(corpus.ids) if item in shared])
    try:
        units = Units.of(corpus, design.resample_by or first.reporting.resample_by)
    except OptionError as error:
        raise OptionError(f"{systems[0].runs[0].name}: {error}") from None
    return Pairing(
        {system: Takes([next(kept) for _ in own]) for system, own in takes.items()},
        corpus,
        units,
        list(dict.fromkeys(note for pair in pairs for note in pair.notes)),
    )


def _columns_of(baseline: Corpus, systems: Sequence[Sequence[_Take]]) -> Corpus:
    """The first system's, and any that only another has, such as its items' speakers."""
    columns: dict[str, list[Any]] = {}
    for number, takes in enumerate(systems):
        ids, own = takes[0]
        corpus = one_row_an_item(takes) if takes[1:] else Corpus(own.columns, ids)
        for name, cells in corpus.columns.items():
            if number == 0 or name not in (*columns, *COLUMNS, "lang"):
                by_id = dict(zip(corpus.ids, cells, strict=True))
                columns[name] = [*map(by_id.get, baseline.ids)]
    return baseline.with_columns(columns)
