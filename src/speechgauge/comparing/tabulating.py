"""From runs to the table of systems: which scores, on which items, tested how."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from speechgauge.comparing.comparison import compare_pairings, require_whole, uneven_scores
from speechgauge.comparing.differences import Comparison, Design
from speechgauge.comparing.headings import asked_scores, shown_keys
from speechgauge.comparing.pairing import Pairing, pair_up
from speechgauge.comparing.systems_table import Ranking, SystemsTable, margin
from speechgauge.core.errors import InputError, counted
from speechgauge.core.scorer import Key
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.groups import NO_VALUE
from speechgauge.engine.measured import Measured
from speechgauge.runs.run import Run
from speechgauge.stats.significance import LEVEL


@dataclass(frozen=True)
class _Block:
    """One metric on one test set: its rows in each run that has it, all of the same items.

    ``keys`` name the scores that are taken from them.
    """

    test_set: str
    rows: Mapping[Run, Measured]
    pairings: Sequence[Pairing]
    keys: Collection[str] = ()

    def only(self, ids: Collection[str]) -> "_Block":
        rows = {run: own.only(ids) for run, own in self.rows.items()}
        pairings = [replace(p, sides=(rows[p.baseline], rows[p.system])) for p in self.pairings]
        return replace(self, rows=rows, pairings=pairings)


def systems_table(
    runs: Sequence[Run],
    design: Design,
    names: Sequence[str] = (),
    *,
    common_items: bool = False,
    unranked: Collection[str] = (),
) -> SystemsTable:
    """By lang, runs in different languages that were given one name share a row.

    An ``unranked`` row, such as the true recordings, is not tested and is never the best. The
    baseline is the first of the others.
    """
    require_whole(runs, common_items=common_items)
    test_sets = _test_sets(runs) if "lang" in design.by else {"": list(runs)}
    system_of = _system_names(runs, names, test_sets.values())
    systems = list(dict.fromkeys(system_of.values()))
    if unknown := [name for name in unranked if name not in systems]:
        raise InputError(f"No row is called {unknown[0]!r}. The rows are {', '.join(systems)}.")
    ranked = sorted(systems, key=lambda name: name in unranked)
    baseline = ranked[0]
    keys = shown_keys(runs)
    wanted = _wanted_scores(keys, design)
    pair = partial(pair_up, common_items=common_items, own_text=design.own_text)
    blocks = [
        _block(label, sorted(own, key=lambda r: ranked.index(system_of[r])), metric, pair)
        for label, members in test_sets.items()
        for metric in dict.fromkeys(wanted.values())
        if (own := [run for run in members if metric in run.metrics])
    ]
    blocks = [part for block in blocks for part in _parts(block, wanted, common_items)]
    pairings = [replace(own, keys=block.keys) for block in blocks for own in block.pairings]
    comparison = compare_pairings(
        [
            pairing
            for pairing in pairings
            if system_of[pairing.baseline] == baseline and system_of[pairing.system] not in unranked
        ],
        replace(design, keys=wanted, by=[column for column in design.by if column != "lang"]),
    )
    columns: list[Ranking] = []
    signatures: list[str] = []
    for block in blocks:
        results = _results(block, design)
        (first, groups), metric = next(iter(results.items())), next(iter(block.rows.values())).name
        own_keys = [key for key in keys[first][metric] if key.name in block.keys]
        for group in groups:
            label = _group_label(block.test_set, group, design)
            own_results = {run: own[group] for run, own in results.items()}
            columns += _columns(own_keys, own_results, group, label, comparison, system_of)
        signatures += [rows.told_apart(rows.signature) for rows in block.rows.values()]
    columns = [replace(own, unranked=unranked) for own in _arranged(columns, [*wanted], design)]
    notes = [
        *(note for pairing in pairings for note in pairing.notes),
        *comparison.notes,
        *_omissions(runs, columns, wanted, design),
    ]
    remarks = [
        *_scope(columns, blocks),
        *_skipped(blocks, system_of),
        *_method(columns, comparison, baseline),
        *(f"{name} is not ranked." for name in unranked),
    ]
    return SystemsTable(
        systems, columns, remarks, [*dict.fromkeys(signatures)], [*dict.fromkeys(notes)]
    )


def _test_sets(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """The runs by language, unless some run has several: then all must have the same items."""
    test_sets: dict[str, list[Run]] = {}
    for run in runs:
        languages = {table.settings["lang"] for table in run.tables.values()} - {None}
        first, *others = set(run.corpus.columns.get("lang", ())) or languages or {NO_VALUE}
        if others:
            return {"": list(runs)}
        test_sets.setdefault(first, []).append(run)
    return test_sets


def _system_names(
    runs: Sequence[Run], names: Sequence[str], test_sets: Collection[Sequence[Run]]
) -> dict[Run, str]:
    """A run's own name has a number if it was given twice, which one test set still needs."""
    given = dict(zip(runs, names or [run.name for run in runs], strict=True))
    if all(len({given[run] for run in own}) == len(own) for own in test_sets):
        return given
    return {run: run.name for run in runs}


def _wanted_scores(keys: Mapping[Run, Mapping[str, list[Key]]], design: Design) -> dict[str, str]:
    """The names of the scores to show, in order, each with its metric."""
    held = [(run.metrics[name], own) for run in keys for name, own in keys[run].items()]
    if not design.keys:
        return {key.name: m.name for m, own in held for key in m.headlines(own)}
    metric_of = {key.name: metric.name for metric, own in held for key in own}
    asked = asked_scores(design.keys, [metric for metric, _ in held])
    return {name: metric_of[name] for name in asked if name in metric_of}


def _block(test_set: str, runs: Sequence[Run], metric: str, pair: Callable[..., Pairing]) -> _Block:
    first, *others = runs
    pairings = [pair(first, run, metric) for run in others]
    if not pairings:
        return _Block(test_set, {first: first.metrics[metric]}, [])
    shared = set.intersection(*(set(pairing.sides[0].ids) for pairing in pairings))
    if not shared:
        raise InputError(f"{metric}: no item was scored in every run.")
    rows = {first: pairings[0].sides[0], **{own.system: own.sides[1] for own in pairings}}
    return _Block(test_set, rows, pairings).only(shared)


def _parts(block: _Block, wanted: Collection[str], common_items: bool) -> Iterator[_Block]:
    """With ``common_items``, a score such as a lag is of the items that have it in every run."""
    sides = list(block.rows.values())
    keys = [key for key in sides[0].keys if key.name in wanted]
    uneven = uneven_scores(sides, keys) if common_items else {}
    parts = {ids: [key.name for key in own] for ids, own in uneven.items() if ids}
    if rest := set(wanted).difference(*parts.values()):
        yield replace(block, keys=rest)
    for ids, names in parts.items():
        yield replace(block.only(ids), keys=names)


def _results(block: _Block, design: Design) -> dict[Run, dict[str, Run]]:
    """By group as a test names it, and then overall. They come from the rows, as the tests do."""
    first, measured = next(iter(block.rows.items()))
    ids = set(measured.ids)
    corpus = first.corpus.take([at for at, item in enumerate(first.corpus.ids) if item in ids])
    reporting = Reporting(
        confidence=True,
        resamples=design.resamples or first.reporting.resamples,
        seed=design.seed,
        by=tuple(column for column in design.by if column != "lang"),
        resample_by=design.resample_by,
    )
    results = {}
    for run, rows in block.rows.items():
        whole = Run(corpus, {rows.name: rows}, reporting)
        parts = {"lang": whole.by_language if "lang" in design.by else {}, **whole.by_group}
        groups = {f"{by}={name}": own for by in parts for name, own in parts[by].items()}
        results[run] = {**groups, "": whole}
    return results


def _group_label(test_set: str, group: str, design: Design) -> str:
    if not group:
        return test_set or ("all" if design.by else "")
    column, _, name = group.partition("=")
    return name if column == "lang" or len(design.by) == 1 else f"{test_set} {group}".strip()


def _columns(
    keys: Sequence[Key],
    results: Mapping[Run, Run],
    group: str,
    label: str,
    comparison: Comparison,
    system_of: Mapping[Run, str],
) -> Iterator[Ranking]:
    tests = {(own.key, own.system): own for own in comparison.differences if own.group == group}
    for key in keys:
        holders = [run for run, own in results.items() if key.name in own.by_key]
        scores = {system_of[run]: results[run].by_key[key.name] for run in holders}
        tested = (run for run in holders if (key.name, run.name) in tests)
        if scores:
            yield Ranking(
                key, scores, {system_of[r]: tests[key.name, r.name] for r in tested}, label
            )


def _arranged(columns: Sequence[Ranking], wanted: Sequence[str], design: Design) -> list[Ranking]:
    if not columns:
        raise InputError(
            f"The runs have no overall score for {', '.join(design.keys) or 'any metric'}. "
            "--by lang shows the scores that only some languages have."
        )
    groups = list(dict.fromkeys(column.group for column in columns))
    return sorted(columns, key=lambda own: (groups.index(own.group), wanted.index(own.key.name)))


def _omissions(
    runs: Sequence[Run], columns: Sequence[Ranking], wanted: Collection[str], design: Design
) -> Iterator[str]:
    shown = {column.key.name for column in columns}
    if (absent := [name for name in wanted if name not in shown]) and "lang" not in design.by:
        yield f"Only some languages have {', '.join(absent)}. --by lang shows them."
    for run in runs:
        yield from (f"{metric} was not scored in {run.name}." for metric in run.errors)
        if (shard := run.shard).count > 1:
            yield f"{run.name} is only shard {shard} of a run."


def _scope(columns: Sequence[Ranking], blocks: Sequence[_Block]) -> Iterator[str]:
    """On how many items the scores rest."""

    def span(column: Ranking) -> tuple[int, int]:
        items = [score.items for score in column.scores.values()]
        return max(items), min(items)

    def size(most: int, least: int, group: str) -> str:
        items = counted(most, "item") if least == most else f"{least:,} to {most:,} items"
        return f"{items} ({group})" if group else items

    widest: dict[str, tuple[int, int]] = {}
    for column in columns:
        widest[column.group] = max(widest.get(column.group, (0, 0)), span(column))
    yield f"Scores on {', '.join(size(*own, group) for group, own in widest.items())}."
    for column in columns:
        name = column.key.title or column.key.name
        if column.is_uneven:
            where = f" ({column.group})" if column.group else ""
            yield f"{name}{where} rests on other items for each system, and is not compared."
        elif span(column) != widest[column.group]:
            yield f"{name} rests on {size(*span(column), column.group)}."
    metrics = [rows for block in blocks for rows in block.rows.values()]
    if any(len(rows.tables) > 1 for rows in metrics):
        # A metric in which language plays no part has one table for all the items.
        pooled = {key.name for rows in metrics if len(rows.tables) == 1 for key in rows.keys}
        names = dict.fromkeys(c.key.title or c.key.name for c in columns if c.key.name in pooled)
        others = f", except for {', '.join(names)}, where all items count alike" if names else ""
        yield f"A score over several languages is the plain mean of theirs{others}."


def _skipped(blocks: Sequence[_Block], system_of: Mapping[Run, str]) -> Iterator[str]:
    """A system's worst outputs are the likeliest to be skipped, so a reader must be told."""
    skipped: dict[str, set[tuple[str, str]]] = {}
    for block in blocks:
        for run, rows in block.rows.items():
            items = {(block.test_set, item) for item in run.metrics[rows.name].skipped}
            skipped.setdefault(system_of[run], set()).update(items)
    for system, items in skipped.items():
        if items:
            yield f"Left out: {counted(len(items), 'item')} of {system} that could not be scored."


def _method(columns: Sequence[Ranking], comparison: Comparison, baseline: str) -> Iterator[str]:
    unit = comparison.design.resample_by
    if any(math.isfinite(margin(score)) for column in columns for score in column.scores.values()):
        yield f"± is half the width of the 95% bootstrap interval{f' by {unit}' if unit else ''}."
    if tests := sum(not math.isnan(found.p) for found in comparison.differences):
        yield (
            f"† marks a significant difference from {baseline} (paired bootstrap, "
            f"{comparison.design.resamples:,} resamples, p at most {LEVEL} after Holm's "
            f"correction for {counted(tests, 'test')})."
        )
