"""Work on every core, for libraries that hold Python's lock while they compute."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from speechgauge.core.cores import cores
from speechgauge.core.errors import ModelError
from speechgauge.core.memory import after_fork

R = TypeVar("R")

_MOST_PROCESSES = 16
# A fork inherits its parent's workers, but not the threads that talk to them.
_FORKED = threading.Event()
after_fork(_FORKED.set)


def in_processes(work: Callable[..., R], arguments: Iterable[tuple[Any, ...]]) -> Iterator[R]:
    """``work`` on each, in order. The workers wait a while for more, and never import __main__."""
    import joblib

    is_worker = _FORKED.is_set() or multiprocessing.parent_process() is not None
    if is_worker or cores() == 1 or not threading.main_thread().is_alive():
        yield from (work(*own) for own in arguments)
        return
    parallel = joblib.Parallel(
        min(cores(), _MOST_PROCESSES),
        backend="loky",
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        inner_max_num_threads=1,
        # A Hub module's copy of this function gets new workers, whose path has that copy.
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    try:
        yield from parallel(joblib.delayed(work)(*own) for own in arguments)
    except BrokenExecutor as error:
        raise ModelError("A worker process crashed, or was killed for lack of memory.") from error


def _end_with(parent: int) -> None:
    """Or the workers of a killed job would stay, and hold its output open."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
