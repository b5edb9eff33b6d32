"""What every speech recogniser does alike: silence, long clips and the cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import cut_at_pauses, is_speechless
from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.options.spec import Options
from speechgauge.models.asr.word_times import Timed, words_from_pieces
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.outputs import Output, outputs_for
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

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        self.checkpoint = checkpoint
        self.options = options
        self.lang: str = options["lang"]

    @abstractmethod
    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        """The text of each window of 16 kHz samples. Windows are decoded as they are asked for."""

    def timed_pieces(self, window: Samples) -> list[Timed]:
        """The window's text in pieces of any size, each with its spaces and its time."""
        raise NotImplementedError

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
            "decoding": f"greedy-{_VERSION}",
        }

    def recipe(self, output: str) -> str:
        return f"{output}-{_VERSION}:{self.backend}:{self.checkpoint.identity}:{self.lang}"

    def transcribe(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        """Each clip's ``text``, and whether it is ``silent``."""
        return outputs_for(
            clips, self.recipe("transcript"), self._transcribe, disk=self.options["cache"]
        )

    def time_words(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        """Each clip's ``words``: a list of text, start and end, in seconds."""
        self.require_word_times()
        return outputs_for(
            clips,
            self.recipe("words"),
            lambda missing: [self._time_words(clip) for clip in missing],
            disk=self.options["cache"],
        )

    def _time_words(self, clip: Clip) -> Output | BadItem:
        try:
            samples = clip.samples(RATE)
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
                    samples = clips[index].samples(RATE)
                except BadItem as problem:
                    problems[index] = problem
                    continue
                for window in self.windows(samples):
                    owners.append(index)
                    yield samples[window]

        recognised = self.recognise(all_windows())
        texts: list[list[str]] = [[] for _ in clips]
        for owner, text in zip(owners, recognised, strict=True):
            texts[owner].append(text.strip())
        joint = " " if written_with_spaces(self.lang) else ""
        return [
            problems.get(index) or {"text": joint.join(filter(None, parts)), "silent": not parts}
            for index, parts in enumerate(texts)
        ]


def batched(windows: Iterable[Samples], size: int) -> Iterator[list[Samples]]:
    batch = []
    for window in windows:
        batch.append(window)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch
