"""Scoring a plan, in memory or into a run folder that can be resumed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.core.options.spec import Options
from speechgauge.io.run_format import Description, Reporting
from speechgauge.io.run_reading import with_details
from speechgauge.io.run_shard import Shard
from speechgauge.io.run_writing import RunWriter
from speechgauge.runner.inputs import Inputs, digest
from speechgauge.runner.plan import Advance, Plan
from speechgauge.runner.results import build_result
from speechgauge.runner.summary import item_scores
from speechgauge.runner.tables import count_keys, scorer_of


@dataclass(frozen=True)
class Scored:
    """Every table of a run, whole. Stored details stay in ``items_files`` until asked for."""

    corpus: Corpus
    tables: Mapping[str, Measurements]
    errors: Mapping[str, str]
    items_files: Mapping[str, Sequence[Path]] = field(default_factory=dict)

    def detailed_tables(self) -> list[Measurements]:
        return [
            with_details(table, self.items_files[name]) if name in self.items_files else table
            for name, table in self.tables.items()
        ]

    def result(self, reporting: Reporting) -> dict[str, Any]:
        tables = self.detailed_tables() if reporting.per_item else list(self.tables.values())
        return build_result(self.corpus, tables, reporting, self.errors)


def reporting_of(options: Options) -> Reporting:
    """``options`` has every option."""
    names = ("confidence", "resamples", "seed", "per_item", "on_error")
    return Reporting(**{name: options[name] for name in names})


def describe(
    plan: Plan, inputs: Inputs, shard: Shard, reporting: Reporting
) -> tuple[Description, Corpus]:
    """What the shard's folder says of it, and the inputs that it stores."""
    stored = inputs.stored(shard)
    description = Description(
        items=len(plan.corpus),
        shard=shard,
        metrics=plan.metrics,
        tables=plan.headers(),
        scored_columns=sorted(inputs.scored_columns),
        inputs=digest(stored, inputs.scored_columns),
        reporting=reporting,
    )
    return description, stored


def open_folder(
    folder: Path, plan: Plan, shard: Shard, reporting: Reporting, *, overwrite: bool
) -> RunWriter:
    inputs = Inputs(plan)
    description, stored = describe(plan, inputs, shard, reporting)
    if shard.count > 1:
        description = replace(description, outlines=inputs.outlines(shard.count))
    return RunWriter(folder, description, stored, overwrite=overwrite)


def stored_tables(plan: Plan, writer: RunWriter, reporting: Reporting) -> dict[str, Measurements]:
    """What an earlier call measured. An item that it skipped is an error unless this one skips."""
    tables = {name: writer.stored_rows(name, header) for name, header in plan.headers().items()}
    if reporting.on_error == "skip":
        return tables
    return {name: table.scored() for name, table in tables.items()}


def measure(
    plan: Plan,
    shard: Shard,
    stored: Mapping[str, Measurements],
    writer: RunWriter | None,
    advance: Advance,
) -> Scored:
    """Measure what is not yet ``stored``. The plan was checked."""
    parts = {name: [stored.get(name, header)] for name, header in plan.headers().items()}
    done = {name: set(table.ids) for name, table in stored.items()}
    for name, chunk in plan.measure(shard, done, advance):
        if writer is not None:
            writer.add_part(name, chunk, _item_records(chunk))
            chunk = replace(chunk, details={})
        parts[name].append(chunk)
    corpus = (
        plan.corpus if shard.count == 1 else plan.corpus.take(shard.positions(len(plan.corpus)))
    )
    tables = {name: in_order(parts.pop(name), corpus.ids) for name in plan.headers()}
    files = {name: writer.items_files(name) for name in tables} if writer else {}
    return Scored(corpus, tables, plan.errors, files)


def in_order(parts: Sequence[Measurements], ids: Sequence[str]) -> Measurements:
    """One table, in the order of the corpus however the work was shared or interrupted."""
    table = concatenate(parts)
    if table.ids == ids:
        return table
    places = {item: place for place, item in enumerate(table.ids)}
    return table.take([places[item] for item in ids if item in places])


def _item_records(table: Measurements) -> Iterator[dict[str, Any]]:
    counts = count_keys(table.metric)
    scores = item_scores(scorer_of(table), table)
    for position, item in enumerate(table.ids):
        if item in table.skipped:
            yield {"id": item, "skipped": table.skipped[item]}
            continue
        own = {
            key: round(float(value)) if key in counts else float(value)
            for key, value in scores[position].items()
            if math.isfinite(value)
        }
        details = {n: c[position] for n, c in table.details.items() if c[position] is not None}
        yield {"id": item, "scores": own, "details": details}
