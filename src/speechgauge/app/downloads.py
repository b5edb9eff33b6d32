"""An outcome as files to take away."""

import csv
import json
import math
from pathlib import Path
from typing import Any

from speechgauge.app.scoring import Outcome
from speechgauge.core.wording import spreadsheet_text
from speechgauge.runs.folder.layout import document_bytes


def write_downloads(outcome: Outcome, folder: Path) -> list[Path]:
    """``scores.json`` is laid out as ``speechgauge score --json`` prints it."""
    summary, items = folder / "scores.json", folder / "items.csv"
    summary.write_bytes(document_bytes(outcome.result.to_json(lists=False)))
    scores = {
        name: cells
        for own in outcome.summaries
        for name, cells in own.columns().items()
        if not name.endswith("_alignment")
    }
    columns = {**outcome.about, **scores}
    # With its byte-order mark, Excel reads the file as UTF-8.
    with items.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", *columns])
        writer.writerows(
            map(_cell, row) for row in zip(outcome.names, *columns.values(), strict=True)
        )
    return [summary, items]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if isinstance(value, float) and math.isnan(value) else value
