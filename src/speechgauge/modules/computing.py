"""``compute`` for one module or several: they fill one request, and each gets its flat result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, warn
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.engine.columns import language_texts
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.job import Task
from speechgauge.engine.language import Texts, with_language_codes
from speechgauge.engine.measured import Measured
from speechgauge.modules.pending import Columns, Pending
from speechgauge.modules.ranks import Meeting, Offer, join
from speechgauge.runs.request import Request
from speechgauge.runs.run import Run
from speechgauge.runs.scoring import score_request


class Computing(Protocol):
    """What is needed here of a module."""

    options: dict[str, Any]
    pinned_options: Options
    pending: Pending
    meeting: Meeting

    @property
    def scorer_class(self) -> type[Scorer]: ...


def compute_together(
    modules: Sequence[Computing],
    columns: Columns,
    options: Options,
    labels: Sequence[str] = (),
    defaults: Options | None = None,
) -> list[dict[str, Any] | None]:
    """Each module's result. All check their items before any model loads, and share audio.

    Two modules of one metric need ``labels``.
    """

    def options_of(module: Computing) -> Options:
        return {**(defaults or {}), **module.options, **options, **module.pinned_options}

    with abandoned_on_error(modules):
        tasks = [
            _task(module, label, columns, options_of(module))
            for module, label in zip(modules, labels or [""] * len(modules), strict=True)
        ]
        texts = [_texts_to_pool(*pair, tasks) for pair in zip(modules, tasks, strict=True)]
    pools = _pool(modules, texts)
    tasks = [replace(task, all_texts=pool or None) for task, pool in zip(tasks, pools, strict=True)]
    waiting, results = dict(enumerate(modules)), []
    try:
        for places in _alike(tasks):
            own = {place: tasks[place] for place in places}
            [run] = score_request(_request(own, waiting))
            results += [_result(run, task, modules[place]) for place, task in own.items()]
    except BaseException as error:
        _give_up(waiting, error)
        raise
    return results


def result_of(
    measured: Measured, corpus: Corpus, options: Options, *, warns: bool
) -> dict[str, Any]:
    """A module's own dict. ``combine`` tells twins apart by its prefixes, and not by our label."""
    plain = replace(measured, label="")
    run = Run(corpus, {plain.name: plain}, Reporting.of(options))
    if warns:
        for note in run.remarks:
            warn(str(replace(note, metric=measured.name)))
    return run.flat()


@contextmanager
def abandoned_on_error(modules: Sequence[Computing]) -> Iterator[None]:
    """An error empties the modules, and reaches the other processes so that none waits for it."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, Exception):
            _pool(modules, [{}] * len(modules))
        _give_up(dict(enumerate(modules)), error)
        raise


@dataclass(frozen=True)
class _Processes:
    """evaluate's ``num_process``: each has items of its own, and process 0 gets all the rows."""

    tasks: dict[int, Task]
    # The modules, by their places, that have not yet met the other processes.
    waiting: dict[int, Computing]
    part = None

    def gather(self, measure: Callable[[], Run]) -> Run:
        run, metrics = measure(), {}
        modules = {place: self.waiting.pop(place) for place in self.tasks}
        offers = [_offer(run, task) for task in self.tasks.values()]
        for task, found in zip(self.tasks.values(), _exchange(modules, offers), strict=True):
            if tables := join(found):
                metrics[task.name] = Measured(task.scorer, tables, task.label)
        items = max((len(metric.ids) for metric in metrics.values()), default=0)
        return Run(Corpus.of_size(items), metrics, run.reporting)


def _task(module: Computing, label: str, columns: Columns, options: Options) -> Task:
    corpus = with_language_codes(module.pending.corpus(columns), options.get("lang"))
    if len(corpus):
        corpus = module.scorer_class.completed(corpus, options)
    return Task(module.scorer_class, options, label, corpus)


def _items(task: Task) -> Corpus:
    assert task.corpus is not None
    return task.corpus


def _texts_to_pool(module: Computing, task: Task, tasks: Sequence[Task]) -> Texts:
    if module.meeting.processes == 1 or not len(_items(task)):
        return {}
    beside = [other.name for other in tasks if other is not task]
    return language_texts(task.scorer, _items(task), task.options, beside)


def _alike(tasks: Sequence[Task]) -> list[Sequence[int]]:
    """The places of all together if they hold the same items, as they nearly always do."""
    kinds = {(len(own), *own.columns.get("lang", ())) for own in map(_items, tasks)}
    return [range(len(tasks))] if len(kinds) == 1 else [[place] for place in range(len(tasks))]


def _request(tasks: dict[int, Task], waiting: dict[int, Computing]) -> Request:
    """Modules that stored nothing share the cells given to ``compute``, and so their audio."""
    corpus = _items(next(iter(tasks.values())))
    has_stored = any(len(waiting[place].pending) for place in tasks)
    metrics = [task if has_stored else replace(task, corpus=None) for task in tasks.values()]
    rank = _Processes(tasks, waiting)
    return Request(corpus, metrics if len(corpus) else [], rank=rank, stop_at_failure=True)


def _offer(run: Run, task: Task) -> Offer:
    # Other processes may have other languages, but only where the user stated them.
    is_stated = "lang" in run.corpus.columns
    tables = run.metrics[task.name].tables.values() if run.metrics else ()
    return {(is_stated and table.settings["lang"]) or "": table for table in tables}


def _result(run: Run, task: Task, module: Computing) -> dict[str, Any] | None:
    if module.meeting.rank:
        return None
    if task.name not in run.metrics:
        raise InputError(f"{task.scorer.name} has no items to score.")
    measured = run.metrics[task.name]
    return result_of(measured, Corpus.of_size(len(measured.ids)), task.options, warns=True)


def _pool(modules: Sequence[Computing], texts: Sequence[Texts]) -> list[Texts]:
    """For each module, the texts of all processes. If they do not meet, the modules are emptied."""
    try:
        return [module.meeting.pool(texts[place], place) for place, module in enumerate(modules)]
    except BaseException:
        for module in modules:
            module.pending.clear()
        raise


def _exchange(modules: dict[int, Computing], offers: Sequence[Offer]) -> list[Sequence[Offer]]:
    """Empties the modules. For each: every process's offer on process 0, and none elsewhere."""
    for module in modules.values():
        module.pending.clear()
    pairs = zip(modules.items(), offers, strict=True)
    return [module.meeting.gather(offer, place) for (place, module), offer in pairs]


def _give_up(waiting: dict[int, Computing], error: BaseException) -> None:
    """The other processes are told of an error, but an interruption waits for nobody."""
    for module in waiting.values():
        module.pending.clear()
    if isinstance(error, Exception):
        _exchange(waiting, [str(error)] * len(waiting))
