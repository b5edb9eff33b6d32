"""Importing packages that still ask pkg_resources for their version. setuptools has dropped it."""

import importlib.metadata
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def with_pkg_resources() -> Iterator[None]:
    stand_in: Any = types.ModuleType("pkg_resources")
    stand_in.get_distribution = importlib.metadata.distribution
    sys.modules.setdefault("pkg_resources", stand_in)
    try:
        yield
    finally:
        if sys.modules.get("pkg_resources") is stand_in:
            del sys.modules["pkg_resources"]
