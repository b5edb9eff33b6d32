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
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

import numpy as np

from speechgauge.core.errors import ModelError, SpeechgaugeError, needs
from speechgauge.core.memory import process_wide
from speechgauge.core.options import Options
from speechgauge.core.progress import tell
from speechgauge.models.checkpoints import Checkpoint, unavailable
from speechgauge.models.devices import (
    FLOAT32,
    described,
    is_out_of_memory,
    require_support,
    resolve_device,
    with_precision,
)
from speechgauge.models.forks import leave_inherited_threads, watch_forks
from speechgauge.models.weights import build

T = TypeVar("T")
R = TypeVar("R")


class Movable(Protocol):
    def to(self, device: str, /) -> Any: ...


M = TypeVar("M", bound=Movable)

_MODELS: dict[tuple[Hashable, str], Movable] = process_wide("models", dict)
watch_forks(_MODELS)
# For each model and device that ran out of memory, the largest batch that may still fit.
_FITTING: dict[Hashable, int] = process_wide("fitting", dict)
# The model that is being run, with its device and the precision to cast to.
_RUNNING: ContextVar[tuple[str, str, str]] = ContextVar("running", default=("", "cpu", FLOAT32))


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
        raise _too_large("The model", device) from error
    return model


@contextmanager
def computing(model: str, options: Options, *, autocast: bool = True) -> Iterator[None]:
    """Within it, ``in_batches`` runs this model in the precision that the options ask for.

    Without ``autocast``, the model's own weights have that precision.
    """
    device, precision = resolve_device(options["device"]), options.get("precision", FLOAT32)
    require_support(precision, device)
    token = _RUNNING.set(
        (with_precision(model, options), device, precision if autocast else FLOAT32)
    )
    try:
        yield
    finally:
        _RUNNING.reset(token)


def _too_large(what: str, device: str) -> ModelError:
    ways = "" if device == "cpu" else ", a lower precision or device=cpu"
    memory = "main memory" if device == "cpu" else f"memory of {device}"
    return ModelError(f"{what} does not fit in the free {memory}. Choose a smaller model{ways}.")


def park_models() -> None:
    """Move every model to main memory, to free the GPU until its next use."""
    for model in _MODELS.values():
        model.to("cpu")
    _free_gpu_memory()


def unload_models() -> None:
    _MODELS.clear()
    _FITTING.clear()
    gc.collect()
    _free_gpu_memory()


def _free_gpu_memory() -> None:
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
            raise _too_large(f"The model {checkpoint.label}", "cpu") from error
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


def run_alone(run: Callable[[T], R], given: T) -> R:
    """``in_batches`` for one input."""
    return in_batches(lambda batch: [run(batch[0])], [given], 1)[0]


def in_batches(
    run: Callable[[Sequence[T]], Sequence[R]], inputs: Sequence[T], batch_size: int
) -> list[R]:
    """``run`` over batches. When memory runs out they are halved, and stay so for this model."""
    import torch

    running = model, device, precision = _RUNNING.get()
    results: list[R] = []
    while len(results) < len(inputs):
        batch_size = min(batch_size, _FITTING.get(running, batch_size))
        batch = inputs[len(results) : len(results) + batch_size]
        try:
            with undisturbed(), full_precision(), torch.inference_mode(), ExitStack() as stack:
                if precision != FLOAT32:
                    kind = device.partition(":")[0]
                    stack.enter_context(torch.autocast(kind, getattr(torch, precision)))
                results.extend(run(batch))
            continue
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise _too_large("The work on one item", device) from error
        batch_size = len(batch) // 2
        if model:
            _FITTING[running] = batch_size
        _free_gpu_memory()
    return results
