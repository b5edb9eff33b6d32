"""What every speech recogniser does alike: silence and long clips."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import cut_at_pauses, is_speechless
from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.options import Options
from speechgauge.models.asr.word_times import Timed, words_from_pieces
from speechgauge.models.batching import Batching
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import (
    refuse_precision,
    require_support,
    resolve_device,
    signed_precision,
)
from speechgauge.models.loop import Loop
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import inferring
from speechgauge.text.languages import written_with_spaces

R = TypeVar("R")

RATE = 16_000
WINDOW_SECONDS = 30
# Raised with any change that can alter a transcript, as it is in signatures and cache keys.
_VERSION = 1


class Recogniser(ABC):
    """A back end. Construction loads no weights: a cached transcript needs none."""

    backend: ClassVar[str]
    # Whether ``timed_pieces`` is implemented.
    gives_word_times: ClassVar[bool] = False
    has_beam_search: ClassVar[bool] = False
    uses_torch: ClassVar[bool] = True
    # For each precision that it does not run in, why.
    refused_precisions: ClassVar[Mapping[str, str]] = {}

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        self.checkpoint = checkpoint
        self.options = options
        self.lang: str = options["lang"]
        self.beams: int = options["asr_beams"]
        self.precision: str = options["precision"]
        if self.beams > 1 and not self.has_beam_search:
            raise OptionError(f"{checkpoint.label} has no beam search. Set asr_beams=1.")
        refuse_precision(options, f"The {self.backend} back end", **self.refused_precisions)

    @abstractmethod
    def start(self) -> Batching:
        """Load the model, and say how it takes its windows."""

    @abstractmethod
    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        """The text of each window of one batch, which has 16 kHz samples."""

    def batching(self, device: str, **limits: Any) -> Batching:
        return Batching(self.recipe("transcript"), device, **limits)

    def timed_pieces(self, window: Samples) -> list[Timed]:
        """The window's text in pieces of any size, each with its spaces and its time."""
        raise NotImplementedError

    def require_word_times(self, other_way: str = "") -> None:
        if not self.gives_word_times:
            raise OptionError(
                f"The {self.backend} back end gives no word times. Set asr_model to a Whisper or "
                f"CTC model{other_way}."
            )

    def windows(self, samples: Samples) -> list[slice]:
        """The stretches to recognise. Whisper makes up words for silence, so it is shown none."""
        return [
            window
            for window in cut_at_pauses(samples, RATE, WINDOW_SECONDS)
            if not is_speechless(samples[window], RATE)
        ]

    def signature(self) -> dict[str, str]:
        # The option, not the library that "auto" led to: the device must not change a signature.
        return {
            "asr_model": self.checkpoint.identity,
            "asr_backend": self.options["asr_backend"],
            "decoding": f"{f'beam{self.beams}' if self.beams > 1 else 'greedy'}-{_VERSION}",
            **self._settings(),
        }

    def recipe(self, output: str) -> str:
        beams = [f"beam{self.beams}"] if self.beams > 1 else []
        more = [*beams, *self._settings().values()]
        parts = [f"{output}-{_VERSION}", self.backend, self.checkpoint.identity, self.lang, *more]
        return ":".join(parts)

    def loop(self) -> Loop[Samples, str]:
        """A clip's output has its ``text``, and whether it is ``silent``."""
        recipe, disk = self.recipe("transcript"), self.options["cache"]
        return Loop(recipe, self._cut, self._start, self._running(self.recognise), self._text, disk)

    def time_words(
        self, clips: Sequence[Clip], *, as_written: bool = False
    ) -> list[Output | BadItem]:
        """Each clip's ``words``: a list of text, start and end, in seconds.

        Words ``as_written`` keep their spaces and signs, and so join into the transcript.
        """
        self.require_word_times()
        return Loop(
            self.recipe("written-words" if as_written else "words"),
            self._cut,
            lambda: replace(self._start(), most=1, workers=1),
            self._running(lambda windows: [self.timed_pieces(*windows)]),
            partial(self._words, as_written=as_written),
            self.options["cache"],
        ).outputs(clips)

    def _settings(self) -> dict[str, str]:
        return {**signed_start(self.options), **signed_precision(self.options)}

    def _start(self) -> Batching:
        require_support(self.precision, resolve_device(self.options["device"]))
        return self.start()

    def _running(self, run: Callable[[Sequence[Samples]], R]) -> Callable[[Sequence[Samples]], R]:
        """Its weights have the precision that was asked for, so nothing is cast."""
        return inferring()(run) if self.uses_torch else run

    def _spans(self, clip: Clip) -> list[slice]:
        name = "spans", self.backend, self.options["asr_first_seconds"]
        return clip.once(name, lambda: self.windows(samples_to_hear(clip, self.options)))

    def _cut(self, clip: Clip) -> list[Samples]:
        samples = samples_to_hear(clip, self.options)
        return [samples[span] for span in self._spans(clip)]

    def _text(self, clip: Clip, texts: Sequence[str]) -> Output:
        joint = " " if written_with_spaces(self.lang) else ""
        return {"text": joint.join(filter(None, map(str.strip, texts))), "silent": not texts}

    def _words(self, clip: Clip, pieces: Sequence[list[Timed]], *, as_written: bool) -> Output:
        # So that the last word of a window does not run into the first of the next.
        joint = [Timed(" ", 0, 0)] if written_with_spaces(self.lang) else []
        words = [
            [word.text, *(round(span.start / RATE + time, 3) for time in (word.start, word.end))]
            for span, own in zip(self._spans(clip), pieces, strict=True)
            for word in words_from_pieces([*joint, *own], as_written=as_written)
        ]
        return {"words": words}


def samples_to_hear(clip: Clip, options: Options) -> Samples:
    first = options["asr_first_seconds"]
    return clip.samples(RATE)[: round(first * RATE) if first else None]


def signed_start(options: Options) -> dict[str, str]:
    """The part of a signature, and of a cache key. A clip that is heard whole has none."""
    first = options["asr_first_seconds"]
    return {"first": f"{first:g}s"} if first else {}
