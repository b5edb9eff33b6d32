"""Keeping a run: its rows as they are measured, and the whole of it at the end."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import counted
from speechgauge.core.measurements import Measurements
from speechgauge.engine.job import Job
from speechgauge.engine.measured import Measured
from speechgauge.engine.plan import Plan
from speechgauge.runs.adding import described_beside, joined_to
from speechgauge.runs.folder.claiming import locked
from speechgauge.runs.folder.identity import Inputs
from speechgauge.runs.folder.layout import Description, item_records
from speechgauge.runs.folder.reading import read_items, with_details
from speechgauge.runs.folder.writing import RunWriter
from speechgauge.runs.guarding import files_named, places_of
from speechgauge.runs.run import Run
from speechgauge.runs.work import Work


class Keeper(ExitStack):
    """The engine's store. If there is a folder, it locks it and writes each chunk there."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work, self._request = work, work.request
        self._stored: tuple[Description, Corpus] | None = None
        self._writer: RunWriter | None = None

    def open(self, plan: Plan) -> Mapping[Job, Measurements]:
        request, folder = self._request, self._work.folder
        if folder or request.in_memory or request.earlier is not None:
            self._stored = self._described(plan)
        if folder is None or self._stored is None:
            return {}
        self.enter_context(locked(folder))
        jobs = plan.headers()
        afresh = [job for job in jobs if not job.rows_can_be_reused]
        writer = self._writer = RunWriter(
            folder, *self._stored, overwrite=request.overwrite, afresh=[job.name for job in afresh]
        )
        for metric in dict.fromkeys(job.task.name for job in afresh if writer.takes_up):
            request.say(f"{metric} uses code with no version, so none of its rows are reused.")
        tables = {job: self._earlier_rows(writer, job, plan) for job in jobs}
        if rows := sum(map(len, tables.values())):
            wanted = counted(len(self._stored[1]) * len(plan.tasks), "row")
            request.say(f"Resuming: {folder} already holds {rows:,} of {wanted}.")
        return tables

    def add(self, job: Job, chunk: Measurements) -> Measurements:
        if self._writer is None:
            return chunk
        measured = Measured(job.task.scorer, {job.name: chunk}, job.task.label)
        self._writer.add_part(job.name, chunk, item_records(measured, chunk))
        return chunk if self._work.keeps_details else replace(chunk, details={})

    def finish(self, run: Run) -> Run:
        """With its inputs as they are stored, beside any earlier metrics, and in its folder."""
        earlier = self._request.earlier
        if self._stored is None or (earlier is not None and not run.metrics):
            return run
        in_parts = set(run.tables)
        run.description, run.corpus = self._stored
        if earlier is not None:
            run = joined_to(earlier, run)
        if self._writer is not None:
            run.commit(self._writer, in_parts)
        return run

    def _described(self, plan: Plan) -> tuple[Description, Corpus]:
        request, inputs = self._request, Inputs(plan)
        description, corpus = inputs.describe(request.shard, self._work.reporting)
        description = replace(description, read_from=places_of(files_named(request)))
        if request.shard.count > 1:
            description = replace(description, outlines=inputs.outlines(request.shard.count))
        if request.earlier is not None:
            return described_beside(request.earlier, description, corpus)
        return description, corpus

    def _earlier_rows(self, writer: RunWriter, job: Job, plan: Plan) -> Measurements:
        """An item that an earlier call skipped is an error, unless this one skips too."""
        table = writer.stored_rows(job.name)
        if self._work.reporting.on_error != "skip":
            table = table.scored()
        if self._work.keeps_details or table.metric in plan.details.metrics:
            return with_details(table, read_items(*writer.items_files(job.name)))
        return table
