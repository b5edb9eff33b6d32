"""COMET scores from any checkpoint: ours where we have its architecture, else unbabel-comet's."""

from collections.abc import Sequence
from typing import Any

from speechgauge.core.options.spec import Options
from speechgauge.core.signature import versioned
from speechgauge.models.loaded import resolve_device, shared_model
from speechgauge.models.outputs import Output
from speechgauge.models.text.comet_files import OPTION, find_comet
from speechgauge.models.text.comet_regression import Regression, is_regression
from speechgauge.models.text.comet_unbabel import PACKAGE, Unbabel, require_package, segments
from speechgauge.models.text.running import cached_outputs

# A source, a prediction and, if the model reads one, a reference.
Texts = tuple[str, ...]


class CometScoring:
    """Construction finds the files. The model loads only for an item that is not cached."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._files = find_comet(options[OPTION])
        self._own = is_regression(self._files)
        if not self._own:
            require_package(self._files)
        self._encoder = self._files.find_encoder()
        self.reads_references, self.needs_references = segments(self._files)
        self._recipe = f"comet-1:{self.signature()}"

    def signature(self) -> dict[str, Any]:
        return {
            "model": self._files.checkpoint.identity,
            "tokenizer": self._encoder.identity,
            "backend": None if self._own else versioned(PACKAGE),
        }

    def score(self, items: Sequence[Texts]) -> list[Output]:
        """Each item's ``score``, and whether it was ``truncated``."""
        run = self._by_regression if self._own else self._by_package
        return cached_outputs(items, self._recipe, run, disk=self._options["cache"])

    def _model(self, model_class: Any) -> Any:
        device = resolve_device(self._options["device"])
        return shared_model(self._recipe, device, lambda: model_class(self._files, self._encoder))

    def _by_regression(self, items: Sequence[Texts]) -> list[Output]:
        model = self._model(Regression)
        embedded = cached_outputs(
            [text for texts in items for text in texts],
            f"{self._recipe}:embedding",
            lambda texts: model.embed(texts, self._options["batch_size"]),
            disk=self._options["cache"],
        )
        triples = [embedded[at : at + 3] for at in range(0, len(embedded), 3)]
        return [
            {"score": score, "truncated": any(output["truncated"] for output in triple)}
            for score, triple in zip(model.estimate(triples), triples, strict=True)
        ]

    def _by_package(self, items: Sequence[Texts]) -> list[Output]:
        samples = [dict(zip(("src", "mt", "ref"), texts, strict=False)) for texts in items]
        return self._model(Unbabel).score(samples, self._options["batch_size"])
