"""Whisper through the openai-whisper package, for matching older papers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.asr.whisper_settings import read_json, require_language, whisper_code
from speechgauge.models.asr.word_times import Timed
from speechgauge.models.batching import Batching
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import require_support, resolve_device
from speechgauge.models.forks import refuse_inherited
from speechgauge.models.runtime import (
    load_pretrained,
    loading,
    shared_model,
)
from speechgauge.models.weights import fill, read_stored

# From transformers' names of weights to OpenAI's, applied in order.
_RENAMES = (
    (".layers.", ".blocks."),
    (".self_attn_layer_norm.", ".attn_ln."),
    (".encoder_attn_layer_norm.", ".cross_attn_ln."),
    (".final_layer_norm.", ".mlp_ln."),
    (".self_attn.", ".attn."),
    (".encoder_attn.", ".cross_attn."),
    (".q_proj.", ".query."),
    (".k_proj.", ".key."),
    (".v_proj.", ".value."),
    (".out_proj.", ".out."),
    (".fc1.", ".mlp.0."),
    (".fc2.", ".mlp.2."),
    ("encoder.layer_norm.", "encoder.ln_post."),
    ("decoder.layer_norm.", "decoder.ln."),
    (".embed_tokens.", ".token_embedding."),
    (".embed_positions.weight", ".positional_embedding"),
)


class OpenAIWhisper(Recogniser):
    """The package's own ``transcribe``, less its fallback to random sampling."""

    backend = "openai-whisper"
    gives_word_times = has_beam_search = True
    refused_precisions = {"bfloat16": "that package has only float32 and float16"}

    def windows(self, samples: Samples) -> list[slice]:
        # The package has its own way through a long clip, which is part of what is matched.
        return [slice(0, len(samples))] if super().windows(samples) else []

    def model(self) -> Any:
        with needs("openai-whisper", "openai-whisper"):
            from whisper.tokenizer import LANGUAGES
        device = resolve_device(self.options["device"])
        # Its sparse tensors cannot be put on Apple's GPU.
        device = "cpu" if device.startswith("mps") else device
        require_support(self.precision, device)
        model = shared_model(
            (self.backend, self.checkpoint.identity),
            device,
            lambda: load_openai_model(self.checkpoint),
        )
        known = list(LANGUAGES)[: model.num_languages] if model.is_multilingual else ["en"]
        require_language(self.checkpoint, self.lang, known=whisper_code(self.lang) in known)
        return model

    def run(self, samples: Samples, **options: Any) -> dict[str, Any]:
        return self.model().transcribe(
            np.array(samples),
            language=whisper_code(self.lang),
            temperature=0,
            beam_size=self.beams if self.beams > 1 else None,
            fp16=self.precision == "float16",
            **options,
        )

    def start(self) -> Batching:
        # The package takes one clip at a time.
        return self.batching(str(self.model().device))

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        return [self.run(window)["text"] for window in windows]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        # The package times words with numba, which would kill this process.
        refuse_inherited("numba", "asr_backend=auto")
        return [
            Timed(word["word"], float(word["start"]), float(word["end"]))
            for segment in self.run(window, word_timestamps=True)["segments"]
            for word in segment.get("words", ())
        ]


def load_openai_model(checkpoint: Checkpoint) -> Any:
    """From one of OpenAI's ``.pt`` files, or from a transformers checkpoint of the same weights."""
    with loading(checkpoint, "asr_model"):
        import torch
        from whisper.model import ModelDimensions, Whisper

        is_file = checkpoint.path.is_file()
        stored = read_stored(checkpoint.path) if is_file else _from_transformers(checkpoint)
        model = fill(Whisper(ModelDimensions(**stored["dims"])), stored["model_state_dict"])
        if heads := read_json(checkpoint, "generation_config.json").get("alignment_heads"):
            # Only word times use them. Without a list, the package takes the later layers' heads.
            chosen = torch.zeros(model.alignment_heads.shape, dtype=torch.bool)
            chosen[tuple(zip(*heads, strict=True))] = True
            model.alignment_heads = chosen.to_sparse()
        return model


def _from_transformers(checkpoint: Checkpoint) -> dict[str, Any]:
    from transformers import WhisperModel

    model = load_pretrained(WhisperModel, checkpoint, "asr_model")
    weights = {}
    for name, tensor in model.state_dict().items():
        for old, new in _RENAMES:
            name = name.replace(old, new)
        weights[name] = tensor
    config = model.config
    dims = {
        "n_mels": config.num_mel_bins,
        "n_vocab": config.vocab_size,
        "n_audio_ctx": config.max_source_positions,
        "n_audio_state": config.d_model,
        "n_audio_head": config.encoder_attention_heads,
        "n_audio_layer": config.encoder_layers,
        "n_text_ctx": config.max_target_positions,
        "n_text_state": config.d_model,
        "n_text_head": config.decoder_attention_heads,
        "n_text_layer": config.decoder_layers,
    }
    return {"dims": dims, "model_state_dict": weights}
