"""What the report leads with: the table of systems, and how each differs from its baseline."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from speechgauge.comparing.caption import on_intervals, on_languages
from speechgauge.comparing.comparison import compare_pairings, on_equal_items
from speechgauge.comparing.design import Design, System, systems_by_set
from speechgauge.comparing.differences import Comparison
from speechgauge.comparing.likeness import Unlike
from speechgauge.comparing.pairing import Pairing, pair_up
from speechgauge.comparing.systems_table import Ranking, SystemsTable
from speechgauge.comparing.tabulating import systems_table
from speechgauge.core.errors import OptionError
from speechgauge.core.scorer import Key
from speechgauge.report.names import short_names
from speechgauge.report.views import View
from speechgauge.runs.run import Run

# For each run and metric, the first run that measures the same thing. That may be itself.
Baselines = Mapping[View, Mapping[str, View]]


@dataclass(frozen=True)
class Compared:
    """``systems`` has each one's first view, and ``runs`` all of its own.

    ``pairings`` have the items of the tests against a baseline, and ``blocks`` those that all its
    systems share. ``refusals`` say why some runs were not compared.
    """

    systems: Mapping[str, View]
    runs: Mapping[str, Sequence[View]]
    baselines: Baselines
    table: SystemsTable
    comparison: Comparison
    pairings: Sequence[Pairing]
    blocks: Sequence[Pairing]
    refusals: Sequence[str] = ()

    @property
    def is_joined(self) -> bool:
        return self.comparison.design.joins_runs


def compare_views(views: Sequence[View], design: Design) -> Compared:
    """Each run against the first earlier one that measures the same thing."""
    if design.joins_runs:
        return _of_joined_runs(views, replace(design, by=[c for c in design.by if c == "lang"]))
    pairings: list[Pairing] = []
    refusals: dict[str, None] = {}
    baselines = {view: dict.fromkeys(view.metrics, view) for view in views}
    for view, metric in [(own, metric) for own in views for metric in own.metrics]:
        causes = []
        for earlier in (own for own in views[: view.number] if baselines[own].get(metric) is own):
            try:
                pairing = _paired(earlier.run, view.run, metric, design)
            except Unlike as error:
                causes.append(error.cause)
                continue
            # Only a paper's table's tests, or the correction would give other verdicts than its.
            leading = leading_keys(earlier, metric, design)
            pairings.append(replace(pairing, keys=[key.name for key in leading]))
            baselines[view][metric] = earlier
            break
        else:
            refusals.update(dict.fromkeys(causes[:1]))
    comparison = compare_pairings(pairings, replace(design, by=()))
    table = _own_scores(views, pairings, comparison)
    together: dict[tuple[str, View], list[System]] = {}
    for view, own in baselines.items():
        for place in own.items():
            together.setdefault(place, []).append(System(view.name, [view.run]))
    blocks = [
        block
        for (metric, _), systems in together.items()
        if systems[2:]
        for block in _blocks(systems, metric, table, design)
    ]
    firsts, runs = {v.name: v for v in views}, {v.name: [v] for v in views}
    return Compared(firsts, runs, baselines, table, comparison, pairings, blocks, [*refusals])


def _of_joined_runs(views: Sequence[View], design: Design) -> Compared:
    """Takes and test sets are joined as for a paper's table, which has the tests."""
    runs, view_of = [view.run for view in views], {view.run: view for view in views}
    made = systems_table(runs, design, common_items=True)
    assert made.comparison is not None
    firsts: dict[str, View] = {}
    members: dict[str, list[View]] = {}
    blocks: list[Pairing] = []
    labels = dict(zip(made.systems, short_names(made.systems), strict=True))
    baselines = {view: dict.fromkeys(view.metrics, view) for view in views}
    for first, *others in systems_by_set(runs, design).values():
        for metric in dict.fromkeys(m for system in (first, *others) for m in system.metrics):
            having = (system for system in (first, *others) if metric in system.metrics)
            if holders := [own for own in having if own.metrics[metric].items_scored]:
                blocks += _blocks(holders, metric, made, design)
        for system in (first, *others):
            view = view_of[system.runs[0]]
            run = replace(view.run, name=system.name)
            firsts.setdefault(system.name, replace(view, run=run, label=labels[system.name]))
            for own in map(view_of.__getitem__, system.runs):
                members.setdefault(system.name, []).append(own)
                shared = own.metrics.keys() & first.metrics.keys()
                baselines[own].update(dict.fromkeys(shared, view_of[first.runs[0]]))
    comparison = replace(made.comparison, notes=made.notes)
    return Compared(firsts, members, baselines, made, comparison, blocks, blocks)


def _blocks(
    systems: Sequence[System], metric: str, table: SystemsTable, design: Design
) -> Iterator[Pairing]:
    """The table's scores of the metric, each on the items that all the systems have it for."""
    shown = {own.key.name for own in table.rankings}
    if keys := [key.name for key in systems[0].metrics[metric].keys if key.name in shown]:
        # Runs that each share items with the baseline may have none in common.
        with suppress(Unlike):
            block = pair_up(systems, metric, design, common_items=True)
            yield from (part for part, uneven in on_equal_items(block, keys, True) if not uneven)


def _paired(baseline: Run, system: Run, metric: str, design: Design) -> Pairing:
    systems = [System(run.name, [run]) for run in (baseline, system)]
    try:
        return pair_up(systems, metric, design, common_items=True)
    except OptionError as error:
        raise Unlike(f"{system.name} is not tested against {baseline.name}. {error}") from None


def leading_keys(view: View, metric: str, design: Design) -> list[Key]:
    asked = [key for key in view.keys[metric] if key.name in design.keys]
    return asked if design.keys else view.telling(metric)


def _own_scores(
    views: Sequence[View], pairings: Sequence[Pairing], comparison: Comparison
) -> SystemsTable:
    """A best is marked only among scores of one method and one set."""
    tests = {(own.key, own.system): own for own in comparison.differences if not own.group}
    columns = []
    for metric in dict.fromkeys(metric for view in views for metric in view.metrics):
        holders = [view for view in views if metric in view.metrics]
        paired = [own.sides[0] for own in pairings if own.sides[0].first.name == metric]
        sizes = {len(rows.ids) for rows in (*paired, *(v.run.takes_of(metric) for v in holders))}
        alike = len(paired) == len(holders) - 1 and len(sizes) == 1
        leading = (key for own in holders for key in leading_keys(own, metric, comparison.design))
        for key in dict.fromkeys(leading):
            own = [view for view in holders if view.score(metric, key)]
            scores = {view.name: view.run.by_key[key.name] for view in own}
            tested = {name: tests[key.name, name] for name in scores if (key.name, name) in tests}
            if scores:
                columns.append(Ranking(key, scores, tested, ranked=alike))
    metrics = [metric for view in views for metric in view.metrics.values()]
    caption = [*on_languages(columns, metrics), *on_intervals(columns)]
    if tests:
        caption.append(
            "Each run's scores are of all its own items. † marks a significant difference from "
            "the baseline, on the items that both scored. Only scores that were made alike, on "
            "the same items, are ranked."
        )
    return SystemsTable([view.name for view in views], columns, caption)
