"""A Trainer callback for models that produce audio."""

import math
import os
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import Corpus, has_audio_suffix
from speechgauge.core.errors import BadItem, InputError, OptionError, did_you_mean
from speechgauge.core.options import COMMON_OPTIONS
from speechgauge.engine.language import with_language_codes
from speechgauge.inputs.in_memory import as_cells, snapshot
from speechgauge.inputs.padded import without_padding
from speechgauge.metrics.registry import parse_options
from speechgauge.models.runtime import park_models, undisturbed
from speechgauge.modules.arguments import column_names, is_column, scorers_of
from speechgauge.trainer.direction import ScoreDirectionCallback, with_prefix
from speechgauge.trainer.evaluation import as_evaluation, modules_of, only_numbers, our_modules
from speechgauge.trainer.examples import Examples
from speechgauge.trainer.processes import (
    is_sharded,
    on_every_process,
    rank_and_processes,
)
from speechgauge.trainer.scoring import score_everywhere

Generate = Callable[[Any, list[dict[str, Any]]], Any]


class AudioEvaluationCallback(ScoreDirectionCallback):
    """At each evaluation, generates audio for ``dataset`` and scores it. Add it with ``attach``.

    ``generate(model, examples)`` gets a list of rows. It returns a clip for each, or a dict of
    columns such as ``{"audio": clips, "predictions": texts}``. ``evaluation`` is a module, a
    combined evaluation or a list of names. ``columns`` maps our column names to the data set's.
    Each item's language is in its column ``lang``, unless ``lang`` is given: one, or one for each.
    ``offload`` moves scoring models off the GPU between evaluations.
    """

    def __init__(
        self,
        generate: Generate,
        dataset: Any,
        evaluation: Any,
        *,
        columns: Mapping[str, str] | None = None,
        generate_batch_size: int = 8,
        offload: bool = True,
        **options: Any,
    ) -> None:
        self._generate = generate
        self._evaluation = as_evaluation(evaluation)
        super().__init__(self._evaluation)
        modules = our_modules(self._evaluation)
        self._names = column_names(modules_of(self._evaluation))
        has_lang = options.get("lang") is not None or any("lang" in m.options for m in modules)
        wanted = self._names if has_lang else [*self._names, "lang"]
        self._examples = Examples(dataset, wanted, columns or {})
        known = {**self._examples.columns}
        if is_column(modules, "lang", options.get("lang")):
            known["lang"] = as_cells("lang", options.pop("lang"))
        self._known = with_language_codes(
            Corpus.of_size(len(self._examples), known), options.get("lang")
        )
        try:
            self._batch_size = COMMON_OPTIONS["batch_size"].parse(generate_batch_size)
        except ValueError as error:
            raise OptionError(f"generate_batch_size {error}.") from None
        self._offload = offload
        self._options = parse_options(options, scorers_of(modules))
        self._trainer: Any = None
        self._training = False

    def attach(self, trainer: Any) -> "AudioEvaluationCallback":
        """A callback can reach the trackers only through its Trainer."""
        self._trainer = trainer
        # First, so that early stopping and the like see the scores.
        others = [other for other in trainer.callback_handler.callbacks if other is not self]
        trainer.callback_handler.callbacks[:] = [self, *others]
        return self

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._require_trainer()
        super().on_train_begin(args, state, control)
        self._training = True

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._training = False

    def on_evaluate(  # type: ignore[override]
        self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any
    ) -> None:
        self._require_trainer()
        prefix = self._prefix(metrics)
        if prefix is None:
            self._settle(args, metrics)
            return
        scores = {f"{prefix}_{key}": v for key, v in self._score(args.seed).items()}
        metrics.update(scores)
        skipped = [count for key, count in scores.items() if key.endswith("_skipped")]
        if args.metric_for_best_model and len(self._examples) in skipped:
            # The user's own metric shows its keys only once it has scored an item.
            metrics.setdefault(with_prefix(args.metric_for_best_model), math.nan)
        self._settle(args, metrics)
        if self._training and (found := self._chosen(args, metrics)):
            chosen = with_prefix(args.metric_for_best_model)
            _rank_by_skipped_first(chosen, f"eval_{found[0].name}_skipped", state, metrics)
        self._trainer.log(scores)

    def _require_trainer(self) -> None:
        if self._trainer is None:
            raise InputError("Add AudioEvaluationCallback with callback.attach(trainer).")

    def _prefix(self, metrics: Mapping[str, float]) -> str | None:
        """Such as "eval". With a dict of data sets, None for all but the first."""
        prefix = next((k[: -len("_runtime")] for k in metrics if k.endswith("_runtime")), "eval")
        names = (
            list(self._trainer.eval_dataset) if isinstance(self._trainer.eval_dataset, dict) else []
        )
        for name in sorted(names, key=len, reverse=True):
            if prefix.endswith(f"_{name}"):
                return prefix.removesuffix(f"_{name}") if name == names[0] else None
        return prefix

    def _score(self, seed: int) -> dict[str, float]:
        model, size = self._trainer.model, len(self._examples)
        modes = {module: module.training for module in model.modules()}
        try:
            with undisturbed():
                model.eval()
                positions, generated = self._generate_share(seed)
                elsewhere = BadItem("belongs to another process")
                columns = {
                    name: [cells.get(at, elsewhere) for at in range(size)]
                    for name, cells in generated.items()
                }
                corpus = with_files_found(Corpus({**self._known.columns, **columns}))
                return only_numbers(
                    score_everywhere(self._evaluation, corpus, positions, self._options)
                )
        finally:
            for module, training in modes.items():
                module.training = training
            if self._offload:
                park_models()

    def _generate_share(self, seed: int) -> tuple[list[int], dict[str, dict[int, Any]]]:
        """The positions that this process is to measure, and each column's cells by position."""
        rank, processes = rank_and_processes()
        items = range(len(self._examples))
        batches = [items[at : at + self._batch_size] for at in items[:: self._batch_size]]
        own = range(rank, len(batches), processes)
        # The ranks of a sharded model wait for each other at every layer, so they get the same
        # rows. Otherwise they only take as many turns, and one may repeat a batch to do so.
        turns: Sequence[int] = range(len(batches))
        if not is_sharded(self._trainer):
            turns = [(first + rank) % len(batches) for first in turns[::processes]]
        output: dict[str, Sequence[Any]] = {}
        generated: dict[str, dict[int, Any]] = {}

        def generate(turn: int) -> None:
            _seed(seed + batches[turn].start)
            output.clear()
            output.update(self._generate_batch(batches[turn]))

        def keep(turn: int) -> None:
            for name, cells in output.items() if turn in own else ():
                kept = zip(batches[turn], map(_kept, cells), strict=True)
                generated.setdefault(name, {}).update(kept)

        def own_texts() -> dict[str, dict[int, str]]:
            return {
                name: {at: cell for at, cell in cells.items() if isinstance(cell, str)}
                for name, cells in generated.items()
            }

        # In two steps, so that no process writes a file while another reads it.
        for turn in turns:
            on_every_process(partial(generate, turn))
            on_every_process(partial(keep, turn))
        # Text is shared, so that every process reads the same language from it.
        for texts in on_every_process(own_texts):
            for name, cells in texts.items():
                generated.setdefault(name, {}).update(cells)
        return [at for turn in own for at in batches[turn]], generated

    def _generate_batch(self, batch: range) -> dict[str, Sequence[Any]]:
        import torch

        with torch.no_grad():
            examples = [self._examples.example(at) for at in batch]
            output = self._generate(self._trainer.model, examples)
            named = without_padding(output) if isinstance(output, Mapping) else {"audio": output}
            columns = {name: as_cells(name, column) for name, column in named.items()}
        for name, cells in columns.items():
            if name not in self._names:
                raise InputError(f"generate returned {name!r}. {did_you_mean(name, self._names)}")
            if len(cells) != len(batch):
                raise InputError(
                    f"generate returned {len(cells)} of {name} for {len(batch)} examples."
                )
        return columns


def _kept(cell: Any) -> Any:
    """The next batch may overwrite this one's array, or its file."""
    name = os.fspath(cell) if isinstance(cell, str | os.PathLike) else ""
    if has_audio_suffix(name) and os.path.isfile(name):  # noqa: PTH113
        return {"path": name, "bytes": Path(name).read_bytes()}
    return snapshot(cell)


def _seed(seed: int) -> None:
    """Checkpoints then differ by their weights alone, however many processes there are."""
    import torch

    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)


def _rank_by_skipped_first(chosen: str, key: str, state: Any, metrics: dict[str, float]) -> None:
    """A checkpoint must not be the best because its hardest clips were broken and left out."""
    if key not in metrics or math.isnan(metrics.get(chosen, math.nan)):
        return
    rivals = [entry for entry in state.log_history if not math.isnan(entry.get(chosen, math.nan))]
    fewest = min((entry[key] for entry in rivals if key in entry), default=metrics[key])
    if metrics[key] < fewest:
        state.best_metric = None
    elif metrics[key] > fewest:
        metrics[chosen] = math.nan
