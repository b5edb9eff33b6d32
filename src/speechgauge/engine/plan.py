"""The jobs that take a corpus through some metrics: one a metric, or one for each language."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from speechgauge.audio.clip import make_room, oddities_of, warn_of_oddities
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import (
    BadItemsError,
    InputError,
    ModelError,
    OptionError,
    advice,
    some,
    warn,
    worded,
)
from speechgauge.core.measurements import Measurements
from speechgauge.core.options import Options
from speechgauge.core.progress import Advance, Step, stepping
from speechgauge.core.scorer import Scorer
from speechgauge.engine.job import Job, ReadColumns
from speechgauge.engine.language import Texts, texts_in
from speechgauge.engine.measured import NO_VALUE, group_names
from speechgauge.text.identification import possible_languages
from speechgauge.text.languages import UNKNOWN, language_code

_TEXT_CHUNK = 2000
_MODEL_CHUNK = 64

# The positions of the items that this process measures, or None for all.
Part = Container[int] | None


@dataclass(frozen=True, eq=False)
class Task:
    """A metric and its parsed options. With ``corpus``, it has cells of its own for the items.

    ``all_texts`` show the language where other processes have the rest of the items.
    """

    scorer: type[Scorer]
    options: Options
    corpus: Corpus | None = None
    all_texts: Texts | None = None


@dataclass(frozen=True)
class _Team:
    """Jobs on the same items, which are at ``positions`` in the whole corpus."""

    jobs: Sequence[Job]
    positions: Sequence[int]


class Plan:
    """Every job sees its whole corpus, so that shards agree on the language and on all else.

    A model that fails stops its own metric, which goes into ``errors``, or else stops all.
    """

    def __init__(
        self, corpus: Corpus, tasks: Sequence[Task], *, stop_at_failure: bool = False
    ) -> None:
        self.corpus, self.tasks = corpus, tasks
        self.jobs: dict[Task, list[Job]] = {task: [] for task in tasks}
        self.errors: dict[str, str] = {}
        self._stop_at_failure = stop_at_failure
        self._teams: list[_Team] = []
        languages: dict[str, list[int]] = {}
        for position, lang in enumerate(corpus.columns.get("lang", ())):
            languages.setdefault(lang, []).append(position)
        apart = [task for task in tasks if len(languages) > 1 and task.scorer.language_from]
        only = next(iter(languages)) if len(languages) == 1 else None
        self._add_team([task for task in tasks if task not in apart], only, None)
        for lang, positions in sorted(languages.items()):
            self._add_team(apart, lang, positions)
        for task in tasks:
            _warn_of_other_languages(task, corpus)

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
                metrics[job.scorer.name] = None
                causes.setdefault(item, {}).update(dict.fromkeys(problem.args))
        if causes:
            problems = {item: "; ".join(found) for item, found in causes.items()}
            raise BadItemsError(", ".join(metrics), problems, self.corpus.label)

    def headers(self) -> dict[Job, Measurements]:
        """Each table, still empty, of the metrics whose models are found."""
        headers = {}
        for job in (job for jobs in self.jobs.values() for job in jobs):
            if job.scorer.name not in self.errors:
                with self._failure_noted(job):
                    headers[job] = job.header
        return {job: table for job, table in headers.items() if table.metric not in self.errors}

    def measure(
        self, part: Part, done: Mapping[Job, Collection[str]], advance: Advance
    ) -> Iterator[tuple[Job, Measurements]]:
        """Chunks of each table, less the ids in ``done``."""
        items = sum(part is None or at in part for at in range(len(self.corpus)))
        for job, chunk in self._steps(part):
            left = [at for at in chunk if job.ids[at] not in done.get(job, ())]
            with stepping(Step(advance, len(chunk) / len(self.tasks), items)):
                if left and job.scorer.name not in self.errors:
                    with self._failure_noted(job):
                        table = job.measure(left)
            if left and job.scorer.name not in self.errors:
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
            options = {**task.options, "lang": lang} if lang else task.options
            name = task.scorer.name if own is None else f"{task.scorer.name}.{lang}"
            if task.corpus is None:
                job = Job(task.scorer, shared, options, read, name, task.all_texts)
            else:
                items = task.corpus if own is None else task.corpus.take(own)
                job = Job(task.scorer, items, options, {}, name, task.all_texts)
            self.jobs[task].append(job)
        jobs = [self.jobs[task][-1] for task in tasks]
        self._teams.append(_Team(jobs, own or range(len(self.corpus))))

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
            self.errors[job.scorer.name] = str(error) if is_ours else cause


def with_language_codes(corpus: Corpus, given: str | None) -> Corpus:
    """As a plan needs it: with a code in every cell of its ``lang`` column, or no such column."""
    if "lang" not in corpus.columns:
        return corpus
    spellings = group_names(corpus, "lang")
    columns = {name: cells for name, cells in corpus.columns.items() if name != "lang"}
    if set(spellings.values()) <= {NO_VALUE}:
        return corpus.with_columns(columns)
    blank = [corpus.name(item) for item, lang in spellings.items() if lang == NO_VALUE]
    if blank and not given:
        raise InputError(
            f"The lang column is empty for {some(blank)}. Fill it, or "
            + worded("set lang.", on_page="choose a language in the lang drop-down.")
        )
    codes = []
    for item, spelling in spellings.items():
        try:
            codes.append(language_code(given if given and spelling == NO_VALUE else spelling))
        except OptionError as error:
            raise InputError(f"{corpus.label(item)}: {error}") from None
    if given and language_code(given) not in codes:
        chosen = worded(f"lang={given}", on_page="the lang drop-down")
        raise InputError(
            f"The lang column says {some(sorted(set(codes)))}, which {chosen} contradicts."
            + advice(
                " Leave lang out to follow the column, or give --column lang=none.",
                on_page=" Choose auto to follow the column.",
            )
        )
    return corpus.with_columns({**columns, "lang": codes})


def spoken_languages(corpus: Corpus, given: str | None) -> set[str]:
    """As stated, or else as the text shows for sure. The corpus has its language codes."""
    if "lang" in corpus.columns:
        return set(corpus.columns["lang"])
    if given:
        return {language_code(given)}
    return {possible_languages(texts_in(corpus.columns.get("text", ())))[0]}


def _warn_of_other_languages(task: Task, corpus: Corpus) -> None:
    if not (known := task.scorer.trained_on):
        return
    spoken = spoken_languages(corpus, task.options.get("lang"))
    if others := sorted(spoken - {known, UNKNOWN}):
        warn(
            f"{task.scorer.name} was trained on {known} alone. For {some(others)}, use it to rank "
            "systems on the same texts, and do not read it as a listeners' score."
        )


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
