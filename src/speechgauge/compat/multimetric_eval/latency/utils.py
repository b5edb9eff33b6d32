"""The pictures, as PNG files in a font of this system that has their characters."""

import functools
import io
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechgauge.core.errors import MissingDependencyError, needs, warn
from speechgauge.core.files import write_atomically
from speechgauge.latency.drawing import FONT_SIZE, Dot, Drawing, Label, Line, as_svg
from speechgauge.latency.timeline import draw_timeline

_SCALE = 2
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}
# For systems without fontconfig. Pillow looks for these in the usual folders.
_FONT_FILES = (
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "PingFang.ttc",
    "AppleSDGothicNeo.ttc",
    "msyh.ttc",
    "YuGothR.ttc",
    "malgun.ttf",
)
_NO_CHARACTER = "\U0010fffd"


def as_png(drawing: Drawing) -> bytes:
    with needs("app", "pillow"):
        from PIL import Image, ImageDraw

    labels = [shape.text for shape in drawing.shapes if isinstance(shape, Label)]
    font = _font_for(set("".join(labels)) - {" "})
    image = Image.new("RGB", (drawing.width * _SCALE, drawing.height * _SCALE), "white")
    pen = ImageDraw.Draw(image)
    for shape in drawing.shapes:
        if isinstance(shape, Line):
            ends = [_SCALE * at for at in (shape.x1, shape.y1, shape.x2, shape.y2)]
            pen.line(ends, shape.colour, round(_SCALE * shape.width))
            continue
        x, y = _SCALE * shape.x, _SCALE * shape.y
        if isinstance(shape, Dot):
            radius = _SCALE * shape.radius
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), shape.colour)
        else:
            pen.text((x, y), shape.text, shape.colour, font, _ANCHORS[shape.anchor])
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()


def _font_for(characters: set[str]) -> Any:
    from PIL import ImageFont

    named = (*_matching_font(characters), *_FONT_FILES)
    fonts = [*filter(None, map(_font, named)), ImageFont.load_default(FONT_SIZE * _SCALE)]
    for font in fonts:
        box = bytes(font.getmask(_NO_CHARACTER))
        if all(c.isascii() or bytes(font.getmask(c)) != box for c in characters):
            return font
    warn(
        "No font here has every character of the timeline, so its PNG shows boxes. Install Noto "
        "Sans CJK (fonts-noto-cjk on Debian), or open the SVG beside it."
    )
    return fonts[0]


def _matching_font(characters: set[str]) -> list[str]:
    if not (program := shutil.which("fc-match")):
        return []
    codes = " ".join(f"{ord(character):x}" for character in sorted(characters))
    command = [program, "--format=%{file}", f"sans-serif:charset={codes}"]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


@functools.cache
def _font(file: str) -> Any:
    from PIL import ImageFont

    try:
        return ImageFont.truetype(file, FONT_SIZE * _SCALE)
    except OSError:
        return None


class Visualizer:
    def __init__(self, output_dir: str | os.PathLike[str]) -> None:
        self.output_dir = Path(output_dir) / "visual"

    def plot(self, instance_data: Mapping[str, Any]) -> None:
        """Draws an instance's ``summarize()`` as ``<index>.png`` and ``<index>.svg``."""
        drawing, stem = draw_timeline(instance_data), self.output_dir / str(instance_data["index"])
        write_atomically(stem.with_suffix(".svg"), as_svg(drawing).encode(), durable=False)
        try:
            write_atomically(stem.with_suffix(".png"), as_png(drawing), durable=False)
        except MissingDependencyError as error:
            warn(f"The pictures are SVG only. {error}")
