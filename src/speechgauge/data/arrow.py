"""A data set's rows as an Arrow table, made with no audio library."""

from collections.abc import Callable, Sequence
from typing import Any

import datasets
import pyarrow

from speechgauge.core.errors import InputError
from speechgauge.data.recipe import Recipe


def features_of(recipe: Recipe) -> Any:
    # datasets decodes with torchcodec, and without it could not show even a row's text.
    return datasets.Features(
        {
            name: datasets.Audio(decode=False) if kind == "audio" else datasets.Value(kind)
            for name, (kind, _) in recipe.fields.items()
        }
    )


def _by_path(path: str) -> dict[str, Any]:
    return {"bytes": None, "path": path}


def arrow_table(
    recipe: Recipe,
    rows: Sequence[dict[str, Any]],
    audio_cell: Callable[[str], dict[str, Any]] = _by_path,
) -> Any:
    columns = {
        name: [
            row[name] and audio_cell(row[name]) if kind == "audio" else row[name] for row in rows
        ]
        for name, (kind, _) in recipe.fields.items()
    }
    try:
        return pyarrow.Table.from_pydict(columns, schema=features_of(recipe).arrow_schema)
    except UnicodeError as error:
        raise InputError(f"A text or file name is not valid Unicode: {error}.") from None
