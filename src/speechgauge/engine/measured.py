"""A metric's rows, and what is done with them: scoring them, and splitting them into groups."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import COUNTED, Measurements, Totals
from speechgauge.core.scorer import Key, Scorer, labelled
from speechgauge.core.signature import across_languages_signature
from speechgauge.metrics.own.finding import scorer_of_table
from speechgauge.stats.bootstrap import WIDEST_TALLY

T = TypeVar("T")
# For each of some scores, which items of a table count.
Masks = dict[str, NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Measured:
    """One metric's tables by name: ``cjk_bleu``, or ``cjk_bleu.zh`` and one for each language.

    A ``label`` stands before its name and its keys. The scorer knows nothing of it, nor of
    ``restyled``, which has what a user says of a key's ``title`` and ``better``, by its name.
    """

    scorer_class: type[Scorer]
    tables: Mapping[str, Measurements]
    label: str = ""
    restyled: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: Mapping[str, Measurements]) -> "Measured":
        """From what the tables store, and nothing else."""
        first = next(iter(tables.values()))
        return cls(scorer_of_table(first), tables, first.label)

    def __reduce__(self) -> tuple[Any, ...]:
        # A user's function may be one that pickle cannot find.
        return Measured.of, (self.tables,)

    @property
    def name(self) -> str:
        return labelled(self.label, self.scorer_class.name)

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        """With their titles, which can depend on the options, and a lag's unit on the traces."""
        keys = self.scorer_class.keys_of({f for t in self.tables.values() for f in t.fields})
        tables = [table for table in self.tables.values() if len(table) > len(table.skipped)]
        scorers = [*map(self.scorer, tables)]
        has_lags = bool(scorers) and any(key.lag for key in keys)
        lag_unit = scorers[0].lag_unit(tables[0].totals()) if has_lags else ""

        def shown(key: Key) -> Key:
            title = "/".join(sorted({own.title_of(key) for own in scorers})) or key.title
            key = replace(
                key,
                name=labelled(self.label, key.name),
                title=f"{title} ({self.label})" if title and self.label else title,
                unit=lag_unit if lag_unit and key.lag and key.unit else key.unit,
            )
            return replace(key, **self.restyled.get(key.name, {}))

        return tuple(map(shown, keys))

    def headlines(self, keys: Sequence[Key]) -> list[Key]:
        """Those among ``keys`` that tell most, the best first; or else all."""
        by_name = {key.name: key for key in keys}
        own = [name.removeprefix(labelled(self.label, "")) for name in by_name]
        named = [labelled(self.label, name) for name in self.scorer_class.headlines_among(own)]
        return [by_name[name] for name in named if name in by_name] or list(keys)

    @cached_property
    def values_by_table(self) -> dict[str, dict[str, float]]:
        """A table in which no item was scored has 0 for a count, and NaN for the rest."""
        counts = {key.name: key.count for key in self.keys}
        found = {}
        for name, table in self._tables_in_use().items():
            if (scored := table.scored()) and scored.fields:
                found[name] = self.formula(table)(scored.totals())
            else:
                promised = (labelled(self.label, key) for key in self.scorer(table).promised_keys())
                found[name] = {k: 0 if counts[k] else math.nan for k in promised if k in counts}
        return found

    @cached_property
    def values(self) -> dict[str, float]:
        """The scores of all its items."""
        return self.averaged(list(self.values_by_table.values()))

    @cached_property
    def score_keys(self) -> list[Key]:
        """Those that are no counts, and that it has overall or for some language."""
        keys = [key for key in self.keys if not key.count]
        if not self.scorer_class.can_score:
            return keys
        parts = self.values_by_table.values()
        return [k for k in keys if any(k.name in own and is_shown(k, own[k.name]) for own in parts)]

    @cached_property
    def signature(self) -> str:
        parts = {t.settings["lang"]: self.signature_of(t) for t in self._tables_in_use().values()}
        return across_languages_signature(parts) if len(parts) > 1 else next(iter(parts.values()))

    def told_apart(self, signature: str) -> str:
        """As it is printed among others. The label is no part of the method."""
        return f"{self.label}: {signature}" if self.label else signature

    def signature_of(self, table: Measurements) -> str:
        """With what only the rows show filled in."""
        if not (scored := table.scored()):
            return table.signature
        return self.scorer(table).complete_signature(table.signature, scored.totals())

    @property
    def ids(self) -> list[str]:
        return [item for table in self.tables.values() for item in table.ids]

    @property
    def skipped(self) -> dict[str, str]:
        return {i: cause for table in self.tables.values() for i, cause in table.skipped.items()}

    @cached_property
    def items_scored(self) -> int:
        return len(self.ids) - len(self.skipped)

    def scorer(self, table: Measurements) -> Scorer:
        """Made from what the table stores, and nothing else."""
        return self.scorer_class(self.scorer_class.with_defaults(table.settings), table.columns)

    def formula(self, table: Measurements) -> Callable[[Totals], dict[str, float]]:
        """From sums of the table's rows to scores."""
        score = self.scorer(table).score
        return (lambda totals: self._labelled(score(totals))) if self.label else score

    def only(self, ids: Collection[str]) -> "Measured":
        """The rows of these items. A table that has none of them is left out."""
        return self.split(dict.fromkeys(ids, "")).get("", replace(self, tables={}))

    def renamed(self, ids: Mapping[str, str]) -> "Measured":
        """With each item under the id that ``ids`` gives for its own."""
        tables = {
            name: replace(
                table,
                ids=[ids[item] for item in table.ids],
                skipped={ids[item]: cause for item, cause in table.skipped.items()},
            )
            for name, table in self.tables.items()
        }
        return replace(self, tables=tables)

    def scored(self) -> "Measured":
        """Without its skipped items, or any table that they leave empty."""
        if all(table and not table.skipped for table in self.tables.values()):
            return self
        kept = {name: table.scored() for name, table in self.tables.items()}
        return replace(self, tables={name: table for name, table in kept.items() if table})

    def split(self, groups: Mapping[str, str]) -> dict[str, "Measured"]:
        """The rows of each group that has any. ``groups`` maps ids to their groups' names."""
        parts: dict[str, dict[str, Measurements]] = {}
        for name, table in self.tables.items():
            positions: dict[str | None, list[int]] = {}
            for position, item in enumerate(table.ids):
                positions.setdefault(groups.get(item), []).append(position)
            for group, own in positions.items():
                if group is not None:
                    taken = table if len(own) == len(table) else table.take(own)
                    parts.setdefault(group, {})[name] = taken
        return {group: replace(self, tables=tables) for group, tables in parts.items()}

    def averaged(self, scores: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The keys that every language or take has: the sum of a count, and else the plain mean.

        Counts from different tokenizers do not add up, so each language's score weighs the same.
        """
        if len(scores) == 1:
            return dict(scores[0])
        counts = {key.name for key in self.keys if key.count}
        shared = [key for key in scores[0] if all(key in other for other in scores)]
        sums = {key: sum(own[key] for own in scores) for key in shared}
        return {key: total if key in counts else total / len(scores) for key, total in sums.items()}

    def item_scores(self, table: Measurements) -> list[dict[str, float]]:
        """Each item's own scores; none for one that was skipped."""
        scorer = self.scorer(table)
        return [
            {} if item in table.skipped else self._labelled(scorer.score_item(table.row(at)))
            for at, item in enumerate(table.ids)
        ]

    @cached_property
    def item_values(self) -> dict[str, list[float]]:
        """For each score that single items have, those of theirs that are defined."""
        found: dict[str, list[float]] = {}
        for table in self.scored().tables.values():
            for scores in self.item_scores(table):
                for key, value in scores.items():
                    if math.isfinite(value):
                        found.setdefault(key, []).append(value)
        return found

    @cached_property
    def largest_count(self) -> float:
        """About the largest of any count that one item has. Only a few rows are looked at."""
        counts, largest = [key.name for key in self.keys if key.count], 0.0
        for table in self.scored().tables.values():
            tallies = [rows for rows in table.fields.values() if rows[0].size <= WIDEST_TALLY]
            places = np.unique(np.column_stack(tallies).argmax(axis=0)).tolist()
            for scores in self.item_scores(table.take(places)):
                largest = max(largest, *(scores.get(key, 0) for key in counts))
        return largest

    @cached_property
    def defined_on(self) -> dict[str, list[str]]:
        """For each score that only some of the scored items have, their ids."""
        return self._marked([masks for masks, _ in self._masks])

    @cached_property
    def partly_defined(self) -> dict[str, list[str]]:
        """Like ``defined_on``, for the scores in which the other items play no part."""
        return self._marked([masks for _, masks in self._masks])

    def taken_of(self, key: Key) -> list[str]:
        """The ids of the items that are not left out of a score. No table has skipped items."""
        tables = self.tables.values()
        if any(COUNTED in table.fields for table in tables):
            return [t.ids[at] for t in tables for at in np.flatnonzero(t.fields[COUNTED]).tolist()]
        return self.partly_defined.get(key.name, self.ids)

    @cached_property
    def _masks(self) -> list[tuple[Masks, Masks]]:
        return [_resting_on(self.scorer(table), table) for table in self.scored().tables.values()]

    def _marked(self, by_table: Sequence[Masks]) -> dict[str, list[str]]:
        tables, masks = list(self.scored().tables.values()), [*map(self._labelled, by_table)]
        return {
            key.name: [
                table.ids[at]
                for table, own in zip(tables, masks, strict=True)
                for at in (
                    np.flatnonzero(own[key.name]).tolist() if key.name in own else range(len(table))
                )
            ]
            for key in self.keys
            if not key.count and any(key.name in own for own in masks)
        }

    def _tables_in_use(self) -> dict[str, Measurements]:
        """A shard may lack a language, or have no items at all."""
        used = {name: table for name, table in self.tables.items() if table}
        return used or dict(islice(self.tables.items(), 1))

    def _labelled(self, by_key: dict[str, T]) -> dict[str, T]:
        if not self.label:
            return by_key
        return {labelled(self.label, key): value for key, value in by_key.items()}


def by_metric(tables: Mapping[str, Measurements]) -> dict[str, Measured]:
    parts: dict[str, dict[str, Measurements]] = {}
    for name, table in tables.items():
        parts.setdefault(table.metric, {})[name] = table
    return {metric: Measured.of(own) for metric, own in parts.items()}


def is_shown(key: Key, value: float) -> bool:
    return not (key.occasional and math.isnan(value))


def _resting_on(scorer: Scorer, table: Measurements) -> tuple[Masks, Masks]:
    """The scores that some items leave undefined, and those of them that they play no part in.

    Whether a score is defined follows from which fields are 0, so one item answers for its like.
    """
    pattern = np.zeros(len(table), dtype=np.uint64)
    for rows in table.fields.values():
        for column in rows.reshape(len(table), -1).T if rows[0].size <= WIDEST_TALLY else ():
            pattern = pattern * np.uint64(0x9E3779B97F4A7C15) + (column != 0)
    _, firsts, kinds = np.unique(pattern, return_index=True, return_inverse=True)
    samples = [scorer.score_item(table.row(first)) for first in firsts]
    having, found = {}, {}
    whole: dict[str, float] = {}
    parts: dict[bytes, dict[str, float]] = {}
    for key in samples[0]:
        defined = np.array([not math.isnan(own.get(key, math.nan)) for own in samples])
        if defined.any() and not defined.all():
            mask, whole = defined[kinds], whole or scorer.score(table.totals())
            having[key] = mask
            if (kind := defined.tobytes()) not in parts:
                parts[kind] = scorer.score(table.take(np.flatnonzero(mask).tolist()).totals())
            # An empty reference has no error rate of its own, but what is inserted there counts.
            if math.isclose(parts[kind][key], whole[key], abs_tol=1e-12):
                found[key] = mask
    if COUNTED in table.fields and not (counted := table.fields[COUNTED] > 0).all():
        found = {**dict.fromkeys(samples[0], counted), **found}
    return {**found, **having}, found
