"""Whisper, Qwen3-ASR and CTC models on transformers: the way for a GPU, and for bfloat16."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import MissingDependencyError, needs
from speechgauge.core.options import Options
from speechgauge.core.progress import current_step
from speechgauge.models.asr.recogniser import RATE, WINDOW_SECONDS, Recogniser
from speechgauge.models.asr.whisper_settings import read_json, read_settings, require_language
from speechgauge.models.asr.word_times import (
    WHISPER_FRAMES_A_SECOND,
    WHISPER_SMOOTHING,
    Timed,
    attention_path,
    whisper_pieces,
)
from speechgauge.models.batching import Batching, by_memory
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import resolve_device
from speechgauge.models.features import mel_power
from speechgauge.models.padding import padded_samples
from speechgauge.models.runtime import (
    load_pretrained,
    loading,
    shared_model,
)
from speechgauge.models.wav2vec2 import extracted, ready_for_padding, takes_padding, through
from speechgauge.text.languages import in_another_script, language_code

# As the Open TTS Leaderboard has it, which is enough for any 30 s of speech.
_QWEN_TOKENS = 256
_QWEN_BATCH_SIZE, _QWEN_HOP = 8, 160
# Convolutional front ends need about 25 ms of audio to give one frame.
_SHORTEST_CTC_INPUT = RATE // 10
_CTC_MEGABYTES_A_SECOND = 21


class _OnTransformers(Recogniser):
    backend = "transformers"
    gives_word_times = True
    model_class: str

    def model(self) -> Any:
        return shared_model(
            (self.backend, self.checkpoint.identity, self.precision),
            resolve_device(self.options["device"]),
            self.load,
        )

    def load(self) -> Any:
        with needs("speech", "torch", "transformers"):
            import transformers
        model_class, unused = getattr(transformers, self.model_class), ["masked_spec_embed"]
        return load_pretrained(
            model_class, self.checkpoint, "asr_model", unused=unused, precision=self.precision
        )

    @cached_property
    def processor(self) -> Any:
        with loading(self.checkpoint, "asr_model"):
            from transformers import AutoProcessor

            return AutoProcessor.from_pretrained(self.checkpoint.path, trust_remote_code=False)


class TransformersWhisper(_OnTransformers):
    model_class = "WhisperForConditionalGeneration"
    has_beam_search = True

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        super().__init__(checkpoint, options)
        self.settings = read_settings(checkpoint, self.lang)

    @cached_property
    def decode(self) -> Callable[[list[int]], str]:
        """Under transformers 4, the processor's own tokenizer is a slow one."""
        with loading(self.checkpoint, "asr_model"):
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(self.checkpoint.path, trust_remote_code=False)
            return tokenizer.backend_tokenizer.decode

    def start(self) -> Batching:
        device, shape = resolve_device(self.options["device"]), self.settings.size
        shape.announce_long_job(self.checkpoint.label, device)
        self.model()
        most = shape.windows_at_once(device, self.precision, self.beams)
        batching = self.batching(device, most=most, padded_to=WINDOW_SECONDS * RATE)
        return batching.as_asked(self.options["batch_size"])

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        return [self.decode(ids) for ids in self.generate(self.encode(windows))]

    def features(self, windows: Sequence[Samples], device: Any) -> Any:
        """What the feature extractor makes of each window, made on the device."""
        from torch.nn.functional import pad

        extractor = self.processor.feature_extractor
        # Apple's GPU has a Fourier transform only from macOS 14.
        samples, _ = padded_samples(windows, "cpu" if str(device).startswith("mps") else device)
        samples = pad(samples, (0, extractor.n_samples - samples.shape[1]))
        power = mel_power(samples, extractor.mel_filters, extractor.n_fft, extractor.hop_length)
        level = power[:, :-1].mT.clamp(min=1e-10).log10()
        return (level.maximum(level.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4

    def encode(self, windows: Sequence[Samples]) -> Any:
        import torch

        model, states = self.model(), []
        # On a CPU, a batch's attention scores overflow the processor's cache, for no gain.
        parts = [[window] for window in windows] if model.device.type == "cpu" else [windows]
        for part in parts:
            states.append(
                model.model.encoder(
                    self.features(part, model.device).to(model.device, model.dtype)
                )[0]
            )
            current_step().did(1 / len(parts))
        return torch.cat(states)

    def generate(self, encoded: Any) -> list[list[int]]:
        """The text tokens of plain greedy or beam search, whatever the checkpoint's defaults."""
        import torch
        from transformers import GenerationConfig, GenerationMixin
        from transformers.modeling_outputs import BaseModelOutput

        tokenizer = self.processor.tokenizer
        prompt = tokenizer.convert_tokens_to_ids(self.settings.prompt())
        end = tokenizer.convert_tokens_to_ids("<|endoftext|>")
        model = self.model()
        model.generation_config = GenerationConfig(
            do_sample=False,
            num_beams=self.beams,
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
            encoder_outputs=BaseModelOutput(last_hidden_state=encoded),
            decoder_input_ids=torch.tensor([prompt] * len(encoded), device=model.device),
            # Whisper masks nothing, but transformers warns unless it is told so.
            attention_mask=torch.ones(encoded.shape[:2], dtype=torch.long, device=model.device),
            # Under ZeRO-3 it would wait for the other processes, which have other clips.
            synced_gpus=False,
        )
        return [[token for token in ids if token < end] for ids in sequences.tolist()]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        tokenizer = self.processor.tokenizer
        encoded = self.encode([window])
        prompt = tokenizer.convert_tokens_to_ids(self.settings.prompt())
        tokens = self.generate(encoded)[0][: self.settings.positions - len(prompt) - 1]
        if not tokens:
            return []
        frames = max(len(window) * WHISPER_FRAMES_A_SECOND // RATE, WHISPER_SMOOTHING)
        attention = self._attention(encoded, prompt + tokens)
        # A position attends to the sound of the token that it predicts, which is the next one.
        path = attention_path(attention[:, len(prompt) - 1 :, :frames])
        return whisper_pieces(tokens, path, self.decode)

    def _attention(self, encoded: Any, tokens: list[int]) -> Any:
        """The cross-attention of the heads that follow the speech."""
        import torch

        model = self.model()
        with ExitStack() as stack:
            # The quicker implementations give no weights. Before 4.54, they fall back themselves.
            if hasattr(model, "set_attn_implementation"):
                stack.callback(model.set_attn_implementation, model.config._attn_implementation)
                model.set_attn_implementation("eager")
            layers = model.model.decoder(
                input_ids=torch.tensor([tokens], device=model.device),
                encoder_hidden_states=encoded,
                output_attentions=True,
                use_cache=False,
            ).cross_attentions
        heads = read_json(self.checkpoint, "generation_config.json").get("alignment_heads") or [
            (layer, head)
            for layer in range(len(layers) // 2, len(layers))
            for head in range(layers[layer].shape[1])
        ]
        return torch.stack([layers[layer][0, head] for layer, head in heads]).float().cpu().numpy()


class TransformersQwen(_OnTransformers):
    model_class = "Qwen3ASRForConditionalGeneration"
    gives_word_times = False
    has_beam_search = True

    def start(self) -> Batching:
        try:
            from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME
        except ImportError as error:
            raise MissingDependencyError(
                "Qwen3-ASR needs a later transformers: `pip install 'transformers>=5.15'`."
            ) from error
        require_language(self.checkpoint, self.lang, known=self.lang in LANGUAGE_CODE_TO_NAME)
        self.model()
        batching = self.batching(resolve_device(self.options["device"]), most=_QWEN_BATCH_SIZE)
        return batching.as_asked(self.options["batch_size"])

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        model = self.model()
        # Whole frames that end in silence: else a batch's padding would change a clip's last ones.
        clips = [np.pad(w, (0, 2 * _QWEN_HOP + -len(w) % _QWEN_HOP)) for w in windows]
        inputs = self.processor.apply_transcription_request(clips, language=self.lang)
        # The convolutions look past a clip's end, where a clip that is alone has zeros.
        inputs["input_features"] *= inputs["input_features_mask"][:, None]
        sequences = model.generate(
            **inputs.to(model.device, model.dtype),
            max_new_tokens=_QWEN_TOKENS,
            do_sample=False,
            num_beams=self.beams,
            synced_gpus=False,
        )
        written = sequences[:, inputs["input_ids"].shape[1] :]
        return list(self.processor.decode(written, return_format="transcription_only"))


class TransformersCtc(_OnTransformers):
    model_class = "AutoModelForCTC"

    def __init__(self, checkpoint: Checkpoint, options: Options) -> None:
        """It cannot be told the language, so its vocabulary must be able to write it."""
        super().__init__(checkpoint, options)
        vocabulary = read_json(checkpoint, "vocab.json")
        # MMS has a vocabulary for each language, and runs with the one that it was saved with.
        target = read_json(checkpoint, "tokenizer_config.json").get("target_lang")
        if target and len(vocabulary) > 1 and isinstance(vocabulary.get(target), dict):
            known = language_code(target.partition("-")[0]) == self.lang
        else:
            letters = [token for token in vocabulary if token.isalpha()]
            known = not letters or len(in_another_script(letters, self.lang)) < len(letters)
        require_language(checkpoint, self.lang, known=known)

    def load(self) -> Any:
        model = super().load()
        return ready_for_padding(model) if takes_padding(model.config) else model

    def start(self) -> Batching:
        batching = self.batching(resolve_device(self.options["device"]))
        if not takes_padding(self.model().config):
            return batching
        batching = by_memory(batching, RATE, _CTC_MEGABYTES_A_SECOND)
        return batching.as_asked(self.options["batch_size"])

    def recognise(self, windows: Sequence[Samples]) -> list[str]:
        return [self._text_of(frames) for frames in self.frame_tokens(windows)]

    def frame_tokens(self, windows: Sequence[Samples]) -> list[list[int]]:
        model, extractor = self.model(), self.processor.feature_extractor
        windows = [np.pad(own, (0, max(0, _SHORTEST_CTC_INPUT - len(own)))) for own in windows]
        if not takes_padding(model.config):
            inputs = extractor(*windows, sampling_rate=RATE, return_tensors="pt")
            return model(**inputs.to(model.device, model.dtype)).logits.argmax(dim=-1).tolist()
        output, mask = through(model, *extracted(extractor, windows, model.device))
        tokens, lengths = output.logits.argmax(dim=-1).tolist(), mask.sum(dim=1).tolist()
        return [own[:length] for own, length in zip(tokens, lengths, strict=True)]

    def timed_pieces(self, window: Samples) -> list[Timed]:
        [frames] = self.frame_tokens([window])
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

    def _text_of(self, frames: list[int]) -> str:
        tokenizer = self.processor.tokenizer
        text = tokenizer.decode(frames)
        # Removed afterwards: the blank, also a special token, must first part repeated letters.
        for marker in (tokenizer.bos_token, tokenizer.eos_token):
            text = text.replace(marker or "", "")
        return text.replace(tokenizer.unk_token, "\ufffd") if tokenizer.unk_token else text
