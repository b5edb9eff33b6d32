"""Saying what to install, before an import fails with less helpful words."""

import shlex
from collections.abc import Mapping
from importlib.util import find_spec

from speechgauge.core.errors import MissingDependencyError


def require_packages(module: str, requirements: Mapping[str, str]) -> None:
    """``requirements`` maps the name that each package is imported by to what pip calls it.

    evaluate has a check of its own, but it imports every package, and after a failure it loads
    an older release from its cache.
    """
    if missing := [line for name, line in requirements.items() if not _is_installed(name)]:
        raise MissingDependencyError(
            f"{module} needs packages that are not installed. "
            f"Install them with `pip install {shlex.join(missing)}`."
        )


def _is_installed(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ImportError:
        return False
