"""CLAP (Wu et al. 2023): embeddings of sounds and of their descriptions, in one space."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.measurements import Floats
from speechgauge.models.checkpoints import unavailable
from speechgauge.models.features import mel_power
from speechgauge.models.outputs import Output, through_cache
from speechgauge.models.runtime import load_pretrained, loading
from speechgauge.models.voice.listener import Listener, Loaded, to_numpy


class Clap(Listener):
    kind = "clap"
    option = "event_model"
    rate = 48_000
    # The feature extractor crops anything longer at random.
    window_seconds = 10
    needs_voice = False
    has_fixed_length = True
    megabytes_a_second = 4

    def load(self) -> Loaded:
        with needs("speech", "torch", "transformers"):
            from transformers import ClapModel, ClapProcessor
        # These are constants, which only some checkpoints store.
        unused = ["position_ids", "token_type_ids", "relative_position_index", "num_batches"]
        network = load_pretrained(ClapModel, self.checkpoint, self.option, unused=unused)
        with loading(self.checkpoint, self.option):
            processor = ClapProcessor.from_pretrained(self.checkpoint.path, trust_remote_code=False)
            extractor, tokenizer = processor.feature_extractor, processor.tokenizer
            if (extractor.sampling_rate, extractor.max_length_s) != (
                self.rate,
                self.window_seconds,
            ):
                raise ValueError("it does not take 10 s at 48 kHz")
            # Without its files, transformers builds a tokenizer that knows no words.
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it lacks the tokenizer's files")
        return Loaded(network, processor)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        # A clip that is given to transformers alone is always marked as long.
        return _embed(model, windows, as_long=True)

    def hear_apart(self, windows: Sequence[Samples], rate: int) -> Sequence[Samples]:
        """A unit embedding for each short sound, whatever its level. No window is all zeros."""
        import soxr

        levelled = (window / (2 * np.abs(window).max()) for window in windows)
        sounds = [soxr.resample(one, rate, self.rate) for one in levelled]
        # Unmarked, as short clips were in training, sounds are named rightly more often.
        embeddings = self.run(partial(_embed, as_long=False), sounds)
        return [self._checked(embedding, "a sound") for embedding in embeddings]

    def describe(self, texts: Sequence[str]) -> Floats:
        """A unit embedding for each text."""
        keys = [f"{self.recipe()}:text:{text}" for text in texts]
        outputs = through_cache(
            texts, keys, lambda new: [*map(self._describe, new)], disk=self.options["cache"]
        )
        return np.array([output["embedding"] for output in outputs], dtype=np.float64)

    def _describe(self, text: str) -> Output:
        [embedding] = self.run(_read, [text])
        return {"embedding": self._checked(embedding, repr(text))}

    def _checked(self, embedding: Samples, of: str) -> Samples:
        if not np.isfinite(embedding).all():
            cause = f"its embedding of {of} is not a number"
            raise unavailable(self.checkpoint.label, self.option, cause)
        return embedding


def _embed(model: Loaded, windows: Sequence[Samples], *, as_long: bool) -> list[Samples]:
    import torch

    is_longer = torch.full((len(windows), 1), as_long, device=model.device)
    features = _features(model, windows)
    # Of a window that is not marked as long, the network reads only the first of its four copies.
    return _vectors(model.network.get_audio_features(features[:, : 4 if as_long else 1], is_longer))


def _features(model: Loaded, windows: Sequence[Samples]) -> Any:
    """What the feature extractor makes of windows that it need not crop, made on the device."""
    import torch

    extractor = model.processor.feature_extractor
    whole = extractor.nb_max_samples
    filled = np.zeros((len(windows), whole), np.float32)
    for row, window in zip(filled, windows, strict=True):
        repeats = {"repeat": whole, "repeatpad": whole - whole % len(window)}
        length = repeats.get(extractor.padding, len(window))
        row[:length] = np.resize(window, length)
    is_fused = extractor.truncation == "fusion"
    filters = extractor.mel_filters if is_fused else extractor.mel_filters_slaney
    # float32's rounding would fill the bands that resampled audio leaves empty. Apple's GPU has
    # no float64.
    device = "cpu" if model.device.startswith("mps") else model.device
    samples = torch.from_numpy(filled).to(device).double()
    power = mel_power(samples, filters, extractor.fft_window_size, extractor.hop_length)
    decibels = (10 * power.clamp(min=1e-10).log10()).float().to(model.device)
    return decibels[:, None].expand(-1, 4 if is_fused else 1, -1, -1)


def _read(model: Loaded, texts: Sequence[str]) -> list[Samples]:
    tokens = model.processor.tokenizer(texts[0], truncation=True, return_tensors="pt")
    return _vectors(model.network.get_text_features(tokens["input_ids"].to(model.device)))


def _vectors(output: Any) -> list[Samples]:
    """transformers 4 returns the tensor itself."""
    return list(to_numpy(getattr(output, "pooler_output", output)))
