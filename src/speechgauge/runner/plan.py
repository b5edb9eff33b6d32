"""The jobs that take a corpus through some metrics: one a metric, or one for each language."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, ModelError, OptionError, some, warn
from speechgauge.core.measurements import Measurements
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Scorer
from speechgauge.io.run_shard import Shard
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.job import Job, ReadColumns
from speechgauge.runner.measuring import chunks, enforce_all
from speechgauge.runner.tables import NO_VALUE, group_names
from speechgauge.text.languages import language_code

# Told how many more items are done. An item that one of two jobs has done counts as a half.
Advance = Callable[[float], None]
MakeJob = Callable[[type[Scorer], Corpus, Options, ReadColumns], Job]


@dataclass(frozen=True)
class Team:
    """Jobs on the same items, which are at ``positions`` in the whole corpus."""

    jobs: Mapping[str, Job]
    positions: Sequence[int]

    def own(self, shard: Shard) -> list[int]:
        """The places, among this team's items, of those in the shard."""
        wanted = shard.positions(self.positions[-1] + 1)
        return [place for place, position in enumerate(self.positions) if position in wanted]


class Plan:
    """A job is known by the name of its table: ``cjk_bleu``, or ``cjk_bleu.zh`` among several.

    Every job sees its whole corpus, so that shards agree on the language and on all else.
    """

    def __init__(
        self, corpus: Corpus, metrics: Sequence[str], options: Options, make_job: MakeJob = Job
    ) -> None:
        def jobs(names: list[str], suffix: str, items: Corpus, own: Options) -> dict[str, Job]:
            read: ReadColumns = {}
            return {name + suffix: make_job(scorer_class(name), items, own, read) for name in names}

        self.corpus = corpus = _with_language_codes(corpus, options.get("lang"))
        self.metrics = list(metrics)
        self.errors: dict[str, str] = {}
        languages: dict[str, list[int]] = {}
        for position, lang in enumerate(corpus.columns.get("lang", ())):
            languages.setdefault(lang, []).append(position)
        if len(languages) == 1:
            options = {**options, "lang": languages.popitem()[0]}
        apart = [name for name in metrics if languages and scorer_class(name).language_from]
        whole = [name for name in metrics if name not in apart]
        teams = [Team(jobs(whole, "", corpus, options), range(len(corpus)))]
        for lang, positions in sorted(languages.items()):
            own = jobs(apart, f".{lang}", corpus.take(positions), {**options, "lang": lang})
            teams.append(Team(own, positions))
        self.teams = [team for team in teams if team.jobs]

    def check(self, shard: Shard, advance: Advance = lambda done: None) -> None:
        """Report the bad items of every metric and language together."""
        for _, job, chunk in self._steps(shard, advance):
            job.check(chunk)
        enforce_all([job for team in self.teams for job in team.jobs.values()])

    def headers(self) -> dict[str, Measurements]:
        """Each table, still empty. A metric whose model cannot be found goes into ``errors``."""
        headers = {}
        for name, job in (entry for team in self.teams for entry in team.jobs.items()):
            if job.scorer.name not in self.errors:
                try:
                    headers[name] = job.header
                except ModelError as error:
                    self.errors[job.scorer.name] = str(error)
        usable = [
            (name, table) for name, table in headers.items() if table.metric not in self.errors
        ]
        return dict(sorted(usable, key=lambda entry: self.metrics.index(entry[1].metric)))

    def measure(
        self, shard: Shard, done: Mapping[str, Collection[str]], advance: Advance
    ) -> Iterator[tuple[str, Measurements]]:
        """Chunks of each table, less the ids in ``done``. A model that fails stops its metric."""
        for name, job, chunk in self._steps(shard, advance):
            left = [at for at in chunk if job.ids[at] not in done.get(name, ())]
            if left and job.scorer.name not in self.errors:
                try:
                    yield name, job.measure(left)
                except ModelError as error:
                    self.errors[job.scorer.name] = str(error)

    def _steps(self, shard: Shard, advance: Advance) -> Iterator[tuple[str, Job, Sequence[int]]]:
        for team in self.teams:
            for chunk in chunks(list(team.jobs.values()), team.own(shard)):
                for name, job in team.jobs.items():
                    yield name, job, chunk
                    advance(len(chunk) / len(self.metrics))


def _with_language_codes(corpus: Corpus, given: str | None) -> Corpus:
    """The corpus with a code in every cell of its ``lang`` column, or with no such column."""
    if "lang" not in corpus.columns:
        return corpus
    spellings = group_names(corpus, "lang")
    columns = {name: cells for name, cells in corpus.columns.items() if name != "lang"}
    if set(spellings.values()) <= {NO_VALUE}:
        return Corpus(columns, corpus.ids)
    if not given and (blank := [item for item, lang in spellings.items() if lang == NO_VALUE]):
        raise InputError(f"The lang column is empty for {some(blank)}. Fill it, or give --lang.")
    codes = []
    for item, spelling in spellings.items():
        try:
            codes.append(language_code(given if given and spelling == NO_VALUE else spelling))
        except OptionError as error:
            raise InputError(f"item {item}: {error}") from None
    if given and set(codes) != {language_code(given)} and NO_VALUE not in spellings.values():
        warn(f"The lang column names each item's language, so lang={given} is not used.")
    return Corpus({**columns, "lang": codes}, corpus.ids)
