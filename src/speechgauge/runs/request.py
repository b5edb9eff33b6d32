"""What the command and ``speechgauge.score`` share: from a user's request to each system's run."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from speechgauge.audio.clip import warn_of_oddities
from speechgauge.core.corpus import Corpus, file_name
from speechgauge.core.errors import InputError, OptionError, some
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.core.user_code import find_function, names_a_function
from speechgauge.engine.default_metrics import of_protocol, suited
from speechgauge.engine.measured import cluster_names, group_names
from speechgauge.engine.measuring import Progress, score_corpus, unseen
from speechgauge.engine.plan import Plan, Task, with_language_codes
from speechgauge.engine.result import Scored
from speechgauge.engine.summary import Reporting
from speechgauge.inputs.headers import our_name
from speechgauge.inputs.reading import read_systems as read_sources
from speechgauge.inputs.sources import Reading, Sources
from speechgauge.metrics.own.functions import COLUMN_PREFIX, scorer_for
from speechgauge.metrics.protocols import PROTOCOLS, WORKERS_HAVE_GPUS
from speechgauge.metrics.registry import known_options, list_metrics, parse_options, scorer_class
from speechgauge.runs.folder.claiming import locked
from speechgauge.runs.folder.layout import WHOLE, Shard, is_audio_cell
from speechgauge.runs.guarding import guard_error_report, guard_run_folder
from speechgauge.runs.keeping import Conclusion, Destination, Keeper, Say, conclude_merged
from speechgauge.runs.merging import merge
from speechgauge.runs.workers import Sharing, already_scored, score_in_shards
from speechgauge.text.languages import language_code


@dataclass(frozen=True)
class Request:
    """``options`` are parsed. With no ``scorers``, the columns choose them."""

    scorers: Sequence[type[Scorer]] = ()
    options: Options = field(default_factory=dict)
    by: Sequence[str] = ()
    resample_by: str | None = None
    to: Destination = field(default_factory=Destination)
    shard: Shard = WHOLE
    sharing: Sharing | None = None
    progress: Progress = unseen
    say: Say = lambda message: None
    keeper: Callable[..., Keeper] = Keeper


def resolve(metrics: Sequence[Any], options: Options) -> tuple[list[type[Scorer]], dict[str, Any]]:
    """A user's metrics and options, among which ``file.py:name`` stands for that function."""
    imported: dict[str, ModuleType] = {}

    def found(value: Any) -> Any:
        is_named = names_a_function(value) and not value.startswith(COLUMN_PREFIX)
        return find_function(value, imported) if is_named else value

    takers = {name for name, option in known_options(options).items() if option.or_function}
    parsed = parse_options({n: found(v) if n in takers else v for n, v in options.items()})
    if "lang" in parsed:
        language_code(parsed["lang"])
    distinct = [metric for at, metric in enumerate(metrics) if metric not in metrics[:at]]
    scorers = [scorer_for(found(metric)) for metric in distinct]
    names = [scorer.name for scorer in scorers]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise OptionError(f"Two metrics are called {repeated[0]}. define_metric takes a name.")
    return scorers, parsed


def read_systems(sources: Sources, request: Request) -> dict[str, Reading]:
    """Each system's corpus, by its name. That is empty where the input holds just one."""
    wanted = {name for s in request.scorers for i in s.inputs for name in (i.name, *i.fallbacks)}
    sources = replace(
        sources, metrics=[s.name for s in request.scorers], wanted=wanted, by=request.by
    )
    return read_sources(sources, request.options, request.say)


def score_systems(
    readings: Mapping[str, Reading], request: Request
) -> Iterator[tuple[str, Conclusion]]:
    """Several systems get a folder each, and are all checked before the first is scored."""
    first = next(iter(readings.values()))
    request = replace(request, scorers=request.scorers or _default_scorers(first, request))
    systems = {name: _System(reading, request) for name, reading in readings.items()}
    folders = _folders(request.to.folder, list(systems)) if request.to.folder else {}
    for folder in folders.values():
        guard_run_folder(folder, request.to.inputs)
    if report := request.to.error_report:
        guard_error_report(report, request.to.folder, request.to.inputs, first.corpus)
    if "" in systems:
        yield "", systems[""].score(request.to, request.sharing)
        return
    for system in list(systems.values())[1:] if request.sharing is None else ():
        system.check()
    for name, system in systems.items():
        to = replace(request.to, folder=folders.get(name))
        yield name, system.score(to, request.sharing and request.sharing.of_system(name))


def grouped(
    reporting: Reporting, corpus: Corpus, by: Sequence[str], resample_by: str | None
) -> Reporting:
    """With these columns in place of its own, if they are given. They are checked at once."""
    reporting = replace(
        reporting,
        by=tuple(dict.fromkeys(our_name(column, corpus.columns) for column in by)) or reporting.by,
        resample_by=our_name(resample_by, corpus.columns) if resample_by else reporting.resample_by,
    )
    for column in reporting.by:
        group_names(corpus, column)
    cluster_names(corpus, reporting.resample_by)
    return reporting


class _System:
    def __init__(self, reading: Reading, request: Request) -> None:
        if not len(reading.corpus):
            raise InputError("There are no items to score.")
        options = {"confidence": True, **reading.options, **request.options}
        corpus = with_language_codes(reading.corpus, options.get("lang"))
        for scorer in request.scorers:
            corpus = scorer.completed(corpus, options)
        self._reporting = grouped(Reporting.of(options), corpus, request.by, request.resample_by)
        if request.to.folder or request.to.details:
            options["per_item"] = True
        if request.sharing:
            options[WORKERS_HAVE_GPUS] = request.sharing.has_gpus
        if request.sharing and request.sharing.slurm:
            # This process only finds the models, and a login node has no GPU.
            options["device"] = "cpu"
        self._corpus, self._request = corpus, request
        self._tasks = [Task(scorer, options) for scorer in request.scorers]
        self._part = None if request.shard == WHOLE else request.shard.positions(len(corpus))

    def check(self) -> None:
        with self._request.progress("Checking", len(self._corpus)) as advance:
            Plan(self._corpus, self._tasks).check(self._part, advance)

    def score(self, to: Destination, sharing: Sharing | None) -> Conclusion:
        if sharing is not None:
            plan = Plan(self._corpus, self._tasks)
            if not (to.folder and already_scored(to, plan, self._reporting)):
                return self._in_shards(plan, to, sharing)
        request = self._request
        with ExitStack() as stack:
            kept = replace(to, details=to.details or self._reporting.per_item)
            keeper = request.keeper(kept, request.shard, self._reporting, request.say, stack)
            store = keeper if to.folder or to.details else None
            return keeper.conclude(
                score_corpus(
                    self._corpus,
                    self._tasks,
                    part=self._part,
                    store=store,
                    progress=request.progress,
                )
            )

    def _in_shards(self, plan: Plan, to: Destination, sharing: Sharing) -> Conclusion:
        # Finding the models here downloads each once, on a machine that can reach them.
        if not plan.headers():
            scored = Scored(plan.corpus, [], plan.errors)
            return Conclusion(scored, scored.result(self._reporting))
        with _workplace(to.folder) as folder:
            shards = score_in_shards(
                sharing, replace(to, folder=folder), plan, self._reporting, self._request.say
            )
            conclusion = conclude_merged(merge(shards, self._reporting), to)
        # What the shards found out about the clips, they told only their logs.
        corpus = conclusion.scored.corpus
        warn_of_oddities(
            (file_name(cell) or corpus.label(item), cell.get("oddities", ()))
            for cells in corpus.columns.values()
            for item, cell in zip(corpus.ids, cells, strict=True)
            if is_audio_cell(cell)
        )
        return conclusion


@contextmanager
def _workplace(folder: Path | None) -> Iterator[Path]:
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="speechgauge-") as scratch:
            yield Path(scratch)
    else:
        with locked(folder):
            yield folder


def _default_scorers(reading: Reading, request: Request) -> list[type[Scorer]]:
    corpus, say, suggested = reading.corpus, request.say, []
    if not len(corpus):
        raise InputError("There are no items to score.")
    if name := request.options.get("protocol"):
        scorers = of_protocol(PROTOCOLS[name], corpus, request.options.get("lang"))
        say(f"The protocol {name} runs {', '.join(scorer.name for scorer in scorers)}.")
        return scorers
    if reading.metrics:
        scorers = list(map(scorer_class, reading.metrics))
    else:
        every = list(map(scorer_class, list_metrics()))
        scorers, suggested = suited(every, corpus, "run"), suited(every, corpus, "suggest")
        _require_a_metric(scorers, corpus)
    say(f"Picked from the columns: {', '.join(scorer.name for scorer in scorers)}.")
    if suggested:
        say(f"--metrics could also name: {', '.join(scorer.name for scorer in suggested)}.")
    return scorers


def _require_a_metric(scorers: Sequence[type[Scorer]], corpus: Corpus) -> None:
    if {"delays", "source_length"} <= set(corpus.columns) and "traces" not in corpus.columns:
        raise InputError("This is a log of traces, and not a manifest. Give it with --traces.")
    if not scorers:
        raise InputError(
            f"No metric follows from the columns {', '.join(corpus.columns) or '(none)'}. Give "
            "predictions with references, or audio, or traces; or name a metric with --metrics."
        )


def _folders(output: Path, systems: Sequence[str]) -> dict[str, Path]:
    """A system's name is the user's text, and may not lead out of the folder."""
    names = {system: re.sub(r"[^\w+.-]+|^\.|\.$", "_", system)[:60] for system in systems}
    folded = [name.casefold() for name in names.values()]
    if alike := [system for system, name in names.items() if folded.count(name.casefold()) > 1]:
        raise InputError(f"These systems would share a folder. Rename one: {some(alike)}.")
    return {system: output / name for system, name in names.items()}
