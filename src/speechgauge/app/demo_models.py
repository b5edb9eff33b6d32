"""The models behind a page: which they are, and how much one visitor may ask of them."""

import os
from collections.abc import Sequence
from typing import Any

from speechgauge.core.errors import InputError, some
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer

# For the Hub's basic machine, with 2 cores and 16 GB. The other metrics' own models fit it.
SPACE_OPTIONS = {"asr_model": "openai/whisper-small"}
# How many items a model scores there for one visitor, while the others wait.
SPACE_ITEMS = 20
# The modules whose model is no option.
_BUILT_IN = {"dnsmos": "Microsoft's DNSMOS, from the speechmos package"}
_NAMING_FILES = ("_model", "segmentation", "segment_references", "word_times")


class UploadName(str):
    """What a visitor calls a file. It is shown as it is, and never looked up on disk."""


def runs_model(scorer: type[Scorer], options: Options) -> bool:
    times_words = str(options.get("word_times")).lower() == "asr"
    return scorer.uses_model or (times_words and "word_times" in scorer.own_options)


def models_used(scorers: Sequence[type[Scorer]], options: Options) -> dict[str, str]:
    """Each model's name, by its option or else its module."""
    models = {}
    for scorer in (scorer for scorer in scorers if runs_model(scorer, options)):
        if scorer.name in _BUILT_IN:
            models[scorer.name] = _BUILT_IN[scorer.name]
        for name, option in scorer.own_options.items():
            if not name.endswith("_model"):
                continue
            if chosen := options.get(name, option.default):
                models[name] = without_place(name, chosen)
            elif backend := options.get(name.replace("_model", "_backend")):
                models[name] = f"the default for {backend}"
            else:
                models[name] = option.help.partition("; else ")[2] or "the default"
    return models


def models_note(scorers: Sequence[type[Scorer]], options: Options) -> str:
    """As Markdown. Empty where there are no models."""
    named = [f"`{name}`: {model}" for name, model in models_used(scorers, options).items()]
    if not named:
        return ""
    return (
        f"**Models.** {'; '.join(named)}. The first request for a model takes longer, as it "
        "loads. Scores compare only under one model."
    )


def without_place(name: str, value: Any) -> Any:
    """An option's value, less where the server keeps it."""
    if isinstance(value, UserFunction):
        return f"path/to/file.py:{value.name}"
    if isinstance(value, UploadName):
        return value
    may_be_path = isinstance(value, str) and name.endswith(_NAMING_FILES)
    is_local = may_be_path and (value.startswith(("/", "~", ".")) or os.path.exists(value))  # noqa: PTH110
    return f"path/to/{name}" if is_local else value


def check_items(scorers: Sequence[type[Scorer]], options: Options, items: int, most: int) -> None:
    slow = [own.name for own in scorers if own.is_slow or runs_model(own, options)]
    if items > most and slow:
        raise InputError(
            f"There are {items:,} items, over this demo's limit of {most:,} for {some(slow)}. "
            "Give fewer, or score them on your own machine."
        )
