"""Keeping a run: its rows as they are measured, and the whole of it at the end."""

from collections.abc import Mapping, Sequence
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
from speechgauge.runs.folder.identity import Inputs, decoded_cell
from speechgauge.runs.folder.layout import DESCRIPTION, Description, item_records, samples_of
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
        # Those of a run that began before all its clips were decoded.
        self._early: Inputs | None = None

    def open(self, plan: Plan) -> Mapping[Job, Measurements]:
        request, folder = self._request, self._work.folder
        if request.earlier is not None:
            self._stored = self._described(plan, compares=True)
        if folder is None:
            if request.in_memory and self._stored is None:
                self._stored = self._described(plan, compares=False)
            return {}
        self.enter_context(locked(folder))
        if self._stored is None:
            self._stored = self._described(plan, compares=(folder / DESCRIPTION).exists())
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
        samples = _digests(job, chunk.ids) if self._early else None
        self._writer.add_part(job.name, chunk, item_records(measured, chunk), samples)
        return chunk if self._work.keeps_details else replace(chunk, details={})

    def finish(self, run: Run) -> Run:
        """With its inputs as they are stored, beside any earlier metrics, and in its folder."""
        earlier = self._request.earlier
        if self._stored is None or (earlier is not None and not run.metrics):
            return run
        in_parts = set(run.tables)
        run.description, run.corpus = self._stored
        if self._early is not None:
            run.description = replace(run.description, inputs=self._early.complete(run.corpus))
            if self._writer is not None:
                self._writer.complete(run.description.inputs)
        if earlier is not None:
            run = joined_to(earlier, run)
        if self._writer is not None:
            run.commit(self._writer, in_parts)
        return run

    def _described(self, plan: Plan, *, compares: bool) -> tuple[Description, Corpus]:
        """To tell whether a stored run had the same audio, every clip is decoded first."""
        request, inputs = self._request, Inputs(plan)
        if compares:
            plan.decode_all()
        elif not all(clip.was_decoded for clip in plan.clips()):
            self._early = inputs
        description, corpus = inputs.describe(
            request.shard, self._work.reporting, decodes=self._early is None
        )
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


def _digests(job: Job, ids: Sequence[str]) -> dict[str, dict[str, str | None]]:
    """For each of these items, those of its clips' samples by column."""
    return {
        item: {
            column: samples_of([*map(decoded_cell, clips)])
            for column, clips in job.clips_of(item).items()
        }
        for item in ids
    }
