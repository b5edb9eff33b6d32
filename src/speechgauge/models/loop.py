"""The one loop of all audio models: look up the cache, cut windows, run batches, join, store."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from speechgauge.audio.clip import Clip
from speechgauge.audio.threads import on_threads
from speechgauge.core.errors import BadItem
from speechgauge.models.batching import Batching, in_batches
from speechgauge.models.outputs import Output, read_outputs, through_cache

W = TypeVar("W", bound=Sized)
R = TypeVar("R")


@dataclass(frozen=True)
class Loop(Generic[W, R]):
    """What a model brings to the loop.

    ``recipe`` names the model and all else that shapes an output, and is its key in the cache.
    ``cut`` gives the windows of a clip that the model hears. It needs no model, and runs on any
    thread. ``start`` loads the model, if there is any window. ``run`` gives a result for each
    window of a batch, which depends on that window alone. ``join`` makes a clip's output of them.
    """

    recipe: str
    cut: Callable[[Clip], Sequence[W]]
    start: Callable[[], Batching]
    run: Callable[[Sequence[W]], Sequence[R]]
    join: Callable[[Clip, Sequence[R]], Output | BadItem]
    disk: bool
    is_cached: bool = True

    def read_ahead(self, clips: Sequence[Clip]) -> None:
        """Cut those that are not in the cache. A clip keeps its windows while it is held."""
        # Of clips with equal samples, the first is the one that will be heard.
        keyed = {self._key(clip): clip for clip in reversed(clips)}
        known = read_outputs(keyed, disk=self.disk) if self.is_cached else {}
        on_threads(self._windows, (clip for key, clip in keyed.items() if key not in known))

    def outputs(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        """Each clip's. Clips with equal samples are heard once."""
        if not self.is_cached:
            return self._hear(clips)
        return through_cache(clips, [*map(self._key, clips)], self._hear, disk=self.disk)

    def _hear(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        cut: list[Sequence[W] | BadItem] = []
        for clip in clips:
            try:
                cut.append(self._windows(clip))
            except BadItem as problem:
                cut.append(problem)
        windows = [window for own in cut if not isinstance(own, BadItem) for window in own]
        lengths = [len(window) for window in windows]
        results = iter(in_batches(self.run, windows, lengths, self.start()) if windows else ())
        return [
            own if isinstance(own, BadItem) else self.join(clip, [*islice(results, len(own))])
            for clip, own in zip(clips, cut, strict=True)
        ]

    def _key(self, clip: Clip) -> str:
        return f"{self.recipe}:{clip.facts().digest}"

    def _windows(self, clip: Clip) -> Sequence[W]:
        return clip.once(self.recipe, lambda: self.cut(clip))
