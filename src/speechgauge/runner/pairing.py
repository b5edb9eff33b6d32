"""Joining two runs item by item, and refusing those that do not measure the same thing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from speechgauge.core.errors import InputError, counted, some
from speechgauge.core.measurements import Measurements
from speechgauge.io.run_format import essence, signature_difference
from speechgauge.io.run_reading import Run
from speechgauge.runner.tables import scorer_of

# The inputs that a system is measured against, and that it did not make.
_YARDSTICKS = ("references", "sources", "reference_audio", "labels", "traces", "text")
_HINT = "--common-items compares the items that both runs scored."


@dataclass(frozen=True)
class Pairing:
    """One metric's tables in two runs: the same items, language by language, none skipped."""

    baseline: Run
    system: Run
    baseline_tables: Sequence[Measurements]
    system_tables: Sequence[Measurements]
    signatures: Sequence[str]
    notes: Sequence[str]


def metrics_of(run: Run) -> list[str]:
    return list(dict.fromkeys(table.metric for table in run.tables.values()))


def pair_up(baseline: Run, system: Run, metric: str, *, common_items: bool) -> Pairing:
    runs = f"{baseline.name} and {system.name}"
    sides = [[t for t in run.tables.values() if t.metric == metric] for run in (baseline, system)]
    notes = []
    if unlike := _ids_difference(baseline, system):
        if not common_items:
            raise InputError(f"{runs} have different ids: {unlike}. {_HINT}")
        notes.append(f"{runs} are compared on the ids that both have: {unlike}.")
    shared = set(baseline.corpus.ids).intersection(system.corpus.ids)
    skipped = [{item for t in side for item in t.skipped if item in shared} for side in sides]
    if uneven := sorted(skipped[0] ^ skipped[1]):
        cause = f"only one of {runs} skipped {counted(len(uneven), 'item')} ({some(uneven)})"
        if not common_items:
            raise InputError(f"{metric}: {cause}. {_HINT}")
        notes.append(f"{metric}: {cause}, which the comparison leaves out.")
    if both := sorted(skipped[0] & skipped[1]):
        notes.append(f"{metric}: {runs} both skipped {counted(len(both), 'item')} ({some(both)}).")
    shared -= skipped[0] | skipped[1]
    if not shared:
        raise InputError(f"{metric}: no item was scored in both {runs}.")
    ours, theirs = (_restricted(side, shared) for side in sides)
    _require_same_languages(runs, ours, theirs)
    _require_same_signatures(
        runs, [(a.signature, b.signature) for a, b in zip(ours, theirs, strict=True)]
    )
    notes += _check_yardsticks(baseline, system, ours[0], theirs[0], shared)
    signatures = list(map(_signed, ours))
    _require_same_signatures(runs, list(zip(signatures, map(_signed, theirs), strict=True)))
    return Pairing(baseline, system, ours, theirs, signatures, notes)


def _signed(table: Measurements) -> str:
    return scorer_of(table).complete_signature(table.signature, table.totals())


def _ids_difference(baseline: Run, system: Run) -> str:
    if baseline.corpus.ids == system.corpus.ids:
        return ""
    found = []
    for run, other in ((baseline, system), (system, baseline)):
        others = set(other.corpus.ids)
        if own := [item for item in run.corpus.ids if item not in others]:
            found.append(f"only {run.name} has {some(own)}")
    return "; ".join(found)


def _restricted(tables: Sequence[Measurements], ids: Collection[str]) -> list[Measurements]:
    kept = []
    for table in sorted(tables, key=lambda table: table.settings["lang"] or ""):
        if places := [place for place, item in enumerate(table.ids) if item in ids]:
            kept.append(table if len(places) == len(table) else table.take(places))
    return kept


def _require_same_languages(
    runs: str, ours: Sequence[Measurements], theirs: Sequence[Measurements]
) -> None:
    if len(ours) == len(theirs) == 1:
        return
    one, two = ({i: t.settings["lang"] for t in side for i in t.ids} for side in (ours, theirs))
    if unlike := [f"{i} ({one[i]} against {two[i]})" for i in one if one[i] != two[i]]:
        raise InputError(f"{runs} differ in the lang of {some(unlike)}.")


def _require_same_signatures(runs: str, pairs: Sequence[tuple[str, str]]) -> None:
    for ours, theirs in pairs:
        if ours != theirs:
            raise InputError(
                f"{runs} differ in the signature of {ours.partition('|')[0]}: "
                f"{signature_difference(ours, theirs)}.\n  {ours}\n  {theirs}"
            )


def _check_yardsticks(
    baseline: Run, system: Run, ours: Measurements, theirs: Measurements, ids: Collection[str]
) -> list[str]:
    notes = []
    for name in _YARDSTICKS:
        column, other = ours.columns.get(name), theirs.columns.get(name)
        if column is None or other is None or "predictions" in (column, other):
            continue
        one = dict(zip(baseline.corpus.ids, baseline.corpus.columns[column], strict=True))
        two = dict(zip(system.corpus.ids, system.corpus.columns[other], strict=True))
        unlike = [
            item
            for item, cell in one.items()
            if item in ids and cell != two[item] and _gist(name, cell) != _gist(name, two[item])
        ]
        if not unlike:
            continue
        what = "references or source lengths" if name == "traces" else column
        message = (
            f"{baseline.name} and {system.name} were scored against different {what} "
            f"in {counted(len(unlike), 'item')} ({some(unlike)})."
        )
        # What speech should say may be each system's own translation.
        if column != "text":
            raise InputError(message)
        notes.append(message)
    return notes


def _gist(name: str, cell: Any) -> Any:
    if name == "traces" and isinstance(cell, dict):
        return cell.get("reference"), cell.get("source_length")
    entries = cell if isinstance(cell, list) else [cell]
    return sorted(str(essence(entry)) for entry in entries if entry is not None)
