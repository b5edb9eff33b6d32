"""The jobs that take a corpus through some metrics: one a metric, or one for each language."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from speechgauge.audio.clip import Clip, oddities_of, warn_of_oddities
from speechgauge.audio.threads import on_threads
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItemsError, InputError, ModelError, OptionError
from speechgauge.core.measurements import Measurements
from speechgauge.core.progress import Advance, Step, stepping
from speechgauge.engine.chunks import Chunk, chunk_size, in_chunks, one_ahead
from speechgauge.engine.columns import ReadColumns
from speechgauge.engine.details import Details, details_read
from speechgauge.engine.job import Job, Task
from speechgauge.engine.language import warn_of_other_languages
from speechgauge.engine.measured import Measured

_ITEMS_A_STEP = 500

# The positions of the items that this process measures, or None for all.
Part = Container[int] | None


@dataclass(frozen=True)
class _Team:
    """Jobs on the same items, which are at ``positions`` in the whole corpus."""

    jobs: Sequence[Job]
    positions: Sequence[int]

    def places_of(self, positions: Sequence[int]) -> Sequence[int]:
        """In its own corpus, of those that it has."""
        if isinstance(self.positions, range):
            return positions
        return [self._places[position] for position in positions if position in self._places]

    @cached_property
    def _places(self) -> dict[int, int]:
        return {position: at for at, position in enumerate(self.positions)}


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
        self._chunks: list[Chunk] = []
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
        return [self.corpus.ids[at] for at in self._positions(part)]

    def check(self, part: Part, advance: Advance) -> None:
        """Before any model loads: every item's text and headers, and the first chunk's samples."""
        positions = self._positions(part)
        for start in range(0, len(positions), _ITEMS_A_STEP):
            for job, own in self._places(positions[start : start + _ITEMS_A_STEP]).items():
                job.check(own)
                advance(len(own) / len(self.tasks))
        self._chunks = self._in_chunks(positions)
        for chunk in self._chunks[:1]:
            chunk.decode(chunk.places)
        self._check_samples()

    def decode_all(self) -> None:
        """For what cannot wait until the clips are measured. Bad items are refused."""
        on_threads(Clip.facts, (clip for clip in self.clips() if not clip.was_decoded))
        self._check_samples()

    def clips(self) -> Iterator[Clip]:
        """Those that were checked, in the order in which they are measured."""
        for chunk in self._chunks:
            yield from (clip for job, own in chunk.places.items() for clip in job.clips(own))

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
        items = len(self._positions(part))

        def left_in(chunk: Chunk) -> dict[Job, Sequence[int]]:
            return {
                job: [at for at in own if job.ids[at] not in done.get(job, ())]
                for job, own in chunk.places.items()
                if job.task.name not in self.errors
            }

        def get_ready(chunk: Chunk) -> None:
            chunk.decode(left := left_in(chunk))
            for job, own in left.items():
                job.read_ahead(own)

        with closing(one_ahead(self._chunks, get_ready)) as chunks:
            for chunk in chunks:
                left = left_in(chunk)
                for job, own in left.items():
                    job.check_samples(own)
                if any(job.fatal_problems() for job in left):
                    # To name all the bad items at once.
                    chunks.close()
                    self.decode_all()
                for job, own in chunk.places.items():
                    with stepping(Step(advance, len(own) / len(self.tasks), items)):
                        table = self._measured(job, left.get(job, ()))
                    if table is not None:
                        self.details.add(table)
                        yield job, table
        warn_of_oddities(self._oddities(part))

    def columns_as_read(self) -> Iterator[tuple[str, Sequence[int], Sequence[Any]]]:
        """Each column that a job reads, with the positions of its items and their values."""
        for team in self._teams:
            read = [job.columns_as_read() for job in team.jobs]
            yield from (
                (name, team.positions, cells) for own in read for name, cells in own.items()
            )

    def _measured(self, job: Job, places: Sequence[int]) -> Measurements | None:
        if places and self._can_go_on(job):
            with self._failure_noted(job):
                return job.measure(places)
        return None

    def _check_samples(self) -> None:
        """Of the items whose clips have been decoded."""
        for chunk in self._chunks:
            for job, own in chunk.places.items():
                known = (at for at in own if all(clip.was_decoded for clip in job.clips([at])))
                job.check_samples(known)
        self._refuse_bad_items()

    def _oddities(self, part: Part) -> Iterator[tuple[str, Sequence[str]]]:
        """What decoding found odd in each clip, under its file's name or its item's."""
        for job, own in self._places(self._positions(part)).items():
            for at in own if job.has_clips else ():
                for clip in filter(oddities_of, job.clips([at])):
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

    def _places(self, positions: Sequence[int]) -> dict[Job, Sequence[int]]:
        """For each job, where those of these items that it has are in its own corpus."""
        places: dict[Job, Sequence[int]] = {}
        for team in self._teams:
            if own := team.places_of(positions):
                places.update(dict.fromkeys(team.jobs, own))
        return places

    def _positions(self, part: Part) -> Sequence[int]:
        every = range(len(self.corpus))
        return every if part is None else [at for at in every if at in part]

    def _in_chunks(self, positions: Sequence[int]) -> list[Chunk]:
        clips: dict[int, list[Clip]] = {}
        for team in self._teams:
            for job in (job for job in team.jobs if job.has_clips):
                for at in team.places_of(positions):
                    own = clips.setdefault(team.positions[at], [])
                    own += [clip for clip in job.clips([at]) if clip not in own]
        size = chunk_size([job for team in self._teams for job in team.jobs])
        parts = in_chunks(positions, self.corpus.columns.get("lang"), clips, size)
        return [Chunk(self._places(own)) for own in parts]

    def _refuse_bad_items(self) -> None:
        """Those of every metric and language together."""
        causes: dict[str, dict[str, None]] = {}
        metrics: dict[str, None] = {}
        for job in (job for team in self._teams for job in team.jobs):
            for item, problem in job.fatal_problems().items():
                metrics[job.task.name] = None
                causes.setdefault(item, {}).update(dict.fromkeys(problem.args))
        if causes:
            problems = {item: "; ".join(found) for item, found in causes.items()}
            raise BadItemsError(", ".join(metrics), problems, self.corpus.label)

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
