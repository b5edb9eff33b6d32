"""Keeping rows while they are measured, and ending a run: its result, and its folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import counted
from speechgauge.core.measurements import Measurements
from speechgauge.engine.job import Job
from speechgauge.engine.measured import Measured
from speechgauge.engine.plan import Plan
from speechgauge.engine.result import Result, Scored
from speechgauge.engine.summary import Reporting
from speechgauge.runs.folder.claiming import WriteError, locked
from speechgauge.runs.folder.identity import Inputs
from speechgauge.runs.folder.layout import Description, Shard, item_records
from speechgauge.runs.folder.reading import read_items, with_details
from speechgauge.runs.folder.writing import RunWriter, lines_in_order
from speechgauge.runs.guarding import places_of
from speechgauge.runs.merging import Merged
from speechgauge.runs.run import InMemory, by_metric

Say = Callable[[str], None]


@dataclass(frozen=True)
class Destination:
    """With ``details``, transcripts and the like stay in memory, as well as in any folder.

    ``inputs`` name the files and folders that neither the run nor its error report may replace.
    """

    folder: Path | None = None
    overwrite: bool = False
    details: bool = False
    error_report: Path | None = None
    inputs: Sequence[str] = ()


@dataclass(frozen=True)
class Conclusion:
    """The scores stand even if they are ``unsaved``. Without ``stored``, no run was described."""

    scored: Scored
    result: Result
    stored: tuple[Description, Corpus] | None = None
    folder: Path | None = None
    unsaved: WriteError | None = None

    def contents(self) -> InMemory:
        assert self.stored is not None
        description, corpus = self.stored
        return InMemory(description, self.result.to_json(), corpus, self.scored.tables)


class Keeper:
    """The engine's store. It describes the run, and writes each chunk if there is a folder.

    The folder stays locked until ``stack`` is closed.
    """

    def __init__(
        self, to: Destination, shard: Shard, reporting: Reporting, say: Say, stack: ExitStack
    ) -> None:
        self._to, self._shard, self._reporting = to, shard, reporting
        self._say, self._stack = say, stack
        self._stored: tuple[Description, Corpus] | None = None
        self._writer: RunWriter | None = None

    def open(self, plan: Plan) -> Mapping[Job, Measurements]:
        folder = self._to.folder
        description, corpus = self._stored = self._described(plan)
        if folder is None:
            return {}
        self._stack.enter_context(locked(folder))
        afresh = [job for job in plan.headers() if not job.scorer.rows_can_be_reused()]
        writer = self._writer = RunWriter(
            folder,
            description,
            corpus,
            overwrite=self._to.overwrite,
            afresh=[job.name for job in afresh],
        )
        for metric in dict.fromkeys(job.scorer.name for job in afresh if writer.takes_up):
            self._say(f"{metric} uses a function with no version, so none of its rows are reused.")
        tables = {job: self._earlier_rows(writer, job.name) for job in plan.headers()}
        if rows := sum(map(len, tables.values())):
            wanted = counted(len(corpus) * len(plan.tasks), "row")
            self._say(f"Resuming: {folder} already holds {rows:,} of {wanted}.")
        return tables

    def add(self, job: Job, chunk: Measurements) -> Measurements:
        if self._writer is not None:
            records = item_records(Measured(type(job.scorer), {job.name: chunk}), chunk)
            self._writer.add_part(job.name, chunk, records)
        return chunk if self._to.details else replace(chunk, details={})

    def conclude(self, scored: Scored) -> Conclusion:
        return self._concluded(scored, {})

    def _described(self, plan: Plan) -> tuple[Description, Corpus]:
        inputs = Inputs(plan)
        description, corpus = inputs.describe(self._shard, self._reporting)
        description = replace(description, read_from=places_of(self._to.inputs))
        if self._shard.count > 1:
            description = replace(description, outlines=inputs.outlines(self._shard.count))
        return description, corpus

    def _concluded(self, scored: Scored, items: Mapping[str, Iterable[bytes]]) -> Conclusion:
        conclusion = Conclusion(scored, scored.result(self._reporting), self._stored)
        return _saved(conclusion, self._writer, items)

    def _earlier_rows(self, writer: RunWriter, name: str) -> Measurements:
        """An item that an earlier call skipped is an error, unless this one skips too."""
        table = writer.stored_rows(name)
        if self._reporting.on_error != "skip":
            table = table.scored()
        if self._to.details:
            return with_details(table, read_items(*writer.items_files(name)))
        return table


def conclude_merged(merged: Merged, to: Destination) -> Conclusion:
    """Any folder is locked."""
    tables, files, description = merged.tables, merged.items_files, merged.description
    description = replace(description, read_from=[*description.read_from, *places_of(to.inputs)])
    if to.details or description.reporting.per_item:
        tables = {name: with_details(t, read_items(*files[name])) for name, t in tables.items()}
    scored = Scored(merged.corpus, by_metric(tables), merged.errors)
    writer = None
    if to.folder is not None:
        writer = RunWriter(to.folder, description, merged.corpus, overwrite=to.overwrite)
    result = scored.result(description.reporting)
    items = {name: lines_in_order(own, tables[name]) for name, own in files.items()}
    return _saved(Conclusion(scored, result, (description, merged.corpus)), writer, items)


def _saved(
    conclusion: Conclusion, writer: RunWriter | None, items: Mapping[str, Iterable[bytes]]
) -> Conclusion:
    if writer is None:
        return conclusion
    try:
        writer.require_no_loss(conclusion.result.errors)
        writer.finish(conclusion.scored.tables, conclusion.result.to_json(), items)
    except WriteError as error:
        return replace(conclusion, unsaved=error)
    return replace(conclusion, folder=writer.folder)
