"""Any table file as columns under its own names: CSV, TSV, JSON, JSONL, Parquet and meta.lst."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem, InputError, some
from speechgauge.io.delimited import Table, parse_delimited
from speechgauge.io.names import ColumnMap, meaning, theirs
from speechgauge.io.text_files import read_bytes, read_text, split_lines

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *_JSON_SUFFIXES, *_PARQUET_SUFFIXES)
# The one column of a JSON file that holds bare values.
VALUES = "value"
_MOST_KEYS = 1000
# seed-tts-eval tells its layouts apart by their number of fields.
_SEED_TTS = {
    2: ("id", "text"),
    3: ("id", "text", "reference_audio"),
    4: ("id", "prompt_text", "reference_audio", "text"),
    5: ("id", "prompt_text", "reference_audio", "text", "true_audio"),
}


def read_table(path: Path, lang: str | None = None, column_map: ColumnMap | None = None) -> Table:
    if path.suffix.lower() in _PARQUET_SUFFIXES:
        return _read_parquet(path)
    return parse_table(read_text(path, lang), path, column_map)


def parse_table(text: str, path: Path, column_map: ColumnMap | None = None) -> Table:
    suffix = path.suffix.lower()
    if suffix in _JSON_SUFFIXES or (suffix not in TABLE_SUFFIXES and re.match(r"\s*[\[{]", text)):
        return _json_table(_parse_json(text, path), path)
    if is_seed_tts(text, path):
        return _seed_tts_table(text, path)
    names = [given for name in column_map or () for given in theirs(column_map, name)]
    return parse_delimited(text, path, suffix, names)


def is_seed_tts(text: str, path: Path) -> bool:
    fields = text.lstrip().partition("\n")[0].split("|")
    if len(fields) < 2 or meaning(fields[0]):
        return False
    has_prompt = len(fields) in (4, 5) and fields[2].strip().lower().endswith(AUDIO_SUFFIXES)
    return has_prompt or path.suffix.lower() == ".lst"


def _seed_tts_table(text: str, path: Path) -> Table:
    rows = []
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip():
            continue
        fields = line.split("|")
        row = dict(zip(_SEED_TTS.get(len(fields), ()), fields, strict=False))
        clips = [row.get(name, "").strip().lower() for name in ("reference_audio", "true_audio")]
        if not row or not all(clip.endswith(AUDIO_SUFFIXES) for clip in clips if clip):
            raise InputError(
                f"{path}, line {number}: expected id|prompt text|prompt wav|text[|true wav], "
                f"not {line[:80]!r}. Does a text hold a '|'?"
            )
        row["id"] = row["id"].strip().removesuffix(".wav")
        rows.append(row)
    return _from_records(rows, path)


def _parse_json(text: str, path: Path) -> Any:
    """Either suffix may hold either layout: NeMo's manifests are lines named .json."""
    lines = split_lines(text)
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return []
    alone = sum(1 for line in lines if line.strip()) == 1
    if path.suffix.lower() == ".json" and alone:
        return _loads(text, path, 1)
    if first.strip() in ("[", "{") or (path.suffix.lower() == ".json" and not _is_json(first)):
        return _loads(text, path, 1)
    if alone and re.match(r"\s*\[\s*\{", first):
        return _loads(text, path, 1)
    return [_loads(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated = [key for key, count in counts.items() if count > 1]
        raise ValueError(f"these keys occur more than once: {some(repeated)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _loads(text: str, path: Path, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, from line {first_line}: {error}.") from None


def _json_table(document: Any, path: Path) -> Table:
    if isinstance(document, list):
        objects = [isinstance(entry, dict) for entry in document]
        if any(objects) and not all(objects):
            raise InputError(f"{path} lists objects, but entry {objects.index(False) + 1} is none.")
        if any(objects):
            return _from_records(document, path)
        return Table([VALUES], [document], has_header=False)
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold a list or an object, not {str(document)[:40]!r}.")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    names = set(map(meaning, document)) - {None}
    # Among many ids, one may be a word such as "file".
    named = "id" in names or 10 * len(names) > len(document)
    records = [cells for cells in lists.values() if cells and isinstance(cells[0], dict)]
    if len(lists) == len(records) == 1 and not any(map(meaning, lists)):
        inner = set(map(meaning, records[0][0])) - {None, "id"}
        if not named or (inner and not inner & names):
            return _json_table(records[0], path)
    if named and _is_by_row_number(list(document.values())):
        rows = next(iter(document.values()))
        return Table(list(document), [[cells[row] for row in rows] for cells in document.values()])
    if named and (not lists or isinstance(document.get("id"), str | int)):
        return _from_records([document], path)
    if any(map(meaning, lists)) or (len(lists) == 1 and len(document) == 1):
        if len({len(cells) for cells in lists.values()}) > 1:
            sizes = some([f"{key} has {len(cells):,}" for key, cells in lists.items()])
            raise InputError(f"The lists in {path} differ in length: {sizes}.")
        return Table(list(lists), list(lists.values()))
    if all(isinstance(value, dict) for value in document.values()):
        return _from_records([{"id": key, **value} for key, value in document.items()], path)
    return Table(["id", VALUES], [list(document), list(document.values())])


def _is_by_row_number(columns: Sequence[Any]) -> bool:
    """As pandas' ``to_json`` writes a table."""
    alike = all(isinstance(cells, dict) and cells.keys() == columns[0].keys() for cells in columns)
    return alike and all(map(str.isdecimal, columns[0]))


def _from_records(records: Sequence[dict[str, Any]], path: Path) -> Table:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_KEYS:
        raise InputError(f"The rows of {path} do not share their keys: {some(keys)}.")
    missing = BadItem(f"is missing from its row in {path}")
    return Table(keys, [[record.get(key, missing) for record in records] for key in keys])


def _read_parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    content = read_bytes(path)
    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        return Table(table.column_names, [column.to_pylist() for column in table.columns])
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
