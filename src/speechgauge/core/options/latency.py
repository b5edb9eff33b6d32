"""Options of the latency scores."""

import os
from collections.abc import Mapping
from typing import Any

from speechgauge.core.options.spec import Option, choice, number, string


def _segmentation(value: Any) -> str | list[dict[str, Any]]:
    if isinstance(value, str | os.PathLike):
        return string(value)
    try:
        return [_segment(entry) for entry in value]
    except (TypeError, KeyError, ValueError):
        raise ValueError(
            "must be a file, or a list of dicts with wav, offset and duration"
        ) from None


def _segment(entry: Mapping[str, Any]) -> dict[str, Any]:
    segment = {name: number(0)(entry[name]) for name in ("offset", "duration")}
    return {**segment, "wav": string(entry["wav"]), "reference": entry.get("reference")}


def _sentences(value: Any) -> str | list[str]:
    if isinstance(value, str | os.PathLike):
        return string(value)
    if not isinstance(value, list | tuple) or not all(isinstance(text, str) for text in value):
        raise ValueError("must be a file, or a list of sentences")
    return list(value)


LATENCY_OPTIONS = {
    "latency_unit": Option(None, choice("word", "char"), "what has a delay; else it is inferred"),
    "source_type": Option(None, choice("speech", "text"), "the input's kind; else it is inferred"),
    "segmentation": Option(None, _segmentation, "long form: each sentence's wav, offset, duration"),
    "segment_references": Option(None, _sentences, "long form: the reference of each segment"),
    "word_times": Option(None, string, "asr, or a folder of TextGrids: adds word-aligned scores"),
}
