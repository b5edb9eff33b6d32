"""A run laid out as tables, for a terminal or a notebook."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from speechgauge.core.errors import counted
from speechgauge.core.score import Score
from speechgauge.engine.notes import how_made
from speechgauge.tables.model import Table
from speechgauge.tables.scores import groups_table, scores_table

if TYPE_CHECKING:
    from speechgauge.runs.run import Run

_GROUPS_IN_A_NOTEBOOK = 30


def run_tables(
    run: "Run", is_wanted: Callable[[Score], bool], most_groups: int | None = None
) -> list[Table]:
    """The wanted scores, then their breakdowns, then how they were made."""
    tables, remarks = [scores_table([*filter(is_wanted, run.shown())])], how_made(run.shown())
    languages = {"lang": run.by_language} if run.by_language else {}
    order = [key.name for metric in run.metrics.values() for key in metric.keys]
    for column, groups in {**languages, **run.by_group}.items():
        shown = {
            name: [score for score in own.shown(counts=False) if is_wanted(score)]
            for name, own in list(groups.items())[:most_groups]
        }
        tables.append(groups_table(column, order, shown))
        if len(shown) < len(groups):
            remarks.append(f"These are the first {most_groups} values of {column}.")
    remarks += dict.fromkeys(
        own.told_apart(part.signature(name))
        for name, own in run.metrics.items()
        for part in run.by_language.values() or [run]
    )
    return [*tables[:-1], replace(tables[-1], remarks=remarks)]


def notebook_tables(run: "Run") -> list[Table]:
    """A notebook has no standard error to look at, so the notes stand under the tables."""
    known = run.scorable()
    tables = run_tables(known, _is_no_count, _GROUPS_IN_A_NOTEBOOK)
    remarks = [
        *(f"{metric} was not scored. {cause}" for metric, cause in run.errors.items()),
        *(
            f"{m} is in run.scores. Its class is not here."
            for m in run.metrics.keys() - known.metrics
        ),
        *(line for note in run.notes for line in note.split("\n")),
    ]
    tables[0] = replace(tables[0], title=f"{run.name}: {counted(len(run.item_corpus), 'item')}")
    return [*tables[:-1], replace(tables[-1], remarks=[*remarks, *tables[-1].remarks])]


def _is_no_count(score: Score) -> bool:
    return score.headline or not score.key.count
