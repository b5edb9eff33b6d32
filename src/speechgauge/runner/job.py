"""One metric on one corpus: check every item first, then measure any part of it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, BadItemsError
from speechgauge.core.measurements import Measurements, Row
from speechgauge.core.options.spec import Options
from speechgauge.core.options.table import with_defaults
from speechgauge.core.scorer import Item, Scorer
from speechgauge.core.signature import format_signature
from speechgauge.runner.binding import bind_columns, read_cell
from speechgauge.text.languages import detect_language, language_code

# Each column as each kind, read once for all the jobs of a run.
ReadColumns = dict[tuple[str, str], list[Any]]

_ITEMS_TO_DETECT_BY = 2000


class Job:
    """``options`` are already parsed. No model is touched until ``header`` or ``measure``."""

    def __init__(
        self,
        scorer_class: type[Scorer],
        corpus: Corpus,
        options: Options,
        read_columns: ReadColumns | None = None,
    ) -> None:
        options = with_defaults(options)
        columns = bind_columns(scorer_class, corpus.columns)
        self.ids = corpus.ids
        self._inputs = [wanted for wanted in scorer_class.inputs if wanted.name in columns]
        self._values: dict[str, list[Any]] = {}
        read = {} if read_columns is None else read_columns
        for wanted in self._inputs:
            key = (columns[wanted.name], wanted.kind.name)
            if key not in read:
                cells = corpus.columns[columns[wanted.name]]
                read[key] = [read_cell(cell, wanted.kind, options) for cell in cells]
            self._values[wanted.name] = read[key]
        options["lang"] = self._language(scorer_class, options["lang"])
        self.scorer = scorer_class(options, columns)
        self._problems: dict[int, str] = {}

    def check(self, positions: Iterable[int]) -> None:
        """Note the bad items among these. ``enforce`` then reports all of them at once."""
        for position in positions:
            if problem := self._problem(position):
                self._problems[position] = problem

    def fatal_problems(self) -> dict[str, str]:
        """The bad items so far, by id; none if they are to be skipped."""
        if self.scorer.options["on_error"] != "raise":
            return {}
        return {self.ids[at]: cause for at, cause in sorted(self._problems.items())}

    def enforce(self) -> None:
        if problems := self.fatal_problems():
            raise BadItemsError(self.scorer.name, problems)

    def clips(self, positions: Sequence[int]) -> list[Clip]:
        cells = (column[at] for column in self._values.values() for at in positions)
        return [cell for cell in cells if isinstance(cell, Clip)]

    def columns_as_read(self) -> dict[str, Sequence[Any]]:
        return {self.scorer.columns[name]: cells for name, cells in self._values.items()}

    @cached_property
    def header(self) -> Measurements:
        """A table with no rows yet. Finding the model for its signature may download it."""
        scorer = self.scorer
        scorer.prepare(self._readable_items())
        lang = scorer.options["lang"]
        signature = format_signature(scorer.name, {"lang": lang, **scorer.signature()})
        settings = {name: scorer.options[name] for name in ("lang", *scorer.option_names)}
        return Measurements(scorer.name, signature, settings, dict(scorer.columns))

    def measure(self, positions: Sequence[int]) -> Measurements:
        """The rows of items that were checked."""
        header = self.header
        good = [at for at in positions if at not in self._problems]
        rows: dict[int, Row] = {}
        measured = self.scorer.measure([self._item(at) for at in good]) if good else []
        for position, row in zip(good, measured, strict=True):
            if isinstance(row, BadItem):
                self._problems[position] = str(row)
            else:
                rows[position] = row if self.scorer.options["per_item"] else Row(row.values)
        ids = [self.ids[at] for at in positions]
        table = header.with_rows(ids, [self._problems.get(at) or rows[at] for at in positions])
        if undefined := _rows_with_nan(table):
            for offset in undefined:
                self._problems[positions[offset]] = "the model's output is not a number"
            table = header.with_rows(ids, [self._problems.get(at) or rows[at] for at in positions])
        self.enforce()
        return table

    def _item(self, position: int) -> Item:
        values = {name: cells[position] for name, cells in self._values.items()}
        return {"id": self.ids[position], **values}

    def _readable_items(self) -> Iterator[Item]:
        for item in map(self._item, range(len(self.ids))):
            if not any(isinstance(value, BadItem) for value in item.values()):
                yield item

    def _problem(self, position: int) -> str:
        item = self._item(position)
        causes = []
        for wanted in self._inputs:
            value = item[wanted.name]
            try:
                if wanted.kind.verify is not None and not isinstance(value, BadItem):
                    wanted.kind.verify(value)
            except BadItem as problem:
                value = problem
            if isinstance(value, BadItem):
                causes.append(f"{self.scorer.columns[wanted.name]} {value}")
        if not causes:
            try:
                self.scorer.check(item)
            except BadItem as problem:
                return str(problem)
        return "; ".join(causes)

    def _language(self, scorer_class: type[Scorer], given: str | None) -> str | None:
        code = language_code(given) if given else None
        if not scorer_class.language_from:
            return None
        if code:
            return code
        for name in scorer_class.language_from:
            # Sorted, so that the sample does not depend on the order of the items.
            texts = sorted(filter(str.strip, _texts(self._values.get(name, []))))
            if texts:
                return detect_language(texts[:: 1 + len(texts) // _ITEMS_TO_DETECT_BY])
        return detect_language([])


def _texts(values: Iterable[Any]) -> Iterator[str]:
    """The text in cells that hold one text, several, or an object with ``texts``."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            yield from _texts(value)
        elif hasattr(value, "texts"):
            yield from value.texts


def _rows_with_nan(table: Measurements) -> list[int]:
    finite = np.ones(len(table), dtype=bool)
    for rows in table.fields.values():
        finite &= np.isfinite(rows).reshape(len(table), -1).all(axis=1)
    return np.flatnonzero(~finite).tolist()
