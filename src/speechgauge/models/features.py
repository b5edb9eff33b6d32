"""Mel spectrograms of a batch, on the device that holds it."""

from typing import Any

from speechgauge.models.runtime import full_precision


def mel_power(samples: Any, filters: Any, width: int, hop: int, edges: str = "reflect") -> Any:
    """Shaped (windows, frames, mels), in the samples' type. ``filters`` has a column a mel."""
    import torch

    like = {"dtype": samples.dtype, "device": samples.device}
    with full_precision():
        window = torch.hann_window(width, **like)
        bins = torch.stft(samples, width, hop, window=window, pad_mode=edges, return_complex=True)
        return (bins.real.square() + bins.imag.square()).mT @ torch.tensor(filters, **like)
