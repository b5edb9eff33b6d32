"""From a request to each system's work: its corpus, its tasks and its folder. No model loads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, some
from speechgauge.core.options import Options
from speechgauge.engine.default_metrics import default_scorers
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.groups import group_names
from speechgauge.engine.job import Task
from speechgauge.engine.language import with_language_codes
from speechgauge.engine.plan import Part, Plan
from speechgauge.engine.several_speakers import require_tags_unscored
from speechgauge.engine.takes import items_of
from speechgauge.engine.units import Units
from speechgauge.inputs.headers import our_names
from speechgauge.inputs.padded import without_padding
from speechgauge.inputs.sources import Reading
from speechgauge.models.devices import means_cuda
from speechgauge.runs.adding import reading_again, tasks_to_add
from speechgauge.runs.folder.layout import WHOLE
from speechgauge.runs.guarding import files_named, guard_error_report, guard_run_folder
from speechgauge.runs.request import Request
from speechgauge.runs.resolving import resolve, with_options
from speechgauge.runs.run import Run


@dataclass(frozen=True)
class Work:
    """``system`` is empty where the data holds just one."""

    request: Request
    system: str
    corpus: Corpus
    tasks: Sequence[Task]
    reporting: Reporting
    folder: Path | None

    @property
    def part(self) -> Part:
        """The items that this process measures."""
        request = self.request
        if request.rank:
            return request.rank.part
        return None if request.shard == WHOLE else request.shard.positions(len(self.corpus))

    @property
    def keeps_details(self) -> bool:
        return self.request.keeps_details or self.reporting.per_item

    def plan(self) -> Plan:
        earlier, again = self.request.earlier, {task.name for task in self.tasks}
        known = [] if earlier is None else [m for n, m in earlier.metrics.items() if n not in again]
        return Plan(self.corpus, self.tasks, known, stop_at_failure=self.request.stop_at_failure)


def work_of(request: Request) -> list[Work]:
    """An output that would replace an input is refused here."""
    tasks, options, readings = _read(request)
    folders = _folders(request.folder, list(readings)) if request.folder else {}
    works = [
        _work(request, system, reading, tasks, options, folders.get(system))
        for system, reading in readings.items()
    ]
    for folder in folders.values():
        guard_run_folder(folder, files_named(request))
    if request.error_report is not None:
        if "" not in readings:
            raise OptionError("An error report is of one system. Pick it with --system.")
        guard_error_report(request, works[0].corpus)
    return works


def grouped(
    reporting: Reporting, corpus: Corpus, by: Sequence[str], resample_by: Sequence[str]
) -> Reporting:
    """With these columns in place of its own, if they are given. They are checked at once."""
    reporting = replace(
        reporting,
        by=our_names(by, corpus.columns) or reporting.by,
        resample_by=our_names(resample_by, corpus.columns) or reporting.resample_by,
    )
    for column in reporting.by:
        group_names(corpus, column)
    Units.of(items_of(corpus) if reporting.takes else corpus, reporting.resample_by)
    return reporting


def _read(request: Request) -> tuple[list[Task], Options, Mapping[str, Reading]]:
    """The tasks, the options for all of them, and each system's data by its name."""
    data = request.data
    if isinstance(data, Corpus):
        return *resolve(request.metrics, request.options), {"": Reading(data)}
    # A module, which is given its corpus, does without the readers.
    from speechgauge.inputs.keyword_column import with_keywords_read
    from speechgauge.inputs.reading import read_systems

    encoding = None if isinstance(data, Run) else data.encoding
    given, keywords = with_keywords_read(request.options, encoding)
    tasks, options = resolve(request.metrics, given)
    if isinstance(data, Run):
        if keywords is not None:
            raise OptionError("Keywords for each item cannot be given with a run, only with data.")
        tasks = tasks_to_add(data, tasks, options, request)
        return tasks, options, {"": reading_again(data, tasks)}
    scorers = [task.scorer for task in tasks]
    sources = replace(
        data,
        metrics=[scorer.name for scorer in scorers],
        wanted={name for s in scorers for i in s.inputs for name in (i.name, *i.fallbacks)},
        by=request.by,
        keywords=keywords,
    )
    readings = {
        system: replace(
            own, corpus=own.corpus.with_columns(without_padding(own.corpus.columns, insist=False))
        )
        for system, own in read_systems(sources, options, request.say).items()
    }
    if not tasks:
        first = next(iter(readings.values()))
        flagged = [name for name, _ in sources.given]
        scorers = default_scorers(first.corpus, first.metrics, options, request.say, flagged)
        tasks = [Task(scorer, {}) for scorer in scorers]
    for own in readings.values():
        require_tags_unscored(
            own.corpus, [task.scorer for task in tasks], sources.texts_from_files()
        )
    return tasks, {"confidence": True, **options}, readings


def _work(
    request: Request,
    system: str,
    reading: Reading,
    tasks: Sequence[Task],
    options: Options,
    folder: Path | None,
) -> Work:
    # Other ranks may have the items.
    if not (len(reading.corpus) or request.rank):
        raise InputError("There are no items to score.")
    tasks = [with_options(task, {**reading.options, **options}) for task in tasks]
    # The language, and how rows become a result, are the same for all.
    shared = tasks[0].options if tasks else {}
    corpus = with_language_codes(reading.corpus, shared.get("lang"))
    for task in (task for task in tasks if task.corpus is None):
        corpus = task.scorer.completed(corpus, task.options)
    reporting = grouped(Reporting.of(shared), corpus, request.by, request.resample_by)
    return Work(request, system, corpus, [_as_run(t, request) for t in tasks], reporting, folder)


def _as_run(task: Task, request: Request) -> Task:
    """With what follows from where the rows go, and from who measures them."""
    options, on_gpu = dict(task.options), None
    if request.folder or request.keeps_details:
        options["per_item"] = True
    if request.slurm:
        # This process only finds the models, and a login node has no GPU.
        options["device"], on_gpu = "cpu", bool(request.slurm.gpus)
    elif request.devices:
        on_gpu = any(map(means_cuda, request.devices))
    return replace(task, options=options, on_gpu=on_gpu)


def _folders(output: Path, systems: Sequence[str]) -> dict[str, Path]:
    """A system's name is the user's text, and may not lead out of the folder."""
    names = {system: re.sub(r"[^\w+.-]+|^\.|\.$", "_", system)[:60] for system in systems}
    folded = [name.casefold() for name in names.values()]
    if alike := [system for system, name in names.items() if folded.count(name.casefold()) > 1]:
        raise InputError(f"These systems would share a folder. Rename one: {some(alike)}.")
    return {system: output / name for system, name in names.items()}
