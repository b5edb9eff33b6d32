"""Audio that comes as a padded batch, with the number of samples in each clip."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.audio.decoding import as_numpy
from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import BadItem, InputError
from speechgauge.inputs.in_memory import as_cells

# A cell's samples, if it has any, and what makes such a cell of other samples.
_Parts = tuple[Any, Callable[[Any], Any]]

# Each list of lengths is for the first of its columns that is given.
LENGTHS = {
    "lengths": ("audio", "predictions"),
    "reference_lengths": ("reference_audio", "references"),
    "true_lengths": ("true_audio",),
}
# Lengths in milliseconds or frames leave less than this share of every row. One row of a batch may.
_SCRAP_OF_MANY, _SCRAP_OF_ONE = 1 / 10, 1 / 50


def without_padding(columns: Mapping[str, Any], *, insist: bool = True) -> dict[str, Any]:
    """With each array of samples cut to its length.

    Unless told to ``insist``, it passes over lengths that stand beside no arrays: in a table, a
    column of that name may mean anything.
    """
    cut = dict(columns)
    given = [name for name in LENGTHS if columns.get(name) is not None]
    for name in LENGTHS if given else ():
        target = next((own for own in LENGTHS[name] if columns.get(own) is not None), None)
        if target is None:
            if insist and name in given:
                raise InputError(f"{name} needs its clips, in {' or '.join(LENGTHS[name])}.")
        elif name in given:
            parts = [_split(cell) for cell in as_cells(target, columns[target])]
            if insist or any(_is_sound(samples, target) for samples, _ in parts):
                cut[target] = _cut(parts, target, _whole_numbers(columns[name], name), name)
        elif _is_batch(columns[target]):
            raise InputError(f"{target} is a batch too, and may be padded. Give {name} as well.")
    return cut


def _is_sound(samples: Any, column: str) -> bool:
    """Predictions may also be lists of ids, such as a ranking."""
    if samples is None:
        return False
    return column in AUDIO_COLUMNS or samples.dtype.kind == "f" or samples.dtype == np.int16


def _is_batch(column: Any) -> bool:
    kind = getattr(getattr(column, "dtype", None), "kind", "f")
    return getattr(column, "ndim", 0) > 1 and kind in "fiu"


def _cut(parts: Sequence[_Parts], target: str, lengths: Sequence[int], name: str) -> list[Any]:
    if len(lengths) != len(parts):
        raise InputError(f"{name} has {len(lengths)} entries, and {target} has {len(parts)}.")
    pairs = [(samples, length) for (samples, _), length in zip(parts, lengths, strict=True)]
    for position, (samples, length) in enumerate(pairs):
        if samples is None:
            raise InputError(f"{name} is for arrays of samples, and {target}[{position}] is none.")
        if length > max(samples.shape):
            raise InputError(
                f"{name}[{position}] is {length:,}, and {target}[{position}] has only "
                f"{max(samples.shape):,} samples."
            )
    scrap = _SCRAP_OF_MANY if len(pairs) > 1 else _SCRAP_OF_ONE
    is_scrap = all(length < scrap * max(own.shape) for own, length in pairs)
    if is_scrap and any(
        _in_time(own, slice(length, None)).any() for own, length in pairs if length
    ):
        raise InputError(
            f"{name} would cut off nearly all the sound of every clip. Give numbers of samples, "
            "not of frames or seconds. If it means something else, rename it."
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


def _split(cell: Any) -> _Parts:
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
