"""The jobs that take a corpus through some metrics: one a metric, or one for each language."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.audio.clip import make_room, oddities_of, warn_of_oddities
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItemsError, InputError, ModelError, OptionError
from speechgauge.core.measurements import Measurements
from speechgauge.core.progress import Advance, Step, stepping
from speechgauge.engine.columns import ReadColumns
from speechgauge.engine.details import Details, details_read
from speechgauge.engine.job import Job, Task
from speechgauge.engine.language import warn_of_other_languages
from speechgauge.engine.measured import Measured

_TEXT_CHUNK = 2000
_MODEL_CHUNK = 64

# The positions of the items that this process measures, or None for all.
Part = Container[int] | None


@dataclass(frozen=True)
class _Team:
    """Jobs on the same items, which are at ``positions`` in the whole corpus."""

    jobs: Sequence[Job]
    positions: Sequence[int]


class Plan:
    """Every job sees its whole corpus, so that shards agree on the language and on all else.

    ``known`` are metrics that were measured before, whose details the tasks may read.
    A model that fails stops its own metric, which goes into ``errors``, or else stops all.
    """

    def __init__(
        self,
        corpus: Corpus,
        tasks: Sequence[Task],
        known: Sequence[Measured] = (),
        *,
        stop_at_failure: bool = False,
    ) -> None:
        self.corpus, self.tasks, self.known = corpus, tasks, known
        self.jobs: dict[Task, list[Job]] = {task: [] for task in tasks}
        self.errors: dict[str, str] = {}
        self._stop_at_failure = stop_at_failure
        self._teams: list[_Team] = []
        sources = {task: self._sources_of(task) for task in tasks}
        self.details = Details({name for own in sources.values() for name in own})
        for table in (table for metric in known for table in metric.tables.values()):
            self.details.add(table)
        languages: dict[str, list[int]] = {}
        for position, lang in enumerate(corpus.columns.get("lang", ())):
            languages.setdefault(lang, []).append(position)
        only = next(iter(languages)) if len(languages) == 1 else None
        for stage in _stages(sources):
            apart = [task for task in stage if len(languages) > 1 and task.scorer.language_from]
            self._add_team([task for task in stage if task not in apart], only, None)
            for lang, positions in sorted(languages.items()):
                self._add_team(apart, lang, positions)
        for task in tasks:
            warn_of_other_languages(task.scorer, corpus, task.options.get("lang"))

    def ids_in(self, part: Part) -> list[str]:
        return [item for at, item in enumerate(self.corpus.ids) if part is None or at in part]

    def check(self, part: Part, advance: Advance) -> None:
        """Report the bad items of every metric and language together, before any model loads."""
        odd: list[tuple[str, Sequence[str]]] = []
        for job, chunk in self._steps(part):
            job.check(chunk)
            odd += self._oddities(job, chunk)
            advance(len(chunk) / len(self.tasks))
        warn_of_oddities(odd)
        causes: dict[str, dict[str, None]] = {}
        metrics: dict[str, None] = {}
        for job in (job for team in self._teams for job in team.jobs):
            for item, problem in job.fatal_problems().items():
                metrics[job.task.name] = None
                causes.setdefault(item, {}).update(dict.fromkeys(problem.args))
        if causes:
            problems = {item: "; ".join(found) for item, found in causes.items()}
            raise BadItemsError(", ".join(metrics), problems, self.corpus.label)

    def headers(self) -> dict[Job, Measurements]:
        """Each table, still empty, of the metrics whose models are found."""
        headers = {}
        for job in (job for team in self._teams for job in team.jobs):
            if self._can_go_on(job):
                with self._failure_noted(job):
                    headers[job] = job.header
                    self.details.add(job.header)
        in_order = (job for jobs in self.jobs.values() for job in jobs)
        return {job: headers[job] for job in in_order if job.task.name not in self.errors}

    def measure(
        self, part: Part, done: Mapping[Job, Collection[str]], advance: Advance
    ) -> Iterator[tuple[Job, Measurements]]:
        """Chunks of each table, less the ids in ``done``."""
        items = len(self.ids_in(part))
        for job, chunk in self._steps(part):
            left = [at for at in chunk if job.ids[at] not in done.get(job, ())]
            with stepping(Step(advance, len(chunk) / len(self.tasks), items)):
                if left and self._can_go_on(job):
                    with self._failure_noted(job):
                        table = job.measure(left)
            if left and job.task.name not in self.errors:
                self.details.add(table)
                yield job, table

    def columns_as_read(self) -> Iterator[tuple[str, Sequence[int], Sequence[Any]]]:
        """Each column that a job reads, with the positions of its items and their values."""
        for team in self._teams:
            read = [job.columns_as_read() for job in team.jobs]
            yield from (
                (name, team.positions, cells) for own in read for name, cells in own.items()
            )

    def _oddities(self, job: Job, chunk: Sequence[int]) -> Iterator[tuple[str, Sequence[str]]]:
        """What checking found odd in each clip, under its file's name or its item's."""
        if any(map(oddities_of, job.clips(chunk))):
            for at in chunk:
                for clip in job.clips([at]):
                    yield clip.name or self.corpus.label(job.ids[at]), oddities_of(clip)

    def _add_team(self, tasks: Sequence[Task], lang: str | None, own: list[int] | None) -> None:
        """``own`` are the positions of one language among several."""
        if not tasks:
            return
        shared = self.corpus if own is None else self.corpus.take(own)
        read: ReadColumns = {}
        for task in tasks:
            options = {**task.options, "lang": lang} if lang else {**task.options}
            if task.name in self.details.metrics:
                options["per_item"] = True
            name = task.name if own is None else f"{task.name}.{lang}"
            if task.corpus is None:
                items, columns = shared, read
            else:
                items, columns = task.corpus if own is None else task.corpus.take(own), {}
            in_language = replace(task, options=options)
            job = Job(in_language, items, name, columns, self._beside(task), self.details)
            self.jobs[task].append(job)
        jobs = [self.jobs[task][-1] for task in tasks]
        self._teams.append(_Team(jobs, own or range(len(self.corpus))))

    def _beside(self, task: Task) -> list[str]:
        return [metric.name for metric in self.known] + [
            t.name for t in self.tasks if t is not task
        ]

    def _sources_of(self, task: Task) -> set[str]:
        """The metrics whose details it reads."""
        columns = (self.corpus if task.corpus is None else task.corpus).columns
        return set(details_read(task.scorer, columns, self._beside(task)).values())

    def _can_go_on(self, job: Job) -> bool:
        if failed := [source for source in job.sources if source in self.errors]:
            self.errors.setdefault(job.task.name, f"It reads {failed[0]}, which was not scored.")
        return job.task.name not in self.errors

    def _steps(self, part: Part) -> Iterator[tuple[Job, Sequence[int]]]:
        for team in self._teams:
            places: Sequence[int] = range(len(team.positions))
            if part is not None:
                places = [at for at, position in enumerate(team.positions) if position in part]
            for chunk in _chunks(team.jobs, places):
                for job in team.jobs:
                    yield job, chunk

    @contextmanager
    def _failure_noted(self, job: Job) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        # The libraries that run models raise errors of any kind.
        except Exception as error:
            is_ours = isinstance(error, ModelError)
            if self._stop_at_failure or not (is_ours or job.scorer.uses_model):
                raise
            cause = f"Its model raised {type(error).__name__}: {error}"
            self.errors[job.task.name] = str(error) if is_ours else cause


def _stages(sources: Mapping[Task, Collection[str]]) -> Iterator[list[Task]]:
    """Each stage's metrics read only the details of earlier ones."""
    waiting = list(sources)
    while waiting:
        names = [task.name for task in waiting]
        ready = [task for task in waiting if not any(name in sources[task] for name in names)]
        if not ready:
            raise OptionError(f"These metrics wait for each other's details: {', '.join(names)}.")
        yield ready
        waiting = [task for task in waiting if task not in ready]


def _chunks(jobs: Sequence[Job], positions: Sequence[int]) -> Iterator[Sequence[int]]:
    """With several models, room is made so that a chunk's audio stays in memory for every job."""
    size = _TEXT_CHUNK
    if models := [job for job in jobs if job.scorer.uses_model]:
        size = max(_MODEL_CHUNK, *(job.scorer.options["batch_size"] or 1 for job in models))
    listeners = models if len(models) > 1 else []
    try:
        for start in range(0, len(positions), size):
            chunk = positions[start : start + size]
            make_room(clip for job in listeners for clip in job.clips(chunk))
            yield chunk
    finally:
        make_room(())
