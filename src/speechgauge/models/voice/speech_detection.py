"""Keeping what is no speech from a speaker model, which would find two noises alike."""

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.models.voice.listener import Listener

# The detector that faster-whisper comes with.
_DETECTOR = "silero-6"
_FRAME, _FRAMES_AT_ONCE = 512, 64
# Silero's own threshold. Speech under noise 10 dB louder still reaches it.
_LEAST_PROBABILITY = 0.5


class SpeakerEncoder(Listener):
    """Hears only the windows that hold speech."""

    option = "speaker_model"

    def signature(self) -> dict[str, str]:
        return {**super().signature(), "speech": _DETECTOR}

    def recipe(self) -> str:
        return f"{super().recipe()}:{_DETECTOR}"

    def cut(self, clip: Clip) -> list[Samples]:
        return [*filter(has_speech, super().cut(clip))]


def has_speech(samples: Samples) -> bool:
    """Of 16 kHz samples. It stops at the first speech, so that most clips cost a few ms."""
    with needs("speech", "faster-whisper", "onnxruntime"):
        import onnxruntime  # noqa: F401
        from faster_whisper.vad import get_vad_model
    size = _FRAME * _FRAMES_AT_ONCE
    for start in range(0, len(samples), size):
        block = samples[start : start + size]
        # It misses quiet speech, and writes into what it is given.
        block = np.pad(block / (2 * np.abs(block).max() + 1e-4), (0, -len(block) % _FRAME))
        if get_vad_model()(block.astype(np.float32)).max() >= _LEAST_PROBABILITY:
            return True
    return False
