"""Whisper through the openai-whisper package, for matching older papers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.asr.whisper_settings import read_json, require_language, whisper_code
from speechgauge.models.asr.word_times import Timed
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.loaded import resolve_device, shared_model
from speechgauge.models.torch_tools import in_batches, load_pretrained, loading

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
    gives_word_times = True

    def windows(self, samples: Samples) -> list[slice]:
        # The package has its own way through a long clip, which is part of what is matched.
        return [slice(0, len(samples))] if super().windows(samples) else []

    def model(self) -> Any:
        with needs("openai-whisper", "openai-whisper"):
            from whisper.tokenizer import LANGUAGES
        model = shared_model(
            (self.backend, self.checkpoint.identity),
            resolve_device(self.options["device"]),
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
            fp16=False,
            **options,
        )

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        def text(batch: Sequence[Samples]) -> list[str]:
            return [self.run(batch[0])["text"]]

        self.model()
        return [in_batches(text, [window], 1)[0] for window in windows]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        def segments(batch: Sequence[Samples]) -> list[Any]:
            return [self.run(batch[0], word_timestamps=True)["segments"]]

        self.model()
        return [
            Timed(word["word"], float(word["start"]), float(word["end"]))
            for segment in in_batches(segments, [window], 1)[0]
            for word in segment.get("words", ())
        ]


def load_openai_model(checkpoint: Checkpoint) -> Any:
    """From one of OpenAI's ``.pt`` files, or from a transformers checkpoint of the same weights."""
    with loading(checkpoint, "asr_model"):
        import torch
        from whisper.model import ModelDimensions, Whisper

        if checkpoint.path.is_file():
            stored = torch.load(checkpoint.path, map_location="cpu", weights_only=True)
        else:
            stored = _from_transformers(checkpoint)
        model = Whisper(ModelDimensions(**stored["dims"]))
        model.load_state_dict(stored["model_state_dict"])
        if heads := read_json(checkpoint, "generation_config.json").get("alignment_heads"):
            # Only word times use them. Without a list, the package takes the later layers' heads.
            chosen = torch.zeros(model.alignment_heads.shape, dtype=torch.bool)
            chosen[tuple(zip(*heads, strict=True))] = True
            model.alignment_heads = chosen.to_sparse()
        return model.eval()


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
