"""A run as files to take away."""

from pathlib import Path

from speechgauge.app.confinement import without_folder
from speechgauge.core.documents import document_bytes
from speechgauge.runs.flat import item_columns
from speechgauge.runs.run import Run
from speechgauge.tables.spreadsheet import as_csv, table_of_values


def write_downloads(run: Run, folder: Path, upload: Path | None = None) -> list[Path]:
    """``scores.json`` is laid out as ``speechgauge score --json`` prints it."""
    summary, items, corpus = folder / "scores.json", folder / "items.csv", run.corpus
    summary.write_bytes(document_bytes(run.to_json(lists=False)))
    columns = {"id": [*map(corpus.name, corpus.ids)], **_about(run, upload)}
    for metric in run.metrics.values():
        own = item_columns(metric, corpus).items()
        columns.update({name: cells for name, cells in own if not name.endswith("_alignment")})
    table = table_of_values(list(columns), zip(*columns.values(), strict=True))
    # With its byte-order mark, Excel reads the file as UTF-8.
    items.write_bytes(as_csv([table], for_terminal=False).encode("utf-8-sig", errors="replace"))
    return [summary, items]


def _about(run: Run, upload: Path | None) -> dict[str, list[str]]:
    """Each item's file, its language and why it was skipped."""
    corpus = run.corpus
    tables = [table for table in run.tables.values() if table.settings["lang"]]
    languages = {item: table.settings["lang"] for table in tables for item in table.ids}
    languages.update(zip(corpus.ids, corpus.columns.get("lang", ()), strict=False))
    files = {i: without_folder(file.as_posix(), upload) for i, file in corpus.audio_files.items()}
    skipped = {item: "; ".join(map(": ".join, own.items())) for item, own in run.skipped.items()}
    columns = {"file": files, "lang": languages, "skipped": skipped}
    return {name: [own.get(item, "") for item in corpus.ids] for name, own in columns.items()}
