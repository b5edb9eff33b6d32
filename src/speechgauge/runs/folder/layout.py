"""The files of a run folder, as in docs/reference/runs.md. Every release must read them."""

import base64
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from speechgauge.core.documents import line_bytes
from speechgauge.core.errors import InputError, OptionError
from speechgauge.core.measurements import Floats, Measurements
from speechgauge.core.signature import method_difference, method_of
from speechgauge.core.version import __version__
from speechgauge.engine.estimating import Reporting, plain_number
from speechgauge.engine.measured import Measured

FORMAT, FORMAT_VERSION = "speechgauge-run", 1
DESCRIPTION, SCORES, INPUTS = "run.json", "scores.json", "inputs.jsonl"
ROWS, ITEMS, PARTS = "rows", "items", "parts"
SHARDS = "shards"
# Begins the digest of inputs whose samples it leaves out. Each chunk's rows have their own clips'.
EARLY = "early-"
# Of the hidden files that are there while a run is written.
OUR_PREFIX = ".speechgauge-"
LOCK = f"{OUR_PREFIX}lock"

# Where a file lies, and how a fault was worded, play no part in a score.
_INCIDENTAL = {"path", "file", "problem", "source", "oddities"}
# Nor does what names a trace's utterance.
_NAMES_OF_A_TRACE = {"index", "source_digest"}
_AUDIO_KEYS = {"path", "file", "problem", "sha256", "oddities"}
_STRETCH_KEYS = {"start", "end", "channel"}
_HEADS = ("metric", "signature", "settings", "columns", "method", "other_inputs")
_LONGEST_LISTED_VECTOR = 128


@dataclass(frozen=True)
class Shard:
    """``number`` counts from 1."""

    number: int
    count: int

    @classmethod
    def parse(cls, spelling: str) -> "Shard":
        found = re.fullmatch(r"(\d+)/(\d+)", spelling.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise OptionError(f"A shard is I/N with I from 1 to N, not {spelling!r}.")
        return cls(int(found[1]), int(found[2]))

    def positions(self, total: int) -> range:
        """Every Nth item, so that a corpus sorted by length is still shared evenly."""
        return range(self.number - 1, total, self.count)

    @property
    def name(self) -> str:
        """Fit for a file or a folder."""
        return f"{self.number}-of-{self.count}"

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


WHOLE = Shard(1, 1)


def all_shards(count: int) -> list[Shard]:
    return [Shard(number, count) for number in range(1, count + 1)]


@dataclass(frozen=True)
class Description:
    """What ``run.json`` holds. ``items`` counts the whole corpus, even in a shard.

    ``tables`` are empty, and lack any metric whose model was not found. ``inputs`` is the digest
    of ``scored_columns``. ``outlines`` has a cheaper digest for every shard of the corpus.
    ``counted_as`` is the corpus's: empty where it has ids, and None where that was not recorded.
    ``read_from`` are the inputs' files and folders. They are no part of what the run is.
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
    counted_as: str | None = None
    read_from: Sequence[str] = ()

    @property
    def is_early(self) -> bool:
        return self.inputs.startswith(EARLY)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "speechgauge": __version__,
            **vars(self),
            "shard": vars(self.shard),
            "reporting": {
                **vars(self.reporting),
                "resample_by": as_stored(self.reporting.resample_by),
            },
            "tables": {name: _head(table) for name, table in self.tables.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Description":
        """Keys that this release does not know are passed over."""
        if not all(re.fullmatch(r"\w+(\.[\w-]+)?", name) for name in stored["tables"]):
            raise ValueError("a table's name is not that of a metric")
        reporting = Reporting.of(stored["reporting"])
        # One column is stored as its name.
        units = [own] if isinstance(own := stored["reporting"]["resample_by"], str) else own or ()
        return cls(
            items=int(stored["items"]),
            shard=Shard(int(stored["shard"]["number"]), int(stored["shard"]["count"])),
            metrics=list(stored["metrics"]),
            tables={
                name: Measurements(**{head: t[head] for head in (*_HEADS, "label") if head in t})
                for name, t in stored["tables"].items()
            },
            scored_columns=list(stored["scored_columns"]),
            inputs=stored["inputs"],
            reporting=replace(reporting, by=tuple(reporting.by), resample_by=tuple(units)),
            outlines=list(stored["outlines"]),
            written_in=stored.get("written_in"),
            counted_as=stored.get("counted_as"),
            read_from=list(stored.get("read_from", ())),
        )

    def table_differences(self, other: "Description") -> list[str]:
        """How the tables that both have were scored differently, whatever their items."""
        found = []
        for name, ours in self.tables.items():
            theirs = other.tables.get(name, ours)
            if method_of(ours.signature) != method_of(theirs.signature):
                found.append(f"{name}: {method_difference(ours.signature, theirs.signature)}")
            elif ours.columns != theirs.columns:
                read = [", ".join(table.columns.values()) for table in (ours, theirs)]
                found.append(f"{name}: the columns {read[0]} against {read[1]}")
            elif unlike := dict(ours.other_inputs.items() ^ theirs.other_inputs.items()):
                found.append(f"{name}: the content of {', '.join(sorted(unlike))} differs")
        return found

    def metrics_difference(self, other: "Description") -> str:
        return f"metrics: {', '.join(self.metrics)} against {', '.join(other.metrics)}"


def as_stored(columns: Sequence[str]) -> str | list[str] | None:
    """None, the one name, or a list of several."""
    return list(columns) if len(columns) > 1 else next(iter(columns), None)


def rows_file(table: str) -> str:
    return f"{ROWS}/{table}.jsonl"


def items_file(table: str) -> str:
    return f"{ITEMS}/{table}.jsonl"


def table_files(tables: Iterable[str]) -> list[str]:
    return [name for table in tables for name in (rows_file(table), items_file(table))]


def check_version(stored: Any, name: object) -> None:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{name} is not a run folder: its {DESCRIPTION} is another program's.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} has run format {stored['format_version']}, and speechgauge {__version__} "
            f"reads up to format {FORMAT_VERSION}. Upgrade speechgauge to open it."
        )


def is_audio_cell(cell: Any) -> bool:
    """Also true of a stored cell that could not be read, which holds only its problem."""
    if not isinstance(cell, dict):
        return False
    return cell.keys() <= (_AUDIO_KEYS | _STRETCH_KEYS if "path" in cell else _AUDIO_KEYS)


def entries_of(cell: Any) -> list[Any]:
    """A stored cell may list several clips, as it does the prompts of a dialogue."""
    return cell if isinstance(cell, list) else [cell]


def for_entries(convert: Callable[[Any], Any], cell: Any) -> Any:
    return [*map(convert, cell)] if isinstance(cell, list) else convert(cell)


def samples_of(cell: Any) -> str | None:
    """The digests of the samples of a stored cell's clips."""
    digests = (own.get("sha256") for own in entries_of(cell) if is_audio_cell(own))
    return "+".join(filter(None, digests)) or None


def essence(cell: Any) -> Any:
    """A stored cell, less what cannot change a score."""
    if isinstance(cell, list):
        return [
            essence(own) if is_audio_cell(own) and "problem" not in own else own for own in cell
        ]
    if isinstance(cell, dict) and "unit_is_guess" in cell:
        # A trace as it was read. Stored runs' digests have no empty ``emitted``.
        unsaid = _NAMES_OF_A_TRACE if cell.get("emitted") else {*_NAMES_OF_A_TRACE, "emitted"}
        cell = {key: value for key, value in cell.items() if key not in unsaid}
    if isinstance(cell, dict) and (is_audio_cell(cell) or "delays" in cell):
        return {key: essence(value) for key, value in cell.items() if key not in _INCIDENTAL}
    return cell


def row_lines(table: Measurements, samples: Mapping[str, Any] | None = None) -> Iterator[bytes]:
    """``samples`` has, for each item of an early run's chunk, its clips' digests by column."""
    for start in range(0, len(table), 2000):
        block = slice(start, start + 2000)
        fields = {name: _cells(rows[block]) for name, rows in sorted(table.fields.items())}
        for offset, item in enumerate(table.ids[block]):
            head = {"id": item, "samples": samples[item]} if samples else {"id": item}
            if item in table.skipped:
                yield line_bytes({**head, "skipped": table.skipped[item]})
            else:
                yield line_bytes({**head, "values": {n: c[offset] for n, c in fields.items()}})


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
    return replace(header, ids=ids, fields=fields, details={}, skipped=skipped)


def item_records(measured: Measured, table: Measurements) -> Iterator[dict[str, Any]]:
    """The lines of an items file."""
    counts = {key.name for key in measured.keys if key.count}
    scores = measured.item_scores(table)
    for position, item in enumerate(table.ids):
        if item in table.skipped:
            yield {"id": item, "skipped": table.skipped[item]}
            continue
        own = {
            key: plain_number(value, is_count=key in counts)
            for key, value in scores[position].items()
            if math.isfinite(value)
        }
        details = {n: c[position] for n, c in table.details.items() if c[position] is not None}
        yield {"id": item, "scores": own, "details": details}


def _head(table: Measurements) -> dict[str, Any]:
    head = {name: getattr(table, name) for name in _HEADS}
    return {**head, "label": table.label} if table.label else head


def _cells(rows: Floats) -> list[Any]:
    if rows[0].size > _LONGEST_LISTED_VECTOR:
        return [base64.b64encode(row.astype("<f8").tobytes()).decode() for row in rows]
    whole = (np.abs(rows) < 2**53).all() and not (rows % 1).any()
    return (rows.astype(np.int64) if whole else rows).tolist()


def _numbers(cells: list[Any]) -> Floats:
    if isinstance(cells[0], str):
        cells = [np.frombuffer(base64.b64decode(cell), "<f8") for cell in cells]
    return np.array(cells, dtype=float)
