"""Simultaneous translation of speech into English, with Whisper.

    speechgauge simulate --agent-script examples/streaming_whisper.py --agent-option language=zh \\
        --source clips/ --target english.txt --in-order --segment-size 500 --output runs/whisper

The policy is local agreement: translate all the speech so far at each step, and write the words on
which two steps in a row agree. Written words are never taken back: Whisper continues from them.
"""

import string

import numpy as np
import torch
from transformers import GenerationMixin, WhisperForConditionalGeneration, WhisperProcessor

from speechgauge.streaming import GenericAgent, ReadAction, WriteAction

RATE = 16000
# Whisper hears 30 s at most. Longer speech is translated one window after another.
WINDOW = 30 * RATE
MOST_TOKENS, TOKENS_A_SECOND = 440, 8
SILENCE = 5e-4


class StreamingWhisper(GenericAgent):
    """``language`` is the source's, as Whisper's code for it. Without it, Whisper guesses."""

    source_sample_rate = RATE

    def __init__(self, model="openai/whisper-base", language=None, step_seconds=0.5, device="cpu"):
        self.processor = WhisperProcessor.from_pretrained(model)
        self.tokenizer = self.processor.tokenizer
        self.model = WhisperForConditionalGeneration.from_pretrained(model).to(device).eval()
        self.languages = {
            token.strip("<|>"): number
            for token, number in self.model.generation_config.lang_to_id.items()
        }
        if language is not None and language not in self.languages:
            raise ValueError(f"Whisper has no language {language!r}; give a code such as zh")
        self.language = language
        self.step = round(step_seconds * RATE)
        super().__init__()

    def reset(self):
        super().reset()
        self.start_window()

    def start_window(self):
        self.heard = 0
        self.written = []
        self.proposed = []

    def policy(self, states):
        window_is_full = len(states.source) >= WINDOW
        if window_is_full or states.source_finished:
            words = self.continuation(states.source[:WINDOW])
            del states.source[:WINDOW]
            self.start_window()
            return WriteAction(" ".join(words), states.source_finished and not states.source)
        if len(states.source) - self.heard < self.step:
            return ReadAction()

        self.heard = len(states.source)
        words = self.continuation(states.source)
        agreed = 0
        # The last word is held back: Whisper ends a sentence wherever the audio is cut.
        for new, old in zip(words[:-1], self.proposed, strict=False):
            if plain(new) != plain(old):
                break
            agreed += 1
        self.written += words[:agreed]
        self.proposed = words[agreed:]
        return WriteAction(" ".join(words[:agreed])) if agreed else ReadAction()

    @torch.inference_mode()
    def continuation(self, samples):
        """The words that follow those already written, by greedy search."""
        audio = np.asarray(samples, dtype=np.float32)
        # Whisper makes up words for silence.
        if np.abs(audio).max(initial=0) < SILENCE:
            return []
        features = self.processor(audio, sampling_rate=RATE, return_tensors="pt").input_features
        encoded = self.model.get_encoder()(features.to(self.model.device, self.model.dtype))
        prompt = self.prompt(encoded)
        most = min(MOST_TOKENS, 16 + TOKENS_A_SECOND * len(audio) // RATE)
        if len(prompt) >= most:
            return []
        # The plain search: Whisper's own generate() sets up a prompt of its own.
        [tokens] = GenerationMixin.generate(
            self.model,
            encoder_outputs=encoded,
            decoder_input_ids=torch.tensor([prompt], device=self.model.device),
            max_length=most,
            # Unlike the default, this lets it add nothing to what is written.
            begin_suppress_tokens=None,
        )
        text = self.tokenizer.decode(
            tokens[len(prompt) :], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text.split()

    def prompt(self, encoded):
        start, translate, no_times = self.tokenizer.convert_tokens_to_ids(
            ["<|startoftranscript|>", "<|translate|>", "<|notimestamps|>"]
        )
        language = self.languages.get(self.language)
        if language is None:
            language = int(self.model.detect_language(encoder_outputs=encoded))
        text = "".join(f" {word}" for word in self.written)
        written = self.tokenizer.encode(text, add_special_tokens=False)
        return [start, language, translate, no_times, *written]


def plain(word):
    return word.lower().strip(string.punctuation)
