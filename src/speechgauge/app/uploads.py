"""Files from visitors."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CLIP_SECONDS
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Block
from speechgauge.audio.recordings import Recording
from speechgauge.core.errors import BadItem


def only_uploads(component: Any) -> Any:
    """Gradio refuses a path in place of an upload, but would fetch an address, of any size."""
    move = component.async_move_resource_to_block_cache

    async def move_unless_address(place: Any) -> Any:
        if "://" in str(place):
            raise gr.Error("Upload the file itself, not its address.", print_exception=False)
        return await move(place)

    component.async_move_resource_to_block_cache = move_unless_address
    return component


def unpacked_size(file: Path, most: int) -> int:
    """A .gz file is unpacked only until it is over ``most`` bytes, and none of it is held."""
    if file.suffix.lower() == ".gz":
        # Its reader says what is wrong with a broken one, which then unpacks no further.
        with suppress(OSError, EOFError, zlib.error), gzip.open(file) as packed:
            return packed.seek(most + 1)
    return file.stat().st_size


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
