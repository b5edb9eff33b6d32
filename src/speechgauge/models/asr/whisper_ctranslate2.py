"""Whisper on CTranslate2, in float32: the quickest way on a CPU."""

import os
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import ModelError, needs
from speechgauge.core.options.spec import Options
from speechgauge.models.asr.conversion import converted
from speechgauge.models.asr.log_mel import log_mel
from speechgauge.models.asr.recogniser import RATE, Recogniser, batched
from speechgauge.models.asr.whisper_settings import read_settings
from speechgauge.models.asr.word_times import (
    WHISPER_FRAMES_A_SECOND,
    WHISPER_SMOOTHING,
    Timed,
    whisper_pieces,
)
from speechgauge.models.checkpoints import Checkpoint, unavailable
from speechgauge.models.loaded import resolve_device, shared_model

_BATCH_SIZE = 8


class Engine:
    """The loaded model, with its tokenizer and its features."""

    def __init__(self, checkpoint: Checkpoint, device: str, mel_bins: int) -> None:
        with needs("speech", "ctranslate2", "faster-whisper"):
            import ctranslate2
            from faster_whisper.feature_extractor import FeatureExtractor
            from tokenizers import Tokenizer
        folder = converted(checkpoint)
        kind, _, index = device.partition(":")
        cores = _cores()
        # Two workers with half the threads each keep all cores busy while one of them decodes.
        self.workers = 2 if kind == "cpu" and cores > 1 else 1
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.model = ctranslate2.models.Whisper(
                str(folder),
                device=kind,
                device_index=int(index or 0),
                compute_type="float32",
                inter_threads=self.workers,
                intra_threads=cores // self.workers,
            )
        # The tokenizer reports a bad file with a bare Exception.
        except Exception as error:
            raise unavailable(checkpoint.label, "asr_model", error) from error
        self._mel_filters = FeatureExtractor(feature_size=mel_bins).mel_filters
        self._storage = ctranslate2.StorageView.from_array

    def to(self, device: str) -> None:
        if self.model.device == "cpu":
            return
        if device == "cpu":
            self.model.unload_model(to_cpu=True)
        else:
            self.model.load_model()

    def encode(self, windows: Sequence[Samples]) -> Any:
        # One at a time: a batch's attention scores overflow the processor's cache, for no gain.
        encoded = [np.array(self.model.encode(self._features(w), to_cpu=True)) for w in windows]
        return self._storage(np.concatenate(encoded))

    def _features(self, window: Samples) -> Any:
        return self._storage(np.ascontiguousarray(log_mel(window, self._mel_filters)[None]))


class CTranslate2Whisper(Recogniser):
    backend = "ctranslate2"
    gives_word_times = True

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        super().__init__(checkpoint, options)
        self.settings = read_settings(checkpoint, self.lang)

    def engine(self) -> Engine:
        device = resolve_device(self.options["device"])
        return shared_model(
            (self.backend, self.checkpoint.identity),
            device,
            lambda: Engine(self.checkpoint, device, self.settings.mel_bins),
        )

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        engine = self.engine()
        texts: list[str] = []
        running: deque[Future[list[str]]] = deque()
        with ThreadPoolExecutor(engine.workers) as pool:
            for batch in batched(windows, self.options["batch_size"] or _BATCH_SIZE):
                running.append(pool.submit(self._recognise_batch, engine, batch))
                if len(running) > 2 * engine.workers:
                    texts += running.popleft().result()
            return texts + [text for future in running for text in future.result()]

    def generate(self, engine: Engine, encoded: Any, task: str = "transcribe") -> list[list[int]]:
        prompt = self.settings.prompt(task)
        results = engine.model.generate(
            encoded,
            [prompt] * encoded.shape[0],
            beam_size=1,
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
        try:
            encoded = engine.encode([window])
            tokens = [token for token in self.generate(engine, encoded)[0] if token < end]
            tokens = tokens[: self.settings.positions - len(prompt) - 2]
            if not tokens:
                return []
            [aligned] = engine.model.align(
                encoded, prompt, [tokens], frames, median_filter_width=WHISPER_SMOOTHING
            )
        except RuntimeError as error:
            raise ModelError(f"Whisper failed to time the words: {error}") from error
        return whisper_pieces(tokens, aligned.alignments, engine.tokenizer.decode)

    def _recognise_batch(self, engine: Engine, batch: Sequence[Samples]) -> list[str]:
        try:
            tokens = self.generate(engine, engine.encode(batch))
        except RuntimeError as error:
            raise ModelError(f"Whisper failed: {error}. Try a smaller batch_size.") from error
        end = engine.tokenizer.token_to_id("<|endoftext|>")
        return [engine.tokenizer.decode([t for t in ids if t < end]) for ids in tokens]


def _cores() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
