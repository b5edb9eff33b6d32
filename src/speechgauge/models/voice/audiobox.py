"""Audiobox Aesthetics (Tjandra et al. 2025): four heads on WavLM-base, here transformers' own."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.models.checkpoints import Checkpoint, find_checkpoint
from speechgauge.models.padding import mean_of, padded_samples
from speechgauge.models.runtime import full_precision, loading
from speechgauge.models.voice.listener import Listener, Loaded, to_numpy
from speechgauge.models.voice.releases import from_fairseq
from speechgauge.models.wav2vec2 import ready_for_padding, through
from speechgauge.models.weights import fill, read_weights

AUDIOBOX = "facebook/audiobox-aesthetics"
AXES = ("PQ", "CE", "CU", "PC")

_OPTION, _WEIGHTS, _SETTINGS = "aesthetics_model", "model.safetensors", "config.json"
_LAYERS, _WIDTH, _HIDDEN_LAYERS_OF_A_HEAD = 12, 768, 4
# A frame begins every so many samples, and hears so many.
_HOP, _FRAME = 320, 400


class Audiobox(Listener):
    """A window's vector has a score for each of ``AXES``, and then its number of samples."""

    kind = "audiobox"
    option = _OPTION
    window_seconds = 10
    megabytes_a_second = 21

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            folder = self.checkpoint.path
            weights = from_fairseq(read_weights(folder / _WEIGHTS), "wavlm_model.", "wavlm.")
            network = fill(_empty_network(), weights)
            ready_for_padding(network.wavlm)
            scales = json.loads((folder / _SETTINGS).read_bytes())["target_transform"]
            return Loaded(network, {a: (scales[a]["mean"], scales[a]["std"]) for a in AXES})

    def cut(self, clip: Clip) -> list[Samples]:
        """As upstream does: the last is what is left, and silent ones are heard too."""
        samples, longest = clip.samples(self.rate), self.window_seconds * self.rate
        return [samples[at : at + longest] for at in range(0, len(samples), longest)]

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        # Upstream pads each window to 10 s, and masks the frames that begin after its end. So
        # these are not made here, and only the group norm, which no mask reaches, counts them.
        longest = self.window_seconds * self.rate
        needed = (min(math.ceil(len(w) / _HOP) * _HOP + _FRAME - _HOP, longest) for w in windows)
        filled = [np.pad(w, (0, n - len(w))) for w, n in zip(windows, needed, strict=True)]
        batch = padded_samples(filled, model.device)
        output, mask = through(
            model.network.wavlm, *batch, padded_to=longest, output_hidden_states=True
        )
        scores = _scores(model.network, output.hidden_states, mask, model.processor)
        return list(np.column_stack([scores, [*map(len, windows)]]).astype(np.float32))


def _scores(
    network: Any, states: Sequence[Any], mask: Any, scales: Mapping[str, tuple[float, float]]
) -> Samples:
    import torch

    columns = []
    with full_precision():
        layers = torch.stack([mean_of(state, mask) for state in states], dim=2)
        for axis, (mean, deviation) in scales.items():
            mixed = layers @ network.layer_weights[axis].softmax(dim=0)
            score = network.proj_layer[axis](torch.nn.functional.normalize(mixed, dim=1))
            columns.append(score * deviation + mean)
    return to_numpy(torch.cat(columns, dim=1))


def _empty_network() -> Any:
    """With room for the weights. The heads have the names that the file gives them."""
    import torch
    from torch import nn
    from transformers import WavLMConfig, WavLMModel

    def head() -> Any:
        layers = nn.Sequential()
        for _ in range(_HIDDEN_LAYERS_OF_A_HEAD):
            layers.extend([nn.Linear(_WIDTH, _WIDTH), nn.LayerNorm(_WIDTH), nn.GELU()])
        return layers.append(nn.Linear(_WIDTH, 1))

    with torch.device("meta"):
        network = nn.Module()
        network.wavlm = WavLMModel(WavLMConfig(mask_time_prob=0))
        network.proj_layer = nn.ModuleDict({axis: head() for axis in AXES})
        network.layer_weights = nn.ParameterDict({a: torch.empty(_LAYERS + 1) for a in AXES})
    return network.to_empty(device="cpu")


def find_audiobox(name: str) -> Checkpoint:
    return find_checkpoint(name, _OPTION, weights=(_WEIGHTS,), settings=(_SETTINGS,))
