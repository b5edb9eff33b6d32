"""Building transformers models on weights that are stored under other names."""

from collections.abc import Mapping
from typing import Any

from speechgauge.core.errors import some


def under(prefix: str, weights: Mapping[str, Any]) -> dict[str, Any]:
    """The weights whose names start with ``prefix``, without it.

    They are copied out of the mapped file, which a training run may overwrite.
    """
    import torch

    return {
        name.removeprefix(prefix): tensor.to(torch.float32, copy=True)
        for name, tensor in weights.items()
        if name.startswith(prefix) and tensor.is_floating_point()
    }


def build(model_class: Any, config: Any, weights: Mapping[str, Any], **arguments: Any) -> Any:
    """A transformers model with exactly these weights. Call it under ``loading``."""
    import torch

    model, report = model_class.from_pretrained(
        None,
        config=config,
        state_dict=dict(weights),
        dtype=torch.float32,
        output_loading_info=True,
        **arguments,
    )
    if report["missing_keys"]:
        raise ValueError(f"it lacks the weights {some(sorted(report['missing_keys']), 3)}")
    if spare := sorted(name for name in report["unexpected_keys"] if ".layer." in name):
        raise ValueError(f"config.json has no place for the weights {some(spare, 3)}")
    return model.eval()
