"""What one metric says of each item, such as its transcript, as an input of a user's metric."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import BadItem, some
from speechgauge.core.measurements import Measurements
from speechgauge.core.scorer import Input, Scorer
from speechgauge.core.signature import method_of
from speechgauge.metrics.registry import list_metrics


def details_read(
    scorer: type[Scorer], columns: Collection[str], beside: Collection[str]
) -> dict[str, str]:
    """Each input that is no column and is called METRIC_DETAIL, with that metric's name."""
    names = [own.name for own in scorer.inputs if own.may_be_a_detail and own.name not in columns]
    sources = {name: _metric_in(name, beside) for name in names}
    return {name: source for name, source in sources.items() if source}


def detail_hint(name: str) -> str:
    """For an input that nothing feeds."""
    if metric := _metric_in(name, list_metrics()):
        return f" To read that detail, score {metric} too."
    return " Another metric's detail has both their names, as in cer_consistency_transcript."


class Details:
    """Those of the ``metrics`` that are read, as they are measured."""

    def __init__(self, metrics: Collection[str]) -> None:
        self.metrics = metrics
        self._headers: dict[str, dict[str | None, Measurements]] = {name: {} for name in metrics}
        self._places: dict[tuple[str, str], tuple[Measurements, int]] = {}

    def add(self, table: Measurements) -> None:
        if table.metric in self.metrics:
            self._headers[table.metric].setdefault(table.settings["lang"], table)
            for position, item in enumerate(table.ids):
                self._places[table.metric, item] = table, position

    def of(self, metric: str, wanted: Input, item: str) -> Any:
        """None if the item lacks it and the input is optional."""
        table, position = self._places[metric, item]
        if item in table.skipped:
            raise BadItem(f"{metric} skipped it: {table.skipped[item]}")
        own = {f"{metric}_{name}": cells[position] for name, cells in table.details.items()}
        if own.get(wanted.name) is None and wanted.required:
            given = some([name for name, cell in own.items() if cell is not None], 10)
            raise BadItem(f"has no {wanted.name}, only {given or 'its scores'}")
        return own.get(wanted.name)

    def resting_on(self, header: Measurements, metrics: Sequence[str]) -> Measurements:
        """The header of rows made from these metrics' details: all that shapes those shapes it."""
        if not metrics:
            return header
        signature, settings = header.signature, {**header.settings, "reads": list(metrics)}
        columns, other_inputs = dict(header.columns), dict(header.other_inputs)
        for source in (table for metric in metrics for table in self._headers[metric].values()):
            signature += f"|reads:[{method_of(source.signature)}]"
            columns.update({f"{source.metric}|{n}": c for n, c in source.columns.items()})
            other_inputs.update(source.other_inputs)
            if "code" in source.settings:
                settings["code"] = {**settings.get("code", {}), **source.settings["code"]}
        return replace(
            header,
            signature=signature,
            settings=settings,
            columns=columns,
            other_inputs=other_inputs,
        )


def _metric_in(name: str, metrics: Collection[str]) -> str:
    return max((own for own in metrics if name.startswith(f"{own}_")), key=len, default="")
