"""Joining shards into the run that one process would have made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, some
from speechgauge.core.measurements import in_order
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.measured import Measured
from speechgauge.runs.folder.identity import digest
from speechgauge.runs.folder.layout import WHOLE, all_shards
from speechgauge.runs.folder.reading import Folder
from speechgauge.runs.folder.writing import RunWriter
from speechgauge.runs.run import Run


def merge(shards: Sequence[Run], reporting: Reporting | None = None) -> Run:
    """Of runs that were just opened. Unless ``reporting`` is given, they must agree on it."""
    shards = sorted(shards, key=lambda run: run.shard.number)
    runs = [run.stored_in[0] for run in shards]
    _require_every_shard_once(runs)
    _require_one_run(runs)
    reporting = reporting or _shared_reporting(runs)
    first, corpus = shards[0], _joined_corpus(runs)

    def joined(metric: Measured) -> Measured:
        parts = {name: [run.tables[name] for run in runs] for name in metric.tables}
        return replace(metric, tables={n: in_order(own, corpus.ids) for n, own in parts.items()})

    description = replace(
        runs[0].description,
        shard=WHOLE,
        inputs=digest(corpus, runs[0].description.scored_columns),
        reporting=reporting,
        outlines=[],
        written_in=None,
        read_from=[path for run in runs for path in run.description.read_from],
    )
    metrics = {name: joined(metric) for name, metric in first.metrics.items()}
    return Run(corpus, metrics, reporting, first.errors, description=description, stored_in=runs)


def keep_merged(run: Run, folder: Path | None, *, overwrite: bool, **described: Any) -> Run:
    """Any folder is locked. ``described`` replaces parts of the run's description."""
    assert run.description is not None
    run.description = description = replace(run.description, **described)
    run.reporting = description.reporting
    if run.reporting.per_item:
        run = run.in_memory()
    if folder is not None:
        # Before the folder is claimed, in case a user's class is not here to give the scores.
        run.document = run.to_json()
        run.commit(RunWriter(folder, description, run.corpus, overwrite=overwrite))
    return run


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
