"""Audio that comes as a padded batch, with the number of samples in each clip."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.audio.decoding import as_numpy
from speechgauge.core.errors import BadItem, InputError
from speechgauge.inputs.in_memory import as_cells

# Each list of lengths is for the first of its columns that is given.
LENGTHS = {
    "lengths": ("audio", "predictions"),
    "reference_lengths": ("reference_audio", "references"),
}
# A vocoder's frame has 80 samples or more.
_SAMPLES_A_FRAME = 50


def without_padding(columns: Mapping[str, Any]) -> dict[str, Any]:
    """With each clip cut to its length, and without the lengths."""
    cut = {name: column for name, column in columns.items() if name not in LENGTHS}
    if not (given := [name for name in LENGTHS if columns.get(name) is not None]):
        return cut
    for name in LENGTHS:
        target = _target(columns, name)
        if name in given and target is None:
            raise InputError(f"{name} needs its clips, in {' or '.join(LENGTHS[name])}.")
        if name in given and target:
            cut[target] = _cut(as_cells(target, columns[target]), target, columns[name], name)
        elif is_batch(columns, name):
            raise InputError(f"{target} is a batch too, and may be padded. Give {name} as well.")
    return cut


def is_batch(columns: Mapping[str, Any], lengths: str) -> bool:
    """Whether the clips that these lengths would be for are the rows of one array."""
    column = columns.get(_target(columns, lengths) or "")
    kind = getattr(getattr(column, "dtype", None), "kind", "f")
    return getattr(column, "ndim", 0) > 1 and kind in "fiu"


def _target(columns: Mapping[str, Any], lengths: str) -> str | None:
    return next((name for name in LENGTHS[lengths] if columns.get(name) is not None), None)


def _cut(cells: Sequence[Any], target: str, given: Any, name: str) -> list[Any]:
    lengths = _whole_numbers(given, name)
    if len(lengths) != len(cells):
        raise InputError(f"{name} has {len(lengths)} entries, and {target} has {len(cells)}.")
    parts = [_split(cell) for cell in cells]
    for position, ((samples, _), length) in enumerate(zip(parts, lengths, strict=True)):
        if samples is None:
            raise InputError(f"{name} is for arrays of samples, and {target}[{position}] is none.")
        if length > max(samples.shape):
            raise InputError(
                f"{name}[{position}] is {length:,}, and {target}[{position}] has only "
                f"{max(samples.shape):,} samples."
            )
    pairs = [(samples, length) for (samples, _), length in zip(parts, lengths, strict=True)]
    is_scrap = all(length * _SAMPLES_A_FRAME < max(own.shape) for own, length in pairs)
    if is_scrap and any(
        _in_time(own, slice(length, None)).any() for own, length in pairs if length
    ):
        raise InputError(
            f"{name} would cut off nearly all the sound of every clip. Give numbers of samples, "
            "not of frames or seconds."
        )
    return [
        rebuild(_in_time(samples, slice(length)))
        for (samples, rebuild), length in zip(parts, lengths, strict=True)
    ]


def _whole_numbers(given: Any, name: str) -> list[int]:
    lengths = []
    for position, cell in enumerate(as_cells(name, given)):
        try:
            number = as_numpy(cell)
        except BadItem:
            number = np.empty(0)
        if number.size != 1 or number.dtype.kind not in "fiu":
            raise InputError(f"{name}[{position}] is no number. For a mask, give mask.sum(-1).")
        if not (number.item() >= 0 and float(number.item()).is_integer()):
            raise InputError(f"{name}[{position}] is {number.item():g}, not a number of samples.")
        lengths.append(int(number.item()))
    return lengths


def _split(cell: Any) -> tuple[Any, Callable[[Any], Any]]:
    """The cell's samples, if it has any, and what makes such a cell of other samples."""
    if isinstance(cell, Mapping):
        return _split(cell.get("array"))[0], lambda samples: {**cell, "array": samples}
    if isinstance(cell, tuple | list) and len(cell) == 2:
        rate, other = cell if _is_one_number(cell[0]) else cell[::-1]
        if _is_one_number(rate):
            return _split(other)[0], lambda samples: (rate, samples)
    try:
        samples = as_numpy(cell)
    except BadItem:
        samples = np.empty(())
    return samples if samples.ndim and samples.dtype.kind in "fiu" else None, lambda own: own


def _is_one_number(value: Any) -> bool:
    return hasattr(value, "__float__") and not getattr(value, "ndim", 0)


def _in_time(samples: Any, part: slice) -> Any:
    """Time is the longest axis."""
    return samples[(slice(None),) * int(np.argmax(samples.shape)) + (part,)]
