"""Opening a run folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.io.run_format import (
    DESCRIPTION,
    INPUTS,
    ITEMS,
    ROWS,
    SCORES,
    SHARDS,
    Description,
    check_version,
    table_from,
)

_LINES_AT_ONCE = 2000


@dataclass(frozen=True)
class Run:
    """A finished run. ``name`` is for people. Rows and inputs are read when first asked for."""

    folder: Path
    name: str
    description: Description
    result: Mapping[str, Any]

    @cached_property
    def corpus(self) -> Corpus:
        """The stored inputs, with audio paths made absolute."""
        path = self.folder / INPUTS
        columns: dict[str, list[Any]] = {}
        with _reading(path):
            for block in _blocks(path):
                for name in dict(block[0]):
                    columns.setdefault(name, []).extend([record[name] for record in block])
            corpus = Corpus(columns, columns.pop("id", []))
            expected = len(self.description.shard.positions(self.description.items))
            if len(corpus) != expected:
                raise ValueError(f"it has {len(corpus):,} of {expected:,} items")
            self._find_audio([c for cells in columns.values() for c in cells if has_path(c)])
        return corpus

    @cached_property
    def tables(self) -> dict[str, Measurements]:
        """By name, and without details. A metric that failed has none."""
        tables: dict[str, Measurements] = {}
        ids: dict[str, list[str]] = {}
        for name, header in self.description.tables.items():
            if header.metric not in self.result["errors"]:
                tables[name] = read_rows(self.folder / ROWS / f"{name}.jsonl", header)
                ids.setdefault(header.metric, []).extend(tables[name].ids)
        for metric, own in ids.items():
            if len(own) != len(self.corpus) or set(own) != set(self.corpus.ids):
                raise InputError(
                    f"{self.folder} is damaged: the rows of {metric} do not match its items."
                )
        return tables

    def items_file(self, table: str) -> Path:
        return self.folder / ITEMS / f"{table}.jsonl"

    def _find_audio(self, cells: Sequence[dict[str, Any]]) -> None:
        """Paths start at the folder: where it is or, if it moved alone, where it was."""
        bases = [str(self.folder.resolve()), *filter(None, [self.description.written_in])]

        def located(base: str, cell: Mapping[str, Any]) -> str:
            return os.path.normpath(Path(base, cell["path"]))

        base = max(bases, key=lambda b: sum(Path(located(b, c)).exists() for c in cells[:20]))
        for cell in cells:
            cell["path"] = located(base, cell)


def has_path(cell: Any) -> bool:
    return isinstance(cell, dict) and isinstance(cell.get("path"), str)


def open_runs(folders: Sequence[str], names: Sequence[str] | None = None) -> list[Run]:
    """Unless named, each is called by as much of its path as tells it from the others."""
    paths = [Path(folder) for folder in folders]
    if names is None:
        parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
        for depth in range(1, max(map(len, parts)) + 1):
            names = ["/".join(own[-depth:]) for own in parts]
            if len(set(names)) == len(set(parts)):
                break
    assert names is not None
    if len(names) != len(paths):
        raise InputError(f"--names gives {len(names)} names for {len(paths)} runs.")
    distinct = [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]
    return [open_run(path, name) for path, name in zip(paths, distinct, strict=True)]


def open_run(folder: Path, name: str | None = None) -> Run:
    description = read_description(folder)
    if not (folder / SCORES).exists():
        raise InputError(f"{folder} is not finished. Run its command again, and it resumes.")
    with _reading(folder / SCORES):
        result = json.loads((folder / SCORES).read_bytes())
        if not all(isinstance(result[key], dict) for key in ("scores", "errors")):
            raise ValueError("it holds no scores")
    return Run(folder, name or str(folder), description, result)


def read_description(folder: Path) -> Description:
    if not folder.exists():
        raise InputError(f"The run {folder} does not exist.")
    if not (folder / DESCRIPTION).is_file():
        if (folder / SHARDS).is_dir():
            raise InputError(f"{folder} is not finished. Run its command again, and it resumes.")
        raise InputError(
            f"{folder} is not a run folder: it has no {DESCRIPTION}. "
            "`speechgauge score --output FOLDER` writes one."
        )
    with _reading(folder / DESCRIPTION):
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        check_version(stored, folder)
        return Description.from_json(stored)


def read_rows(path: Path, header: Measurements) -> Measurements:
    with _reading(path):
        return concatenate([header, *(table_from(header, block) for block in _blocks(path))])


def read_items(path: Path) -> Iterator[dict[str, Any]]:
    """Each item's ``id``, with its ``scores`` and ``details`` or why it was ``skipped``."""
    with _reading(path):
        for block in _blocks(path):
            yield from ({"scores": {}, "details": {}, "id": line["id"], **line} for line in block)


def with_details(table: Measurements, items_files: Sequence[Path]) -> Measurements:
    found = {item["id"]: item["details"] for path in items_files for item in read_items(path)}
    cells = [found.get(item, {}) for item in table.ids]
    names = dict.fromkeys(name for own in cells for name in own)
    return replace(table, details={name: [own.get(name) for own in cells] for name in names})


def _blocks(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open("rb") as file:
        lines = filter(bytes.strip, file)
        while block := list(islice(lines, _LINES_AT_ONCE)):
            yield json.loads(b"[%b]" % b",".join(block))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} is missing, so its run is damaged.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, InputError) and path.name == DESCRIPTION:
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else getattr(error, "msg", error)
        raise InputError(f"{path} is damaged: {str(cause).rstrip('.')}.") from None
