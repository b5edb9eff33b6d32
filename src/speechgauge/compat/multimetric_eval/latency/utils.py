"""The pictures."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechgauge.core.errors import MissingDependencyError, warn
from speechgauge.core.files import write_atomically
from speechgauge.streaming.drawing import as_svg
from speechgauge.streaming.raster import as_png
from speechgauge.streaming.timeline import draw_timeline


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
