"""The strong learner of UTMOS22 (Saeki et al. 2022), on transformers' wav2vec2."""

import http.client
import re
import shutil
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.core.files import cache_root, temporary_sibling
from speechgauge.models.checkpoints import Checkpoint, file_digest, find_checkpoint, unavailable
from speechgauge.models.torch_tools import loading
from speechgauge.models.voice.listener import Listener, Loaded
from speechgauge.models.voice.weights import fill, read_weights

RELEASE_FILE = "utmos22_strong_step7459_v1.pt"
RELEASE_URL = f"https://github.com/tarepan/SpeechMOS/releases/download/v1.0.0/{RELEASE_FILE}"
RELEASE_SHA256 = "38aa51ab79e2a4e09a1449758a4b37e9cbb2e8235a49662a732d33a9ba1e9bff"

_OPTION = "utmos_model"
# From fairseq's names, which the release keeps, to those of transformers.
_RENAMES = (
    (r"(conv_layers\.\d)\.0\.", r"\1.conv."),
    (r"(conv_layers\.0)\.2\.", r"\1.layer_norm."),
    (r"^wav2vec2\.layer_norm\.", "wav2vec2.feature_projection.layer_norm."),
    (r"post_extract_proj", "feature_projection.projection"),
    (r"pos_conv\.0\.", "pos_conv_embed.conv."),
    (r"weight_g$", "parametrizations.weight.original0"),
    (r"weight_v$", "parametrizations.weight.original1"),
    (r"self_attn_layer_norm", "layer_norm"),
    (r"self_attn\.", "attention."),
    (r"fc1", "feed_forward.intermediate_dense"),
    (r"fc2", "feed_forward.output_dense"),
)


class UtmosStrong(Listener):
    kind = "utmos"
    option = _OPTION

    def load(self) -> Loaded:
        with loading(self.checkpoint, self.option):
            from torch.nn.utils.parametrize import remove_parametrizations

            network = fill(empty_network(), renamed(read_weights(self.checkpoint.path)))
            # Otherwise five million weights are normalised again for each clip.
            remove_parametrizations(network.wav2vec2.encoder.pos_conv_embed.conv, "weight")
        return Loaded(network)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        return [opinion(model.network, model.tensor(windows[0])[None]).cpu().numpy()]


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


def opinion(network: Any, samples: Any) -> Any:
    """The score of each row of raw 16 kHz samples."""
    import torch

    frames = network.wav2vec2(samples).last_hidden_state
    rater = torch.cat([network.domain_emb, network.judge_emb], dim=1)
    states, _ = network.blstm(torch.cat([frames, rater.expand(*frames.shape[:2], -1)], dim=2))
    return network.projection(states).mean(dim=(1, 2)) * 2 + 3


def renamed(weights: Mapping[str, Any]) -> dict[str, Any]:
    def new_name(name: str) -> str:
        for old, new in _RENAMES:
            name = re.sub(old, new, name)
        return name

    return {new_name(name): tensor for name, tensor in weights.items()}


def find_utmos(name: str | None) -> Checkpoint:
    """One file of weights. The release has one identity, wherever it came from."""
    if name is None:
        checkpoint = Checkpoint(_release(), "")
    else:
        found = find_checkpoint(name, _OPTION, weights=(RELEASE_FILE, "*.pt"), settings=())
        checkpoint = Checkpoint(_only_file(found.path, name), found.identity)
    if file_digest(checkpoint.path) == RELEASE_SHA256:
        return Checkpoint(checkpoint.path, f"utmos22_strong@{RELEASE_SHA256[:12]}")
    return checkpoint


def _only_file(path: Path, name: str) -> Path:
    if path.is_file():
        return path
    files = list(path.glob(RELEASE_FILE)) or list(path.glob("*.pt"))
    if len(files) > 1:
        raise unavailable(name, _OPTION, "it has several .pt files, so name one of them")
    return files[0]


def _release() -> Path:
    path = cache_root() / "models" / RELEASE_FILE
    if path.is_file() and file_digest(path) == RELEASE_SHA256:
        return path
    temporary = temporary_sibling(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                urllib.request.urlopen(RELEASE_URL, timeout=60) as response,
                temporary.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
            if file_digest(temporary) != RELEASE_SHA256:
                raise unavailable(RELEASE_URL, _OPTION, "the download has the wrong SHA-256")
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except (OSError, http.client.HTTPException) as error:
        raise unavailable(RELEASE_URL, _OPTION, error) from error
    return path
