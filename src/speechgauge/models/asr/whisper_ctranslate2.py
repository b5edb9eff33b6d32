"""Whisper on CTranslate2: the quickest way on a CPU.

faster-whisper's extractor is not used: it pads the features where Whisper was trained on padded
audio, and its matrix product wakes BLAS threads that then spin on the cores that the model needs.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgauge.audio.decoding import Samples
from speechgauge.core.cores import cores
from speechgauge.core.errors import ModelError, OptionError, needs
from speechgauge.core.options import Options
from speechgauge.core.progress import current_step
from speechgauge.models.asr.conversion import converted
from speechgauge.models.asr.recogniser import RATE, Recogniser
from speechgauge.models.asr.whisper_settings import WhisperSettings, read_settings
from speechgauge.models.asr.word_times import (
    WHISPER_FRAMES_A_SECOND,
    WHISPER_SMOOTHING,
    Timed,
    whisper_pieces,
)
from speechgauge.models.batching import Batching
from speechgauge.models.checkpoints import Checkpoint, unavailable
from speechgauge.models.devices import FLOAT32, is_nvidia, is_out_of_memory, resolve_device
from speechgauge.models.runtime import shared_model

_WIDTH, _HOP, _FRAMES = 400, 160, 3000
_HANN = np.hanning(_WIDTH + 1)[:-1].astype(np.float32)

# With fewer windows at once than this, a second worker would only read the weights twice.
_WINDOWS_FOR_TWO_WORKERS = 8


def log_mel(window: Samples, filters: Samples) -> Samples:
    """Of up to 30 s at 16 kHz, as if padded with silence to 30 s."""
    # Only as far as the first frame of pure silence, which all later ones repeat.
    audio = np.pad(window, (0, min(2 * _WIDTH, _FRAMES * _HOP - len(window))))
    frames = sliding_window_view(np.pad(audio, _WIDTH // 2, mode="reflect"), _WIDTH)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * _HANN)).astype(np.float32) ** 2
    level = np.log10(np.maximum(np.einsum("mf,tf->mt", filters, power), 1e-10))
    scaled = (np.maximum(level, level.max() - 8) + 4) / 4
    return np.pad(scaled, ((0, 0), (0, _FRAMES - len(frames))), mode="edge").astype(np.float32)


@contextmanager
def _weights_unpacked() -> Iterator[None]:
    """On Intel's processors, packing doubles a model's memory for about 5% more speed.

    CTranslate2 reads the variable once, when a process loads its first model.
    """
    is_chosen = "CT2_PACKED_GEMM" in os.environ
    os.environ.setdefault("CT2_PACKED_GEMM", "0")
    try:
        yield
    finally:
        if not is_chosen:
            del os.environ["CT2_PACKED_GEMM"]


class Engine:
    """The loaded model, with its tokenizer and its features."""

    owns_threads = True

    def __init__(
        self, checkpoint: Checkpoint, device: str, settings: WhisperSettings, precision: str
    ) -> None:
        with needs("speech", "ctranslate2", "faster-whisper"):
            import ctranslate2
            from faster_whisper.feature_extractor import FeatureExtractor
            from tokenizers import Tokenizer
        folder = converted(checkpoint)
        kind, _, index = device.partition(":")
        is_light = settings.size.windows_at_once(device) >= _WINDOWS_FOR_TWO_WORKERS
        # Two workers with half the threads each keep all cores busy while one of them decodes.
        self.workers = 2 if kind == "cpu" and cores() > 1 and is_light else 1
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            with _weights_unpacked():
                self.model = ctranslate2.models.Whisper(
                    str(folder),
                    device=kind,
                    device_index=int(index or 0),
                    compute_type=precision,
                    inter_threads=self.workers,
                    intra_threads=cores() // self.workers,
                )
        # The tokenizer reports a bad file with a bare Exception.
        except Exception as error:
            if is_out_of_memory(error):
                raise
            failure = _missing_library(error) or unavailable(checkpoint.label, "asr_model", error)
            raise failure from error
        self._mel_filters = FeatureExtractor(feature_size=settings.mel_bins).mel_filters
        self._storage = ctranslate2.StorageView.from_array

    def to(self, device: str) -> None:
        if self.model.device == "cpu":
            return
        if device == "cpu":
            self.model.unload_model(to_cpu=True)
        else:
            self.model.load_model()

    def encode(self, windows: Sequence[Samples]) -> Any:
        if self.model.device != "cpu":
            features = np.stack([log_mel(window, self._mel_filters) for window in windows])
            return self.model.encode(self._storage(features))
        # One at a time: a batch's attention scores overflow the processor's cache, for no gain.
        encoded = []
        for window in windows:
            encoded.append(np.array(self.model.encode(self._features(window), to_cpu=True)))
            current_step().did(1 / len(windows))
        return self._storage(np.concatenate(encoded))

    def _features(self, window: Samples) -> Any:
        return self._storage(np.ascontiguousarray(log_mel(window, self._mel_filters)[None]))


class CTranslate2Whisper(Recogniser):
    backend = "ctranslate2"
    gives_word_times = has_beam_search = True
    uses_torch = False

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        super().__init__(checkpoint, options)
        self.settings = read_settings(checkpoint, self.lang)

    def device(self) -> str:
        device = resolve_device(self.options["device"])
        if device != "cpu" and not is_nvidia(device):
            if self.options["device"] != "auto":
                raise OptionError(f"CTranslate2 cannot use {device}. Set asr_backend=transformers.")
            device = "cpu"
        if device == "cpu" and self.precision != FLOAT32:
            raise OptionError(
                f"On a CPU, CTranslate2 has no {self.precision}. Set precision=float32, or "
                "asr_backend=transformers."
            )
        return device

    def engine(self) -> Engine:
        device = self.device()
        self.settings.size.announce_long_job(self.checkpoint.label, device)
        return shared_model(
            (self.backend, self.checkpoint.identity, self.precision),
            device,
            lambda: Engine(self.checkpoint, device, self.settings, self.precision),
        )

    def start(self) -> Batching:
        workers, device = self.engine().workers, self.device()
        # Its beams share one copy of the encoder's keys and values.
        most = max(1, self.settings.size.windows_at_once(device, self.precision) // workers)
        batching = self.batching(device, most=most, padded_to=_FRAMES * _HOP, workers=workers)
        return batching.as_asked(self.options["batch_size"])

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        engine = self.engine()
        with _failures_named("Whisper failed"):
            tokens = self.generate(engine, engine.encode(windows))
        end = engine.tokenizer.token_to_id("<|endoftext|>")
        return [engine.tokenizer.decode([t for t in ids if t < end]) for ids in tokens]

    def generate(self, engine: Engine, encoded: Any, task: str = "transcribe") -> list[list[int]]:
        prompt = self.settings.prompt(task)
        results = engine.model.generate(
            encoded,
            [prompt] * encoded.shape[0],
            beam_size=self.beams,
            # CTranslate2 writes at most half of max_length, which would cut dense speech short.
            max_length=2 * (self.settings.positions - len(prompt)),
            suppress_blank=bool(self.settings.suppress_first),
            suppress_tokens=self.settings.suppress,
        )
        return [result.sequences_ids[0] for result in results]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        engine = self.engine()
        end = engine.tokenizer.token_to_id("<|endoftext|>")
        # The library adds the prompt's last token itself.
        prompt = [engine.tokenizer.token_to_id(token) for token in self.settings.prompt()[:-1]]
        # It counts the features' frames, two to each of the encoder's, and smooths over several.
        frames = 2 * max(len(window) * WHISPER_FRAMES_A_SECOND // RATE, WHISPER_SMOOTHING)
        with _failures_named("Whisper failed to time words"):
            encoded = engine.encode([window])
            tokens = [token for token in self.generate(engine, encoded)[0] if token < end]
            tokens = tokens[: self.settings.positions - len(prompt) - 2]
            if not tokens:
                return []
            [aligned] = engine.model.align(
                encoded, prompt, [tokens], frames, median_filter_width=WHISPER_SMOOTHING
            )
        return whisper_pieces(tokens, aligned.alignments, engine.tokenizer.decode)


@contextmanager
def _failures_named(what: str) -> Iterator[None]:
    """All but a lack of memory, which a smaller batch may mend."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        raise _missing_library(error) or ModelError(f"{what}: {error}") from error


def _missing_library(error: Exception) -> ModelError | None:
    if "libcublas" in str(error) or "cublas64" in str(error) or "cudnn" in str(error).lower():
        return ModelError(
            f"CTranslate2 needs the libraries of CUDA 12, and cannot find them ({error}). Set "
            "asr_backend=transformers, which uses torch's own, or install nvidia-cublas-cu12 "
            "and put its lib folder on the library path."
        )
    return None
