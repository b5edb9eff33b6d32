"""Speaker embeddings, from Resemblyzer, SIM-o or an x-vector model of transformers."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.old_packages import with_pkg_resources
from speechgauge.core.options import Option, Options, string
from speechgauge.models.checkpoints import Checkpoint, file_digest, find_checkpoint, package_folder
from speechgauge.models.features import mel_power
from speechgauge.models.padding import centred, mean_of
from speechgauge.models.runtime import load_pretrained, loading
from speechgauge.models.voice.listener import Loaded, to_units
from speechgauge.models.voice.sim_o import SIM_O, SimO, is_sim_o
from speechgauge.models.voice.speech_detection import SpeakerEncoder
from speechgauge.models.wav2vec2 import extracted, ready_for_padding, takes_padding, through
from speechgauge.models.weights import fill, read_weights

WAVLM = "microsoft/wavlm-base-plus-sv"
SPEAKER_MODEL = {
    "speaker_model": Option(
        "wavlm", string, "wavlm, sim-o, resemblyzer, an x-vector model, or a weights file"
    )
}


class ResemblyzerEncoder(SpeakerEncoder):
    kind = "resemblyzer"
    # It cuts a window into stretches of 1.6 s itself, so its memory grows only linearly.
    window_seconds = 300
    megabytes_a_second = 1.5

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            resemblyzer = import_resemblyzer()
            # Its own loader accepts a file that lacks weights.
            encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)
            network = fill(encoder, read_weights(self.checkpoint.path))
        return Loaded(network, resemblyzer.preprocess_wav)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples | None]:
        import torch

        voiced = [model.processor(np.array(window)) for window in windows]
        # Silence and hum are trimmed to nothing, which Resemblyzer would still embed.
        stretches = [_stretches(model, samples) for samples in voiced if len(samples)]
        if not stretches:
            return [None] * len(windows)
        mels = torch.cat(stretches).to(getattr(torch, self.options["precision"]))
        embedded = model.network(mels).split([len(own) for own in stretches])
        units = iter(to_units(torch.stack([own.mean(dim=0) for own in embedded])))
        return [next(units) * (len(own) / self.rate) if len(own) else None for own in voiced]


def _stretches(model: Loaded, voiced: Samples) -> Any:
    """What ``embed_utterance`` gets from librosa, which compiles for 20 s on its first use."""
    import torch

    spans, stretches = model.network.compute_partial_slices(len(voiced), 1.3, 0.75)
    samples = model.tensor(np.pad(voiced, (0, max(0, spans[-1].stop - len(voiced)))))
    [mel] = mel_power(samples[None], _mel_filters(), 400, 160, edges="constant")
    return torch.stack([mel[frames] for frames in stretches])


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
    with needs("resemblyzer", "resemblyzer"), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        with with_pkg_resources():
            import webrtcvad  # noqa: F401
        import resemblyzer
    return resemblyzer


class XVectorEncoder(SpeakerEncoder):
    kind = "xvector"
    megabytes_a_second = 21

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
            if takes_padding(network.config):
                ready_for_padding(network)
        return Loaded(network, extractor)

    def takes_batches(self, model: Loaded) -> bool:
        return takes_padding(model.network.config)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        if not self.takes_batches(model):
            [window] = windows
            inputs = model.processor(np.array(window), sampling_rate=self.rate, return_tensors="pt")
            if "attention_mask" in inputs and inputs["attention_mask"].all():
                del inputs["attention_mask"]
            return to_units(model.network(**inputs.to(model.device)).embeddings)
        return to_units(
            _x_vectors(model.network, *extracted(model.processor, windows, model.device))
        )


def _x_vectors(network: Any, samples: Any, mask: Any) -> Any:
    """transformers' own head counts some padding, as it forgets that its layers are dilated."""
    import torch

    mixes_layers = network.config.use_weighted_layer_sum
    output, mask = through(network.base_model, samples, mask, output_hidden_states=mixes_layers)
    frames = output.last_hidden_state
    if mixes_layers:
        shares = network.layer_weights.softmax(dim=0)
        frames = sum(share * own for share, own in zip(shares, output.hidden_states, strict=True))
    frames = network.projector(frames)
    for layer in network.tdnn:
        frames = layer(frames)
    # Each window has lost as many frames as the batch has.
    mask = mask[:, mask.shape[1] - frames.shape[1] :]
    variance = centred(frames, mask).square().sum(dim=1) / (mask.sum(dim=1, keepdim=True) - 1)
    return network.feature_extractor(torch.cat([mean_of(frames, mask), variance.sqrt()], dim=1))


def get_speaker_encoder(options: Options) -> SpeakerEncoder:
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
