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
    from torch.nn.functional import linear

    rows = inputs.reshape(-1, layer.in_features)
    if not (rows.is_cpu and len(rows) >= _LEAST_ROWS and torch.backends.mkldnn.enabled):
        return linear(inputs, layer.weight, layer.bias)
    outputs = linear(rows.to_mkldnn(), layer.weight, layer.bias).to_dense()
    return outputs.reshape(*inputs.shape[:-1], layer.out_features)
