"""Work on every core, for libraries that hold Python's lock while they compute."""

import inspect
import multiprocessing
import site
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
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
        # A module from the Hub has its own copy of this package, unknown to earlier workers.
        initializer=site.addsitedir,
        initargs=(str(Path(inspect.getfile(cores)).parents[2]),),
    )
    try:
        yield from parallel(joblib.delayed(work)(*own) for own in arguments)
    except BrokenExecutor as error:
        raise ModelError("A worker process died, maybe for lack of memory.") from error
