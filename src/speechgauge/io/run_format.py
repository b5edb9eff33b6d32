"""The files of a run folder. docs/runs.md describes them, and every release must read them."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Floats, Measurements
from speechgauge.core.version import __version__
from speechgauge.io.run_shard import Shard

FORMAT, FORMAT_VERSION = "speechgauge-run", 1
DESCRIPTION, SCORES, INPUTS = "run.json", "scores.json", "inputs.jsonl"
ROWS, ITEMS, PARTS = "rows", "items", "parts"
SHARDS = "shards"

# Where a file lies, and how a fault was worded, play no part in a score.
_INCIDENTAL = ("path", "problem", "source")
_LONGEST_LISTED_VECTOR = 128
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


@dataclass(frozen=True)
class Reporting:
    """How rows become a result. None of it changes a row."""

    confidence: bool = True
    resamples: int = 1000
    seed: int = 12345
    per_item: bool = False
    on_error: str = "raise"
    by: tuple[str, ...] = ()
    resample_by: str | None = None


@dataclass(frozen=True)
class Description:
    """What ``run.json`` holds. ``items`` counts the whole corpus, even in a shard.

    ``tables`` are empty, and lack any metric whose model was not found. ``inputs`` is the digest
    of ``scored_columns``. ``outlines`` has a cheaper digest for every shard of the corpus.
    """

    items: int
    shard: Shard
    metrics: Sequence[str]
    tables: Mapping[str, Measurements]
    scored_columns: Sequence[str]
    inputs: str
    reporting: Reporting
    outlines: Sequence[str] = field(default_factory=list)
    written_in: str | None = None

    def to_json(self) -> dict[str, Any]:
        heads = ("metric", "signature", "settings", "columns")
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "speechgauge": __version__,
            **vars(self),
            "shard": vars(self.shard),
            "reporting": vars(self.reporting),
            "tables": {name: {h: getattr(t, h) for h in heads} for name, t in self.tables.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Description":
        """Keys that this release does not know are passed over."""
        if not all(re.fullmatch(r"\w+(\.[\w-]+)?", name) for name in stored["tables"]):
            raise ValueError("a table's name is not that of a metric")
        reporting = {name: stored["reporting"][name] for name in vars(Reporting())}
        return cls(
            items=int(stored["items"]),
            shard=Shard(int(stored["shard"]["number"]), int(stored["shard"]["count"])),
            metrics=list(stored["metrics"]),
            tables={
                name: Measurements(t["metric"], t["signature"], t["settings"], t["columns"])
                for name, t in stored["tables"].items()
            },
            scored_columns=list(stored["scored_columns"]),
            inputs=stored["inputs"],
            reporting=Reporting(**{**reporting, "by": tuple(reporting["by"])}),
            outlines=list(stored["outlines"]),
            written_in=stored.get("written_in"),
        )

    def scoring_differences(self, other: "Description") -> list[str]:
        """How the two were scored differently, whatever their inputs."""
        if set(self.metrics) != set(other.metrics):
            return [f"metrics: {', '.join(self.metrics)} against {', '.join(other.metrics)}"]
        return [
            f"{name}: {signature_difference(table.signature, other.tables[name].signature)}"
            for name, table in self.tables.items()
            if name in other.tables and table.signature != other.tables[name].signature
        ]

    def differences(self, other: "Description") -> list[str]:
        """Empty if the two are the same run."""
        found = self.scoring_differences(other)
        if self.shard != other.shard:
            found.append(f"shard: {self.shard} against {other.shard}")
        elif self.items != other.items:
            found.append(f"items: {self.items:,} against {other.items:,}")
        elif self.inputs != other.inputs and set(self.metrics) == set(other.metrics):
            found.append("inputs: the ids, the text or the audio differ")
        return found


def signature_difference(first: str, second: str) -> str:
    """The parts of two signatures that differ."""
    parts = [re.split(r"\|", re.sub(r"\w+:\[|\]", "", signed)) for signed in (first, second)]
    own = [[part for part in a if part not in b] for a, b in (parts, parts[::-1])]
    pairs = [f"{a} against {b}" for a, b in zip_longest(*own, fillvalue="nothing")]
    return ", ".join(pairs) or f"{first} against {second}"


def check_version(stored: Any, name: object) -> None:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{name} is not a run folder: its {DESCRIPTION} is another program's.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} has run format {stored['format_version']}, and speechgauge {__version__} "
            f"reads up to format {FORMAT_VERSION}. Upgrade speechgauge to open it."
        )


def essence(cell: Any) -> Any:
    """A stored cell, less what cannot change a score."""
    if isinstance(cell, dict):
        return {key: essence(value) for key, value in cell.items() if key not in _INCIDENTAL}
    return cell


def without_nan(value: Any) -> Any:
    """For strict JSON, in which an undefined number is null."""
    if isinstance(value, Mapping):
        return {key: without_nan(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def document_bytes(document: Mapping[str, Any]) -> bytes:
    return _utf8(json.dumps(without_nan(document), ensure_ascii=False, indent=2))


def line_bytes(record: Mapping[str, Any]) -> bytes:
    try:
        return _utf8(_ENCODER.encode(record))
    except ValueError:
        return _utf8(_ENCODER.encode(without_nan(record)))


def row_lines(table: Measurements) -> Iterator[bytes]:
    for start in range(0, len(table), 2000):
        block = slice(start, start + 2000)
        fields = {name: _cells(rows[block]) for name, rows in sorted(table.fields.items())}
        for offset, item in enumerate(table.ids[block]):
            if item in table.skipped:
                yield line_bytes({"id": item, "skipped": table.skipped[item]})
            else:
                yield line_bytes({"id": item, "values": {n: c[offset] for n, c in fields.items()}})


def table_from(header: Measurements, records: Iterable[Mapping[str, Any]]) -> Measurements:
    """The table that these lines of a rows file hold."""
    records = list(records)
    values = [record.get("values", {}) for record in records]
    fields = {}
    for name in sorted(set().union(*values)):
        cells = _numbers([row[name] for row in values if name in row])
        if not np.isfinite(cells).all():
            raise ValueError(f"{name} is not a number")
        fields[name] = cells
        if len(cells) < len(records):
            fields[name] = np.zeros((len(records), *cells.shape[1:]))
            fields[name][[name in row for row in values]] = cells
    skipped = {record["id"]: record["skipped"] for record in records if "values" not in record}
    ids = [record["id"] for record in records]
    return Measurements(
        header.metric, header.signature, header.settings, header.columns, ids, fields, {}, skipped
    )


def _cells(rows: Floats) -> list[Any]:
    if rows[0].size > _LONGEST_LISTED_VECTOR:
        return [base64.b64encode(row.astype("<f8").tobytes()).decode() for row in rows]
    whole = (np.abs(rows) < 2**53).all() and not (rows % 1).any()
    return (rows.astype(np.int64) if whole else rows).tolist()


def _numbers(cells: list[Any]) -> Floats:
    if isinstance(cells[0], str):
        cells = [np.frombuffer(base64.b64decode(cell), "<f8") for cell in cells]
    return np.array(cells, dtype=float)


def _utf8(line: str) -> bytes:
    # Only a lone surrogate cannot be encoded, and its escape is the one that JSON uses.
    escaped = line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return escaped.replace("\x85", r"\u0085").encode(errors="backslashreplace") + b"\n"
