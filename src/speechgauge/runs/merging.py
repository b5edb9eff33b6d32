"""Joining shards into the run that one process would have made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, some
from speechgauge.core.measurements import Measurements, in_order
from speechgauge.engine.summary import Reporting
from speechgauge.runs.folder.identity import digest
from speechgauge.runs.folder.layout import WHOLE, Description, all_shards
from speechgauge.runs.folder.reading import Folder


@dataclass(frozen=True)
class Merged:
    """The tables have no details, which stay in the shards' ``items_files``."""

    description: Description
    corpus: Corpus
    tables: Mapping[str, Measurements]
    items_files: Mapping[str, Sequence[Path]]
    errors: Mapping[str, str]


def merge(runs: Sequence[Folder], reporting: Reporting | None = None) -> Merged:
    """Unless ``reporting`` is given, the shards must agree on how intervals are made."""
    runs = sorted(runs, key=lambda run: run.description.shard.number)
    _require_every_shard_once(runs)
    _require_one_run(runs)
    reporting = reporting or _shared_reporting(runs)
    first, corpus = runs[0], _joined_corpus(runs)
    files = {name: [run.items_file(name) for run in runs] for name in first.tables}
    tables = {name: in_order([run.tables[name] for run in runs], corpus.ids) for name in files}
    description = replace(
        first.description,
        shard=WHOLE,
        inputs=digest(corpus, first.description.scored_columns),
        reporting=reporting,
        outlines=[],
        written_in=None,
        read_from=[path for run in runs for path in run.description.read_from],
    )
    return Merged(description, corpus, tables, files, first.result["errors"])


def _require_every_shard_once(runs: Sequence[Folder]) -> None:
    count = runs[0].description.shard.count
    seen: dict[int, Folder] = {}
    for run in runs:
        shard = run.description.shard
        if shard.count != count:
            raise InputError(
                f"The corpus was not split alike: {runs[0].path} is shard "
                f"{runs[0].description.shard}, and {run.path} is shard {shard}."
            )
        if shard.number in seen:
            raise InputError(f"Shard {shard} is repeated: {seen[shard.number].path}, {run.path}.")
        seen[shard.number] = run
    if missing := [shard for shard in all_shards(count) if shard.number not in seen]:
        raise InputError(f"Cannot merge, as these shards are missing: {some(missing, 20)}.")


def _require_one_run(runs: Sequence[Folder]) -> None:
    first = runs[0]
    for run in runs[1:]:
        ours, theirs = first.description, run.description
        differences = ours.table_differences(theirs)
        if set(ours.metrics) != set(theirs.metrics):
            differences.append(ours.metrics_difference(theirs))
        if ours.items != theirs.items:
            differences.append(f"items in the corpus: {ours.items:,} against {theirs.items:,}")
        differences += [
            f"{name}: a function's code"
            for name, table in ours.tables.items()
            if table.settings.get("code") != theirs.tables.get(name, table).settings.get("code")
        ]
        if differences:
            listed = "".join(f"\n  {difference}" for difference in differences)
            raise InputError(f"{first.path} and {run.path} are not shards of one run:{listed}")
    _require_one_corpus(runs)
    for metric in first.description.metrics:
        failed = [run for run in runs if metric in run.result["errors"]]
        if 0 < len(failed) < len(runs):
            raise InputError(
                f"{metric} was not scored in {some([run.path for run in failed])}. Run those "
                f"shards again. {failed[0].result['errors'][metric]}"
            )


def _shared_reporting(runs: Sequence[Folder]) -> Reporting:
    first = runs[0].description.reporting
    for run in runs[1:]:
        for name in ("confidence", "resamples", "seed", "resample_by"):
            ours, theirs = getattr(first, name), getattr(run.description.reporting, name)
            if ours != theirs:
                raise InputError(
                    f"{runs[0].path} and {run.path} differ in {name}: {ours} against {theirs}."
                )
    return first


def _require_one_corpus(runs: Sequence[Folder]) -> None:
    """One shard must have seen every shard's items as they were scored.

    The others need not: an item may have been mended, and its shard alone run again.
    """
    if len(runs) == 1:
        return
    scored = [run.description.outlines[number] for number, run in enumerate(runs)]
    alike = all(set(run.description.tables) == set(runs[0].description.tables) for run in runs)
    failed = any(run.result["errors"] for run in runs)
    if (alike or failed) and any(run.description.outlines == scored for run in runs):
        return
    seen = runs[0].description.outlines
    others = [run.path for at, run in enumerate(runs) if seen[at] != scored[at]]
    raise InputError(
        f"{runs[0].path} and {some(others or [runs[1].path])} are shards of different inputs: "
        "their ids, text or audio differ."
    )


def _joined_corpus(runs: Sequence[Folder]) -> Corpus:
    total = runs[0].description.items
    ids = [""] * total
    names = dict.fromkeys(name for run in runs for name in run.corpus.columns)
    columns: dict[str, list[Any]] = {name: [None] * total for name in names}
    for start, run in enumerate(runs):
        ids[start :: len(runs)] = run.corpus.ids
        for name, cells in run.corpus.columns.items():
            columns[name][start :: len(runs)] = cells
    return Corpus(columns, ids, runs[0].corpus.counted_as)
