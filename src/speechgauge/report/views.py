"""A run, as the report looks at it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.scorer import Key
from speechgauge.io.run_reading import Run, read_items
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.pairing import metrics_of
from speechgauge.text.alignment import JOINTS

_COLOURS = 8
_HEADLINES_A_METRIC = 2
_BACKGROUND = (
    "speaker_sim_baseline",
    "emotion2vec_sim_baseline",
    "duration_within_20",
    "duration_within_40",
)
_ALIGNMENTS = ("mer", "wer", "cer")
_OPERATIONS = {"substitute": "s", "delete": "d", "insert": "i"}


@dataclass(frozen=True)
class Items:
    """Lists in the order of the corpus. A score is NaN where it is undefined or was skipped."""

    scores: dict[str, Floats]
    details: list[dict[str, Any]]
    alignments: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class View:
    run: Run
    number: int

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def colour(self) -> str:
        return f"run{self.number % _COLOURS}"

    @property
    def scores(self) -> Mapping[str, Any]:
        return self.run.result["scores"]

    @cached_property
    def metrics(self) -> list[str]:
        return metrics_of(self.run)

    def keys(self, metric: str) -> list[Key]:
        """The metric's scores that the run has, overall or for some language."""
        results = [self.run.result, *self.run.result.get("languages", {}).values()]
        return [
            key
            for key in scorer_class(metric).keys
            if not key.count and any(key.name in result["scores"] for result in results)
        ]

    @cached_property
    def item_keys(self) -> list[Key]:
        """The scores that single items have."""
        keys = (key for metric in self.metrics for key in self.keys(metric))
        return [key for key in keys if key.name in self.items.scores]

    @cached_property
    def headlines(self) -> list[Key]:
        """The first few scores of each metric, less those that only give a background."""
        found = []
        for metric in self.metrics:
            own = [key for key in self.keys(metric) if key in self.item_keys]
            telling = [key for key in own if key.name not in _BACKGROUND]
            found += telling[:_HEADLINES_A_METRIC]
        return found

    @cached_property
    def skipped(self) -> dict[str, dict[str, list[str]]]:
        """For each skipped id, each cause with the metrics that gave it."""
        found: dict[str, dict[str, list[str]]] = {}
        for table in self.run.tables.values():
            for item, cause in table.skipped.items():
                found.setdefault(item, {}).setdefault(cause, []).append(table.metric)
        return found

    @cached_property
    def items(self) -> Items:
        places = {item: place for place, item in enumerate(self.run.corpus.ids)}
        items = Items({}, [{} for _ in places], [{} for _ in places])
        for name, table in self.run.tables.items():
            for line in read_items(self.run.items_file(name)):
                if (place := places.get(line["id"])) is None:
                    continue
                for key, value in line["scores"].items():
                    if key not in items.scores:
                        items.scores[key] = np.full(len(places), np.nan)
                    items.scores[key][place] = value
                details = line["details"]
                if rate := next((r for r in _ALIGNMENTS if f"{r}_alignment" in details), None):
                    runs = [_packed(run) for run in details[f"{rate}_alignment"]]
                    items.alignments[place][table.metric] = [JOINTS[rate], runs]
                items.details[place].update(
                    (key, value) for key, value in details.items() if not key.endswith("_alignment")
                )
        return items

    def worst_first(self, key: Key) -> list[int]:
        """The places of the items that have this score."""
        values = self.items.scores[key.name]
        badness = {"higher": -values, "lower": values}.get(key.better or "")
        if badness is None:
            badness = np.abs(values - self.usual(key))
        return np.argsort(-badness, kind="stable")[: np.isfinite(values).sum()].tolist()

    def usual(self, key: Key) -> float:
        """For a score with no better direction, the value that the worst items are far from."""
        if key.name == "duration_ratio":
            return 1.0
        return float(np.nanmedian(self.items.scores[key.name]))


def unpacked(runs: list[Any]) -> list[dict[str, str]]:
    """An alignment in its stored form again."""
    operations = {letter: operation for operation, letter in _OPERATIONS.items()}
    triples = (("equal", r, r) if isinstance(r, str) else (operations[r[0]], *r[1:]) for r in runs)
    return [dict(zip(("operation", "reference", "prediction"), t, strict=True)) for t in triples]


def _packed(run: Mapping[str, str]) -> Any:
    """A fifth of the stored size, which counts on a page with every item."""
    if run["operation"] not in _OPERATIONS:
        return run["prediction"] or run["reference"]
    return [_OPERATIONS[run["operation"]], run["reference"], run["prediction"]]
