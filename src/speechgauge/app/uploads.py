"""Files from visitors."""

from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CLIP_SECONDS
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples, decode_file
from speechgauge.core.errors import BadItem, InputError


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
    return Clip(partial(_decode_if_short, path), name)


def _decode_if_short(path: Path) -> tuple[Samples, int]:
    import soundfile

    # Hours of silence fit in a small file, so the header is asked first.
    try:
        with path.open("rb") as file:
            header = soundfile.info(file)
    except (OSError, soundfile.LibsndfileError):
        header = None
    if header is not None and header.format != "MP3" and header.frames < 2**62:
        _check_length(header.duration)
    samples, rate = decode_file(path)
    _check_length(len(samples) / rate)
    return samples, rate


def _check_length(seconds: float) -> None:
    if seconds > CLIP_SECONDS:
        raise BadItem(f"is longer than this demo's limit of {CLIP_SECONDS // 60} minutes")


def log_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not a log: it is not text in UTF-8.") from None
    return [line for line in text.split("\n") if line.strip()]
