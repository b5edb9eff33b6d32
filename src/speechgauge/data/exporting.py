"""Writing a data set as Parquet with a card, which stock ``datasets`` and the Hub both read."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from speechgauge.core.errors import InputError, counted, some
from speechgauge.core.files import temporary_sibling
from speechgauge.core.version import __version__
from speechgauge.data.recipe import UNKNOWN_LICENCE, Part, Recipe

# The Hub's viewer reads a group of rows at a time, and wants audio in small ones.
_ROWS_A_GROUP = 100
_BYTES_A_FILE = 500_000_000

_Rows = Sequence[dict[str, Any]]


def require_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not an empty folder.")


def export(recipe: Recipe, part: Part, folder: Path) -> None:
    """The audio goes inside the Parquet. The card comes last, so a folder with one is whole."""
    require_free(folder)
    audio = [name for name, field in recipe.fields.items() if field.kind == "audio"]
    files = [[Path(row[name]) for name in audio if row[name]] for row in part.rows]
    lost = [str(file) for own in files for file in own if not file.is_file()]
    if lost:
        raise InputError(f"{counted(len(lost), 'audio file')} cannot be found: {some(lost)}.")
    shards = list(_shards(part.rows, [sum(file.stat().st_size for file in own) for own in files]))
    staging = temporary_sibling(folder / "data")
    staging.mkdir(parents=True)
    try:
        for number, rows in enumerate(shards):
            name = f"{part.split}-{number:05d}-of-{len(shards):05d}.parquet"
            _write_parquet(recipe, rows, staging / name)
        staging.rename(folder / "data")
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    with (folder / "README.md").open("x", encoding="utf-8") as card:
        card.write(_card(recipe, part))


def _shards(rows: _Rows, sizes: Sequence[int]) -> Iterator[_Rows]:
    start = total = 0
    for at, size in enumerate(sizes):
        if total and total + size > _BYTES_A_FILE:
            yield rows[start:at]
            start, total = at, 0
        total += size
    yield rows[start:]


def _write_parquet(recipe: Recipe, rows: _Rows, path: Path) -> None:
    import pyarrow.parquet

    from speechgauge.data.arrow import arrow_table, features_of

    with pyarrow.parquet.ParquetWriter(path, features_of(recipe).arrow_schema) as writer:
        for start in range(0, len(rows), _ROWS_A_GROUP):
            writer.write_table(arrow_table(recipe, rows[start : start + _ROWS_A_GROUP], _embedded))


def _embedded(path: str) -> dict[str, Any]:
    return {"bytes": Path(path).read_bytes(), "path": Path(path).name}


def _card(recipe: Recipe, part: Part) -> str:
    files = [{"split": part.split, "path": f"data/{part.split}-*.parquet"}]
    front_matter = {
        "license": part.licence,
        "tags": ["audio", "speechgauge"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    terms = f"`{part.licence}`."
    if part.licence == UNKNOWN_LICENCE:
        terms = "None is stated."
    lines = [
        f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---\n",
        f"# {recipe.name}\n",
        f"{part.description} The split `{part.split}` has {counted(len(part.rows), 'row')}.",
        f"speechgauge {__version__} put them in this form, and left the audio as it was.\n",
        "| column | content |\n|---|---|",
        *(f"| `{name}` | {field.meaning} |" for name, field in recipe.fields.items()),
        f"\n## Licence\n\n{terms}",
    ]
    if part.credit:
        lines.append(f"\n## Source\n\n{part.credit}")
    return "\n".join(lines) + "\n"
