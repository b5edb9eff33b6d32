"""Where models run: the device, its cores and its memory, and the precision."""

import ctypes
import functools
import os
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

from speechgauge.core.errors import OptionError, needs
from speechgauge.core.options import Option, Options, choice
from speechgauge.models.forks import refuse_inherited

FLOAT32 = "float32"
PRECISION_OPTION = {
    "precision": Option(
        FLOAT32, choice(FLOAT32, "bfloat16", "float16"), "the numbers that a model computes in"
    )
}


def may_be_gpu(option: str) -> bool:
    """As far as can be told without torch."""
    return option != "cpu" and (option != "auto" or _may_have_gpu())


def resolve_device(option: str) -> str:
    """A device that exists. Avoids importing torch, which takes seconds, where there is no GPU."""
    if not may_be_gpu(option):
        return "cpu"
    refuse_inherited("gpu", "device=cpu")
    with needs("speech", "torch"):
        import torch
    # torch calls an AMD card under ROCm "cuda" too.
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if option == "auto":
        option = "cuda" if torch.cuda.is_available() else "mps" if counts["mps"] else "cpu"
    kind, _, index = option.partition(":")
    if int(index or 0) >= counts.get(kind, 1):
        found = f"torch {torch.__version__} finds {counts[kind]} of that kind"
        raise OptionError(
            f"The device {option} is not available here: {found}. Set device to cpu or auto."
        )
    return f"cuda:{torch.cuda.current_device()}" if option == "cuda" else option


def means_cuda(option: str) -> bool:
    """Whether the option asks for NVIDIA's or AMD's GPU, or leads to one."""
    return (resolve_device(option) if option == "auto" else option).startswith("cuda")


def is_nvidia(device: str) -> bool:
    return device.startswith("cuda") and not sys.modules["torch"].version.hip


def described(device: str) -> str:
    """For a person, who may have expected a GPU."""
    if device.startswith("cuda"):
        return f"{device} ({sys.modules['torch'].cuda.get_device_name(device)})"
    if device != "cpu":
        return f"{device} (Apple's GPU)"
    if not _may_have_gpu():
        return "the CPU, as no GPU was found"
    torch = sys.modules.get("torch")
    if torch and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        return f"the CPU, as torch {torch.__version__} can use no GPU here"
    return "the CPU"


def free_memory(device: str) -> int:
    """In bytes. Apple's GPU shares the main memory."""
    if device.startswith("cuda"):
        cuda = sys.modules["torch"].cuda
        kept = cuda.memory_reserved(device) - cuda.memory_allocated(device)
        return cuda.mem_get_info(device)[0] + kept
    with needs("speech", "psutil"):
        import psutil
    return psutil.virtual_memory().available


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's has a class of its own."""
    signs = (
        "out of memory",
        "can't allocate memory",
        "cannot allocate memory",
        "bad_alloc",
        "_status_alloc_failed",
    )
    is_named = type(error).__name__ in ("OutOfMemoryError", "MemoryError")
    return is_named or any(sign in str(error).lower() for sign in signs)


def signed_precision(options: Options) -> dict[str, str]:
    """The part of a signature, and of a cache key. float32 has none."""
    precision = options.get("precision", FLOAT32)
    return {} if precision == FLOAT32 else {"precision": precision}


def with_precision(recipe: str, options: Options) -> str:
    return ":".join([recipe, *signed_precision(options).values()])


def refuse_precision(options: Options, model: str, **reasons: str) -> None:
    """``reasons`` say, by precision, why this model may not use it."""
    if reason := reasons.get(precision := options.get("precision", FLOAT32)):
        raise OptionError(f"{model} does not run in {precision}: {reason}. Set precision=float32.")


def require_support(precision: str, device: str) -> None:
    """Without the instructions for it, a lower precision is many times slower."""
    if precision != FLOAT32 and not supports(precision, device):
        if (precision, device) == ("float16", "cpu"):
            raise OptionError("float16 needs a GPU. Set precision=float32.")
        where = "This processor" if device == "cpu" else described(device)
        raise OptionError(f"{where} has no instructions for {precision}. Set precision=float32.")


def supports(precision: str, device: str) -> bool:
    with needs("speech", "torch"):
        import torch
    if device == "cpu":
        if precision == "float16" or not torch.backends.mkldnn.is_available():
            return False
        if platform.machine().lower() in ("aarch64", "arm64"):
            return torch.ops.mkldnn._is_mkldnn_bf16_supported()
        # oneDNN would also claim it for plain AVX-512, on which it emulates.
        return torch.cpu._is_avx512_bf16_supported()
    if device.startswith("cuda") and precision == "bfloat16":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return True


@functools.cache
def _may_have_gpu() -> bool:
    """Whether there is a driver for NVIDIA's, AMD's or Apple's, and torch to use it with."""
    if find_spec("torch") is None:
        return False
    is_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    # ROCm's device on Linux, and that of any card under WSL.
    if is_apple or Path("/dev/kfd").exists() or Path("/dev/dxg").exists():
        return True
    drivers = ("nvcuda", "amdhip64_6", "amdhip64_7") if os.name == "nt" else ("libcuda.so.1",)
    return any(map(_loads, drivers))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
