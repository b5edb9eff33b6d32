"""What the report leads with: the table of systems, and how each differs from its baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.comparing.comparison import compare_pairings
from speechgauge.comparing.differences import Comparison, Design, Difference
from speechgauge.comparing.pairing import Pairing, Unlike, pair_up
from speechgauge.comparing.systems_table import Ranking, SystemsTable
from speechgauge.core.score import in_unit, paper_decimals, with_unit
from speechgauge.core.scorer import Key
from speechgauge.core.wording import is_defined
from speechgauge.report.charts import Axis, mark
from speechgauge.report.views import View
from speechgauge.runs.run import Run
from speechgauge.tables.model import Table

# For each run and metric, the first run that measures the same thing. That may be itself.
Baselines = Mapping[View, Mapping[str, View]]

_VERDICTS = {
    **{verdict: verdict for verdict in ("better", "worse", "higher", "lower")},
    "no clear difference": "not clearly different",
    "not tested": "not tested",
}


@dataclass(frozen=True)
class Compared:
    """``refusals`` say why some runs were not compared."""

    views: Sequence[View]
    baselines: Baselines
    pairings: Sequence[Pairing]
    comparison: Comparison
    refusals: Sequence[str]

    def view(self, name: str) -> View:
        return next(view for view in self.views if view.name == name)

    def leading_keys(self, view: View, metric: str) -> list[Key]:
        asked = self.comparison.design.keys
        return [k for k in view.keys[metric] if k.name in asked] if asked else view.telling(metric)


def compare_views(views: Sequence[View], design: Design) -> Compared:
    """Each run against the first earlier one that measures the same thing."""
    pairings: list[Pairing] = []
    refusals: dict[str, None] = {}
    baselines = {view: dict.fromkeys(view.metrics, view) for view in views}
    for view, metric in [(own, metric) for own in views for metric in own.metrics]:
        causes = []
        for earlier in (own for own in views[: view.number] if baselines[own].get(metric) is own):
            try:
                pairings.append(_paired(earlier.run, view.run, metric, design))
            except Unlike as error:
                causes.append(error.cause)
                continue
            baselines[view][metric] = earlier
            break
        else:
            refusals.update(dict.fromkeys(causes[:1]))
    comparison = compare_pairings(pairings, replace(design, by=()))
    return Compared(views, baselines, pairings, comparison, list(refusals))


def _paired(baseline: Run, system: Run, metric: str, design: Design) -> Pairing:
    pairing = pair_up(baseline, system, metric, common_items=True, own_text=design.own_text)
    if design.resample_by not in (None, "id", *baseline.corpus.columns):
        raise Unlike(
            f"{baseline.name} has no column {design.resample_by} to resample by, so {system.name} "
            "is not tested against it. --resample-by id draws single items."
        )
    return pairing


def summary_table(compared: Compared) -> Table:
    """Each run's own scores. A best is marked only among scores of one method and one set."""
    views = compared.views
    tests = {(own.key, own.system): own for own in compared.comparison.differences if not own.group}
    columns = []
    for metric in dict.fromkeys(metric for view in views for metric in view.metrics):
        holders = [view for view in views if metric in view.metrics]
        pairings = [own for own in compared.pairings if own.sides[0].name == metric]
        sizes = {len(own.metrics[metric].ids) - len(own.metrics[metric].skipped) for own in holders}
        sizes.update(len(own.sides[0].ids) for own in pairings)
        alike = len(pairings) == len(holders) - 1 and len(sizes) == 1
        for key in dict.fromkeys(k for own in holders for k in compared.leading_keys(own, metric)):
            own = [view for view in holders if view.score(metric, key)]
            scores = {view.name: view.run.by_key[key.name] for view in own}
            tested = {name: tests[key.name, name] for name in scores if (key.name, name) in tests}
            if scores:
                columns.append(Ranking(key, scores, tested, ranked=alike))
    return SystemsTable([view.name for view in views], columns).tables("report")[0]


def sentences(compared: Compared) -> list[dict[str, Any]]:
    """For each run and baseline, the leading scores under each verdict."""
    pairs: dict[tuple[str, str], list[Difference]] = {}
    for found in compared.comparison.differences:
        pairs.setdefault((found.baseline, found.system), []).append(found)
    said = []
    for names, differences in pairs.items():
        baseline, system = map(compared.view, names)
        phrases: dict[str, list[str]] = {verdict: [] for verdict in _VERDICTS}
        first_keys: dict[str, str] = {}
        for key in (k for metric in system.metrics for k in compared.leading_keys(system, metric)):
            own = [found for found in differences if found.key == key.name]
            overall = next((found.verdict for found in own if not found.group), None)
            # A language is named where it tells something that the whole does not.
            telling = [d for d in own if not d.group or (d.significant and d.verdict != overall)]
            for found in telling or own:
                phrases[found.verdict].append(_phrase(key, found))
                first_keys.setdefault(found.verdict, key.name)
        if clauses := [(_VERDICTS[verdict], own) for verdict, own in phrases.items() if own]:
            said.append(
                {"baseline": baseline, "system": system, "clauses": clauses, "first": first_keys}
            )
    return said


def difference_rows(compared: Compared) -> list[dict[str, Any]]:
    comparison = compared.comparison
    reach: dict[str, float] = {}
    for found in comparison.differences:
        sizes = map(abs, filter(is_defined, (found.difference, found.low, found.high)))
        reach[found.key] = max([reach.get(found.key, 0), *sizes])
    [table] = comparison.tables("report")
    return [
        {
            **{heading: cell.text for heading, cell in table.by_heading(line).items()},
            "key": comparison.key_of(found),
            "baseline": compared.view(found.baseline),
            "system": compared.view(found.system),
            "mark": mark(
                Axis.around([-reach[found.key], reach[found.key]]),
                found.difference,
                found.low,
                found.high,
            ),
        }
        for found, line in zip(comparison.differences, table.lines, strict=True)
    ]


def _phrase(key: Key, found: Difference) -> str:
    name = key.title or key.name
    if found.group:
        name += f" for {found.group.partition('=')[2]}"
    if not found.significant:
        return name
    scores = [in_unit(key, score) for score in (found.system_score, found.baseline_score)]
    places = paper_decimals(key, scores, [abs(scores[0] - scores[1])])
    return f"{name} ({' against '.join(with_unit(key, f'{own:.{places}f}') for own in scores)})"
