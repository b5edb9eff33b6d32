"""What every voice model does alike: windows, batches, precision and the cache."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import is_silent
from speechgauge.core.errors import BadItem, ModelError
from speechgauge.core.measurements import Floats
from speechgauge.core.options import Options
from speechgauge.models.cache import Output, outputs_for
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import (
    resolve_device,
    signed_precision,
    with_precision,
)
from speechgauge.models.runtime import computing, in_batches, shared_model

T = TypeVar("T")
R = TypeVar("R")

# Raised with any change that can alter a model's output, as it is in cache keys.
_VERSION = 1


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
    # None where padding would change the output, so that windows go through one at a time.
    default_batch_size: ClassVar[int | None] = None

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
        """A vector for each window, or None for one in which the model finds no voice."""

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

    def hear(self, clips: Sequence[Clip]) -> list[Floats | BadItem]:
        """For each clip, a matrix with a row for each window."""
        outputs = outputs_for(clips, self.recipe(), self._hear, disk=self.options["cache"])
        return [
            output if isinstance(output, BadItem) else output["windows"].astype(np.float64)
            for output in outputs
        ]

    def run(
        self, step: Callable[[Loaded, Sequence[T]], Sequence[R]], inputs: Sequence[T]
    ) -> list[R]:
        """``step`` on all the inputs at once, or on fewer if the GPU's memory runs out."""
        model = self.model()
        try:
            with computing(self.checkpoint.identity, self.options):
                return in_batches(lambda batch: step(model, batch), inputs, len(inputs))
        except RuntimeError as error:
            raise ModelError(f"The model {self.checkpoint.identity} failed: {error}") from error

    def _hear(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        size = self.default_batch_size and (self.options["batch_size"] or self.default_batch_size)
        heard: list[list[Samples]] = [[] for _ in clips]
        problems: dict[int, BadItem] = {}
        waiting: list[tuple[int, Samples]] = []

        def flush() -> None:
            vectors = self.run(self.listen, [window for _, window in waiting])
            for (owner, _), vector in zip(waiting, vectors, strict=True):
                if vector is not None:
                    heard[owner].append(vector)
            waiting.clear()

        for index, clip in enumerate(clips):
            try:
                samples = clip.samples(self.rate)
            except BadItem as problem:
                problems[index] = problem
                continue
            if self.first_seconds:
                samples = samples[: self.first_seconds * self.rate]
            for window in equal_windows(samples, self.window_seconds * self.rate):
                if not (self.needs_voice and is_silent(window, self.rate)):
                    waiting.append((index, window))
                if len(waiting) == (size or 1):
                    flush()
        if waiting:
            flush()
        return [problems.get(at) or _output(clip, heard[at]) for at, clip in enumerate(clips)]


def to_numpy(tensor: Any) -> Samples:
    return tensor.float().cpu().numpy()


def to_unit(embedding: Any) -> Samples:
    exact = embedding.float()
    return to_numpy(exact / exact.norm())


def equal_windows(samples: Samples, longest: int) -> list[Samples]:
    """The fewest windows of one length, so that no short last one is judged on too little."""
    return np.array_split(samples, max(1, math.ceil(len(samples) / longest)))


def _output(clip: Clip, vectors: Sequence[Samples]) -> Output | BadItem:
    if not vectors:
        return clip.problem("has no voice in it")
    windows = np.stack(vectors)
    if not (np.isfinite(windows).all() and windows.any()):
        return clip.problem("gives a model output that is zero or not a number")
    return {"windows": windows}
