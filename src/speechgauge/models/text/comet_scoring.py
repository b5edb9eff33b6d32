"""COMET scores from any checkpoint: ours where we have its architecture, else unbabel-comet's."""

import importlib
import importlib.metadata
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import MissingDependencyError, needs
from speechgauge.core.options import Options
from speechgauge.core.signature import versioned
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import resolve_device
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import loading, root_logger_kept, shared_model
from speechgauge.models.text.comet_files import OPTION, CometFiles, find_comet
from speechgauge.models.text.comet_regression import Regression, is_regression
from speechgauge.models.text.running import by_length, cached_outputs
from speechgauge.models.weights import refuse_missing

PACKAGE = "unbabel-comet"

# "src", "mt" and, if it is read, "ref".
Sample = Mapping[str, str]

# A source, a prediction and, if the model reads one, a reference.
Texts = tuple[str, ...]


def require_package(files: CometFiles) -> None:
    try:
        version = importlib.metadata.version(PACKAGE)
    except importlib.metadata.PackageNotFoundError:
        version = None
    if version is None or not version.startswith("2.2."):
        kind = f"{files.architecture} on {files.settings.get('encoder_model', 'XLM-RoBERTa')}"
        raise MissingDependencyError(
            f"The COMET model {files.checkpoint.identity} ({kind}) needs {PACKAGE} 2.2, "
            f"{f'not {version}' if version else 'which is not installed'}. That needs "
            "transformers 4, so give it an environment of its own: `pip install "
            "'speechgauge[comet]'` (in a clone: `pip install '.[comet]'`). The default model, "
            "and others of the kind regression_metric on XLM-RoBERTa, run without it."
        )


def segments(files: CometFiles) -> tuple[bool, bool]:
    """Whether the model can read a reference, and whether it must."""
    if files.architecture == "unified_metric":
        read = files.settings.get("input_segments") or ["mt", "src", "ref"]
        return "ref" in read, "src" not in read
    free = files.architecture == "referenceless_regression_metric"
    return not free, not free and files.architecture != "xcomet_metric"


class Unbabel:
    """Built here and not by ``load_from_checkpoint``, so that no pickled code can run."""

    def __init__(self, files: CometFiles, encoder: Checkpoint) -> None:
        with loading(files.checkpoint, OPTION):
            classes = _model_classes()
            if files.architecture not in classes:
                raise ValueError(f"{PACKAGE} does not know its architecture, {files.architecture}")
            model_class = classes[files.architecture]
            weights, settings = files.read()
            settings.update(pretrained_model=str(encoder.path), load_pretrained_weights=False)
            known = inspect.signature(model_class.__init__).parameters
            self._model = model_class(**{n: value for n, value in settings.items() if n in known})
            # Buffers, such as the masks of dropout, came and went between releases.
            refuse_missing(dict(self._model.named_parameters()).keys() - weights.keys())
            self._model.load_state_dict(weights, strict=False)
            self._model.eval()
        self._joint = files.architecture in ("unified_metric", "xcomet_metric")

    def to(self, device: str, /) -> None:
        self._model.to(device)

    def score(self, samples: Sequence[Sample], batch_size: int | None) -> list[Output]:
        encoder = self._model.encoder
        read = self._model.hparams.input_segments if self._joint else ("src", "mt", "ref")
        lengths, truncated = [], []
        for sample in samples:
            texts = [text for name, text in sample.items() if name in read]
            sizes = [len(ids) for ids in encoder.tokenizer(texts, verbose=False)["input_ids"]]
            joined = sum(sizes) - (len(sizes) - 1) * (2 - encoder.size_separator)
            lengths.append(sum(sizes))
            truncated.append(
                max(sizes) > encoder.max_positions - 2
                or (self._joint and joined > encoder.max_positions)
            )
        scores = by_length(self._score_batch, samples, lengths, batch_size)
        return [{"score": s, "truncated": cut} for s, cut in zip(scores, truncated, strict=True)]

    def _score_batch(self, samples: Sequence[Sample]) -> list[float]:
        model = self._model
        batch = model.prepare_for_inference(list(samples))
        batch = model.transfer_batch_to_device(batch, model.device, 0)
        return model.predict_step(batch)["scores"].tolist()


def _model_classes() -> Mapping[str, Any]:
    with root_logger_kept(), needs("comet", f"'{PACKAGE}>=2.2.7,<2.3'", "'setuptools<81'"):
        return importlib.import_module("comet.models").str2model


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
        return cached_outputs(items, self._recipe, run, self._options)

    def _model(self, model_class: Any) -> Any:
        device = resolve_device(self._options["device"])
        return shared_model(self._recipe, device, lambda: model_class(self._files, self._encoder))

    def _by_regression(self, items: Sequence[Texts]) -> list[Output]:
        model = self._model(Regression)
        embedded = cached_outputs(
            [text for texts in items for text in texts],
            f"{self._recipe}:embedding",
            lambda texts: model.embed(texts, self._options["batch_size"]),
            self._options,
        )
        triples = [embedded[at : at + 3] for at in range(0, len(embedded), 3)]
        return [
            {"score": score, "truncated": any(output["truncated"] for output in triple)}
            for score, triple in zip(model.estimate(triples), triples, strict=True)
        ]

    def _by_package(self, items: Sequence[Texts]) -> list[Output]:
        samples = [dict(zip(("src", "mt", "ref"), texts, strict=False)) for texts in items]
        return self._model(Unbabel).score(samples, self._options["batch_size"])
