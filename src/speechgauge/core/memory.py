"""State that lives as long as the process."""

import os
import sys
import threading
import types
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from speechgauge.core.version import __version__

T = TypeVar("T")


def process_wide(name: str, build: Callable[[], T]) -> T:
    """One object for all copies of this release: each module from the Hub brings its own copy."""
    holder = f"_speechgauge_state_{__version__.replace('.', '_')}"
    state = vars(sys.modules.setdefault(holder, types.ModuleType(holder)))
    if name not in state:
        state[name] = build()
    return state[name]


def after_fork(mend: Callable[[], None]) -> None:
    """``mend`` runs in each child that is forked from here on. Windows has no fork."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=mend)


class Recent:
    """The most recently used values, up to a total size."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._start_empty()
        # Another thread may hold the lock at a fork, halfway through a change.
        after_fork(self._start_empty)

    def _start_empty(self) -> None:
        self._size = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int = 1) -> Any:
        """Returns the value that the key has now, which may be an earlier one."""
        with self._lock:
            if key in self._entries:
                return self._entries[key][0]
            if size > self.capacity:
                return value
            self._entries[key] = (value, size)
            self._size += size
            while self._size > self.capacity:
                self._size -= self._entries.popitem(last=False)[1][1]
            return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._size = 0
