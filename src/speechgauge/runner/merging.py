"""Joining shards into the run that one process would have made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, some
from speechgauge.io.run_format import Description, Reporting
from speechgauge.io.run_reading import Run
from speechgauge.io.run_shard import WHOLE, all_shards
from speechgauge.runner.inputs import digest
from speechgauge.runner.scoring import Scored, in_order


def merge(runs: Sequence[Run], reporting: Reporting | None = None) -> tuple[Description, Scored]:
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
    )
    return description, Scored(corpus, tables, first.result["errors"], files)


def _require_every_shard_once(runs: Sequence[Run]) -> None:
    count = runs[0].description.shard.count
    seen: dict[int, Run] = {}
    for run in runs:
        shard = run.description.shard
        if shard.count != count:
            raise InputError(
                f"The corpus was not split alike: {runs[0].name} is shard "
                f"{runs[0].description.shard}, and {run.name} is shard {shard}."
            )
        if shard.number in seen:
            raise InputError(f"Shard {shard} is repeated: {seen[shard.number].name}, {run.name}.")
        seen[shard.number] = run
    if missing := [shard for shard in all_shards(count) if shard.number not in seen]:
        raise InputError(f"Cannot merge, as these shards are missing: {some(missing, 20)}.")


def _require_one_run(runs: Sequence[Run]) -> None:
    first = runs[0]
    for run in runs[1:]:
        ours, theirs = first.description, run.description
        differences = ours.scoring_differences(theirs)
        if ours.items != theirs.items:
            differences.append(f"items in the corpus: {ours.items:,} against {theirs.items:,}")
        if differences:
            listed = "".join(f"\n  {difference}" for difference in differences)
            raise InputError(f"{first.name} and {run.name} are not shards of one run:{listed}")
    _require_one_corpus(runs)
    for metric in first.description.metrics:
        failed = [run for run in runs if metric in run.result["errors"]]
        if 0 < len(failed) < len(runs):
            raise InputError(
                f"{metric} was not scored in {some([run.name for run in failed])}. Run those "
                f"shards again. {failed[0].result['errors'][metric]}"
            )


def _shared_reporting(runs: Sequence[Run]) -> Reporting:
    first = runs[0].description.reporting
    for run in runs[1:]:
        for name in ("confidence", "resamples", "seed", "resample_by"):
            ours, theirs = getattr(first, name), getattr(run.description.reporting, name)
            if ours != theirs:
                raise InputError(
                    f"{runs[0].name} and {run.name} differ in {name}: {ours} against {theirs}."
                )
    return first


def _require_one_corpus(runs: Sequence[Run]) -> None:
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
    others = [run.name for at, run in enumerate(runs) if seen[at] != scored[at]]
    raise InputError(
        f"{runs[0].name} and {some(others or [runs[1].name])} are shards of different inputs: "
        "their ids, text or audio differ."
    )


def _joined_corpus(runs: Sequence[Run]) -> Corpus:
    total = runs[0].description.items
    ids = [""] * total
    names = dict.fromkeys(name for run in runs for name in run.corpus.columns)
    columns: dict[str, list[Any]] = {name: [None] * total for name in names}
    for start, run in enumerate(runs):
        ids[start :: len(runs)] = run.corpus.ids
        for name, cells in run.corpus.columns.items():
            columns[name][start :: len(runs)] = cells
    return Corpus(columns, ids)
