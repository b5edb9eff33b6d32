"""Paraformer (Gao et al. 2022) through funasr, which seed-tts-eval uses for Chinese."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.models.asr.recogniser import RATE, Recogniser
from speechgauge.models.batching import Batching
from speechgauge.models.devices import resolve_device
from speechgauge.models.runtime import loading, shared_model
from speechgauge.models.voice.funasr_tools import (
    CONFIG_FILE,
    import_funasr,
    read_config,
    read_funasr_weights,
)
from speechgauge.models.voice.listener import Loaded
from speechgauge.models.weights import fill

PARAFORMER_ZH = "funasr/paraformer-zh"
_CMVN_FILE = "am.mvn"
# What a funasr model has beside its weights and its tokens.json.
PARAFORMER_FILES = (CONFIG_FILE, _CMVN_FILE)

_NETWORKS = ("Paraformer", "BiCifParaformer", "SeacoParaformer")
_SHORTEST_INPUT = RATE // 10


class Paraformer(Recogniser):
    backend = "funasr"
    refused_precisions = dict.fromkeys(("bfloat16", "float16"), "only float32 is checked")

    def model(self) -> Loaded:
        device = resolve_device(self.options["device"])
        return shared_model((self.backend, self.checkpoint.identity), device, self._load)

    def start(self) -> Batching:
        # One at a time, as seed-tts-eval does: padding can add a token at the end.
        return self.batching(self.model().device)

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        return [self._recognise_one(window) for window in windows]

    def _recognise_one(self, window: Samples) -> str:
        from funasr.utils.postprocess_utils import sentence_postprocess

        model = self.model()
        frontend, tokenizer = model.processor
        padded = np.pad(window, (0, max(0, _SHORTEST_INPUT - len(window))))
        # Given the tokenizer, some of these networks would put a space after each character.
        with needs("funasr", "kaldi-native-fbank"):
            found = model.network.inference(
                [padded], key=["clip"], frontend=frontend, device=model.device
            )
        # Where it hears no token, funasr returns nothing at all.
        if not (found and found[0]):
            return ""
        return sentence_postprocess(tokenizer.ids2tokens(found[0][0]["token_int"]))[0]

    def _load(self) -> Loaded:
        folder = self.checkpoint.path
        with loading(self.checkpoint, "asr_model"):
            tables = import_funasr("funasr")
            config = read_config(folder)
            if config.get("model") not in _NETWORKS:
                raise ValueError(f"it is a {config.get('model')}, not {' or '.join(_NETWORKS)}")
            frontend = _frontend(tables, config, folder)
            tokenizer = _tokenizer(tables, config, folder)
            sizes = {"input_size": frontend.output_size(), "vocab_size": len(tokenizer.token_list)}
            network = tables.model_classes[config["model"]](
                **{**config.get("model_conf", {}), **config, **sizes}
            )
            return Loaded(fill(network, read_funasr_weights(folder)), (frontend, tokenizer))


def _frontend(tables: Any, config: dict[str, Any], folder: Path) -> Any:
    # funasr's default dither adds random noise, so a clip's transcript could vary.
    settings = {**config["frontend_conf"], "cmvn_file": _file(folder, _CMVN_FILE), "dither": 0.0}
    frontend = tables.frontend_classes[config["frontend"]](**settings)
    if frontend.fs != RATE:
        raise ValueError(f"it takes {frontend.fs} Hz, not {RATE} Hz")
    return frontend


def _tokenizer(tables: Any, config: dict[str, Any], folder: Path) -> Any:
    return tables.tokenizer_classes[config["tokenizer"]](
        token_list=_file(folder, "tokens.json", "tokens.txt"),
        unk_symbol=config.get("tokenizer_conf", {}).get("unk_symbol", "<unk>"),
    )


def _file(folder: Path, *names: str) -> str:
    for name in names:
        if (folder / name).is_file():
            return str(folder / name)
    raise ValueError(f"it lacks {names[0]}")
