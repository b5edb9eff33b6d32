"""A user's own function, given as a metric or as the value of an option."""

import functools
import inspect
import os
import re
import types
from abc import ABC
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from speechgauge.core.errors import BadItem
from speechgauge.core.signature import short_digest

_LONGEST_CAUSE = 300
_DEEPEST_CALL = 3


@dataclass(frozen=True)
class UserFunction:
    """A name says nothing of the code behind it, so only one with a ``version`` is trusted.

    The user sets the version as an attribute of the function, and changes it with the code.
    """

    call: Callable[..., Any]
    name: str
    version: str | None = None

    @classmethod
    def of(cls, function: Any) -> "UserFunction":
        # Not isinstance: a module from the Hub has its own copy of this class.
        if type(function).__name__ == cls.__name__:
            return cls(**vars(function))
        named = getattr(function, "func", function)
        name = getattr(named, "__name__", type(named).__name__)
        version = getattr(function, "version", None)
        return cls(function, name.strip("<>"), None if version is None else str(version))

    @property
    def spelling(self) -> str:
        """Fit for a signature."""
        spelled = self.name if self.version is None else f"{self.name}@{self.version}"
        return re.sub(r"[|\[\]\s]", "_", spelled)

    @property
    def fingerprint(self) -> str:
        """Tells most functions of one name apart: by their code, and the plain values they hold."""
        return short_digest(_contents(self.call))

    def __str__(self) -> str:
        return f"function:{self.spelling}"

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """Whatever the function raises makes its item bad."""
        try:
            return self.call(*arguments, **named)
        except BadItem:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_CAUSE]
            raise BadItem(f"{self.name} raised {' '.join(cause.split())}") from error


def _contents(value: Any, depth: int = 0) -> Any:
    """What JSON can hold of it, without what may change as it runs, such as a list."""
    if isinstance(value, str | int | float | bytes | os.PathLike):
        return repr(value)
    if isinstance(value, tuple):
        return [_contents(entry, depth) for entry in value]
    if isinstance(value, types.CodeType):
        return _contents((value.co_code, value.co_names, value.co_consts), depth)
    if not callable(value) or depth > _DEEPEST_CALL:
        return None
    if isinstance(value, functools.partial):
        parts = (value.func, value.args, *sorted(value.keywords.items()))
    elif isinstance(value, types.MethodType):
        parts = (value.__func__, *_attributes(value.__self__))
    elif isinstance(value, types.FunctionType):
        held = inspect.getclosurevars(value).nonlocals
        defaults = (value.__defaults__, *(value.__kwdefaults__ or {}).items())
        parts = (value.__code__, *defaults, *sorted(held.items()))
    elif isinstance(value, type) and hasattr(value, "measure"):
        parts = (*_scorer_code(value),)
    else:
        name = getattr(value, "__qualname__", type(value).__qualname__)
        parts = (name, *_attributes(value))
    return _contents(parts, depth + 1)


def _attributes(holder: Any) -> list[tuple[str, Any]]:
    return sorted(getattr(holder, "__dict__", {}).items(), key=lambda entry: entry[0])


def _scorer_code(scorer: type) -> Iterator[tuple[str, Any]]:
    """What the user wrote in a class and its bases, and nothing of how they were imported."""
    for base in (own for own in scorer.__mro__ if not own.__module__.startswith("speechgauge.")):
        for name, value in _attributes(base) if base not in (object, ABC) else ():
            # Behind a class method, a property or a cached property.
            inner = (getattr(value, way, None) for way in ("__func__", "fget", "func"))
            if name == "__init__" or not name.startswith("__"):
                yield name, next(filter(inspect.isfunction, inner), value)
