"""The one ``evaluate.Metric`` that every module derives from.

It keeps evaluate's interface and replaces its Arrow storage, which checks only the first row,
rounds audio to 16 bits, and leaves locks and rows behind after an error.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import datasets
import evaluate

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, SpeechgaugeError, did_you_mean, warn
from speechgauge.core.options import COMMON_OPTIONS, Options
from speechgauge.core.scorer import Scorer
from speechgauge.engine.job import language_texts
from speechgauge.engine.language import Texts
from speechgauge.engine.measured import Measured
from speechgauge.engine.plan import Task, with_language_codes
from speechgauge.engine.scoring import score_corpus
from speechgauge.engine.summary import Reporting, summarise
from speechgauge.inputs.in_memory import as_cells
from speechgauge.metrics.registry import known_options, parse_options
from speechgauge.modules.arguments import (
    column_names,
    combined_with,
    is_column,
    meant_for,
    options_among,
)
from speechgauge.modules.pending import Columns, Pending
from speechgauge.modules.ranks import Offer, Tables, gather, join, offer, pooled
from speechgauge.text.languages import language_code

# ``seed`` is also ours, and means the same: what makes a result repeatable.
EVALUATE_ARGUMENTS = frozenset(inspect.signature(evaluate.Metric.__init__).parameters) - {
    "self",
    "kwargs",
    "seed",
}
# Ranks wait for each other's models, which evaluate's 100 s does not allow for.
_TIMEOUT = 3600


class SpeechgaugeMetric(evaluate.Metric, ABC):
    """Abstract, as evaluate's loader takes the first concrete module that a script can see."""

    parse_options = staticmethod(parse_options)

    @property
    @abstractmethod
    def scorer_class(self) -> type[Scorer]: ...

    def __init__(self, columns: Sequence[str] | None = None, **arguments: Any) -> None:
        stock = {name: arguments.pop(name) for name in EVALUATE_ARGUMENTS & arguments.keys()}
        if (config := stock.get("config_name")) not in (None, "default"):
            raise OptionError(
                f"{self.name} has no configurations, and so none called {config!r}. "
                'Give each option by its name, as in lang="ja".'
            )
        self.options = parse_options(arguments)
        if "lang" in self.options:
            language_code(self.options["lang"])
        self._declared = _declared_columns(self, columns)
        self._pending = Pending(self.scorer_class)
        self._is_in_step = True
        super().__init__(**{"timeout": _TIMEOUT, **stock})

    def __len__(self) -> int:
        return len(self._pending)

    def __bool__(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return self.scorer_class.name

    def add(self, *, prediction: Any = None, reference: Any = None, **columns: Any) -> None:
        """Store one item for ``compute``. After an error, earlier items are still stored."""
        self.add_batch(**one_item([self], prediction, reference, columns))

    def add_batch(self, *, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Store items for ``compute``: all of the batch or, after an error, none of it."""
        self._store(self._stage(only_columns([self], predictions, references, columns)))

    def compute(
        self, *, predictions: Any = None, references: Any = None, **arguments: Any
    ) -> dict[str, Any] | None:
        """Score the stored items and those given here. Afterwards nothing is stored."""
        with abandoned_on_error([self]):
            own = meant_for(self, combined_with(self), arguments)
            columns, options = split_arguments([self], predictions, references, own)
        return compute_together([self], columns, options)[0]

    def _stage(self, columns: Columns) -> Columns:
        return self._pending.stage(columns, self.options)

    def _store(self, staged: Columns) -> None:
        self._pending.extend(staged)

    def reset(self) -> None:
        """Forget the stored items."""
        self._pending.clear()

    def _pool(self, texts: Texts, place: int) -> Texts:
        with self._meeting(place) as stem:
            return pooled(stem, self.process_id, self.num_process, texts, self.timeout)

    def _gather(self, rows: Offer, place: int) -> Sequence[Offer]:
        with self._meeting(place) as stem:
            if self.process_id == 0:
                return gather(stem, rows, self.num_process, self.timeout)
            offer(stem, self.process_id, rows, self.timeout)
            return []

    @contextmanager
    def _meeting(self, place: int) -> Iterator[Path]:
        """How the names begin of the files through which the processes meet."""
        if not self._is_in_step:
            raise SpeechgaugeError(
                f"An earlier compute of {self.name} did not meet the other processes, so this one "
                "could be joined with another evaluation. Load the module again in every process."
            )
        self._is_in_step = False
        yield Path(self.data_dir, f"{self.experiment_id}-{self.num_process}-{place}")
        self._is_in_step = True

    def _result(self, tables: Tables, options: Options) -> dict[str, Any] | None:
        if self.process_id:
            return None
        if not tables:
            raise InputError(f"{self.name} has no items to score.")
        items = Corpus({}, [*map(str, range(sum(map(len, tables.values()))))])
        reporting = Reporting.of({**self.options, **options})
        summary = summarise(Measured(self.scorer_class, tables), items, reporting)
        for note in summary.notes:
            warn(str(note))
        return summary.scores()

    def _info(self) -> evaluate.MetricInfo:
        scorer = self.scorer_class
        return evaluate.MetricInfo(
            description=scorer.summary,
            citation="See the module's card.",
            inputs_description=_usage(scorer),
            features=datasets.Features({name: _feature(scorer, name) for name in self._declared}),
            license="MIT",
        )


def compute_together(
    modules: Sequence[SpeechgaugeMetric], columns: Columns, options: Options
) -> list[dict[str, Any] | None]:
    """Each module's result. All check their items before any model loads, and share audio."""
    with abandoned_on_error(modules):
        work = [_work(module, columns, options) for module in modules]
        texts = [_texts_to_pool(*pair) for pair in zip(modules, work, strict=True)]
    pools = _pool(modules, texts)
    with abandoned_on_error(modules, has_pooled=True):
        measured = _measure(modules, work, pools)
    gathered = zip(modules, _exchange(modules, measured), strict=True)
    return [module._result(join(offers), options) for module, offers in gathered]


@contextmanager
def abandoned_on_error(
    modules: Sequence[SpeechgaugeMetric], *, has_pooled: bool = False
) -> Iterator[None]:
    """An error empties the modules, and reaches the other processes so that none waits for it."""
    try:
        yield
    except Exception as error:
        if not has_pooled:
            _pool(modules, [{}] * len(modules))
        _exchange(modules, [str(error)] * len(modules))
        raise
    except BaseException:
        for module in modules:
            module.reset()
        raise


def split_arguments(
    modules: Sequence[Any], predictions: Any, references: Any, named: dict[str, Any]
) -> tuple[Columns, Options]:
    columns = {name: value for name, value in named.items() if is_column(modules, name, value)}
    options = options_among(modules, named)
    return only_columns(modules, predictions, references, columns), options


def only_columns(
    modules: Sequence[Any], predictions: Any, references: Any, named: dict[str, Any]
) -> Columns:
    for name, value in named.items():
        is_empty_batch = name == "keywords" and isinstance(value, list) and not value
        if not (is_empty_batch or is_column(modules, name, value)):
            if name in known_options([name]):
                entry = {"lang": "a language", "keywords": "a list"}.get(name)
                each = f" Here, give a list with {entry} for each item." if entry else ""
                raise OptionError(f"The option {name} goes to load or compute, not to add.{each}")
            _require_column(name, column_names(modules))
    given = {"predictions": predictions, "references": references, **named}
    cells = {name: as_cells(name, column) for name, column in given.items() if column is not None}
    return with_files_found(Corpus(cells)).columns


def one_item(
    modules: Sequence[SpeechgaugeMetric], prediction: Any, reference: Any, named: dict[str, Any]
) -> dict[str, Any]:
    """A batch of one. None means not given, unless a module needs it: then the item is bad."""
    # evaluate's own combine passes one item under the plural names.
    cells = {"predictions": prediction, "references": reference, **named}
    given = {name: [cell] for name, cell in cells.items() if cell is not None}
    try:
        for module in modules:
            module._pending.bind(given)
    except InputError:
        return {name: [cell] for name, cell in cells.items()}
    return given


def _work(module: SpeechgaugeMetric, columns: Columns, options: Options) -> tuple[Corpus, Options]:
    own = {**module.options, **options}
    corpus = with_language_codes(module._pending.corpus(columns), own.get("lang"))
    return module.scorer_class.completed(corpus, own) if len(corpus) else corpus, own


def _texts_to_pool(module: SpeechgaugeMetric, work: tuple[Corpus, Options]) -> Texts:
    corpus, options = work
    if module.num_process == 1 or not len(corpus):
        return {}
    return language_texts(module.scorer_class, corpus, options)


def _pool(modules: Sequence[SpeechgaugeMetric], texts: Sequence[Texts]) -> list[Texts]:
    """For each module, the texts of all processes. If they do not meet, the modules are emptied."""
    try:
        return [module._pool(texts[place], place) for place, module in enumerate(modules)]
    except BaseException:
        for module in modules:
            module.reset()
        raise


def _exchange(
    modules: Sequence[SpeechgaugeMetric], offers: Sequence[Offer]
) -> list[Sequence[Offer]]:
    """Empties the modules. For each: every process's offer on process 0, and none elsewhere."""
    for module in modules:
        module.reset()
    pairs = zip(modules, offers, strict=True)
    return [module._gather(rows, place) for place, (module, rows) in enumerate(pairs)]


def _measure(
    modules: Sequence[SpeechgaugeMetric],
    work: Sequence[tuple[Corpus, Options]],
    pools: Sequence[Texts],
) -> list[Offer]:
    """Modules that hold the same items, as they nearly always do, are scored in one call."""
    calls: dict[tuple[Any, ...], tuple[Corpus, dict[int, Task]]] = {}
    for place, module in enumerate(modules):
        (corpus, own), stored = work[place], bool(module._pending)
        if len(corpus):
            alike = (len(corpus), stored, *corpus.columns.get("lang", ()))
            _, tasks = calls.setdefault(alike, (corpus, {}))
            cells = corpus if stored else None
            tasks[place] = Task(module.scorer_class, own, cells, pools[place] or None)
    offers: dict[int, Tables] = {}
    for corpus, tasks in calls.values():
        scored = score_corpus(corpus, list(tasks.values()), stop_at_failure=True)
        for place, metric in zip(tasks, scored.metrics, strict=True):
            # Other processes may have other languages, but only where the user stated them.
            stated = "lang" in corpus.columns
            tables = metric.tables.values()
            offers[place] = {(stated and t.settings["lang"]) or "": t for t in tables}
    return [offers.get(place, {}) for place in range(len(modules))]


def _declared_columns(module: SpeechgaugeMetric, columns: Sequence[str] | None) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(columns or ())
    for name in names:
        _require_column(name, [*column_names([module]), "lang"])
    return list(dict.fromkeys(["predictions", "references", *names]))


def _require_column(name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise OptionError(f"Unknown column {name!r}. {did_you_mean(str(name), known)}")


def _feature(scorer: type[Scorer], column: str) -> Any:
    """Only describes a column, as nothing is stored in Arrow."""
    kinds = [w.kind.name for w in scorer.inputs if column in (w.name, *w.fallbacks)]
    if kinds[:1] == ["audio"]:
        return {"path": datasets.Value("string"), "bytes": datasets.Value("binary")}
    return datasets.Value("string")


def _usage(scorer: type[Scorer]) -> str:
    lines = ["", "Inputs:"]
    for wanted in scorer.inputs:
        names = " or ".join([wanted.name, *wanted.fallbacks])
        lines.append(f"    {names}: {wanted.kind.name}{'' if wanted.required else ' (optional)'}")
    lines.append("Options:")
    common = {name: COMMON_OPTIONS[name] for name in ("lang", "confidence", "per_item", "on_error")}
    for name, option in {**scorer.own_options, **common}.items():
        lines.append(f"    {name} (default {option.default}): {option.help}")
    lines += ["Returns:", *(f"    {key.name}: {key.meaning}" for key in scorer.keys)]
    return "\n".join([*lines, f"    {scorer.name}_signature: how the scores were made", ""])
