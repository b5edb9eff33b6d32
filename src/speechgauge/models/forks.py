"""Models in a process that was forked, as a DataLoader's or a pool's workers are.

A child inherits its parent's memory but none of its threads, and would wait for them for ever.
"""

import ctypes
import sys
from typing import Any, Literal

from speechgauge.core.errors import ModelError
from speechgauge.core.memory import after_fork, process_wide

# Each has a pool of OpenMP threads. numba imports this module when it starts its own.
_POOLS = {"torch": "torch", "numba": "numba.np.ufunc.omppool"}
# What was in use when this process was forked: any of those, and "gpu".
_INHERITED: set[str] = process_wide("inherited", set)


def watch_forks(models: dict[tuple[Any, str], Any]) -> None:
    """A child gives up each model that is on a GPU or ``owns_threads``, and loads its own."""

    def give_up() -> None:
        _INHERITED.update(name for name, module in _POOLS.items() if module in sys.modules)
        for (key, device), model in list(models.items()):
            if device != "cpu":
                _INHERITED.add("gpu")
            if device != "cpu" or getattr(model, "owns_threads", False):
                never_free(model)
                del models[key, device]

    after_fork(give_up)


def never_free(model: Any) -> None:
    """In a child, freeing a model would wait for its parent's threads to end, even at exit."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(model))


def leave_inherited_threads() -> None:
    """torch's pool of threads cannot be started again, so a child does without."""
    if "torch" in _INHERITED:
        sys.modules["torch"].set_num_threads(1)


def refuse_inherited(resource: Literal["gpu", "numba"], setting: str) -> None:
    """For what a child can neither use nor start again. ``setting`` does without it."""
    if resource in _INHERITED:
        name = "the GPU" if resource == "gpu" else resource
        raise ModelError(
            f"This process was forked after its parent had used {name}, and so cannot use it. "
            f'Start the workers with the method "spawn", or set {setting} in them.'
        )
