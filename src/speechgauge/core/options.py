"""What an option is, the options that every metric takes, and parsers for their values.

A parser takes a Python value, or its spelling on a command line.
"""

import json
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from speechgauge.core.errors import InputError, OptionError, did_you_mean
from speechgauge.core.functions import UserFunction

Options = Mapping[str, Any]
Parser = Callable[[Any], Any]

MODEL_HELP = "a Hub id or a local path"


@dataclass(frozen=True)
class Option:
    """``parse`` returns a value that JSON can hold, or raises ValueError("must be ...").
    It may also raise an InputError that says all.

    With ``or_function``, the value can also be the user's own function.
    """

    default: Any
    parse: Parser
    help: str
    or_function: bool = False


def check_options(given: Options, known: Mapping[str, Option]) -> dict[str, Any]:
    """Check names and values. None means not given."""
    parsed = {}
    for name, value in given.items():
        if name not in known:
            raise OptionError(f"Unknown option {name!r}. {did_you_mean(name, known)}")
        if callable(value) and known[name].or_function:
            parsed[name] = UserFunction.of(value)
        elif value is not None:
            try:
                parsed[name] = known[name].parse(value)
            except InputError:
                raise
            except ValueError as error:
                raise OptionError(f"The option {name} {error}, not {value!r}.") from None
    return parsed


def option_word(value: Any) -> str:
    """A parsed value, spelled as ``--set`` takes it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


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
            kind = "whole number" if whole else "number"
            lowest = f" from {low:g}" if low > -math.inf else ""
            highest = f" to {high:g}" if high < math.inf else ""
            raise ValueError(f"must be a {kind}{lowest}{highest}")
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


def _device(value: Any) -> str:
    name = str(value).strip().lower()
    if name.isdigit():
        return f"cuda:{name}"
    if not re.fullmatch(r"auto|cpu|(cuda|mps)(:\d+)?", name):
        raise ValueError("must be auto, cpu, cuda, cuda:N or mps")
    return name


COMMON_OPTIONS = {
    "lang": Option(None, string, "the language, as a code or a name; else found in the text"),
    "confidence": Option(False, boolean, "add a 95% interval to each score"),
    "resamples": Option(1000, integer(100, 100_000), "how many resamples make an interval"),
    "seed": Option(12345, integer(0, 2**32 - 1), "the seed of the resampling"),
    "per_item": Option(False, boolean, "add each item's scores and details"),
    "on_error": Option("raise", choice("raise", "skip"), "what a bad item does"),
    "device": Option("auto", _device, "where models run"),
    "batch_size": Option(None, integer(1), "items in one model call; each model has a default"),
    "cache": Option(True, boolean, "keep model outputs on disk"),
    "sampling_rate": Option(None, integer(1), "the rate of audio given as bare arrays, in Hz"),
}
