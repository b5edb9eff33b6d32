"""Windows of unlike lengths in one tensor, and statistics over time that leave the padding out.

Time is a tensor's second axis. A mask has a row for each window, and is true for what it holds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples


def padded_samples(windows: Sequence[Samples], device: Any) -> tuple[Any, Any]:
    """The windows with zeros after them, and their mask."""
    import torch

    lengths = [len(window) for window in windows]
    samples = np.zeros((len(windows), max(lengths)), np.float32)
    for row, window in zip(samples, windows, strict=True):
        row[: len(window)] = window
    mask = mask_of(torch.tensor(lengths, device=device), max(lengths))
    return torch.from_numpy(samples).to(device), mask


def mask_of(lengths: Any, width: int) -> Any:
    import torch

    return torch.arange(width, device=lengths.device) < lengths[:, None]


def zeroed(values: Any, mask: Any) -> Any:
    return values.masked_fill(~_spread(mask, values), 0)


def mean_of(values: Any, mask: Any) -> Any:
    """In float32, whose sums do not overflow."""
    return zeroed(values.float(), mask).sum(dim=1) / _spread(mask, values).sum(dim=1)


def centred(values: Any, mask: Any) -> Any:
    """With a mean of 0, and zeros for padding."""
    return zeroed(values - mean_of(values, mask)[:, None], mask)


def normalised(values: Any, mask: Any, epsilon: float = 1e-5) -> Any:
    """Also with a variance of 1."""
    values = centred(values, mask)
    return values / (mean_of(values.square(), mask) + epsilon).sqrt()[:, None]


def backwards(frames: Any, mask: Any) -> Any:
    """Each window from its own end to its start, with the padding still after it."""
    import torch

    width = mask.shape[1]
    steps = (mask.sum(dim=1, keepdim=True) - 1 - torch.arange(width, device=mask.device)) % width
    return frames.gather(1, steps[:, :, None].expand_as(frames))


def _spread(mask: Any, values: Any) -> Any:
    return mask.reshape(*mask.shape, *[1] * (values.ndim - 2))
