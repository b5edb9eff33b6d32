"""What an option is, and parsers that take a Python value or its spelling on a command line."""

import json
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Options = Mapping[str, Any]
Parser = Callable[[Any], Any]


@dataclass(frozen=True)
class Option:
    """``parse`` returns a value that JSON can hold, or raises ValueError("must be ...")."""

    default: Any
    parse: Parser
    help: str


def boolean(value: Any) -> bool:
    spelling = str(value).lower()
    if spelling in ("true", "yes", "on", "1"):
        return True
    if spelling in ("false", "no", "off", "0"):
        return False
    raise ValueError("must be true or false")


def number(low: float = -math.inf, high: float = math.inf, *, whole: bool = False) -> Parser:
    def parse(value: Any) -> float:
        try:
            usable = isinstance(value, str | numbers.Real) and not isinstance(value, bool)
            parsed = float(value) if usable else math.nan
        except ValueError:
            parsed = math.nan
        if not (math.isfinite(parsed) and low <= parsed <= high) or (whole and parsed % 1):
            bounds = f" from {low:g}" * (low > -math.inf) + f" to {high:g}" * (high < math.inf)
            raise ValueError(f"must be a {'whole ' * whole}number{bounds}")
        return int(parsed) if whole else parsed

    return parse


def integer(low: float = -math.inf, high: float = math.inf) -> Parser:
    return number(low, high, whole=True)


def choice(*allowed: str) -> Parser:
    def parse(value: Any) -> str:
        for name in allowed:
            if isinstance(value, str) and value.lower() == name.lower():
                return name
        raise ValueError(f"must be one of {', '.join(allowed)}")

    return parse


def string(value: Any) -> str:
    """A name or a path."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value.strip():
        raise ValueError("must be a non-empty string")
    return value.strip()


def list_of(parse_entry: Parser) -> Parser:
    """A list, spelled ``a,b`` or as JSON on a command line."""

    def parse(value: Any) -> list[Any]:
        if isinstance(value, str):
            value = _from_json(value) if value.lstrip().startswith("[") else value.split(",")
        entries = list(value) if isinstance(value, Iterable) else []
        if not entries:
            raise ValueError("must be a non-empty list")
        try:
            return [parse_entry(entry) for entry in entries]
        except ValueError as error:
            raise ValueError(f"must be a list, and each entry {error}") from None

    return parse


def string_map(value: Any) -> dict[str, str]:
    """A dict, spelled ``a:b,c:d`` or as JSON on a command line."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _from_json(value)
    elif isinstance(value, str):
        pairs = [entry.split(":") for entry in value.split(",")]
        value = dict(pairs) if all(len(pair) == 2 for pair in pairs) else None
    if not isinstance(value, Mapping):
        raise ValueError("must be a mapping, such as a:b,c:d")
    return {str(key).strip(): string(entry) for key, entry in value.items()}


def _from_json(spelling: str) -> Any:
    try:
        return json.loads(spelling)
    except json.JSONDecodeError:
        raise ValueError("must be valid JSON") from None
