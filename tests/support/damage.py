"""Ways to damage a clip of speech, for the tests and the benchmark of audio_faults."""

import numpy as np
import soxr


def clipped(samples, rate, random):
    """Amplified to between 3 and 12 times full scale."""
    return np.clip(samples / np.abs(samples).max() * random.uniform(3, 12), -1, 1)


def clipped_then_resampled(samples, rate, random):
    """Which leaves no flat tops, and none at full scale."""
    faster = soxr.resample(samples, rate, 48_000)
    return soxr.resample(clipped(faster, 48_000, random), 48_000, rate) / 2


def cut_off(samples, rate, random):
    """At a moment in its second half that is within 20 dB of its loudest."""
    samples, width = np.trim_zeros(samples, "b"), rate // 50
    level = samples[: len(samples) // width * width].reshape(-1, width).std(axis=1)
    later = level[len(level) // 2 :]
    loud = np.flatnonzero(later > min(level.max() / 10, later.max() / 2))
    return samples[: (len(level) // 2 + random.choice(loud) + 1) * width]


def cut_off_then_padded(samples, rate, random):
    """With 300 ms of zeros."""
    return np.pad(cut_off(samples, rate, random), (0, 3 * rate // 10))


def with_noise(samples, noise, snr):
    return samples + noise * (samples.std() / noise.std() / 10 ** (snr / 20))


def white_noise(samples, rate, random, snr=10):
    return with_noise(samples, random.standard_normal(len(samples)), snr) / 2


def pink_noise(samples, rate, random):
    hertz = np.fft.rfftfreq(len(samples), 1 / rate)
    spectrum = np.fft.rfft(random.standard_normal(len(samples))) / np.maximum(hertz, 20) ** 0.5
    return with_noise(samples, np.fft.irfft(spectrum, len(samples)), 10) / 2


def long_pause(samples, rate, random):
    """From 2 to 4 s of zeros in the middle."""
    return np.insert(samples, len(samples) // 2, np.zeros(int(random.uniform(2, 4) * rate)))


def long_pause_with_hiss(samples, rate, random):
    return white_noise(long_pause(samples, rate, random), rate, random, snr=25)


def silent(samples, rate, random):
    """Turned down to a peak of -60 dBFS or less."""
    return samples / np.abs(samples).max() * random.uniform(0, 1e-3)


# Each with the fault that it should be found as.
DAMAGE = {
    clipped: "clipped",
    clipped_then_resampled: "clipped",
    cut_off: "cut_off",
    cut_off_then_padded: "cut_off",
    white_noise: "noisy",
    pink_noise: "noisy",
    long_pause: "long_pause",
    long_pause_with_hiss: "long_pause",
    silent: "silent",
}
