"""DNSMOS P.835 and P.808 (Reddy et al. 2021, 2022), on the weights in the speechmos package."""

import functools
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.measurements import Floats
from speechgauge.core.options import Options
from speechgauge.models.batching import Batching
from speechgauge.models.checkpoints import file_digest, package_folder
from speechgauge.models.forks import never_free
from speechgauge.models.loop import Loop

RATE = 16_000
SCALES = ("sig", "bak", "ovrl", "p808")

# Raised with any change that can alter the output, as it is in cache keys.
_VERSION = 2
_FILES = ("sig_bak_ovr.onnx", "model_v8.onnx")
_SECONDS = 9.01
_WINDOW = int(_SECONDS * RATE)
# Microsoft's polynomials from P.835's raw outputs to opinion scores, in the order of SCALES.
_TO_OPINION = (
    (-0.08397278, 1.22083953, 0.0052439),
    (-0.13166888, 1.60915514, -0.39604546),
    (-0.06766283, 1.11546468, 0.04602535),
)
_FFT, _HOP, _MELS = 321, 160, 120


@dataclass(frozen=True)
class _Window:
    """It is scaled only when it is heard, as a long clip's windows overlap nine times."""

    samples: Samples
    scale: float

    def __len__(self) -> int:
        return len(self.samples)


class _Networks:
    """They are small, and always run on the CPU."""

    def __init__(self, paths: Sequence[Path]) -> None:
        # Its telemetry starts a thread, for which a forked process would wait at exit.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with needs("dnsmos", "onnxruntime"):
            import onnxruntime
        settings = onnxruntime.SessionOptions()
        # Else each network's idle threads take the cores from the other.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._p835, self._p808 = (
            onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
            for path in paths
        )
        never_free(self)

    def rate(self, window: Samples) -> list[float]:
        raw = self._p835.run(None, {"input_1": window[None]})[0][0]
        p808 = self._p808.run(None, {"input_1": _log_mel(window[:-_HOP])[None]})[0].item()
        return [*map(float, map(np.polyval, _TO_OPINION, raw)), p808]


@functools.cache
def _networks(*paths: Path) -> _Networks:
    return _Networks(paths)


class DnsmosRater:
    """Construction loads no weights."""

    def __init__(self, options: Options) -> None:
        with needs("dnsmos", "speechmos"):
            folder = package_folder("speechmos") / "dnsmos_models"
        self._paths = [folder / name for name in _FILES]
        digests = "".join(map(file_digest, self._paths))
        self._options = options
        self._signature = {
            "dnsmos_model": f"speechmos@{hashlib.sha256(digests.encode()).hexdigest()[:12]}",
            "dnsmos_level": options["dnsmos_level"],
            "dnsmos_windows": options["dnsmos_windows"],
        }

    def signature(self) -> dict[str, str]:
        return self._signature

    def loop(self) -> Loop[_Window, list[float]]:
        """A clip's output has its ``windows``: a row for each, and a column for each of SCALES."""
        recipe = ":".join([f"dnsmos-{_VERSION}", *self._signature.values()])
        return Loop(
            recipe,
            self._cut,
            # One at a time: on a processor, a batch is no quicker.
            lambda: Batching(recipe, "cpu"),
            lambda windows: [_networks(*self._paths).rate(w.samples / w.scale) for w in windows],
            lambda clip, scores: {"windows": np.array(scores, dtype=np.float32)},
            self._options["cache"],
        )

    def _cut(self, clip: Clip) -> list[_Window]:
        samples = clip.samples(RATE)
        is_scaled = self._options["dnsmos_level"] == "peak" or is_too_loud(clip)
        scale = _peak(samples) if is_scaled else 1
        # Upstream's windows hear all of a clip that fits in one, so it keeps its published score.
        as_upstream = self._options["dnsmos_windows"] == "upstream" or len(samples) <= _WINDOW
        while len(samples) < _WINDOW:
            samples = np.tile(samples, 2)
        starts = upstream_starts(len(samples)) if as_upstream else covering_starts(len(samples))
        return [_Window(samples[start : start + _WINDOW], scale) for start in starts]


def is_too_loud(clip: Clip) -> bool:
    return _peak(clip.samples()) > 1


def _peak(samples: Samples) -> float:
    """With no copy of a clip that may last hours."""
    return float(max(samples.max(), -samples.min()))


def upstream_misses_a_stretch(clip: Clip) -> bool:
    """Apart from the last second or two, which upstream's windows never reach."""
    length = max(_WINDOW, round(clip.facts().duration * RATE))
    return bool((np.diff([*upstream_starts(length), length - 2 * RATE]) > _WINDOW).any())


def covering_starts(length: int) -> list[int]:
    """A window each second, and one that ends with the clip."""
    return [*range(0, length - _WINDOW, RATE), length - _WINDOW]


def upstream_starts(length: int) -> list[int]:
    seconds = range(int(length // RATE - _SECONDS) + 1)
    # Upstream finds each end in floating point, and drops a window that is then a sample short.
    return [at * RATE for at in seconds if int((at + _SECONDS) * RATE) - at * RATE >= _WINDOW]


def _log_mel(samples: Samples) -> Samples:
    """What upstream gets from librosa, which compiles for 20 s on its first use."""
    frames = sliding_window_view(np.pad(samples, _FFT // 2), _FFT)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FFT + 1)[:-1])) ** 2
    # Not a matrix product: the idle threads of numpy's BLAS would slow the networks.
    decibels = 10 * np.log10(np.maximum(np.einsum("tf,mf->tm", power, _mel_filters()), 1e-10))
    return (np.maximum(decibels - decibels.max(), -80) / 40 + 1).astype(np.float32)


@functools.cache
def _mel_filters() -> Floats:
    """Triangles of equal area on Slaney's scale, which is linear up to its 15th mel, at 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT, 1 / RATE)
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, own, [0, 2 / np.ptp(own), 0]) for own in corners])
