"""Whisper, Qwen3-ASR and CTC models on transformers: the way for a GPU, and for bfloat16."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import MissingDependencyError, needs
from speechgauge.core.options import Options
from speechgauge.models.asr.recogniser import RATE, Recogniser, batched
from speechgauge.models.asr.whisper_settings import read_json, read_settings, require_language
from speechgauge.models.asr.word_times import (
    WHISPER_FRAMES_A_SECOND,
    WHISPER_SMOOTHING,
    Timed,
    attention_path,
    whisper_pieces,
)
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import resolve_device
from speechgauge.models.runtime import (
    in_batches,
    load_pretrained,
    loading,
    run_alone,
    shared_model,
)
from speechgauge.text.languages import in_another_script, language_code

# As the Open TTS Leaderboard has it, which is enough for any 30 s of speech.
_QWEN_TOKENS = 256
_QWEN_BATCH_SIZE, _QWEN_HOP = 8, 160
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
            (self.backend, self.checkpoint.identity, self.precision),
            resolve_device(self.options["device"]),
            lambda: load_pretrained(
                getattr(transformers, self.model_class),
                self.checkpoint,
                "asr_model",
                unused=["masked_spec_embed"],
                precision=self.precision,
            ),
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

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        device, shape = resolve_device(self.options["device"]), self.settings.size
        shape.announce_long_job(self.checkpoint.label, device)
        self.model()
        size = self.options["batch_size"] or shape.windows_at_once(
            device, self.precision, self.beams
        )
        return [
            text
            for batch in batched(windows, size)
            for text in in_batches(self._recognise_batch, batch, size)
        ]

    def encode(self, windows: Sequence[Samples]) -> Any:
        import torch

        model, states = self.model(), []
        on_gpu = model.device.type != "cpu"
        # On a CPU, a batch's attention scores overflow the processor's cache, for no gain.
        for batch in batched(windows, len(windows) if on_gpu else 1):
            features = self.processor.feature_extractor(
                [np.array(window) for window in batch],
                sampling_rate=RATE,
                return_tensors="pt",
                device=str(model.device) if model.device.type == "cuda" else "cpu",
            ).input_features
            states.append(model.model.encoder(features.to(model.device, model.dtype))[0])
            for _ in batch:
                self.heard_window()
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
        self.model()
        return run_alone(self._timed_pieces, window)

    def _timed_pieces(self, window: Samples) -> list[Timed]:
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

    def _recognise_batch(self, windows: Sequence[Samples]) -> list[str]:
        return [self.decode(ids) for ids in self.generate(self.encode(windows))]


class TransformersQwen(_OnTransformers):
    model_class = "Qwen3ASRForConditionalGeneration"
    gives_word_times = False
    has_beam_search = True

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        try:
            from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME
        except ImportError as error:
            raise MissingDependencyError(
                "Qwen3-ASR needs a later transformers: `pip install 'transformers>=5.15'`."
            ) from error
        require_language(self.checkpoint, self.lang, known=self.lang in LANGUAGE_CODE_TO_NAME)
        self.model()
        size = self.options["batch_size"] or _QWEN_BATCH_SIZE
        batches = batched(windows, size)
        return [text for b in batches for text in in_batches(self._recognise_batch, b, size)]

    def _recognise_batch(self, windows: Sequence[Samples]) -> list[str]:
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
        for _ in windows:
            self.heard_window()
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

    def recognise(self, windows: Iterable[Samples]) -> list[str]:
        self.model()
        # One at a time, as padding changes what wav2vec2 hears.
        return self.one_by_one(self._recognise_one, windows)

    def frame_tokens(self, window: Samples) -> list[int]:
        model = self.model()
        padded = np.pad(window, (0, max(0, _SHORTEST_CTC_INPUT - len(window))))
        inputs = self.processor.feature_extractor(padded, sampling_rate=RATE, return_tensors="pt")
        return model(**inputs.to(model.device, model.dtype)).logits[0].argmax(dim=-1).tolist()

    def timed_pieces(self, window: Samples) -> list[Timed]:
        self.model()
        frames = run_alone(self.frame_tokens, window)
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

    def _recognise_one(self, window: Samples) -> str:
        tokenizer = self.processor.tokenizer
        text = tokenizer.decode(self.frame_tokens(window))
        # Removed afterwards: the blank, also a special token, must first part repeated letters.
        for marker in (tokenizer.bos_token, tokenizer.eos_token):
            text = text.replace(marker or "", "")
        return text.replace(tokenizer.unk_token, "\ufffd") if tokenizer.unk_token else text
