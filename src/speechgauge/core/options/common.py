"""Options that every module takes."""

import re
from typing import Any

from speechgauge.core.options.spec import Option, boolean, choice, integer, string


def _device(value: Any) -> str:
    name = str(value).strip().lower()
    if name.isdigit():
        return f"cuda:{name}"
    if not re.fullmatch(r"auto|cpu|(cuda|mps)(:\d+)?", name):
        raise ValueError("must be auto, cpu, cuda, cuda:N or mps")
    return name


COMMON_OPTIONS = {
    "lang": Option(None, string, "the language, as a code or a name; else read from the script"),
    "confidence": Option(False, boolean, "add a 95% bootstrap interval to each key"),
    "resamples": Option(1000, integer(100, 100_000), "how many resamples make an interval"),
    "seed": Option(12345, integer(0, 2**32 - 1), "the seed of the resampling"),
    "per_item": Option(False, boolean, "add each item's scores and details"),
    "on_error": Option("raise", choice("raise", "skip"), "what a bad item does"),
    "device": Option("auto", _device, "where models run"),
    "batch_size": Option(None, integer(1), "items in one model call; each model has a default"),
    "cache": Option(True, boolean, "keep model outputs on disk"),
    "sampling_rate": Option(None, integer(1), "the rate of audio given as bare arrays, in Hz"),
}
