"""A run's items as a DataFrame."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from speechgauge.core.corpus import Corpus, file_name
from speechgauge.engine.measured import Measured
from speechgauge.runs.folder.layout import is_audio_cell


def items_frame(
    corpus: Corpus,
    metrics: Iterable[Measured],
    items: Callable[[str], Iterable[Mapping[str, Any]]],
    causes: Mapping[str, Mapping[str, str]],
    given: Any,
    ids: Sequence[str],
) -> Any:
    """``items`` gives a table's records. ``given`` has the index and ids of the scored frame.

    ``ids`` are those to show, which the takes of an item share.
    """
    import pandas

    columns = {name: [*map(_shown, cells)] for name, cells in corpus.columns.items()}
    found: dict[str, dict[str, Any]] = {}
    for metric in metrics:
        # A column of ready-made scores gives way to its numbers, and no other to a score.
        read = {column for table in metric.tables.values() for column in table.columns.values()}
        taken = {"id", "skipped", *columns} - read.intersection([metric.name])
        names = {k.name: f"{k.name}_score" if k.name in taken else k.name for k in metric.keys}
        found.update({names[key.name]: {} for key in metric.score_keys})
        for record in (record for table in metric.tables for record in items(table)):
            cells = {names.get(key, key): value for key, value in record["scores"].items()}
            cells.update({f"{metric.name}_{n}": cell for n, cell in record["details"].items()})
            for name, cell in cells.items():
                found.setdefault(name, {})[record["id"]] = cell
    own = {name: [cells.get(i, math.nan) for i in corpus.ids] for name, cells in found.items()}
    told = {item: "\n".join(map(": ".join, own.items())) for item, own in causes.items()}
    skipped = [*map(told.get, corpus.ids)]
    columns = {"skipped_given" if n == "skipped" else n: cells for n, cells in columns.items()}
    frame = pandas.DataFrame({"id": ids, **columns, **own, "skipped": skipped})
    if given is not None and "id" not in given.index.names:
        # So that it joins back to the data, whose ids may be numbers.
        frame.index = given.index
        if "id" in given and [*map(str, given["id"])] == ids:
            frame["id"] = given["id"].array
    return frame


def _shown(cell: Any) -> Any:
    """Audio is its file, and a cell that could not be read is empty."""
    if isinstance(cell, list) and any(map(is_audio_cell, cell)):
        return [*map(_shown, cell)]
    if is_audio_cell(cell):
        return cell.get("path") or file_name(cell) or None
    return str(cell) if isinstance(cell, str) else cell
