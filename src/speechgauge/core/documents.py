"""Strict JSON in UTF-8, as a run's files and ``--json`` have it."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from speechgauge.core.wording import CONTROLS

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def without_nan(value: Any) -> Any:
    """For strict JSON, in which an undefined number is null."""
    if isinstance(value, Mapping):
        return {key: without_nan(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def document_bytes(document: Mapping[str, Any]) -> bytes:
    """A terminal may show it, and obeys more characters than JSON must escape."""
    text = json.dumps(without_nan(document), ensure_ascii=False, indent=2)
    return _utf8(re.sub(CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", text))


def line_bytes(record: Mapping[str, Any]) -> bytes:
    try:
        return _utf8(_ENCODER.encode(record))
    except ValueError:
        return _utf8(_ENCODER.encode(without_nan(record)))


def _utf8(line: str) -> bytes:
    # Only a lone surrogate cannot be encoded, and its escape is the one that JSON uses.
    escaped = line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return escaped.replace("\x85", r"\u0085").encode(errors="backslashreplace") + b"\n"
