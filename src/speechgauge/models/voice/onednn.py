"""Large linear layers on oneDNN, in float32. torch's default, MKL, is half as fast on AMD chips."""

import functools
import platform
from typing import Any

# Below these sizes, copying the input costs more than is gained.
_LEAST_WEIGHTS = 512 * 512
_LEAST_ROWS = 16


def use_onednn(network: Any) -> None:
    """Changes this network alone, and only while it is on the CPU."""
    import torch

    if platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available():
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.weight.numel() >= _LEAST_WEIGHTS:
                layer.forward = functools.partial(_linear, layer)


def _linear(layer: Any, inputs: Any) -> Any:
    import torch
    from torch.nn.functional import linear, pad

    rows = inputs.reshape(-1, layer.in_features)
    if not (rows.is_cpu and len(rows) >= _LEAST_ROWS and torch.backends.mkldnn.enabled):
        return linear(inputs, layer.weight, layer.bias)
    padded = pad(rows, (0, 0, 0, _rounded_up(len(rows)) - len(rows)))
    outputs = linear(padded.to_mkldnn(), layer.weight, layer.bias).to_dense()[: len(rows)]
    return outputs.reshape(*inputs.shape[:-1], layer.out_features)


def _rounded_up(rows: int) -> int:
    """To one of few sizes: oneDNN keeps a kernel for each, and 700 of them held over 1 GB."""
    return rows + -rows % (1 << max(3, rows.bit_length() - 4))
