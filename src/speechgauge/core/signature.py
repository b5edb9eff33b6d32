"""Signatures: one line that says how a score was made."""

import functools
import importlib.metadata
from collections.abc import Mapping
from typing import Any

from speechgauge.core.version import __version__


def format_signature(metric: str, parts: Mapping[str, Any]) -> str:
    """``name:value`` pairs joined by bars. A part that is None is left out."""
    pairs = [f"{name}:{_spell(value)}" for name, value in parts.items() if value is not None]
    return "|".join([metric, f"speechgauge:{__version__}", *pairs])


@functools.cache
def versioned(package: str) -> str:
    """A library with its version, for one whose tables or rules shape a score."""
    return f"{package}-{importlib.metadata.version(package)}"


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_spell(entry)}" for key, entry in sorted(value.items()))
    if isinstance(value, list | tuple):
        return ",".join(map(_spell, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
