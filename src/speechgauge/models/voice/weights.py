"""Finding the weights in a training checkpoint, and loading all of them or none."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.errors import some
from speechgauge.models.weight_files import read_stored

# Where trainers put the weights, outermost first.
_WRAPPERS = ("state_dict", "model_state_dict", "model_state", "model")


def read_weights(path: Path) -> dict[str, Any]:
    """The tensors by name. Like ``fill``, it is meant to be called under ``loading``."""
    import torch

    stored = read_stored(path)
    for wrapper in _WRAPPERS:
        if isinstance(stored, Mapping) and isinstance(stored.get(wrapper), Mapping):
            stored = stored[wrapper]
    if not isinstance(stored, Mapping):
        raise ValueError(f"{path.name} holds no named weights")
    return {name: value for name, value in stored.items() if isinstance(value, torch.Tensor)}


def fill(network: Any, weights: Mapping[str, Any], *, unused: Sequence[str] = ()) -> Any:
    """``unused`` lists parts of the names of weights that nothing reads, which may be missing."""
    wanted = {
        name: tensor
        for name, tensor in network.state_dict().items()
        if not any(part in name for part in unused)
    }
    if missing := sorted(wanted.keys() - weights.keys()):
        raise ValueError(f"it lacks the weights {some(missing, 3)}")
    if misfits := [name for name, tensor in wanted.items() if weights[name].shape != tensor.shape]:
        raise ValueError(f"these weights have the wrong shape: {some(misfits, 3)}")
    # Heads used only in training may be left over. More layers mean another network.
    kinds = set(map(_without_numbers, wanted))
    if extra := sorted(n for n in weights.keys() - wanted.keys() if _without_numbers(n) in kinds):
        raise ValueError(f"it has more layers than the network: {some(extra, 3)}")
    network.load_state_dict({name: weights[name] for name in wanted}, strict=False)
    return network.float().eval()


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "N", name)
