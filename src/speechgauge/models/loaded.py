"""The models in memory: each is loaded once, shared by all modules, and can leave the GPU."""

import ctypes
import functools
import gc
import sys
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from speechgauge.core.errors import OptionError, needs
from speechgauge.core.memory import process_wide


class Movable(Protocol):
    def to(self, device: str, /) -> Any: ...


M = TypeVar("M", bound=Movable)

_MODELS: dict[tuple[Hashable, str], Movable] = process_wide("models", dict)


def shared_model(key: Hashable, device: str, load: Callable[[], M]) -> M:
    """The model called ``key``, on ``device``. Ask again for each use: it may have been parked."""
    if (key, device) not in _MODELS:
        _MODELS[key, device] = load()
    model: Any = _MODELS[key, device]
    model.to(device)
    return model


def park_models() -> None:
    """Move every model to main memory, to free the GPU until its next use."""
    for model in _MODELS.values():
        model.to("cpu")
    _free_gpu_memory()


def unload_models() -> None:
    _MODELS.clear()
    gc.collect()
    _free_gpu_memory()


def resolve_device(option: str) -> str:
    """A device that exists. Avoids importing torch, which takes seconds, where there is no GPU."""
    if option == "cpu" or (option == "auto" and not _has_cuda_driver()):
        return "cpu"
    with needs("speech", "torch"):
        import torch
    if option == "auto":
        return f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() else "cpu"
    kind, _, index = option.partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())
    if int(index or 0) >= count:
        raise OptionError(f"The device {option} is not available here. Set device to cpu or auto.")
    return f"cuda:{torch.cuda.current_device()}" if option == "cuda" else option


@functools.cache
def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _free_gpu_memory() -> None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
