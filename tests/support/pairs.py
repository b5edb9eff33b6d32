"""Outputs made from a true recording, as codecs and channels make them."""

import io

import numpy as np
import soundfile

from speechgauge.demo.damage import RATE, hissing
from support.samples import AUDIO
from support.scoring import read, scores

GARDEN, TRAIN = (read(path).astype(np.float64) for path in AUDIO[:2])


def _as_16_bits(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="WAV")
    file.seek(0)
    return soundfile.read(file)[0]


NOISY = _as_16_bits(hissing(GARDEN, 20))


def delayed(samples, frames):
    """Early if ``frames`` is negative."""
    return np.pad(samples, (frames, 0)) if frames >= 0 else samples[-frames:]


def with_new_phases(samples):
    """The same spectrogram on a waveform that owes nothing to this one, as from a vocoder."""
    import librosa

    magnitudes = np.abs(librosa.stft(samples, n_fft=512, hop_length=64))
    return librosa.griffinlim(magnitudes, hop_length=64, length=len(samples), random_state=0)


def pair_scores(metric, output, true=GARDEN, **options):
    """Of one pair. Bare samples are at 16 kHz."""
    return scores(metric, audio=[output], true_audio=[true], sampling_rate=RATE, **options)
