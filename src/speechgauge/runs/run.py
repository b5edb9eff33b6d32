"""A run: one system's rows, from which its scores are worked out when they are asked for."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import TAKE_MARK, Corpus, item_of
from speechgauge.core.documents import line_bytes
from speechgauge.core.measurements import Measurements
from speechgauge.core.score import ITEM, Score
from speechgauge.core.scorer import Note
from speechgauge.engine.estimating import Reporting, scores_of, shown_scores
from speechgauge.engine.groups import group_names, in_natural_order
from speechgauge.engine.measured import Measured
from speechgauge.engine.notes import notes_of, notes_on_units
from speechgauge.engine.takes import Takes, items_of
from speechgauge.engine.units import Units
from speechgauge.runs.document import has_current_intervals, renewed, with_nan
from speechgauge.runs.flat import flat_scores
from speechgauge.runs.folder.claiming import WriteError, locked
from speechgauge.runs.folder.layout import WHOLE, Description, Shard, item_records
from speechgauge.runs.folder.reading import Folder, with_details
from speechgauge.runs.folder.writing import RunWriter, lines_in_order
from speechgauge.runs.frame import items_frame
from speechgauge.runs.showing import notebook_tables
from speechgauge.tables.notebook import as_html
from speechgauge.tables.terminal import as_text


@dataclass(eq=False, repr=False)
class Run:
    """One system's scores, with every item's row. ``speechgauge.score`` and ``open_run`` give one.

    ``by_key`` has each Score. ``scores``, ``languages``, ``groups``, ``notes`` and ``errors`` are
    as in ``score --json``, with NaN for a score that is undefined.
    """

    corpus: Corpus
    metrics: Mapping[str, Measured]
    reporting: Reporting
    # For each metric whose model failed, why.
    errors: Mapping[str, str] = field(default_factory=dict)
    name: str = "run"
    # Its name in data that has several systems.
    system: str = ""
    # What its run.json says. A run that is only to be shown has none.
    description: Description | None = None
    folder: Path | None = None
    # The folders that hold its details, where its tables do not.
    stored_in: Sequence[Folder] = ()
    # The scores stand even if they could not be written.
    unsaved: WriteError | None = None
    # The index, and any ids, of the DataFrame that was scored.
    given: Any = None
    # The scores.json of a run that was opened.
    stored: Mapping[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.corpus)

    def __bool__(self) -> bool:
        return True

    @property
    def shard(self) -> Shard:
        return self.description.shard if self.description else WHOLE

    @property
    def tables(self) -> dict[str, Measurements]:
        return {name: table for own in self.metrics.values() for name, table in own.tables.items()}

    @cached_property
    def skipped(self) -> dict[str, dict[str, str]]:
        """For each item that was skipped, the cause by metric."""
        found: dict[str, dict[str, str]] = {}
        for name, metric in self.metrics.items():
            for item, cause in metric.skipped.items():
                found.setdefault(item, {})[name] = cause
        return found

    @property
    def takes(self) -> list["Run"]:
        """Each take as a run of its own, under the items' ids."""
        return [replace(own, name=f"{self.name} ({own.name})") for own in self._takes] or [self]

    @cached_property
    def _takes(self) -> list["Run"]:
        if not self.reporting.takes:
            return []
        items = {row: item_of(row) for row in self.corpus.ids}
        takes = {row: row.rpartition(TAKE_MARK)[2] for row in items}
        return [
            Run(
                Corpus(own.corpus.columns, [items[row] for row in own.corpus.ids]),
                {name: metric.renamed(items) for name, metric in own.metrics.items()},
                replace(self.reporting, takes=None),
                name=f"{self.reporting.takes} {take}",
            )
            for take, own in self._split(takes, self.reporting.resample_by).items()
        ]

    @cached_property
    def item_corpus(self) -> Corpus:
        """With one row for all the takes of an item."""
        return items_of(self.corpus) if self.reporting.takes else self.corpus

    @cached_property
    def units(self) -> Units:
        return Units.of(self.item_corpus, self.reporting.resample_by)

    def takes_of(self, metric: str) -> Takes:
        return Takes([take.metrics[metric] for take in self.takes])

    @cached_property
    def by_metric(self) -> dict[str, list[Score]]:
        return {m: scores_of(self.takes_of(m), self.reporting, self.units) for m in self.metrics}

    def signature(self, metric: str) -> str:
        scores = self.by_metric[metric]
        return scores[0].signature if scores else self.metrics[metric].signature

    @cached_property
    def by_key(self) -> dict[str, Score]:
        return {score.key.name: score for own in self.by_metric.values() for score in own}

    @cached_property
    def remarks(self) -> list[Note]:
        """What a reader of the scores should know."""
        notes = [
            note
            for name, measured in self.metrics.items()
            for note in notes_of(measured, self.by_metric[name], self.corpus)
        ]
        return [*notes, *notes_on_units([*self.by_key.values()], self.units, len(self.item_corpus))]

    def split(self, column: str) -> dict[str, "Run"]:
        """For each value of the column, the run of the items that have it."""
        asked = self.reporting.resample_by
        if column in asked:
            # Inside one speaker there are no speakers to draw.
            asked = tuple(name for name in asked if name != column) or ("none",)
        return self._split(group_names(self.corpus, column), asked)

    @cached_property
    def by_language(self) -> dict[str, "Run"]:
        """Where the data has a lang column of several languages."""
        return self.split("lang") if len(set(self.corpus.columns.get("lang", ()))) > 1 else {}

    @cached_property
    def by_group(self) -> dict[str, dict[str, "Run"]]:
        return {column: self.split(column) for column in self.reporting.by}

    def flat(self, *, lists: bool = True, signed: bool = True) -> dict[str, Any]:
        """The dict that ``compute`` returns."""
        reporting = self.reporting if lists else replace(self.reporting, per_item=False)
        flat = {}
        for name, measured in self.metrics.items():
            flat.update(flat_scores(measured, self.by_metric[name], self.corpus, reporting))
            if signed:
                flat[f"{name}_signature"] = self.signature(name)
        return flat

    def to_json(self, *, lists: bool = True) -> dict[str, Any]:
        """The object that ``--json`` prints and ``scores.json`` holds."""
        languages = self.by_language or dict.fromkeys(self.corpus.columns.get("lang", ()), self)
        parts = {
            "languages": {lang: own._as_part(signed=True) for lang, own in languages.items()},
            "groups": {
                column: {name: own._as_part() for name, own in groups.items()}
                for column, groups in self.by_group.items()
            },
        }
        return {
            **self._as_part(lists=lists, signed=True),
            **({"drawn": self._drawn} if self._drawn else {}),
            **{name: part for name, part in parts.items() if part},
            "notes": list(map(str, self.remarks)),
            "errors": dict(self.errors),
        }

    @cached_property
    def document(self) -> dict[str, Any]:
        """Its ``scores.json``. Intervals that were stored by another method are made anew."""
        if self.stored is None:
            return self.to_json()
        known = self.scorable()
        if has_current_intervals(self.stored, known.metrics):
            return dict(self.stored)
        return renewed(self.stored, known.to_json(lists=False), self.metrics.keys() - known.metrics)

    @property
    def scores(self) -> dict[str, Any]:
        return with_nan(self.document["scores"])

    @property
    def languages(self) -> dict[str, Any]:
        return with_nan(self.document.get("languages", {}))

    @property
    def groups(self) -> dict[str, Any]:
        return with_nan(self.document.get("groups", {}))

    @property
    def notes(self) -> list[str]:
        return list(self.document.get("notes", []))

    def items(self, table: str) -> Iterator[dict[str, Any]]:
        """Each item's ``id``, with its ``scores`` and ``details`` or why it was ``skipped``."""
        if self.stored_in:
            return (record for folder in self.stored_in for record in folder.items(table))
        return ({"scores": {}, "details": {}, **record} for record in self._records(table))

    def to_pandas(self) -> Any:
        """A row an item: its id, its columns, its scores and details, and why it was skipped."""
        corpus, metrics = self.corpus, self.metrics.values()
        ids = [*map(item_of, corpus.ids)] if self.reporting.takes else corpus.ids
        return items_frame(corpus, metrics, self.items, self.skipped, self.given, ids)

    def in_memory(self) -> "Run":
        """The run with its details, so that it no longer depends on a folder."""
        if not self.stored_in:
            return self
        run = copy(self)
        # Without a user's class, only the folder knows each item's own scores.
        if all(metric.scorer_class.can_score for metric in self.metrics.values()):
            run.stored_in = ()
        run.metrics = {
            name: replace(
                m, tables={n: with_details(t, self.items(n)) for n, t in m.tables.items()}
            )
            for name, m in self.metrics.items()
        }
        return run

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run's folder. A different run that it holds needs ``overwrite``."""
        assert self.description is not None
        path = Path(folder).expanduser()
        with locked(path):
            writer = RunWriter(path, self.description, self.corpus, overwrite=overwrite)
            if not overwrite:
                writer.require_no_loss(self.errors)
            self._write(writer)
        if self.stored_in:
            self.stored_in = [Folder(path)]

    def commit(self, writer: RunWriter, in_parts: Collection[str] = ()) -> None:
        """End a command's writing. The writer already has the items of the tables ``in_parts``."""
        try:
            writer.require_no_loss(self.errors)
            self._write(writer, in_parts)
        except WriteError as error:
            self.unsaved = error

    def shown(self, *, counts: bool = True) -> list[Score]:
        """In the order of a table."""
        pairs = zip(self.metrics.values(), self.by_metric.values(), strict=True)
        return [score for pair in pairs for score in shown_scores(*pair, counts=counts)]

    def scorable(self) -> "Run":
        """Without the metrics that need a user's class which is not here."""
        known = {name: own for name, own in self.metrics.items() if own.scorer_class.can_score}
        return self if len(known) == len(self.metrics) else replace(self, metrics=known)

    def __repr__(self) -> str:
        return as_text(notebook_tables(self)).rstrip()

    def _repr_html_(self) -> str:
        return as_html(notebook_tables(self))

    @cached_property
    def _drawn(self) -> dict[str, int]:
        """By the metric that skipped the fewest items."""
        counts = (dict(score.drawn) for score in self.by_key.values())
        return max(counts, key=lambda own: sum(own.values()), default={})

    def _split(self, names: Mapping[str, str], resample_by: tuple[str, ...]) -> dict[str, "Run"]:
        reporting = replace(self.reporting, per_item=False, by=(), resample_by=resample_by)
        positions: dict[str, list[int]] = {name: [] for name in in_natural_order(names.values())}
        for position, name in enumerate(names.values()):
            positions[name].append(position)
        parts = {metric: own.split(names) for metric, own in self.metrics.items()}
        return {
            name: Run(self.corpus.take(own), {m: parts[m][name] for m in parts}, reporting)
            for name, own in positions.items()
        }

    def _as_part(self, *, lists: bool = False, signed: bool = False) -> dict[str, Any]:
        items = len(self.item_corpus)
        scores = [score for score in self.by_key.values() if not score.key.count]
        others = {
            "takes": len(self.takes) if self.reporting.takes else None,
            "drawn": None if self._drawn.keys() == {ITEM} else self._drawn,
            "rests_on": {score.key.name: score.items for score in scores if score.items < items},
        }
        part = {"scores": self.flat(lists=lists, signed=signed), "items": items}
        return {**part, **{name: value for name, value in others.items() if value}}

    def _records(self, table: str) -> Iterator[dict[str, Any]]:
        rows = self.tables[table]
        return item_records(self.metrics[rows.metric], rows)

    def _write(self, writer: RunWriter, in_parts: Collection[str] = ()) -> None:
        def lines(name: str, table: Measurements) -> Iterable[bytes]:
            if self.stored_in:
                return lines_in_order([folder.items_file(name) for folder in self.stored_in], table)
            return map(line_bytes, self._records(name))

        items = {name: lines(name, t) for name, t in self.tables.items() if name not in in_parts}
        writer.finish(self.tables, self.document, items)
        self.folder = writer.folder
