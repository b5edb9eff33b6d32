"""An outcome as files to take away."""

import csv
import json
import math
from pathlib import Path
from typing import Any

from speechgauge.app.scoring import Outcome
from speechgauge.io.run_format import document_bytes
from speechgauge.report.wording import spreadsheet_text

_PER_ITEM = "_per_item"


def write_downloads(outcome: Outcome, folder: Path) -> list[Path]:
    """``scores.json`` is laid out as ``speechgauge score --json`` prints it."""
    scores = {key: value for key, value in outcome.scores.items() if not key.endswith(_PER_ITEM)}
    document = {
        "scores": scores,
        "items": len(outcome.ids),
        **({"languages": outcome.languages} if outcome.languages else {}),
        "notes": outcome.notes,
        "errors": outcome.errors,
    }
    summary, items = folder / "scores.json", folder / "items.csv"
    summary.write_bytes(document_bytes(document))
    columns = {
        key.removesuffix(_PER_ITEM): cells
        for key, cells in outcome.scores.items()
        if key.endswith(_PER_ITEM) and not key.endswith(f"_alignment{_PER_ITEM}")
    }
    # With its byte-order mark, Excel reads the file as UTF-8.
    with items.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", *columns])
        writer.writerows(
            map(_cell, row) for row in zip(outcome.ids, *columns.values(), strict=True)
        )
    return [summary, items]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if isinstance(value, float) and math.isnan(value) else value
