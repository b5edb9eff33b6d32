"""What a user's own metric is given of an item, and the numbers that it gives back."""

import math
from collections.abc import Collection, Iterator, Mapping
from inspect import Parameter
from typing import Any

from speechgauge.audio.cells import AUDIO, resembles_clip
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.core.corpus import AUDIO_COLUMNS, STAND_INS, FileName
from speechgauge.core.errors import BadItem
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input, Item, Kind
from speechgauge.inputs.headers import meaning, usual_name


class Audio(Mapping[str, Any]):
    """A clip as a metric gets it. Its samples are read when they are asked for.

    As in ``datasets``, it has "array", "sampling_rate" and "path".
    """

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self.path = clip.name or None

    @property
    def sampling_rate(self) -> int:
        return self._clip.facts().rate

    @property
    def duration(self) -> float:
        return self._clip.facts().duration

    @property
    def array(self) -> Samples:
        return self.samples()

    def samples(self, rate: int | None = None) -> Samples:
        """Mono float32 samples at ``rate``, or at the clip's own."""
        return self._clip.samples(rate).copy()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.samples().astype(dtype or "float32", copy=False)

    def __getitem__(self, name: str) -> Any:
        if name not in list(self):
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(("array", "sampling_rate", "path"))

    def __len__(self) -> int:
        # The length of a mapping would pass for a number of samples, and give a wrong score.
        raise TypeError("a clip has no len(): use audio.duration, or len(audio.array)")

    def __bool__(self) -> bool:
        return True


def named_input(name: str, default: Any = Parameter.empty, kind: Kind | None = None) -> Input:
    """Tables are read under our names for their columns, and the user may know only theirs."""
    ours = usual_name(name)
    generic = STAND_INS.get(ours)
    kind = kind or (AUDIO if meaning(name) in AUDIO_COLUMNS else _CELL)
    fallbacks = tuple(own for own in (ours, generic) if own and own != name)
    required = default is Parameter.empty
    # utmos_floor=2 is a setting, even beside utmos.
    return Input(name, kind, fallbacks, required, may_be_a_detail=required or default is None)


def for_the_user(item: Item, names: Collection[str]) -> dict[str, Any]:
    """With Audio for the clip in each of these inputs."""
    return {n: Audio(c) if n in names and isinstance(c, Clip) else c for n, c in item.items()}


def numbers_in(returned: Mapping[Any, Any], metric: str) -> dict[str, float]:
    """Anything but finite numbers under names makes the item bad."""
    for name, value in returned.items():
        if not isinstance(name, str) or not name.isprintable() or not name.strip():
            raise BadItem(f"{metric} returned the key {name!r:.40}, which is not a name")
        if isinstance(value, str) or not math.isfinite(_as_float(value)):
            which = "" if name == metric else f" for {name}"
            raise BadItem(f"{metric} returned {value!r:.40}{which}, not a finite number")
    return {name: _as_float(value) for name, value in returned.items()}


def _read_cell(cell: Any, options: Options) -> Any:
    if resembles_clip(cell):
        return AUDIO.read(cell, options)
    if isinstance(cell, float) and math.isnan(cell):
        raise BadItem("is NaN")
    return str(cell) if isinstance(cell, FileName) else cell


def _read_number(cell: Any, options: Options) -> float:
    if not math.isfinite(number := _as_float(cell)):
        raise BadItem("is empty" if cell == "" else f"is {cell!r:.40}, not a finite number")
    return number


def _as_float(value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return math.nan


_CELL = Kind("cell", _read_cell, options=AUDIO.options)
NUMBER = Kind("number", _read_number)
