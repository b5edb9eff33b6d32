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

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import InputError, OptionError, did_you_mean, warn
from speechgauge.core.measurements import Measurements
from speechgauge.core.options.spec import Options
from speechgauge.core.options.table import OPTIONS, parse_options, with_defaults
from speechgauge.core.scorer import Scorer
from speechgauge.modules.columns import as_cells
from speechgauge.modules.pending import Columns, Pending
from speechgauge.modules.ranks import Offer, gather, join, offer
from speechgauge.runner.job import Job, ReadColumns
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise
from speechgauge.text.languages import language_code

# ``seed`` is also ours, and means the same: what makes a result repeatable.
_EVALUATE_ARGUMENTS = frozenset(inspect.signature(evaluate.Metric.__init__).parameters) - {
    "self",
    "kwargs",
    "seed",
}
# Ranks wait for each other's models, which evaluate's 100 s does not allow for.
_TIMEOUT = 3600


class SpeechgaugeMetric(evaluate.Metric, ABC):
    """Abstract, as evaluate's loader takes the first concrete module that a script can see."""

    @property
    @abstractmethod
    def scorer_class(self) -> type[Scorer]: ...

    def __init__(self, columns: Sequence[str] | None = None, **arguments: Any) -> None:
        stock = {name: arguments.pop(name) for name in _EVALUATE_ARGUMENTS & arguments.keys()}
        if (config := stock.get("config_name")) not in (None, "default"):
            warn(f"{self.name} has no configurations, so {config!r} is ignored. Name each option.")
        self.options = parse_options(arguments)
        if "lang" in self.options:
            language_code(self.options["lang"])
        self._declared = _declared_columns(columns)
        self._pending = Pending(self.scorer_class)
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
        self._store(self._stage(only_columns(predictions, references, columns)))

    def compute(
        self, *, predictions: Any = None, references: Any = None, **arguments: Any
    ) -> dict[str, Any] | None:
        """Score the stored items and those given here. Afterwards nothing is stored."""
        with abandoned_on_error([self]):
            columns, options = split_arguments(predictions, references, arguments)
        return compute_together([self], columns, options)[0]

    def _stage(self, columns: Columns) -> Columns:
        return self._pending.stage(columns, self.options)

    def _store(self, staged: Columns) -> None:
        self._pending.extend(staged)

    def reset(self) -> None:
        """Forget the stored items."""
        self._pending.clear()

    def _job(self, columns: Columns, options: Options, read: ReadColumns) -> Job | None:
        corpus = self._pending.corpus(columns)
        if not len(corpus):
            return None
        options = {**self.options, **options}
        shared = not self._pending and "sampling_rate" not in self.options
        return Job(self.scorer_class, corpus, options, read if shared else None)

    def _gather(self, rows: Offer, place: int) -> Sequence[Offer]:
        stem = Path(self.data_dir, f"{self.experiment_id}-{self.num_process}-{place}")
        if self.process_id == 0:
            return gather(stem, rows, self.num_process, self.timeout)
        offer(stem, self.process_id, rows, self.timeout)
        return []

    def _result(self, table: Measurements | None, options: Options) -> dict[str, Any] | None:
        if self.process_id:
            return None
        if table is None:
            raise InputError(f"{self.name} has no items to score.")
        options = with_defaults({**self.options, **options, **table.settings})
        summary = summarise(self.scorer_class(options, table.columns), table, options)
        for note in summary.notes:
            warn(note)
        return summary.scores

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
        measured = _measure(modules, columns, options)
    gathered = zip(modules, _exchange(modules, measured), strict=True)
    return [module._result(join(offers), options) for module, offers in gathered]


@contextmanager
def abandoned_on_error(modules: Sequence[SpeechgaugeMetric]) -> Iterator[None]:
    """An error empties the modules, and reaches the other processes so that none waits for it."""
    try:
        yield
    except Exception as error:
        _exchange(modules, [str(error)] * len(modules))
        raise
    except BaseException:
        for module in modules:
            module.reset()
        raise


def split_arguments(
    predictions: Any, references: Any, arguments: dict[str, Any]
) -> tuple[Columns, Options]:
    named = {name: value for name, value in arguments.items() if name in COLUMNS}
    others = {name: value for name, value in arguments.items() if name not in COLUMNS}
    options = parse_options(others, strict=False)
    return only_columns(predictions, references, named), options


def only_columns(predictions: Any, references: Any, named: dict[str, Any]) -> Columns:
    for name in named:
        if name in OPTIONS:
            raise OptionError(f"The option {name} goes to load or compute, not to add.")
        _require_column(name)
    given = {"predictions": predictions, "references": references, **named}
    return {name: as_cells(name, column) for name, column in given.items() if column is not None}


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


def _exchange(
    modules: Sequence[SpeechgaugeMetric], offers: Sequence[Offer]
) -> list[Sequence[Offer]]:
    """Empties the modules. For each: every process's offer on process 0, and none elsewhere."""
    for module in modules:
        module.reset()
    pairs = zip(modules, offers, strict=True)
    return [module._gather(rows, place) for place, (module, rows) in enumerate(pairs)]


def _measure(
    modules: Sequence[SpeechgaugeMetric], columns: Columns, options: Options
) -> list[Measurements | None]:
    read: ReadColumns = {}
    jobs = [module._job(columns, options, read) for module in modules]
    by_length: dict[int, list[Job]] = {}
    for job in filter(None, jobs):
        by_length.setdefault(len(job.ids), []).append(job)
    for length, group in by_length.items():
        check_all(group, range(length))
    tables: dict[Job, Measurements] = {}
    for length, group in by_length.items():
        tables.update(measure_all(group, range(length)))
    return [tables[job] if job else None for job in jobs]


def _declared_columns(columns: Sequence[str] | None) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(columns or ())
    for name in names:
        _require_column(name)
    return list(dict.fromkeys(["predictions", "references", *names]))


def _require_column(name: str) -> None:
    if name not in COLUMNS:
        raise OptionError(f"Unknown column {name!r}. {did_you_mean(str(name), COLUMNS)}")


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
    for name in dict.fromkeys([*scorer.option_names, "lang", "confidence", "per_item", "on_error"]):
        lines.append(f"    {name} (default {OPTIONS[name].default}): {OPTIONS[name].help}")
    lines += ["Returns:", *(f"    {key.name}: {key.meaning}" for key in scorer.keys)]
    return "\n".join([*lines, f"    {scorer.name}_signature: how the scores were made", ""])
