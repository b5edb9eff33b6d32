"""A run as files to take away."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechgauge.app.confinement import without_folder
from speechgauge.comparing.design import Design
from speechgauge.core.documents import document_bytes
from speechgauge.core.errors import BadItem
from speechgauge.report.page import AUDIO_MB, TITLE, write_page
from speechgauge.report.speakers import readable
from speechgauge.runs.flat import item_columns
from speechgauge.runs.run import Run
from speechgauge.tables.spreadsheet import as_csv, table_of_values


def write_downloads(run: Run, folder: Path, upload: Path, rows: Mapping[str, int]) -> list[Path]:
    """``scores.json`` is laid out as ``speechgauge score --json`` prints it."""
    summary, items, corpus = folder / "scores.json", folder / "items.csv", run.corpus
    summary.write_bytes(document_bytes(run.to_json(lists=False)))
    found = _about(run)
    for metric in run.metrics.values():
        own = item_columns(metric, corpus).items()
        found.update({name: cells for name, cells in own if not name.endswith("_alignment")})
    columns = {"id": [*map(corpus.name, corpus.ids)], "row_in_file": [*map(rows.get, corpus.ids)]}
    for name, cells in _given(run).items():
        while name in columns or name in found:
            name += "_given"
        columns[name] = [_shown(cell, upload) for cell in cells]
    columns.update(found)
    table = table_of_values(list(columns), zip(*columns.values(), strict=True))
    # With its byte-order mark, Excel reads the file as UTF-8.
    items.write_bytes(as_csv([table], for_terminal=False).encode("utf-8-sig", errors="replace"))
    return [summary, items]


def write_report(run: Run, folder: Path, upload: Path) -> Path:
    """It is written among the uploads, so that its links to clips lead through no other folder."""
    with tempfile.NamedTemporaryFile(dir=upload, suffix=".html") as page:
        write_page([run], Design(), Path(page.name), TITLE, AUDIO_MB, [])
        return Path(shutil.copyfile(page.name, folder / "report.html"))


def _given(run: Run) -> dict[str, Any]:
    """The visitor's columns. Of a trace, only the texts are for a spreadsheet."""
    columns = {n: cells for n, cells in run.corpus.columns.items() if n not in ("lang", "traces")}
    for name, field in (("predictions", "prediction"), ("references", "reference")):
        if name not in columns and "audio" not in columns and "traces" in run.corpus.columns:
            traces = run.corpus.columns["traces"]
            columns[name] = [own.get(field) if isinstance(own, dict) else None for own in traces]
    return columns


def _shown(cell: Any, upload: Path) -> Any:
    """A clip is its place in the upload, and a cell that could not be read is empty."""
    cell = readable(cell)
    if isinstance(cell, list):
        return [_shown(entry, upload) for entry in cell]
    if isinstance(cell, dict):
        return {name: _shown(entry, upload) for name, entry in cell.items()}
    if isinstance(cell, str):
        return without_folder(cell, upload)
    return None if isinstance(cell, BadItem | tuple) else cell


def _about(run: Run) -> dict[str, list[Any]]:
    """Each item's language, and why it was skipped."""
    corpus = run.corpus
    tables = [table for table in run.tables.values() if table.settings["lang"]]
    languages = {item: table.settings["lang"] for table in tables for item in table.ids}
    languages.update(zip(corpus.ids, corpus.columns.get("lang", ()), strict=False))
    skipped = {item: "; ".join(map(": ".join, own.items())) for item, own in run.skipped.items()}
    columns = {"lang": languages, "skipped": skipped}
    return {name: [own.get(item, "") for item in corpus.ids] for name, own in columns.items()}
