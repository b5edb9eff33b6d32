"""Loading, sharing and running torch models, with no effect on the program around them.

Each model is loaded once, is shared by all modules, and can leave the GPU.
"""

import gc
import logging
import os
import random
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Protocol, TypeVar

import numpy as np

from speechgauge.core.errors import ModelError, SpeechgaugeError, needs
from speechgauge.core.memory import process_wide
from speechgauge.core.progress import tell
from speechgauge.models.checkpoints import Checkpoint, unavailable
from speechgauge.models.devices import (
    FLOAT32,
    described,
    is_out_of_memory,
)
from speechgauge.models.forks import leave_inherited_threads, watch_forks
from speechgauge.models.weights import build


class Movable(Protocol):
    def to(self, device: str, /) -> Any: ...


M = TypeVar("M", bound=Movable)

_MODELS: dict[tuple[Hashable, str], Movable] = process_wide("models", dict)
watch_forks(_MODELS)
# For each model and device that ran out of memory, the size of a batch that may still fit.
FITTING: dict[Hashable, int] = process_wide("fitting", dict)


def shared_model(key: Hashable, device: str, load: Callable[[], M]) -> M:
    """The model called ``key``, on ``device``. Ask again for each use: it may have been parked."""
    leave_inherited_threads()
    try:
        if (key, device) not in _MODELS:
            tell(f"Models run on {described(device)}.")
            _MODELS[key, device] = load()
        model: Any = _MODELS[key, device]
        model.to(device)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        # Part of it may have moved, and would hold the memory that other models need.
        _MODELS.pop((key, device), None)
        raise too_large("The model", device) from error
    return model


def too_large(what: str, device: str) -> ModelError:
    ways = "" if device == "cpu" else ", a lower precision or device=cpu"
    memory = "main memory" if device == "cpu" else f"memory of {device}"
    return ModelError(f"{what} does not fit in the free {memory}. Choose a smaller model{ways}.")


def park_models() -> None:
    """Move every model to main memory, to free the GPU until its next use."""
    for model in _MODELS.values():
        model.to("cpu")
    free_gpu_memory()


def unload_models() -> None:
    _MODELS.clear()
    FITTING.clear()
    gc.collect()
    free_gpu_memory()


def free_gpu_memory() -> None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch is not None and any(device.startswith("mps") for _, device in _MODELS):
        torch.mps.empty_cache()


@contextmanager
def root_logger_kept() -> Iterator[None]:
    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    try:
        yield
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers


@contextmanager
def full_precision() -> Iterator[None]:
    """Sets autocast and TF32 aside. cuDNN would use TF32 by default."""
    with needs("speech", "torch"):
        import torch
    backends = torch.backends
    with ExitStack() as stack:
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        # This raises once the switches of torch 2.9 have been used, as Trainer's tf32 does.
        with suppress(RuntimeError):
            if (precision := torch.get_float32_matmul_precision()) != "highest":
                stack.callback(torch.set_float32_matmul_precision, precision)
                torch.set_float32_matmul_precision("highest")
        if hasattr(backends, "fp32_precision"):
            cudnn, mkldnn = backends.cudnn, backends.mkldnn
            gpu = (cudnn, cudnn.conv, cudnn.rnn, backends.cuda.matmul)
            # Parents first, so that a switch that only inherits its value goes on doing so.
            for switch in (backends, *gpu, mkldnn.conv, mkldnn.rnn, mkldnn.matmul):
                if switch.fp32_precision not in ("none", "ieee"):
                    stack.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
                    switch.fp32_precision = "ieee"
        else:
            stack.enter_context(backends.cudnn.flags(enabled=True, allow_tf32=False))
        yield


@contextmanager
def undisturbed() -> Iterator[None]:
    """Put the random state of Python, numpy and torch back afterwards."""
    with needs("speech", "torch"):
        import torch
    python_state, numpy_state = random.getstate(), np.random.get_state()
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=devices):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def loading(checkpoint: Checkpoint, option: str) -> Iterator[None]:
    """Load quietly and undisturbed, turning any fault in the files into a ModelError."""
    with needs("speech", "torch", "transformers"):
        from transformers.utils import logging
    leave_inherited_threads()
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with undisturbed(), _apart_from_training():
            yield
    except SpeechgaugeError:
        raise
    # Loaders report a bad file with errors of many kinds.
    except Exception as error:
        if is_out_of_memory(error):
            raise too_large(f"The model {checkpoint.label}", "cpu") from error
        raise unavailable(checkpoint.label, option, error) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _apart_from_training() -> Iterator[None]:
    """What a trainer sets for its own model would also shape any that is loaded beside it.

    FSDP leaves the weights blank on all ranks but the first, and ZeRO-3 partitions them.
    """
    import torch

    with ExitStack() as stack:
        for name in os.environ.keys() & {"ACCELERATE_USE_FSDP", "FSDP_CPU_RAM_EFFICIENT_LOADING"}:
            stack.callback(os.environ.__setitem__, name, os.environ.pop(name))
        if deepspeed := sys.modules.get("transformers.integrations.deepspeed"):
            name = "_hf_deepspeed_config_weak_ref"
            stack.callback(setattr, deepspeed, name, getattr(deepspeed, name))
            setattr(deepspeed, name, None)
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        yield


def load_pretrained(
    model_class: Any, checkpoint: Checkpoint, option: str, unused: Sequence[str] = (), **more: Any
) -> Any:
    """``unused`` lists parts of the names of weights that nothing reads, which may be missing."""
    with loading(checkpoint, option):
        return build(model_class, checkpoint.path, unused, **more)


@contextmanager
def inferring(device: str = "cpu", precision: str = FLOAT32) -> Iterator[None]:
    """For running a model, under autocast if the precision is a lower one."""
    import torch

    with undisturbed(), full_precision(), torch.inference_mode(), ExitStack() as stack:
        if precision != FLOAT32:
            stack.enter_context(torch.autocast(device.partition(":")[0], getattr(torch, precision)))
        yield
