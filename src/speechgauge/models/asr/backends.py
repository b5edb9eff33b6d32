"""Choosing the recogniser that the options ask for."""

import os
import re

from speechgauge.core.errors import OptionError
from speechgauge.core.options.spec import Options
from speechgauge.models.asr.paraformer import PARAFORMER_FILES, PARAFORMER_ZH, Paraformer
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.asr.whisper_ctranslate2 import CTranslate2Whisper
from speechgauge.models.asr.whisper_openai import OpenAIWhisper
from speechgauge.models.asr.whisper_settings import read_json
from speechgauge.models.asr.with_transformers import TransformersCtc, TransformersWhisper
from speechgauge.models.checkpoints import SETTINGS_FILES, WEIGHT_FILES, Checkpoint, find_checkpoint
from speechgauge.models.loaded import resolve_device

DEFAULT_ASR_MODEL = "openai/whisper-large-v3"

_SUITABLE_BACKENDS = {
    "a Whisper checkpoint": ("ctranslate2", "transformers", "openai-whisper"),
    "a CTranslate2 model": ("ctranslate2",),
    "an OpenAI checkpoint file": ("openai-whisper",),
    "a funasr model": ("funasr",),
    "not a Whisper model": ("transformers",),
}


def get_recogniser(options: Options) -> Recogniser:
    default = PARAFORMER_ZH if options["asr_backend"] == "funasr" else DEFAULT_ASR_MODEL
    name = options["asr_model"] or default
    if not os.path.exists(name):  # noqa: PTH110
        name = hub_id(name)
    if name.partition("@")[0] == PARAFORMER_ZH and options["lang"] not in ("zh", "en"):
        raise OptionError(
            f"The model {name} does not know the language {options['lang']!r}. "
            "Set asr_model to one that does."
        )
    checkpoint = find_checkpoint(
        name,
        "asr_model",
        weights=(*WEIGHT_FILES, "model.bin", "model.pt"),
        settings=(*SETTINGS_FILES, *PARAFORMER_FILES),
    )
    layout = _layout(checkpoint)
    suitable = _SUITABLE_BACKENDS[layout]
    backend = options["asr_backend"].replace("faster-whisper", "ctranslate2")
    if backend == "auto":
        on_gpu = resolve_device(options["device"]) != "cpu"
        backend = "transformers" if on_gpu and "transformers" in suitable else suitable[0]
    if backend not in suitable:
        raise OptionError(f"{name} is {layout}: set asr_backend to {' or '.join(suitable)}.")
    if backend == "ctranslate2":
        return CTranslate2Whisper(checkpoint, options)
    if backend == "funasr":
        return Paraformer(checkpoint, options)
    if backend == "openai-whisper":
        return OpenAIWhisper(checkpoint, options)
    if layout == "a Whisper checkpoint":
        return TransformersWhisper(checkpoint, options)
    return TransformersCtc(checkpoint, options)


def hub_id(name: str) -> str:
    """Also takes the short names that openai-whisper and funasr use."""
    if name == "paraformer-zh":
        return PARAFORMER_ZH
    size = {"large-v1": "large", "large": "large-v3", "turbo": "large-v3-turbo"}.get(name, name)
    is_size = re.fullmatch(r"(tiny|base|small|medium)(\.en)?|large(-v[23])?|large-v3-turbo", size)
    return f"openai/whisper-{size}" if is_size else name


def _layout(checkpoint: Checkpoint) -> str:
    if checkpoint.path.is_file():
        return "an OpenAI checkpoint file"
    if (checkpoint.path / "model.bin").is_file():
        return "a CTranslate2 model"
    has = {file.name for file in checkpoint.path.iterdir()}
    if "model.pt" in has and ("config.yaml" in has or "config.json" not in has):
        return "a funasr model"
    is_whisper = read_json(checkpoint, "config.json").get("model_type") == "whisper"
    return "a Whisper checkpoint" if is_whisper else "not a Whisper model"
