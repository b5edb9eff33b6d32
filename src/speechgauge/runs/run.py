"""A finished run, as a user holds it: in memory, or in its folder."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus, file_name
from speechgauge.core.errors import InputError, OptionError, counted
from speechgauge.core.measurements import Measurements
from speechgauge.core.scorer import Key
from speechgauge.core.wording import (
    ARROWS,
    notebook_remarks,
    notebook_table,
    printable,
    score_cells,
    text_table,
)
from speechgauge.engine.measured import Measured
from speechgauge.engine.result import Scored
from speechgauge.metrics.own.functions import scorer_of_table
from speechgauge.metrics.registry import parse_options
from speechgauge.runs.folder.claiming import locked
from speechgauge.runs.folder.layout import Description, is_audio_cell, item_lines, item_records
from speechgauge.runs.folder.reading import Folder, with_details
from speechgauge.runs.folder.writing import RunWriter

_NUMERIC = ("score", "95% interval", "items")
_GROUPS_SHOWN = 30


@dataclass(frozen=True)
class InMemory:
    """What a folder holds. These tables have their details."""

    description: Description
    result: dict[str, Any]
    corpus: Corpus
    tables: dict[str, Measurements]

    def items(self, table: str) -> Iterator[dict[str, Any]]:
        rows = self.tables[table]
        records = item_records(Measured(scorer_of_table(rows), {table: rows}), rows)
        return ({"scores": {}, "details": {}, **record} for record in records)


class Run:
    """One system's scores, with every item's row. ``speechgauge.score`` and ``open_run`` give one.

    ``scores``, ``languages``, ``groups``, ``notes`` and ``errors`` are as in ``score --json``,
    with NaN for a score that is undefined.
    """

    def __init__(self, contents: InMemory | Folder, name: str, folder: Path | None = None) -> None:
        self.contents, self.name, self.folder = contents, name, folder
        self.description = contents.description
        self.result = contents.result
        # The index, and any ids, of the DataFrame that was scored.
        self.given: Any = None

    @property
    def scores(self) -> dict[str, Any]:
        """The flat dict that ``compute`` returns, with intervals."""
        return _with_nan(self.result["scores"])

    @property
    def languages(self) -> dict[str, Any]:
        return _with_nan(self.result.get("languages", {}))

    @property
    def groups(self) -> dict[str, Any]:
        return _with_nan(self.result.get("groups", {}))

    @property
    def notes(self) -> list[str]:
        return list(self.result.get("notes", []))

    @property
    def errors(self) -> dict[str, str]:
        """For each metric whose model failed, why."""
        return dict(self.result["errors"])

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self.contents.corpus
        if self.description.counted_as is None and corpus.ids == [*map(str, range(len(corpus)))]:
            # Release 0.1.0 does not record whether the ids are the user's.
            return Corpus(corpus.columns, corpus.ids, "row")
        return corpus

    @cached_property
    def metrics(self) -> dict[str, Measured]:
        return {metric.name: metric for metric in by_metric(self.contents.tables)}

    @property
    def scored(self) -> Scored:
        return Scored(self.corpus, list(self.metrics.values()), self.errors)

    def keys(self, metric: str) -> list[Key]:
        """The metric's scores that the run has, overall or for some language."""
        results = [self.result, *self.result.get("languages", {}).values()]
        return [
            key
            for key in self.metrics[metric].titled_keys
            if not key.count and any(_has(result["scores"], key) for result in results)
        ]

    def to_pandas(self) -> Any:
        """A row an item: its id, its columns, its scores and details, and why it was skipped."""
        import pandas

        corpus = self.corpus
        columns = {name: [*map(_shown, cells)] for name, cells in corpus.columns.items()}
        found: dict[str, dict[str, Any]] = {}
        causes: dict[str, list[str]] = {}
        for metric in self.metrics.values():
            # A column of ready-made scores gives way to its numbers, and no other to a score.
            read = {column for table in metric.tables.values() for column in table.columns.values()}
            taken = {"id", "skipped", *columns} - read.intersection([metric.name])
            names = {k.name: k.name + "_score" * (k.name in taken) for k in metric.keys}
            found.update({names[key.name]: {} for key in self.keys(metric.name)})
            for line in (line for table in metric.tables for line in self.contents.items(table)):
                cells = {names.get(key, key): value for key, value in line["scores"].items()}
                cells.update({f"{metric.name}_{n}": cell for n, cell in line["details"].items()})
                for name, cell in cells.items():
                    found.setdefault(name, {})[line["id"]] = cell
                if "skipped" in line:
                    causes.setdefault(line["id"], []).append(f"{metric.name}: {line['skipped']}")
        own = {name: [cells.get(i, math.nan) for i in corpus.ids] for name, cells in found.items()}
        skipped = ["\n".join(causes[item]) if item in causes else None for item in corpus.ids]
        columns = {name + "_given" * (name == "skipped"): cells for name, cells in columns.items()}
        frame = pandas.DataFrame({"id": corpus.ids, **columns, **own, "skipped": skipped})
        if self.given is not None and "id" not in self.given.index.names:
            # So that it joins back to the data, whose ids may be numbers.
            frame.index = self.given.index
            if "id" in self.given and [*map(str, self.given["id"])] == corpus.ids:
                frame["id"] = self.given["id"].array
        return frame

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run's folder. A different run that it holds needs ``overwrite``."""
        path, contents = Path(folder).expanduser(), self.in_memory().contents
        with locked(path):
            writer = RunWriter(path, self.description, contents.corpus, overwrite=overwrite)
            if not overwrite:
                writer.require_no_loss(self.errors)
            writer.finish(contents.tables, self.result, item_lines(by_metric(contents.tables)))
        self.folder = path

    def in_memory(self) -> "Run":
        """The run, read whole, so that it no longer depends on its folder."""
        folder = self.contents
        if isinstance(folder, InMemory):
            return self
        tables = {n: with_details(t, folder.items(n)) for n, t in folder.tables.items()}
        contents = InMemory(self.description, self.result, folder.corpus, tables)
        return Run(contents, self.name, self.folder)

    def __len__(self) -> int:
        return self.result["items"]

    def __repr__(self) -> str:
        tables = (text_table(rows, _NUMERIC) for rows in self._tables())
        return "\n\n".join([self._title(), *tables, "\n".join(self._remarks())])

    def _repr_html_(self) -> str:
        tables = "".join(notebook_table(rows, _NUMERIC) for rows in self._tables())
        title, remarks = notebook_remarks([self._title()]), notebook_remarks(self._remarks())
        return f"<div>{title}{tables}{remarks}</div>"

    def _title(self) -> str:
        return f"{printable(self.name)}: {counted(len(self), 'item')}"

    def _tables(self) -> Iterator[list[dict[str, str]]]:
        """The scores, and then each breakdown."""
        keys = [key for name, own in self.metrics.items() for key in own.ranked(self.keys(name))]
        yield [
            {"metric": _heading(key), **_cells(key, self.result), "meaning": printable(key.meaning)}
            for key in keys
            if key.name in self.result["scores"]
        ]
        languages = {"lang": self.languages} if len(self.languages) > 1 else {}
        for column, groups in {**languages, **self.groups}.items():
            heading = printable(f"by {column}")
            yield [
                {"metric": _heading(key), heading: printable(name), **_cells(key, group)}
                for key in keys
                for name, group in list(groups.items())[:_GROUPS_SHOWN]
                if key.name in group["scores"]
            ]

    def _remarks(self) -> list[str]:
        long = [column for column, groups in self.groups.items() if len(groups) > _GROUPS_SHOWN]
        remarks = [
            *(f"{metric} was not scored. {cause}" for metric, cause in self.errors.items()),
            *self.notes,
            *(f"These are the first {_GROUPS_SHOWN} values of {column}." for column in long),
            *(self.result["scores"][f"{metric}_signature"] for metric in self.metrics),
        ]
        return [printable(line) for remark in remarks for line in remark.split("\n")]


def by_metric(tables: Mapping[str, Measurements]) -> list[Measured]:
    parts: dict[str, dict[str, Measurements]] = {}
    for name, table in tables.items():
        parts.setdefault(table.metric, {})[name] = table
    return [Measured(scorer_of_table(next(iter(own.values()))), own) for own in parts.values()]


def is_offered(option: str, value: Any) -> bool:
    """Whether this release can score with the value that a run stores for an option."""
    if str(value).startswith("function:"):
        return True
    try:
        parse_options({option: value})
    except OptionError:
        return False
    return True


def named_runs(runs: Sequence[Any], names: Sequence[str] | None = None) -> list[Run]:
    """From runs and folders. Unless named, each has as much of its path as tells it apart."""
    opened = [run if isinstance(run, Run) else _opened(run) for run in runs]
    if names is None:
        parts = [
            Path(os.path.abspath(run.folder)).parts if run.folder else (run.name,)  # noqa: PTH100
            for run in opened
        ]
        for depth in range(1, max(map(len, parts)) + 1):
            names = ["/".join(own[-depth:]) for own in parts]
            if len(set(names)) == len(set(parts)):
                break
    assert names is not None
    if len(names) != len(runs):
        raise InputError(f"--names gives {len(names)} names for {len(runs)} runs.")
    distinct = [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]
    return [Run(r.contents, name, r.folder) for r, name in zip(opened, distinct, strict=True)]


def _opened(folder: Any) -> Run:
    if not isinstance(folder, str | os.PathLike):
        raise InputError(
            f"A run or its folder is needed here, not {type(folder).__name__}. "
            "speechgauge.score gives a run."
        )
    path = Path(folder).expanduser()
    return Run(Folder(path), str(folder), path)


def _with_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nan(entry) for key, entry in value.items()}
    return math.nan if value is None else value


def _shown(cell: Any) -> Any:
    """Audio is its file, and a cell that could not be read is empty."""
    if is_audio_cell(cell):
        return cell.get("path") or file_name(cell) or None
    return str(cell) if isinstance(cell, str) else cell


def _heading(key: Key) -> str:
    return f"{printable(key.name)} {ARROWS[key.better]}".strip()


def _cells(key: Key, group: Mapping[str, Any]) -> dict[str, str]:
    score, interval = score_cells(key, group["scores"])
    return {
        "score": score,
        "95% interval": interval,
        "items": f"{group.get('rests_on', {}).get(key.name, group['items']):,}",
    }


def _has(scores: Mapping[str, Any], key: Key) -> bool:
    """An undefined score is NaN, or None once it has been stored."""
    value = scores.get(key.name)
    return key.name in scores and not (key.occasional and (value is None or math.isnan(value)))
