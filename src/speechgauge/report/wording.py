"""How numbers and names are written for people, on a terminal and on a page."""

import math
import re
from collections.abc import Mapping
from typing import Any

ARROWS: dict[str | None, str] = {"higher": "↑", "lower": "↓", None: ""}


def is_defined(value: float | None) -> bool:
    """An undefined score is NaN in memory and null in a file."""
    return value is not None and not math.isnan(value)


def decimals(value: float | None) -> int:
    return 4 if abs(value or 0) < 10 else 2


def format_score(value: float | None, places: int | None = None, sign: str = "") -> str:
    if value is None or math.isnan(value):
        return "undefined"
    if isinstance(value, int):
        return str(value)
    return f"{value:{sign}.{decimals(value) if places is None else places}f}"


def format_interval(scores: Mapping[str, Any], key: str) -> str:
    """To as many places as the score, or nothing if there is no interval."""
    ends = [scores.get(f"{key}_{end}") for end in ("low", "high")]
    if not all(map(is_defined, ends)):
        return ""
    return " to ".join(format_score(end, decimals(scores[key])) for end in ends)


def format_p(p: float) -> str:
    return "undefined" if math.isnan(p) else f"{p:.3f}" if p >= 0.0005 else f"{p:.1g}"


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet does not run as a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text
