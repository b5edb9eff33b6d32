"""What every voice model on torch does alike: its windows, its batches and its precision."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import is_silent
from speechgauge.core.errors import BadItem, ModelError
from speechgauge.core.options import Options
from speechgauge.models.batching import Batching, by_memory
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import (
    is_out_of_memory,
    require_support,
    resolve_device,
    signed_precision,
    with_precision,
)
from speechgauge.models.loop import Loop
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import inferring, shared_model

T = TypeVar("T")
R = TypeVar("R")

# Raised with any change that can alter a model's output, as it is in cache keys.
_VERSION = 1


class NoVoice(BadItem):
    """The model was given nothing to hear."""


@dataclass
class Loaded:
    """A network, with whatever turns samples or text into its input."""

    network: Any
    processor: Any = None
    device: str = "cpu"

    def to(self, device: str) -> None:
        if device != self.device:
            self.network.to(device)
            self.device = device

    def tensor(self, samples: Samples) -> Any:
        import torch

        return torch.tensor(samples, dtype=torch.float32, device=self.device)


class Listener(ABC):
    """Turns each window of a clip into a vector. Construction loads no weights."""

    kind: ClassVar[str]
    option: ClassVar[str]
    rate: ClassVar[int] = 16_000
    window_seconds: ClassVar[int] = 30
    # Whether silent windows are left out.
    needs_voice: ClassVar[bool] = True
    # The most working memory for each second of a batch, as torch's profiler shows it.
    megabytes_a_second: ClassVar[float]
    # Whether it pads every window to the longest.
    has_fixed_length: ClassVar[bool] = False

    def __init__(
        self, checkpoint: Checkpoint, options: Options, first_seconds: int | None = None
    ) -> None:
        """With ``first_seconds``, the rest of a clip is not heard."""
        self.checkpoint = checkpoint
        self.options = options
        self.first_seconds = first_seconds

    @abstractmethod
    def load(self) -> Loaded: ...

    @abstractmethod
    def listen(self, model: Loaded, windows: Sequence[Samples]) -> Sequence[Samples | None]:
        """A vector for each window, or None for one in which the model finds no voice.

        The windows differ in length, and none may change another's vector.
        """

    def takes_batches(self, model: Loaded) -> bool:
        return True

    def signature(self) -> dict[str, str]:
        first = {"first": f"{self.first_seconds}s"} if self.first_seconds else {}
        model = {self.option: self.checkpoint.identity, "window": f"{self.window_seconds}s"}
        return {**model, **first, **signed_precision(self.options)}

    def recipe(self) -> str:
        first = f":first-{self.first_seconds}" if self.first_seconds else ""
        recipe = f"{self.kind}-{_VERSION}:{self.checkpoint.identity}:{self.window_seconds}{first}"
        return with_precision(recipe, self.options)

    def model(self) -> Loaded:
        device = resolve_device(self.options["device"])
        try:
            return shared_model((self.kind, self.checkpoint.identity), device, self.load)
        except RuntimeError as error:
            raise ModelError(f"{self.option} cannot be put on {device}: {error}") from error

    def loop(self) -> Loop[Samples, Samples | None]:
        """A clip's output has its ``windows``: a matrix with a row for each."""
        run = partial(self.run, self.listen)
        return Loop(self.recipe(), self.cut, self.start, run, _output, self.options["cache"])

    def start(self) -> Batching:
        """Load the model, and say how it takes its windows."""
        model = self.model()
        batching = Batching(self.recipe(), model.device)
        if not self.takes_batches(model):
            return batching
        if self.has_fixed_length:
            batching = replace(batching, padded_to=self.window_seconds * self.rate)
        batching = by_memory(batching, self.rate, self.megabytes_a_second)
        return batching.as_asked(self.options["batch_size"])

    def run(
        self, step: Callable[[Loaded, Sequence[T]], Sequence[R]], inputs: Sequence[T]
    ) -> Sequence[R]:
        """``step`` on one batch, in the precision that the options ask for."""
        model, precision = self.model(), self.options["precision"]
        require_support(precision, model.device)
        try:
            with inferring(model.device, precision):
                return step(model, inputs)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            raise ModelError(f"The model {self.checkpoint.identity} failed: {error}") from error

    def cut(self, clip: Clip) -> list[Samples]:
        samples = clip.samples(self.rate)
        if self.first_seconds:
            samples = samples[: self.first_seconds * self.rate]
        windows = equal_windows(samples, self.window_seconds * self.rate)
        return [own for own in windows if not (self.needs_voice and is_silent(own, self.rate))]


def to_numpy(tensor: Any) -> Samples:
    return tensor.float().cpu().numpy()


def to_units(embeddings: Any) -> list[Samples]:
    exact = embeddings.float()
    return list(to_numpy(exact / exact.norm(dim=1, keepdim=True)))


def equal_windows(samples: Samples, longest: int) -> list[Samples]:
    """The fewest windows of one length, so that no short last one is judged on too little."""
    return np.array_split(samples, max(1, math.ceil(len(samples) / longest)))


def _output(clip: Clip, heard: Sequence[Samples | None]) -> Output | BadItem:
    vectors = [vector for vector in heard if vector is not None]
    if not vectors:
        return NoVoice(*clip.problem("has no voice in it").args)
    windows = np.stack(vectors)
    if not (np.isfinite(windows).all() and windows.any()):
        return clip.problem("gives a model output that is zero or not a number")
    return {"windows": windows}
