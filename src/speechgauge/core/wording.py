"""How numbers and names are written for people, on a terminal and on a page."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # It brings numpy, which the command's start does without.
    from speechgauge.core.scorer import Key

ARROWS: dict[str | None, str] = {"higher": "↑", "lower": "↓", None: ""}
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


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


def in_unit(key: Key, value: Any) -> Any:
    """A score or an array as people read it, with a share as a percentage. None is NaN."""
    return math.nan if value is None else value * 100 if key.unit == "%" else value


def unit_decimals(key: Key, size: float) -> int:
    """For scores of about this size, in their unit."""
    return decimals(size) if not key.unit else 0 if key.unit == "ms" and abs(size) >= 10 else 2


def paper_decimals(key: Key, scores: Iterable[float], margins: Iterable[float] = ()) -> int:
    """Three digits of the largest score, and up to two more so that no margin reads as 0."""

    def needed(size: float, digits: int) -> int:
        return max(0, digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]))

    largest = max((abs(score) for score in scores if math.isfinite(score)), default=0)
    places = needed(max(largest, 1) if key.unit else largest, 3)
    finest = min((margin for margin in margins if 1e-9 * largest < margin < math.inf), default=1)
    return max(places, min(places + 2, needed(finest, 1)))


def with_unit(key: Key, number: str) -> str:
    """A written number as it stands in a sentence: 2.11%, or 1834 ms."""
    return f"{number}%" if key.unit == "%" else f"{number} {key.unit}".rstrip()


def written(key: Key, value: float) -> str:
    """A score that is in its unit already, with that unit."""
    number = format_score(value, unit_decimals(key, value))
    return with_unit(key, number) if is_defined(value) else number


def key_heading(key: Key, *, titled: bool = True, arrow: bool = True) -> str:
    """Such as WER (%) ↓. If not ``titled`` it has the name that flags take."""
    name = printable(key.title if titled and key.title else key.name)
    way = ARROWS[key.better] if key.better or key.ideal is None else f"→{key.ideal:g}"
    return " ".join(filter(None, [name, key.unit and f"({key.unit})", way if arrow else ""]))


def format_p(p: float) -> str:
    return "undefined" if math.isnan(p) else f"{p:.3f}" if p >= 0.0005 else f"{p:.1g}"


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return escaped(re.sub(r"[\t\n\r\u2028\u2029]", " ", text))


def escaped(text: str) -> str:
    """With each control character but the newline and the tab written out, as in \\x1b."""
    return re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts 2.wav before 10.wav."""
    parts = re.split(r"([0-9]+)", unicodedata.normalize("NFKC", name).casefold())
    numbers = [(len(part.lstrip("0")), part.lstrip("0")) for part in parts]
    return [numbers[at] if at % 2 else (0, part) for at, part in enumerate(parts)], name
