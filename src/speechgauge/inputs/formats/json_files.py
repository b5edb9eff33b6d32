"""The values in a file of JSON, or of JSON lines."""

import json
import re
from collections import Counter
from typing import Any

from speechgauge.core.errors import InputError, some
from speechgauge.inputs.formats.table import InputFile

_DEEPEST = 50


def parse_json(file: InputFile) -> Any:
    """Either suffix may hold either layout: NeMo's manifests are lines named .json."""
    lines = file.lines()
    filled = [line for line in lines if line.strip()]
    if filled and _is_one_value(filled, file.suffix):
        return _loads(file.text, file, 1)
    return [_loads(line, file, number) for number, line in enumerate(lines, 1) if line.strip()]


def _is_one_value(lines: list[str], suffix: str) -> bool:
    if len(lines) == 1:
        return suffix == ".json" or re.match(r"\s*\[\s*\{", lines[0]) is not None
    return lines[0].strip() in ("[", "{") or (suffix == ".json" and not is_json(lines[0]))


def is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated = [key for key, count in counts.items() if count > 1]
        raise ValueError(f"these keys occur more than once: {some(repeated)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _loads(text: str, file: InputFile, first_line: int) -> Any:
    try:
        document = _DECODER.decode(text)
        if text.count("[") + text.count("{") > _DEEPEST:
            _require_shallow(document)
        return document
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{file}, line {line}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}, from line {first_line}: {error}.") from None


def _require_shallow(document: Any) -> None:
    level = [document]
    for _ in range(_DEEPEST):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [value for values in nested for value in values]
    if level:
        raise ValueError(f"values are nested more than {_DEEPEST} deep")
