"""The recipes that go by the name of MCD. Each says how clips become frames, and frames pair up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from speechgauge.audio.warping import Path, warping_path
from speechgauge.core.errors import BadItem, needs
from speechgauge.core.measurements import Floats
from speechgauge.core.old_packages import with_pkg_resources

_BAND = 0.9
# Far above this, CheapTrick's window outgrows the FFT of 1,024, and WORLD aborts the process.
_HIGHEST_FOR_VERSA = 96_000
# By rate, the order and the alpha of the mel-cepstrum.
_STANDARD = {8000: (24, 0.31), 16_000: (24, 0.42)}
_ESPNET = {
    16_000: (23, 0.42),
    22_050: (34, 0.45),
    24_000: (34, 0.46),
    44_100: (39, 0.53),
    48_000: (39, 0.55),
}


class Paired(NamedTuple):
    """Of the output and of the true recording, with a row for each step. Unvoiced, F0 is 0."""

    cepstra: tuple[Floats, Floats]
    f0: tuple[Floats, Floats]


@dataclass(frozen=True)
class Variant:
    """``rate`` is from the output's own and the pair's. ``packages`` shape its numbers."""

    pair_frames: Callable[[Floats, Floats, int], Paired]
    rate: Callable[[int, int], int]
    packages: tuple[str, ...] = ("pyworld", "pysptk")
    log_f0: bool = False
    counts_unvoiced: bool = False


def libraries() -> tuple[Any, Any, Any]:
    with needs("mcd", "pyworld", "pysptk", "fastdtw"), with_pkg_resources():
        import fastdtw
        import pysptk
        import pyworld
    return pyworld, pysptk, fastdtw


def _standard(output: Floats, true: Floats, rate: int) -> Paired:
    pyworld, _, _ = libraries()

    def speech(samples: Floats) -> tuple[Floats, Floats]:
        # Harvest also finds an F0 in fricatives, and its guesses there would be most of the error.
        rough, times = pyworld.dio(samples, rate)
        f0 = pyworld.stonemask(samples, rough, times, rate)
        envelope = pyworld.cheaptrick(samples, f0, times, rate)
        # Resamplers differ in the top of the band, which alone would cost 3 dB.
        top = int(_BAND * envelope.shape[1])
        envelope[:, top:] = envelope[:, top, None]
        power = envelope.sum(axis=1)
        is_speech = power > power.mean() / 100
        return _mel_cepstra(envelope[is_speech], *_STANDARD[rate])[:, 1:], f0[is_speech]

    cepstra, f0 = zip(speech(output), speech(true), strict=True)
    path = warping_path(*cepstra)
    return Paired(_along(path, *cepstra), _along(path, *f0))


def _espnet(output: Floats, true: Floats, rate: int) -> Paired:
    """Its script for F0 has cepstra of its own, and so its own path."""
    if rate not in _ESPNET:
        rates = ", ".join(map(str, _ESPNET))
        raise BadItem(f"the output has a rate of {rate} Hz, and ESPnet's recipe takes {rates}")
    _, pysptk, _ = libraries()
    clips, window = [32_768 * own for own in (output, true)], pysptk.hamming(1024)

    def of_waveform(samples: Floats) -> Floats:
        frames = (samples[at : at + 1024] for at in range(0, len(samples) - 1023, 256))
        return np.stack(
            [pysptk.mcep(f * window, *_ESPNET[rate], eps=1e-6, etype=1) for f in frames]
        )

    cepstra = [*map(of_waveform, clips)]
    f0, envelopes = zip(*(_harvested(own, rate, 256 / rate * 1000) for own in clips), strict=True)
    f0_path = _fast_path(*(_mel_cepstra(own, *_ESPNET[rate]) for own in envelopes))
    return Paired(_along(_fast_path(*cepstra), *cepstra), _along(f0_path, *f0))


def _versa(output: Floats, true: Floats, rate: int) -> Paired:
    from scipy.signal import firwin, lfilter

    if abs(len(output) - len(true)) >= (len(output) + len(true)) / 10:
        raise BadItem(
            f"the clips last {len(output) / rate:.2f} and {len(true) / rate:.2f} s, which is too "
            "far apart for VERSA's recipe, as it does not warp them"
        )
    if rate > _HIGHEST_FOR_VERSA:
        raise BadItem(
            f"the clips have a rate of {rate} Hz, "
            f"and VERSA's recipe takes {_HIGHEST_FOR_VERSA} at most"
        )
    high_pass = firwin(255, 70 / (rate // 2), pass_zero=False)
    clips = (lfilter(high_pass, 1, 32_767 * own) for own in (output, true))
    f0, envelopes = zip(*(_harvested(own, rate, 5) for own in clips), strict=True)
    steps = np.arange(min(map(len, f0)))
    cepstra = (_mel_cepstra(own, 39, 0.466) for own in envelopes)
    return Paired(_along((steps, steps), *cepstra), _along((steps, steps), *f0))


def _pymcd(output: Floats, true: Floats, rate: int) -> Paired:
    pyworld, pysptk, _ = libraries()

    def analysed(samples: Floats) -> tuple[Floats, Floats]:
        f0, envelope, _ = pyworld.wav2world(samples, rate, frame_period=5.0, fft_size=512)
        # The envelope is a power, which pymcd passes as an amplitude.
        how = {"maxiter": 0, "etype": 1, "eps": 1e-8, "min_det": 0.0, "itype": 3}
        return pysptk.mcep(envelope, 13, 0.65, **how), f0

    cepstra, f0 = zip(analysed(output), analysed(true), strict=True)
    of_true, of_output = _fast_path(cepstra[1][:, 1:], cepstra[0][:, 1:])
    return Paired(_along((of_output, of_true), *cepstra), _along((of_output, of_true), *f0))


def _harvested(samples: Floats, rate: int, milliseconds: float) -> tuple[Floats, Floats]:
    """Harvest's F0, from 40 to 800 Hz, and CheapTrick's envelope."""
    pyworld, _, _ = libraries()
    f0, times = pyworld.harvest(samples, rate, 40, 800, milliseconds)
    return f0, pyworld.cheaptrick(samples, f0, times, rate, fft_size=1024)


def _mel_cepstra(envelopes: Floats, order: int, alpha: float) -> Floats:
    _, pysptk, _ = libraries()
    return pysptk.sp2mc(envelopes, order, alpha)


def _fast_path(first: Floats, second: Floats) -> Path:
    _, _, fastdtw = libraries()
    rows, columns = np.transpose(fastdtw.fastdtw(first, second, dist=math.dist)[1])
    return rows, columns


def _along(path: Path, output: Floats, true: Floats) -> tuple[Floats, Floats]:
    return output[path[0]], true[path[1]]


_WITH_FASTDTW = ("pyworld", "pysptk", "fastdtw")
VARIANTS = {
    "standard": Variant(_standard, lambda own, lower: 16_000 if lower >= 16_000 else 8000),
    "espnet": Variant(_espnet, lambda own, lower: own, _WITH_FASTDTW, log_f0=True),
    "versa": Variant(_versa, lambda own, lower: lower, counts_unvoiced=True),
    "pymcd": Variant(_pymcd, lambda own, lower: 22_050, _WITH_FASTDTW),
}
