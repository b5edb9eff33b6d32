"""A run, as the report looks at it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.comparing.headings import shown_keys
from speechgauge.core.measurements import Floats
from speechgauge.core.score import Score, in_unit
from speechgauge.core.scorer import Key, labelled
from speechgauge.engine.measured import Measured
from speechgauge.report.missed_keywords import Outcomes
from speechgauge.report.names import short_names
from speechgauge.runs.run import Run
from speechgauge.text.alignment import JOINTS

_COLOURS = 8
_HEADLINES_A_METRIC = 2
_ALIGNMENTS = ("mer", "wer", "cer")
_OPERATIONS = {"substitute": "s", "delete": "d", "insert": "i"}


@dataclass(frozen=True)
class Items:
    """Lists in the order of the corpus. A score is in its unit, or NaN if undefined or skipped."""

    scores: dict[str, Floats]
    details: list[dict[str, Any]]
    alignments: list[dict[str, Any]]
    keywords: list[dict[str, Outcomes]]


@dataclass(frozen=True, eq=False)
class View:
    """``label`` is the run's name where room is short, and ``keys`` are its scores by metric."""

    run: Run
    number: int
    label: str
    keys: Mapping[str, Sequence[Key]]

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def colour(self) -> str:
        return f"run{self.number % _COLOURS}"

    def score(self, metric: str, key: Key) -> Score | None:
        """None if it has no such score overall, as where a lag is in another unit."""
        return self.run.by_key.get(key.name) if key in self.keys[metric] else None

    @property
    def metrics(self) -> Mapping[str, Measured]:
        return self.run.metrics

    @cached_property
    def item_keys(self) -> list[Key]:
        """The scores that single items have."""
        keys = (key for own in self.keys.values() for key in own)
        return [key for key in keys if key.name in self.items.scores]

    @cached_property
    def headlines(self) -> list[Key]:
        """The scores of each metric that tell most, among those that single items have."""
        found = []
        for metric in self.metrics:
            own = [key for key in self.telling(metric) if key in self.item_keys]
            found += own[:_HEADLINES_A_METRIC]
        return found

    def telling(self, metric: str) -> list[Key]:
        return self.metrics[metric].headlines(self.keys[metric])

    @cached_property
    def aligning(self) -> set[str]:
        """The metrics that show an item's errors."""
        return {metric for own in self.items.alignments for metric in own}

    def leading(self) -> list[Key]:
        """Every metric's telling scores, with failures that can be heard or read first."""
        ranked = sorted(self.metrics, key=lambda name: -self.metrics[name].scorer_class.lead)
        return [key for metric in ranked for key in self.telling(metric)]

    @cached_property
    def skipped(self) -> dict[str, dict[str, list[str]]]:
        """For each skipped id, each cause with the metrics that gave it."""
        found: dict[str, dict[str, list[str]]] = {}
        for item, causes in self.run.skipped.items():
            for name, cause in causes.items():
                found.setdefault(item, {}).setdefault(cause, []).append(name)
        return found

    @cached_property
    def items(self) -> Items:
        places = {item: place for place, item in enumerate(self.run.corpus.ids)}
        items = Items({}, [{} for _ in places], [{} for _ in places], [{} for _ in places])
        for name, table in self.run.tables.items():
            has_keywords = "keywords" in table.settings
            for line in self.run.items(name):
                if (place := places.get(line["id"])) is None:
                    continue
                for key, value in line["scores"].items():
                    if key not in items.scores:
                        items.scores[key] = np.full(len(places), np.nan)
                    items.scores[key][place] = value
                details = dict(line["details"])
                if has_keywords and (outcomes := details.pop("keywords", None)) is not None:
                    items.keywords[place][table.metric] = outcomes
                if rate := next((r for r in _ALIGNMENTS if f"{r}_alignment" in details), None):
                    runs = [_packed(run) for run in details[f"{rate}_alignment"]]
                    items.alignments[place][table.metric] = [JOINTS[rate], runs]
                items.details[place].update(
                    (labelled(table.label, key), value)
                    for key, value in details.items()
                    if not key.endswith("_alignment")
                )
        for key in (key for own in self.keys.values() for key in own if key.name in items.scores):
            items.scores[key.name] = in_unit(key, items.scores[key.name])
        return items

    def worst_first(self, key: Key) -> list[int]:
        """The places of the items that have this score."""
        return largest_first(self.badness(key))

    def badness(self, key: Key) -> Floats:
        values = self.items.scores[key.name]
        if key.better:
            return values if key.better == "lower" else -values
        return np.abs(values - self.usual(key))

    def usual(self, key: Key) -> float:
        """For a score with no better direction, the value that the worst items are far from."""
        if key.ideal is not None:
            return in_unit(key, key.ideal)
        return float(np.nanmedian(self.items.scores[key.name]))


def views_of(runs: Sequence[Run], systems: Sequence[str] = ()) -> list[View]:
    """A run's name starts with its system's, if it has one. Its set or take is never cut."""
    keys, systems = shown_keys(runs), systems or [run.name for run in runs]
    distinct = list(dict.fromkeys(systems))
    short = dict(zip(distinct, short_names(distinct), strict=True))
    return [
        View(run, number, run.name.replace(system, short[system], 1), keys[run])
        for number, (run, system) in enumerate(zip(runs, systems, strict=True))
    ]


def largest_first(values: Floats) -> list[int]:
    """The places of those that are defined."""
    return np.argsort(-values, kind="stable")[: np.isfinite(values).sum()].tolist()


def unpacked(runs: list[Any]) -> list[dict[str, str]]:
    """An alignment in its stored form again."""
    operations = {letter: operation for operation, letter in _OPERATIONS.items()}
    whole = (("equal", r, r) if isinstance(r, str) else (operations[r[0]], *r[1:]) for r in runs)
    names = ("operation", "reference", "prediction", "keyword")
    return [dict(zip(names, parts, strict=False)) for parts in whole]


def _packed(run: Mapping[str, str]) -> Any:
    """A fifth of the stored size, which counts on a page with every item."""
    if run["operation"] not in _OPERATIONS:
        return run["prediction"] or run["reference"]
    packed = [_OPERATIONS[run["operation"]], run["reference"], run["prediction"]]
    return [*packed, run["keyword"]] if "keyword" in run else packed
