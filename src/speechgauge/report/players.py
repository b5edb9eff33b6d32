"""Audio for the report's players: inside the page while there is room, and else linked."""

import base64
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem

_RATE = 24_000
_LONGEST_SECONDS = 120


class Players:
    """``sources`` holds each clip's address once, however many items and runs play it."""

    def __init__(self, page_folder: Path, room: int) -> None:
        self.sources: list[str] = []
        self.embedded = self.linked = 0
        self._folder = page_folder.resolve()
        self._room = room
        self._known: dict[tuple[str, Any], int | str] = {}

    def player(self, cell: Mapping[str, Any], *, embed: bool) -> int | str:
        """The number of the clip's source, or why it has none."""
        if "path" not in cell:
            return "not a file"
        key = cell["path"], cell.get("sha256")
        if key not in self._known:
            self._known[key] = self._add(*key, embed=embed and self._room > 0)
        return self._known[key]

    def _add(self, path: str, digest: str | None, *, embed: bool) -> int | str:
        if not Path(path).is_file():
            return "file not found"
        source = None
        if embed:
            try:
                clip = read_clip(path, {})
                if digest and clip.facts().digest != digest:
                    return "changed since it was scored"
                source = _data_address(clip)
            except BadItem:
                return "cannot be decoded"
        if source:
            self._room -= len(source)
            self.embedded += 1
        else:
            self.linked += 1
        self.sources.append(source or self._link(path))
        return len(self.sources) - 1

    def _link(self, path: str) -> str:
        try:
            return f"./{quote(os.fsencode(Path(os.path.relpath(path, self._folder)).as_posix()))}"
        except ValueError:
            # On Windows there is no way from one drive to another.
            return Path(path).as_uri()


def _data_address(clip: Clip) -> str | None:
    """MP3, which every browser plays."""
    import soundfile

    if clip.facts().duration > _LONGEST_SECONDS:
        return None
    encoded = io.BytesIO()
    kind, media = ("MP3", "mpeg") if "MP3" in soundfile.available_formats() else ("FLAC", "flac")
    soundfile.write(encoded, clip.samples(_RATE).clip(-1, 1), _RATE, format=kind)
    return f"data:audio/{media};base64,{base64.b64encode(encoded.getvalue()).decode()}"
