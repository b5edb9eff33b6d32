"""Speaker embeddings, from Resemblyzer, SIM-o or an x-vector model of transformers."""

import functools
import importlib.metadata
import sys
import types
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.options import Options
from speechgauge.models.checkpoints import Checkpoint, file_digest, find_checkpoint, package_folder
from speechgauge.models.runtime import load_pretrained, loading
from speechgauge.models.voice.listener import Listener, Loaded, to_unit
from speechgauge.models.voice.sim_o import SIM_O, SimO, is_sim_o
from speechgauge.models.weights import fill, read_weights

WAVLM = "microsoft/wavlm-base-plus-sv"


class ResemblyzerEncoder(Listener):
    kind = "resemblyzer"
    option = "speaker_model"
    # It cuts a window into stretches of 1.6 s itself, so its memory grows only linearly.
    window_seconds = 300

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            resemblyzer = import_resemblyzer()
            # Its own loader accepts a file that lacks weights.
            encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)
            network = fill(encoder, read_weights(self.checkpoint.path))
        return Loaded(network, resemblyzer.preprocess_wav)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples | None]:
        import torch

        voiced = model.processor(np.array(windows[0]))
        # Silence and hum are trimmed to nothing, which Resemblyzer would still embed.
        if not len(voiced):
            return [None]
        spans, stretches = model.network.compute_partial_slices(len(voiced), 1.3, 0.75)
        mel = _mel(model, np.pad(voiced, (0, max(0, spans[-1].stop - len(voiced)))))
        embedding = model.network(torch.stack([mel[frames] for frames in stretches])).mean(dim=0)
        return [to_unit(embedding) * (len(voiced) / self.rate)]


def _mel(model: Loaded, samples: Samples) -> Any:
    """What ``embed_utterance`` gets from librosa, which compiles for 20 s on its first use."""
    import torch

    window = torch.hann_window(400, dtype=torch.float32, device=model.device)
    spectrum = torch.stft(
        model.tensor(samples), 400, 160, window=window, pad_mode="constant", return_complex=True
    )
    return spectrum.abs().square().T @ model.tensor(_mel_filters())


@functools.cache
def _mel_filters() -> Samples:
    from transformers.audio_utils import mel_filter_bank

    return mel_filter_bank(201, 40, 0, 8000, 16_000, norm="slaney", mel_scale="slaney")


def resemblyzer_checkpoint(path: Path | None = None) -> Checkpoint:
    """The weights in ``path``, or the package's own. Equal weights get one identity."""
    if path is None:
        with needs("resemblyzer", "resemblyzer"):
            path = package_folder("resemblyzer") / "pretrained.pt"
    return Checkpoint(path, f"resemblyzer@{file_digest(path)[:12]}")


def import_resemblyzer() -> Any:
    """webrtcvad asks pkg_resources for its own version, and setuptools no longer has that."""
    stand_in: Any = types.ModuleType("pkg_resources")
    stand_in.get_distribution = importlib.metadata.distribution
    with needs("resemblyzer", "resemblyzer"), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        sys.modules.setdefault("pkg_resources", stand_in)
        try:
            import webrtcvad  # noqa: F401
        finally:
            if sys.modules["pkg_resources"] is stand_in:
                del sys.modules["pkg_resources"]
        import resemblyzer
    return resemblyzer


class XVectorEncoder(Listener):
    kind = "xvector"
    option = "speaker_model"

    def load(self) -> Loaded:
        with needs("speech", "torch", "transformers"):
            from transformers import AutoFeatureExtractor, AutoModelForAudioXVector
        unused = ["masked_spec_embed", "objective."]
        network = load_pretrained(
            AutoModelForAudioXVector, self.checkpoint, self.option, unused=unused
        )
        with loading(self.checkpoint, self.option):
            extractor = AutoFeatureExtractor.from_pretrained(
                self.checkpoint.path, trust_remote_code=False
            )
            if extractor.sampling_rate != self.rate:
                raise ValueError(f"it takes {extractor.sampling_rate} Hz, not {self.rate} Hz")
        return Loaded(network, extractor)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        inputs = model.processor(np.array(windows[0]), sampling_rate=self.rate, return_tensors="pt")
        if "attention_mask" in inputs and inputs["attention_mask"].all():
            del inputs["attention_mask"]
        embedding = model.network(**inputs.to(model.device)).embeddings[0]
        return [to_unit(embedding)]


def get_speaker_encoder(options: Options) -> Listener:
    name = options["speaker_model"]
    first = options["speaker_seconds"]
    if name.lower() == "resemblyzer":
        return ResemblyzerEncoder(resemblyzer_checkpoint(), options, first)
    if name.lower() == SIM_O.name:
        return SimO(SIM_O.fetch("speaker_model"), options, first)
    checkpoint = find_checkpoint(WAVLM if name.lower() == "wavlm" else name, "speaker_model")
    if not checkpoint.path.is_file():
        return XVectorEncoder(checkpoint, options, first)
    with loading(checkpoint, "speaker_model"):
        if is_sim_o(read_weights(checkpoint.path)):
            return SimO(SIM_O.recognised(checkpoint), options, first)
    return ResemblyzerEncoder(resemblyzer_checkpoint(checkpoint.path), options, first)
