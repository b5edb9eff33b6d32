"""The one ``evaluate.Metric`` that every module derives from.

It keeps evaluate's interface and replaces its Arrow storage, which checks only the first row,
rounds audio to 16 bits, and leaves locks and rows behind after an error.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import evaluate

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, did_you_mean
from speechgauge.core.options import COMMON_OPTIONS, Options
from speechgauge.core.scorer import Scorer
from speechgauge.inputs.in_memory import as_cells
from speechgauge.inputs.padded import LENGTHS, without_padding
from speechgauge.metrics.registry import known_options, parse_options
from speechgauge.modules.arguments import (
    column_names,
    columns_read_by,
    combined_with,
    is_column,
    meant_for,
    options_among,
    require_lengths_passed_on,
    scorers_of,
)
from speechgauge.modules.computing import abandoned_on_error, compute_together
from speechgauge.modules.pending import Columns, Pending
from speechgauge.modules.ranks import Meeting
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
        self.options = parse_options(arguments, [self.scorer_class])
        if "lang" in self.options:
            language_code(self.options["lang"])
        # Those that ``combine`` was given for it alone. They win over any that are for all.
        self.pinned_options: Options = {}
        self._declared = _declared_columns(self, columns)
        self.pending = Pending(self.scorer_class)
        super().__init__(**{"timeout": _TIMEOUT, **stock})
        stem = Path(self.data_dir, f"{self.experiment_id}-{self.num_process}")
        self.meeting = Meeting(self.name, stem, self.process_id, self.num_process, self.timeout)

    def __len__(self) -> int:
        return len(self.pending)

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
        require_lengths_passed_on(self, columns)
        batch = only_columns([self], predictions, references, columns)
        self.pending.extend(self.pending.stage(batch, self.options))

    def compute(
        self, *, predictions: Any = None, references: Any = None, **arguments: Any
    ) -> dict[str, Any] | None:
        """Score the stored items and those given here. Afterwards nothing is stored."""
        with abandoned_on_error([self]):
            own = meant_for(self, combined_with(self), arguments)
            columns, options = split_arguments([self], predictions, references, own)
        return compute_together([self], columns, options)[0]

    def reset(self) -> None:
        """Forget the stored items."""
        self.pending.clear()

    def _info(self) -> evaluate.MetricInfo:
        scorer = self.scorer_class
        return evaluate.MetricInfo(
            description=scorer.summary,
            citation="See the module's card.",
            inputs_description=_usage(scorer),
            features=datasets.Features({name: _feature(scorer, name) for name in self._declared}),
            license="MIT",
        )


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
            if name in known_options([name], scorers_of(modules)):
                entry = {"lang": "a language", "keywords": "a list"}.get(name)
                each = f" Here, give a list with {entry} for each item." if entry else ""
                raise OptionError(f"The option {name} goes to load or compute, not to add.{each}")
            _require_column(name, column_names(modules))
    given = {"predictions": predictions, "references": references, **named}
    # A user's metric may read a column of such a name, whatever stands beside it.
    unread = LENGTHS.keys() - columns_read_by(modules)
    cut = without_padding(given, insist=unread == LENGTHS.keys())
    cells = {n: as_cells(n, own) for n, own in cut.items() if own is not None and n not in unread}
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
            module.pending.bind(given)
    except InputError:
        return {name: [cell] for name, cell in cells.items()}
    return given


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
