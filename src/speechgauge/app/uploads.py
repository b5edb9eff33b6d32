"""Files from visitors."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CLIP_SECONDS, SEGMENTATION_BYTES
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Block
from speechgauge.audio.recordings import Recording
from speechgauge.core.errors import BadItem, InputError

_DEEPEST = 8


def only_uploads(component: Any) -> Any:
    """Gradio refuses a path in place of an upload, but would fetch an address, of any size."""
    move = component.async_move_resource_to_block_cache

    async def move_unless_address(place: Any) -> Any:
        if "://" in str(place):
            raise gr.Error("Upload the file itself, not its address.", print_exception=False)
        return await move(place)

    component.async_move_resource_to_block_cache = move_unless_address
    return component


def visitors_clip(path: Path, name: str) -> Clip:
    """Messages call the clip ``name``, and never show where the server keeps it."""
    return Clip(partial(_blocks_while_short, path), name)


def _blocks_while_short(path: Path) -> Iterator[Block]:
    """Hours of silence fit in a small file."""
    seconds = 0.0
    for samples, rate in Recording(path).blocks():
        seconds += len(samples) / rate
        if seconds > CLIP_SECONDS:
            raise BadItem(f"is longer than this demo's limit of {CLIP_SECONDS // 60} minutes")
        yield samples, rate


def log_lines(path: Path) -> list[str]:
    return [line for line in _text(path, "a log").split("\n") if line.strip()]


def segmentation_files(paths: Sequence[Path]) -> dict[str, Path]:
    """By option: the list of segments, and the references if they are in a file of their own."""
    lists = [path for path in paths if path.suffix.lower() in (".yaml", ".yml", ".json")]
    texts = [path for path in paths if path not in lists]
    if len(lists) != 1 or len(texts) > 1:
        raise InputError(
            "The segmentation box takes one .yaml or .json file of segments, and one text file of "
            "their references if they have none. Remove or add a file."
        )
    for path in paths:
        if path.stat().st_size > SEGMENTATION_BYTES:
            limit = SEGMENTATION_BYTES >> 20
            raise InputError(f"{path.name} is over this demo's {limit} MB. Upload fewer talks.")
    _require_plain(_text(lists[0], "a list of segments"), lists[0].name)
    for path in texts:
        _text(path, "a list of references")
    return dict(zip(("segmentation", "segment_references"), lists + texts, strict=False))


def _require_plain(text: str, name: str) -> None:
    """With aliases or deep nesting, a small file can take all the memory."""
    import yaml

    depth = 0
    # The library's reader says what is wrong with a file that is no YAML.
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
                raise InputError(f"{name} has aliases or deep nesting. Upload a plain list.")


def _text(path: Path, what: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not {what}: it is not text in UTF-8. Upload another file."
        ) from None
