"""What every speech recogniser does alike: silence, long clips and the cache."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import cut_at_pauses, is_speechless
from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.options import Options
from speechgauge.core.progress import current_step
from speechgauge.models.asr.word_times import Timed, words_from_pieces
from speechgauge.models.cache import Output, outputs_for
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import refuse_precision, signed_precision
from speechgauge.models.runtime import computing, run_alone
from speechgauge.text.languages import written_with_spaces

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
    # For each precision that it does not run in, why.
    refused_precisions: ClassVar[Mapping[str, str]] = {}

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        self.checkpoint = checkpoint
        self.options = options
        self.lang: str = options["lang"]
        self.beams: int = options["asr_beams"]
        self.precision: str = options["precision"]
        # Shows progress. A back end calls it for each window, from any thread.
        self.heard_window: Callable[[], None] = lambda: None
        if self.beams > 1 and not self.has_beam_search:
            raise OptionError(f"{checkpoint.label} has no beam search. Set asr_beams=1.")
        refuse_precision(options, f"The {self.backend} back end", **self.refused_precisions)

    @abstractmethod
    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        """The text of each window of 16 kHz samples. Windows are decoded as they are asked for."""

    def timed_pieces(self, window: Samples) -> list[Timed]:
        """The window's text in pieces of any size, each with its spaces and its time."""
        raise NotImplementedError

    def one_by_one(self, run: Callable[[Samples], str], windows: Iterable[Samples]) -> list[str]:
        texts = []
        for window in windows:
            texts.append(run_alone(run, window))
            self.heard_window()
        return texts

    def require_word_times(self) -> None:
        if not self.gives_word_times:
            raise OptionError(
                f"The {self.backend} back end gives no word times. Set asr_model to a Whisper or "
                "CTC model, or word_times to a folder of TextGrid files."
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

    def transcribe(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        """Each clip's ``text``, and whether it is ``silent``."""
        return self._outputs("transcript", clips, self._transcribe)

    def time_words(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        """Each clip's ``words``: a list of text, start and end, in seconds."""
        self.require_word_times()
        return self._outputs("words", clips, lambda missing: [*map(self._time_words, missing)])

    def _settings(self) -> dict[str, str]:
        return {**signed_start(self.options), **signed_precision(self.options)}

    def _outputs(
        self,
        output: str,
        clips: Sequence[Clip],
        run: Callable[[Sequence[Clip]], list[Output | BadItem]],
    ) -> list[Output | BadItem]:
        run = computing(self.checkpoint.identity, self.options, autocast=False)(run)
        return outputs_for(clips, self.recipe(output), run, disk=self.options["cache"])

    def _time_words(self, clip: Clip) -> Output | BadItem:
        try:
            samples = samples_to_hear(clip, self.options)
        except BadItem as problem:
            return problem
        words = [
            [word.text, *(round(window.start / RATE + time, 3) for time in (word.start, word.end))]
            for window in self.windows(samples)
            for word in words_from_pieces(self.timed_pieces(samples[window]))
        ]
        return {"words": words}

    def _transcribe(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        owners: list[int] = []
        problems: dict[int, BadItem] = {}

        def all_windows() -> Iterator[Samples]:
            # A batch decodes until its longest text ends, so clips of like length go together.
            for index in sorted(range(len(clips)), key=lambda at: -clips[at].facts().duration):
                try:
                    samples = samples_to_hear(clips[index], self.options)
                except BadItem as problem:
                    problems[index] = problem
                    continue
                for window in self.windows(samples):
                    owners.append(index)
                    yield samples[window]

        windows = sum(math.ceil(clip.facts().duration / WINDOW_SECONDS) for clip in clips)
        self.heard_window = partial(current_step().did, 1 / max(1, windows))
        recognised = self.recognise(all_windows())
        texts: list[list[str]] = [[] for _ in clips]
        for owner, text in zip(owners, recognised, strict=True):
            texts[owner].append(text.strip())
        joint = " " if written_with_spaces(self.lang) else ""
        return [
            problems.get(index) or {"text": joint.join(filter(None, parts)), "silent": not parts}
            for index, parts in enumerate(texts)
        ]


def samples_to_hear(clip: Clip, options: Options) -> Samples:
    first = options["asr_first_seconds"]
    return clip.samples(RATE)[: round(first * RATE) if first else None]


def signed_start(options: Options) -> dict[str, str]:
    """The part of a signature, and of a cache key. A clip that is heard whole has none."""
    first = options["asr_first_seconds"]
    return {"first": f"{first:g}s"} if first else {}


def batched(windows: Iterable[Samples], size: int) -> Iterator[list[Samples]]:
    batch = []
    for window in windows:
        batch.append(window)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch
