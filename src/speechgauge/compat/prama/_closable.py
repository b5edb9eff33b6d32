"""prama's objects hold a native library and must be closed. Ours only keep to the same rules."""

from typing import TypeVar

from speechgauge.compat.prama._types import ScliteError

_Self = TypeVar("_Self", bound="Closable")


class Closable:
    _closed = False

    def __enter__(self: _Self) -> _Self:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True

    def _require_open(self) -> None:
        if self._closed:
            raise ScliteError(f"This {type(self).__name__} is closed.")
