"""emotion2vec (Ma et al. 2024), through funasr: an embedding and a label from one pass."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.core.measurements import Floats
from speechgauge.core.memory import process_wide
from speechgauge.core.options import Options
from speechgauge.models.checkpoints import find_checkpoint, unavailable
from speechgauge.models.padding import mask_of, mean_of, normalised, padded_samples, zeroed
from speechgauge.models.runtime import loading
from speechgauge.models.voice.funasr_tools import (
    CONFIG_FILE,
    WEIGHTS_FILE,
    import_funasr,
    read_config,
    read_funasr_weights,
)
from speechgauge.models.voice.listener import Listener, Loaded, to_numpy
from speechgauge.models.weights import fill

_TOKENS_FILE = "tokens.txt"
# How many frames each window of the batch has, which funasr does not tell its layers.
_FRAMES: ContextVar[Any] = process_wide("emotion_frames", lambda: ContextVar("frames"))


class Emotion2vec(Listener):
    """A window's vector is its embedding, followed by a logit for each of ``tokens``."""

    kind = "emotion2vec"
    option = "emotion_model"
    megabytes_a_second = 24

    @cached_property
    def tokens(self) -> list[str]:
        """The classifier's slots; none for a model without one."""
        path = self.checkpoint.path / _TOKENS_FILE
        try:
            text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
        except (OSError, ValueError) as error:
            raise unavailable(self.checkpoint.label, self.option, error) from error
        return [line.strip() for line in text.splitlines() if line.strip()]

    @cached_property
    def labels(self) -> dict[int, str]:
        return {at: token for at, token in enumerate(self.tokens) if not token.startswith("unuse")}

    def embeddings(self, heard: Floats) -> Floats:
        return heard[:, : heard.shape[1] - len(self.tokens)]

    def label(self, heard: Floats) -> str:
        # The classifier is linear, so the mean of the logits is the logits of the mean.
        logits = heard[:, -len(self.tokens) :].mean(axis=0)
        return self.labels[max(self.labels, key=lambda at: logits[at])]

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            import_funasr("emotion")
            from funasr.models.emotion2vec.model import Emotion2vec as Network
            from torch import nn

            config = read_config(self.checkpoint.path)
            if config.get("model") != "Emotion2vec":
                raise ValueError(f"it is a {config.get('model')} model, not Emotion2vec")
            network = Network(model_conf=config["model_conf"], vocab_size=len(self.tokens))
            # The decoder serves pre-training alone.
            weights = read_funasr_weights(self.checkpoint.path)
            fill(network, weights, unused=["AUDIO.decoder."])
            for part in network.modality_encoders["AUDIO"].relative_positional_encoder.modules():
                if isinstance(part, nn.Conv1d):
                    part.register_forward_pre_hook(_without_padding)
        return Loaded(network)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        import torch

        network, (samples, mask) = model.network, padded_samples(windows, model.device)
        lengths = mask.sum(dim=1)
        for _, kernel, stride in network.modality_encoders["AUDIO"].feature_enc_layers:
            lengths = (lengths - kernel) // stride + 1
        token = _FRAMES.set(lengths)
        try:
            samples = normalised(samples, mask) if network.cfg.normalize else samples
            frames = network.extract_features(samples, padding_mask=~mask)["x"]
        finally:
            _FRAMES.reset(token)
            # This cache would grow to the most windows times the longest, and stay on a GPU.
            network.alibi_biases.clear()
        embeddings = mean_of(frames, mask_of(lengths, frames.shape[1]))
        logits = [network.proj(embeddings).float()] if self.tokens else []
        return list(to_numpy(torch.cat([embeddings, *logits], dim=1)))

    def takes_batches(self, model: Loaded) -> bool:
        """Its other kind of first layer takes statistics over time."""
        return model.network.cfg.modalities.audio.extractor_mode == "layer_norm"


def _without_padding(convolution: Any, inputs: tuple[Any]) -> Any:
    """It looks past a window's end, where one that is alone has zeros."""
    frames = inputs[0].mT
    return zeroed(frames, mask_of(_FRAMES.get(), frames.shape[1])).mT


def get_emotion2vec(options: Options) -> Emotion2vec:
    name = options["emotion_model"]
    checkpoint = find_checkpoint(
        # The same models, under the names that ModelScope and most papers give them.
        f"emotion2vec/{name[4:]}" if _is_modelscope_id(name) else name,
        "emotion_model",
        weights=(WEIGHTS_FILE,),
        settings=(CONFIG_FILE, _TOKENS_FILE),
        runs_on=("emotion", "funasr"),
    )
    return Emotion2vec(checkpoint, options)


def _is_modelscope_id(name: str) -> bool:
    return name.startswith("iic/emotion2vec") and not Path(name).exists()
