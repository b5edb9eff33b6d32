"""Settings for a process that the command has to itself. The library never changes these."""

import ctypes
import gc
import os
import sys

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def tune_process() -> None:
    # Counting n-grams makes millions of short-lived tuples, and no cycles.
    gc.set_threshold(50_000)
    if sys.platform != "linux" or any(name.startswith("MALLOC_") for name in os.environ):
        return
    # glibc gives each large block back to the kernel, so every layer of a model would fault its
    # pages in again. In a virtual machine that took a third of Whisper's time.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 1 << 30)
