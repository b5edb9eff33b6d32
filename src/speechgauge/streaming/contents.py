"""Digests of a live agent: its code, and the values that it holds or reads."""

import dataclasses
import enum
import functools
import hashlib
import os
import re
import site
import sys
import sysconfig
import types
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from speechgauge.core.signature import short_digest
from speechgauge.streaming.agents import AgentStates, GenericAgent

_LIBRARIES = tuple(
    f"{folder}{os.sep}"
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.USER_SITE)
)
_PLAIN = (type(None), int, float, complex, bytes, range, enum.Enum, np.generic)
# What stands in the place of a function, and the attributes that lead to it.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}
# Python's own objects that neither shape an output nor are the same in two processes.
_INERT_MODULES = ("logging", "_thread", "threading", "_io", "_abc", "typing", "dataclasses")


class Contents:
    """As it reads, it gathers the ``texts``, which may name files, and the ``opaque`` types."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.opaque: set[str] = set()
        self._seen: dict[int, Any] = {}

    def of_agent(self, agent: GenericAgent) -> dict[str, str]:
        """By what a message calls each part."""
        parts = {f"attribute {name}": value for name, value in _attributes(agent).items()}
        return {name: self.digest(part) for name, part in {"code": type(agent), **parts}.items()}

    def digest(self, value: Any) -> str:
        self._seen = {}
        try:
            return short_digest(self._read(value))
        except RecursionError:
            return self._unknown(value)

    def _read(self, value: Any) -> Any:
        """As what JSON can hold."""
        if isinstance(value, str | os.PathLike):
            self.texts.add(os.fsdecode(value))
            return os.fsdecode(value)
        if isinstance(value, re.Pattern):
            return [repr(value.pattern), value.flags]
        if isinstance(value, _PLAIN) or value is Ellipsis:
            return repr(value)
        if isinstance(value, tuple):
            return [*map(self._read, value)]
        if isinstance(value, set | frozenset):
            return sorted(str(self._read(entry)) for entry in value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()]
        if id(value) in self._seen:
            return "as before"
        self._seen[id(value)] = value
        return self._read(tuple(self._parts(value)))

    def _parts(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if isinstance(value, list | deque):
            yield from value
        elif isinstance(value, dict | types.MappingProxyType):
            yield from value.items()
        elif isinstance(value, types.CodeType):
            yield from (value.co_code, value.co_names, value.co_consts)
        elif isinstance(value, types.FunctionType) and is_users(_home(value)):
            yield from _function_parts(value)
        elif isinstance(value, type) and is_users(value.__module__):
            yield from ((n, own) for n, own in vars(value).items() if _is_part_of_a_class(n, own))
            yield from value.__bases__
        elif kind in _WRAPPERS:
            yield from (getattr(value, name) for name in _WRAPPERS[kind])
        elif "__wrapped__" in getattr(value, "__dict__", ()):
            yield value.__wrapped__
        elif isinstance(value, type | types.FunctionType | types.ModuleType):
            yield from (value.__name__, _installed_file(value))
        elif isinstance(value, types.BuiltinFunctionType | np.ufunc):
            yield value.__name__
        elif _is_record(value):
            yield from (kind, *_attributes(value).items())
        elif not (isinstance(value, AgentStates) or kind.__module__ in _INERT_MODULES):
            yield self._unknown(value)

    def _unknown(self, value: Any) -> str:
        self.opaque.add(type(value).__name__)
        return type(value).__name__


def file_of(module: str) -> str | None:
    # Not getattr, which makes a lazy module import things.
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else None


def is_users(module: str) -> bool:
    """Neither Python's, nor ours, nor an installed package's."""
    if module.partition(".")[0] in ("speechgauge", *sys.builtin_module_names):
        return False
    return not (file_of(module) or "").startswith(_LIBRARIES)


def _attributes(holder: Any) -> Mapping[str, Any]:
    """The simulator clears an agent's states before each utterance."""
    own = vars(holder)
    passing = ("states", "_policy_takes_states") if isinstance(holder, GenericAgent) else ()
    return {name: own[name] for name in sorted(own) if name not in passing}


def _is_record(value: Any) -> bool:
    """Whether its attributes are all that it is. A user's subclass of a model is still a model."""
    bases = type(value).__mro__[:-1]
    return hasattr(value, "__dict__") and (
        isinstance(value, GenericAgent | Namespace | types.SimpleNamespace)
        or dataclasses.is_dataclass(value)
        or all(is_users(base.__module__) or base.__module__ in ("abc", "typing") for base in bases)
    )


def _is_part_of_a_class(name: str, value: Any) -> bool:
    return isinstance(value, types.FunctionType) or not name.startswith("__")


def _installed_file(value: Any) -> str | None:
    """An agent in an installed package changes with its file."""
    is_agent = isinstance(value, type) and issubclass(value, GenericAgent)
    is_installed = is_agent and not value.__module__.startswith("speechgauge.")
    return file_of(value.__module__) if is_installed else None


def _home(function: types.FunctionType) -> str:
    """Not ``__module__``, which a library's decorator copies from the function that it wraps."""
    return function.__globals__.get("__name__", "")


def _function_parts(function: types.FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is still empty.
            yield cell.cell_contents
    names = sorted(set(_names_in(function.__code__)))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, types.ModuleType) and is_users(value.__name__):
            yield from (vars(value)[name] for name in names if name in vars(value))


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
