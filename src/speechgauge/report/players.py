"""The report's audio: each clip is put into the page, or linked."""

import base64
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from speechgauge.audio.cells import read_clip, stretch_in, stretch_of
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Stretch
from speechgauge.core.errors import BadItem

_RATE = 24_000
_LONGEST_SECONDS = 120


class Players:
    """``sources`` holds each clip's address once, however many items and runs play it."""

    def __init__(self, page_folder: Path, room: int) -> None:
        self.sources: list[str] = []
        self.embedded = self.linked = 0
        self._folder = page_folder.resolve()
        self.room = room
        self._known: dict[tuple[str, Any, Any], int | str] = {}

    def player(self, cell: Mapping[str, Any], *, embed: bool) -> int | str:
        """The number of the clip's source, or why it has none."""
        held = getattr(cell, "audio", None)
        if "path" not in cell and not (isinstance(held, Clip) and "sha256" in cell):
            return "not a file"
        key = cell.get("path", ""), cell.get("sha256"), stretch_in(cell)
        if key not in self._known:
            self._known[key] = self._add(*key, held, embed=embed)
        return self._known[key]

    def _add(
        self, path: str, digest: str | None, stretch: Stretch | None, held: Any, *, embed: bool
    ) -> int | str:
        """A clip that is no file is ``held`` by a run in memory, and can only be embedded."""
        if path and not Path(path).is_file():
            return "file not found"
        source = None
        if embed:
            try:
                clip = read_clip(stretch_of(path, *stretch) if stretch else path or held, {})
                if digest and clip.facts().digest != digest:
                    return "changed since it was scored"
                source = _data_address(clip)
            except BadItem:
                return "cannot be decoded"
        if source:
            self.room -= len(source)
            self.embedded += 1
        elif path:
            self.linked += 1
        else:
            return "not a file"
        times = f"#t={stretch.start}" if stretch else ""
        if stretch and stretch.end:
            times += f",{stretch.end}"
        self.sources.append(source or self._link(path) + times)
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
