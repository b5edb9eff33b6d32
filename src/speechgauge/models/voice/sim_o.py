"""SIM-o's speaker embeddings: WavLM-large (Chen et al. 2022) under an ECAPA-TDNN head."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.models.padding import mean_of, normalised, padded_samples, zeroed
from speechgauge.models.runtime import full_precision, loading
from speechgauge.models.voice.listener import Loaded, to_units
from speechgauge.models.voice.releases import Release, from_fairseq
from speechgauge.models.voice.speech_detection import SpeakerEncoder
from speechgauge.models.wav2vec2 import ready_for_padding, through
from speechgauge.models.weights import fill, read_weights

_FILE = "wavlm_large_finetune.pth"
SIM_O = Release(
    "sim-o",
    _FILE,
    "51f07e3b94d9e0262a6a675ef5a087be3dd09e8c62e9d886827f44f82fe7f94b",
    (
        f"bezzam/wavlm_large_finetune_seed_tts_eval/{_FILE}",
        f"k2-fsa/TTS_eval_models/speaker_similarity/{_FILE}",
    ),
    gigabytes=1.3,
)

_BACKBONE = "feature_extract.model."
_LAYERS, _WIDTH = 24, 1024
_CHANNELS, _GROUPS, _BOTTLENECK = 512, 8, 128
# The head's blocks, each with its dilation.
_BLOCKS = {"layer2": 2, "layer3": 3, "layer4": 4}


class SimO(SpeakerEncoder):
    kind = "sim-o"
    megabytes_a_second = 31

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            weights = from_fairseq(read_weights(self.checkpoint.path), _BACKBONE, "wavlm.")
            network = fill(_empty_network(), weights)
            ready_for_padding(network.wavlm)
        return Loaded(network)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        return to_units(embed(model.network, *padded_samples(windows, model.device)))


def is_sim_o(weights: Mapping[str, Any]) -> bool:
    return any(name.startswith(_BACKBONE) for name in weights)


def embed(network: Any, samples: Any, mask: Any) -> Any:
    """A row for each window of 16 kHz samples."""
    samples = normalised(samples, mask)
    output, mask = through(network.wavlm, samples, mask, output_hidden_states=True)
    # Releases of transformers differ on whether the last of hidden_states has been normalised.
    states = [*output.hidden_states[:_LAYERS], output.last_hidden_state]
    # The head takes a variance as a difference of squares, which a lower precision would ruin.
    with full_precision():
        shares = network.feature_weight.softmax(dim=0)
        mixed = sum(share * state.float() for share, state in zip(shares, states, strict=True))
        return _through_head(network, normalised(mixed, mask).mT, mask)


def _through_head(network: Any, frames: Any, mask: Any) -> Any:
    """Here time is the last axis."""
    import torch

    frames = _through_unit(network.layer1.conv, network.layer1.bn, frames, mask)
    outputs = []
    for name in _BLOCKS:
        frames = frames + _through_block(getattr(network, name), frames, mask)
        outputs.append(frames)
    frames = network.conv(torch.cat(outputs, dim=1)).relu()

    attention = network.pooling.linear2(network.pooling.linear1(frames).tanh())
    attention = attention.masked_fill(~mask[:, None], -torch.inf).softmax(dim=2)
    mean = (attention * frames).sum(dim=2)
    variance = (attention * frames.square()).sum(dim=2) - mean.square()
    statistics = torch.cat([mean, variance.clamp(min=1e-9).sqrt()], dim=1)
    return network.linear(network.bn(statistics))


def _through_unit(conv: Any, norm: Any, frames: Any, mask: Any) -> Any:
    """The next convolution looks past a window's end, where one that is alone has zeros."""
    return zeroed(norm(conv(frames).relu()).mT, mask).mT


def _through_block(block: Any, frames: Any, mask: Any) -> Any:
    import torch

    first, chain, last = block.Conv1dReluBn1, block.Res2Conv1dReluBn, block.Conv1dReluBn2
    groups = list(_through_unit(first.conv, first.bn, frames, mask).chunk(_GROUPS, dim=1))
    for at, (conv, norm) in enumerate(zip(chain.convs, chain.bns, strict=True)):
        given = groups[at] + groups[at - 1] if at else groups[at]
        groups[at] = _through_unit(conv, norm, given, mask)
    frames = _through_unit(last.conv, last.bn, torch.cat(groups, dim=1), mask)
    gates = block.SE_Connect.linear2(block.SE_Connect.linear1(mean_of(frames.mT, mask)).relu())
    return frames * gates.sigmoid()[:, :, None]


def _empty_network() -> Any:
    """With room for the weights. The head's parts have the names that the file gives them."""
    import torch
    from torch import nn
    from transformers import WavLMConfig, WavLMModel

    def parts(**named: Any) -> Any:
        return nn.ModuleDict(named)

    def unit(inputs: int, kernel: int) -> Any:
        conv = nn.Conv1d(inputs, _CHANNELS, kernel, padding="same")
        return parts(conv=conv, bn=nn.BatchNorm1d(_CHANNELS))

    def block(dilation: int) -> Any:
        width, links = _CHANNELS // _GROUPS, range(_GROUPS - 1)
        convs = [nn.Conv1d(width, width, 3, dilation=dilation, padding="same") for _ in links]
        norms = [nn.BatchNorm1d(width) for _ in links]
        return parts(
            Conv1dReluBn1=unit(_CHANNELS, 1),
            Res2Conv1dReluBn=parts(convs=nn.ModuleList(convs), bns=nn.ModuleList(norms)),
            Conv1dReluBn2=unit(_CHANNELS, 1),
            SE_Connect=parts(
                linear1=nn.Linear(_CHANNELS, _BOTTLENECK), linear2=nn.Linear(_BOTTLENECK, _CHANNELS)
            ),
        )

    config = WavLMConfig(
        hidden_size=_WIDTH,
        num_hidden_layers=_LAYERS,
        num_attention_heads=16,
        intermediate_size=4 * _WIDTH,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
        mask_time_prob=0,
    )
    joined = len(_BLOCKS) * _CHANNELS
    with torch.device("meta"):
        network = parts(
            wavlm=WavLMModel(config),
            layer1=unit(_WIDTH, 5),
            **{name: block(dilation) for name, dilation in _BLOCKS.items()},
            conv=nn.Conv1d(joined, joined, 1),
            pooling=parts(
                linear1=nn.Conv1d(joined, _BOTTLENECK, 1), linear2=nn.Conv1d(_BOTTLENECK, joined, 1)
            ),
            bn=nn.BatchNorm1d(2 * joined),
            linear=nn.Linear(2 * joined, 256),
        )
        network.feature_weight = nn.Parameter(torch.empty(_LAYERS + 1))
    return network.to_empty(device="cpu")
