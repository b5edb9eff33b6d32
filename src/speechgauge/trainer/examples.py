"""The data set that a Trainer callback evaluates on."""

from collections.abc import Mapping, Sequence
from typing import Any

import datasets

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import InputError, OptionError, did_you_mean
from speechgauge.inputs.in_memory import as_cells
from speechgauge.text.languages import language_code


class Examples:
    """A ``datasets.Dataset`` or any sequence of dicts. Audio columns need no torchcodec.

    ``names`` are the columns that can be scored, and ``renamed`` maps some to the data set's.
    """

    def __init__(self, dataset: Any, names: Sequence[str], renamed: Mapping[str, str]) -> None:
        if not len(dataset):
            raise InputError("The data set to evaluate on has no items.")
        self._size = len(dataset)
        self._clips: dict[str, Sequence[Clip]] = {}
        if isinstance(dataset, datasets.Dataset):
            audio = [n for n, kind in dataset.features.items() if isinstance(kind, datasets.Audio)]
            self._clips = {
                name: [read_clip(cell, {}) for cell in as_cells(name, dataset[name])]
                for name in audio
            }
            dataset = dataset.remove_columns(audio)
        self._rows = dataset if len(dataset) else [{}] * self._size
        known = [*self._rows[0], *self._clips]
        for column, name in renamed.items():
            if column not in (*names, "lang"):
                raise OptionError(f"Unknown column {column!r}. {did_you_mean(column, names)}")
            if name not in known:
                raise InputError(
                    f"The data set has no column {name!r}. {did_you_mean(name, known)}"
                )
        # The data set's own recordings must never be scored in place of the generated ones.
        sources = {name: name for name in names if name in known and name != "audio"}
        sources.update(renamed)
        self.columns: dict[str, Sequence[Any]] = {
            column: self._clips.get(name) or [self._rows[at][name] for at in range(self._size)]
            for column, name in sources.items()
        }
        if "lang" in sources:
            self.columns["lang"] = _spelled(self.columns["lang"], dataset, sources["lang"])
            if "lang" not in renamed and not any(map(_is_language, self.columns["lang"])):
                del self.columns["lang"]

    def __len__(self) -> int:
        return self._size

    def example(self, position: int) -> dict[str, Any]:
        audio = {
            name: {
                "array": clips[position].samples().copy(),
                "sampling_rate": clips[position].facts().rate,
            }
            for name, clips in self._clips.items()
        }
        return {**self._rows[position], **audio}


def _spelled(cells: Sequence[Any], dataset: Any, name: str) -> Sequence[Any]:
    kind = (getattr(dataset, "features", None) or {}).get(name)
    return kind.int2str([*map(int, cells)]) if isinstance(kind, datasets.ClassLabel) else cells


def _is_language(cell: Any) -> bool:
    """A column called ``lang`` may as well hold the model's own numbers or tokens."""
    try:
        return isinstance(cell, str) and bool(language_code(cell))
    except OptionError:
        return False
