"""Whisper and CTC models on transformers: the way for a GPU."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.options.spec import Options
from speechgauge.models.asr.recogniser import RATE, Recogniser, batched
from speechgauge.models.asr.whisper_settings import read_json, read_settings
from speechgauge.models.asr.word_times import (
    WHISPER_FRAMES_A_SECOND,
    WHISPER_SMOOTHING,
    Timed,
    attention_path,
    whisper_pieces,
)
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.loaded import resolve_device, shared_model
from speechgauge.models.torch_tools import in_batches, load_pretrained, loading

_BATCH_SIZE = 8
# Convolutional front ends need about 25 ms of audio to give one frame.
_SHORTEST_CTC_INPUT = RATE // 10


class _OnTransformers(Recogniser):
    backend = "transformers"
    gives_word_times = True
    model_class: str

    def model(self) -> Any:
        with needs("speech", "torch", "transformers"):
            import transformers
        return shared_model(
            (self.backend, self.checkpoint.identity),
            resolve_device(self.options["device"]),
            lambda: load_pretrained(
                getattr(transformers, self.model_class),
                self.checkpoint,
                "asr_model",
                unused=["masked_spec_embed"],
            ),
        )

    @cached_property
    def processor(self) -> Any:
        with loading(self.checkpoint, "asr_model"):
            from transformers import AutoProcessor

            return AutoProcessor.from_pretrained(self.checkpoint.path, trust_remote_code=False)


class TransformersWhisper(_OnTransformers):
    model_class = "WhisperForConditionalGeneration"

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        super().__init__(checkpoint, options)
        self.settings = read_settings(checkpoint, self.lang)

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        size = self.options["batch_size"] or _BATCH_SIZE
        self.model()
        return [
            text
            for batch in batched(windows, size)
            for text in in_batches(self._recognise_batch, batch, size)
        ]

    def features(self, windows: Sequence[Samples]) -> Any:
        extracted = self.processor.feature_extractor(
            [np.array(window) for window in windows], sampling_rate=RATE, return_tensors="pt"
        )
        return extracted.input_features.to(self.model().device)

    def generate(self, features: Any) -> list[list[int]]:
        """The text tokens of plain greedy decoding, whatever the checkpoint's own defaults."""
        import torch
        from transformers import GenerationConfig, GenerationMixin

        tokenizer = self.processor.tokenizer
        prompt = tokenizer.convert_tokens_to_ids(self.settings.prompt())
        end = tokenizer.convert_tokens_to_ids("<|endoftext|>")
        model = self.model()
        model.generation_config = GenerationConfig(
            do_sample=False,
            num_beams=1,
            max_length=self.settings.positions,
            suppress_tokens=self.settings.suppress or None,
            begin_suppress_tokens=self.settings.suppress_first or None,
            decoder_start_token_id=prompt[0],
            eos_token_id=end,
            pad_token_id=end,
        )
        # Whisper's own generate() decodes a window again if the model writes timestamps.
        sequences = GenerationMixin.generate(
            model,
            input_features=features,
            attention_mask=torch.ones_like(features[:, 0], dtype=torch.long),
            decoder_input_ids=torch.tensor([prompt] * len(features), device=model.device),
        )
        return [[token for token in ids if token < end] for ids in sequences.tolist()]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        self.model()
        return in_batches(lambda batch: [self._timed_pieces(batch[0])], [window], 1)[0]

    def _timed_pieces(self, window: Samples) -> list[Timed]:
        tokenizer = self.processor.tokenizer
        features = self.features([window])
        prompt = tokenizer.convert_tokens_to_ids(self.settings.prompt())
        tokens = self.generate(features)[0][: self.settings.positions - len(prompt) - 1]
        if not tokens:
            return []
        frames = max(len(window) * WHISPER_FRAMES_A_SECOND // RATE, WHISPER_SMOOTHING)
        attention = self._attention(features, prompt + tokens)
        # A position attends to the sound of the token that it predicts, which is the next one.
        path = attention_path(attention[:, len(prompt) - 1 :, :frames])
        return whisper_pieces(tokens, path, tokenizer.backend_tokenizer.decode)

    def _attention(self, features: Any, tokens: list[int]) -> Any:
        """The cross-attention of the heads that follow the speech."""
        import torch

        model = self.model()
        encoded = model.model.encoder(features).last_hidden_state
        usual = model.config._attn_implementation
        # The quicker implementations do not return their weights.
        model.set_attn_implementation("eager")
        try:
            layers = model.model.decoder(
                input_ids=torch.tensor([tokens], device=model.device),
                encoder_hidden_states=encoded,
                output_attentions=True,
                use_cache=False,
            ).cross_attentions
        finally:
            model.set_attn_implementation(usual)
        heads = read_json(self.checkpoint, "generation_config.json").get("alignment_heads") or [
            (layer, head)
            for layer in range(len(layers) // 2, len(layers))
            for head in range(layers[layer].shape[1])
        ]
        return torch.stack([layers[layer][0, head] for layer, head in heads]).float().cpu().numpy()

    def _recognise_batch(self, windows: Sequence[Samples]) -> list[str]:
        decoder = self.processor.tokenizer.backend_tokenizer
        return [decoder.decode(ids) for ids in self.generate(self.features(windows))]


class TransformersCtc(_OnTransformers):
    model_class = "AutoModelForCTC"

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        self.model()
        # One at a time, as padding changes what wav2vec2 hears.
        return [in_batches(self._recognise_one, [window], 1)[0] for window in windows]

    def frame_tokens(self, window: Samples) -> list[int]:
        model = self.model()
        padded = np.pad(window, (0, max(0, _SHORTEST_CTC_INPUT - len(window))))
        inputs = self.processor.feature_extractor(padded, sampling_rate=RATE, return_tensors="pt")
        return model(**inputs.to(model.device)).logits[0].argmax(dim=-1).tolist()

    def timed_pieces(self, window: Samples) -> list[Timed]:
        self.model()
        [frames] = in_batches(lambda batch: [self.frame_tokens(batch[0])], [window], 1)
        tokenizer = self.processor.tokenizer
        unspoken = {tokenizer.pad_token, tokenizer.bos_token, tokenizer.eos_token}
        space = getattr(tokenizer, "word_delimiter_token", None) or "▁"
        step = len(window) / RATE / len(frames)
        pieces = []
        end = 0
        for token, run in groupby(tokenizer.convert_ids_to_tokens(frames)):
            start, end = end, end + len(list(run))
            if token not in unspoken:
                text = "\ufffd" if token == tokenizer.unk_token else token.replace(space, " ")
                pieces.append(Timed(text, start * step, end * step))
        return pieces

    def _recognise_one(self, windows: Sequence[Samples]) -> list[str]:
        tokenizer = self.processor.tokenizer
        text = tokenizer.decode(self.frame_tokens(windows[0]))
        # Removed afterwards: the blank, also a special token, must first part repeated letters.
        for marker in (tokenizer.bos_token, tokenizer.eos_token):
            text = text.replace(marker or "", "")
        return [text.replace(tokenizer.unk_token, "\ufffd") if tokenizer.unk_token else text]
