"""The strong learner of UTMOS22 (Saeki et al. 2022), on transformers' wav2vec2."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.models.checkpoints import Checkpoint, find_checkpoint, unavailable
from speechgauge.models.padding import backwards, mean_of, padded_samples
from speechgauge.models.runtime import full_precision, loading
from speechgauge.models.voice.listener import Listener, Loaded, to_numpy
from speechgauge.models.voice.releases import Release, from_fairseq
from speechgauge.models.wav2vec2 import ready_for_padding, through
from speechgauge.models.weights import fill, read_weights

RELEASE_FILE = "utmos22_strong_step7459_v1.pt"
RELEASE = Release(
    "utmos22_strong",
    RELEASE_FILE,
    "38aa51ab79e2a4e09a1449758a4b37e9cbb2e8235a49662a732d33a9ba1e9bff",
    (
        f"https://github.com/tarepan/SpeechMOS/releases/download/v1.0.0/{RELEASE_FILE}",
        f"k2-fsa/TTS_eval_models/mos/{RELEASE_FILE}",
    ),
    gigabytes=0.4,
)

_OPTION = "utmos_model"


class UtmosStrong(Listener):
    kind = "utmos"
    option = _OPTION
    megabytes_a_second = 14

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            from torch.nn.utils.parametrize import remove_parametrizations

            network = fill(empty_network(), renamed(read_weights(self.checkpoint.path)))
            # Otherwise five million weights are normalised again for each clip.
            remove_parametrizations(network.wav2vec2.encoder.pos_conv_embed.conv, "weight")
            ready_for_padding(network.wav2vec2)
            network.forth, network.back = (_one_way(network.blstm, own) for own in ("", "_reverse"))
            del network.blstm
        return Loaded(network)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        return list(to_numpy(_opinions(model.network, *padded_samples(windows, model.device))))


def empty_network() -> Any:
    """With room for the weights, and no time spent on drawing random ones."""
    import torch
    from torch import nn
    from transformers import Wav2Vec2Config, Wav2Vec2Model

    with torch.device("meta"):
        network = nn.Module()
        network.wav2vec2 = Wav2Vec2Model(Wav2Vec2Config(mask_time_prob=0))
        network.domain_emb = nn.Parameter(torch.empty(1, 128))
        network.judge_emb = nn.Parameter(torch.empty(1, 128))
        network.blstm = nn.LSTM(1024, 512, batch_first=True, bidirectional=True)
        network.projection = nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 1))
    return network.to_empty(device="cpu")


def _opinions(network: Any, samples: Any, mask: Any) -> Any:
    """Of raw 16 kHz samples: a row for each window, which holds its score."""
    import torch

    output, mask = through(network.wav2vec2, samples, mask)
    frames = output.last_hidden_state.float()
    rater = torch.cat([network.domain_emb, network.judge_emb], dim=1).expand(*frames.shape[:2], -1)
    # bfloat16 would round a score to steps of about 0.01.
    with full_precision():
        frames = torch.cat([frames, rater], dim=2)
        forth, _ = network.forth(frames)
        back, _ = network.back(backwards(frames, mask))
        states = torch.cat([forth, backwards(back, mask)], dim=2)
        return mean_of(network.projection(states), mask) * 2 + 3


def _one_way(blstm: Any, suffix: str) -> Any:
    """One direction as an LSTM of its own. Packing a batch is several times slower on a CPU."""
    from torch import nn

    lstm = nn.LSTM(blstm.input_size, blstm.hidden_size, batch_first=True)
    lstm.load_state_dict({name: blstm.state_dict()[name + suffix] for name in lstm.state_dict()})
    return lstm.eval()


def renamed(weights: Mapping[str, Any]) -> dict[str, Any]:
    return from_fairseq(weights, "wav2vec2.", "wav2vec2.")


def find_utmos(name: str | None) -> Checkpoint:
    if name is None or name == RELEASE.name:
        return RELEASE.fetch(_OPTION)
    found = find_checkpoint(name, _OPTION, weights=(RELEASE_FILE, "*.pt"), settings=())
    return RELEASE.recognised(Checkpoint(_only_file(found.path, name), found.identity))


def _only_file(path: Path, name: str) -> Path:
    if path.is_file():
        return path
    files = list(path.glob(RELEASE_FILE)) or list(path.glob("*.pt"))
    if len(files) > 1:
        raise unavailable(name, _OPTION, "it has several .pt files, so name one of them")
    return files[0]
