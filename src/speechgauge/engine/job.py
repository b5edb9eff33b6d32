"""One metric on one corpus: bind its columns, check every item, then measure any part of it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip, clips_in
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import (
    BadItem,
    BadItemsError,
    InputError,
    advice,
    counted,
    some,
)
from speechgauge.core.measurements import Measurements, Row
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item, Scorer, labelled
from speechgauge.core.signature import format_signature
from speechgauge.engine.columns import ReadColumns, bind_columns, read_cell, read_inputs
from speechgauge.engine.details import Details, details_read
from speechgauge.engine.language import (
    Texts,
    find_languages,
    score_alike,
    texts_in,
    texts_of,
    unsure_of_language,
)
from speechgauge.metrics.protocols import protocol_for
from speechgauge.text.languages import UNKNOWN, in_another_script, language_code, script_name


@dataclass(frozen=True, eq=False)
class Task:
    """A metric and its parsed options. With ``corpus``, it has cells of its own for the items.

    ``all_texts`` show the language where other processes have the rest of the items, and
    ``on_gpu`` says where its model will run if other processes do all the measuring.
    """

    scorer: type[Scorer]
    options: Options
    label: str = ""
    corpus: Corpus | None = None
    all_texts: Texts | None = None
    on_gpu: bool | None = None

    @property
    def name(self) -> str:
        return labelled(self.label, self.scorer.name)


class Job:
    """No model is touched until ``header`` or ``measure``.

    ``name`` is that of its table: the metric's, with the language where there are several.
    ``beside`` names the other metrics of the run, and ``details`` has what they have said.
    """

    def __init__(
        self,
        task: Task,
        corpus: Corpus,
        name: str,
        read: ReadColumns,
        beside: Collection[str],
        details: Details,
    ) -> None:
        scorer_class, given, all_texts = task.scorer, task.options, task.all_texts
        options = scorer_class.with_defaults(given)
        columns = bind_columns(scorer_class, corpus.columns, beside)
        self.task, self.name = task, name
        self.ids, self._label = corpus.ids, corpus.label
        self._inputs = [wanted for wanted in scorer_class.inputs if wanted.name in columns]
        self._values = read_inputs(self._inputs, columns, corpus, options, read)
        self._details, self._reads = details, details_read(scorer_class, corpus.columns, beside)
        self.sources = sorted(set(self._reads.values()))
        self._given_lang, self._has_lang_column = options["lang"], "lang" in corpus.columns
        self._given, self._protocol = given, protocol_for(scorer_class, given, task.on_gpu)
        self._is_whole = all_texts is None
        lang, self._candidates = self._language(scorer_class, all_texts)
        if self._candidates and scorer_class.uses_model:
            raise unsure_of_language(scorer_class.name, self._candidates, listens=True)
        self.scorer = scorer_class(self._options(scorer_class, lang), columns)
        self._problems: dict[int, BadItem] = {}
        self._audio = [name for name, cells in self._values.items() if any(map(clips_in, cells))]

    def check(self, positions: Iterable[int]) -> None:
        """Note the bad items among these, decoding nothing. All are then reported at once."""
        for position in positions:
            if problem := self._problem(position):
                self._problems[position] = problem

    def check_samples(self, positions: Iterable[int]) -> None:
        """Note what only decoding shows. It is quick for clips that have been decoded."""
        for position in positions if self._audio else ():
            if position not in self._problems and (problem := self._problem_in_samples(position)):
                self._problems[position] = problem

    def read_ahead(self, positions: Iterable[int]) -> None:
        """On any thread, once the header is known. It notes no problem, so none is raised early."""
        if self._audio:
            checked = (at for at in positions if at not in self._problems)
            good = (at for at in checked if self._problem_in_samples(at) is None)
            self.scorer.read_ahead([*map(self._item, good)])

    def fatal_problems(self) -> dict[str, BadItem]:
        """The bad items so far, by id; none if they are to be skipped."""
        if self.scorer.options["on_error"] != "raise":
            return {}
        return {self.ids[at]: cause for at, cause in sorted(self._problems.items())}

    @property
    def has_clips(self) -> bool:
        return bool(self._audio)

    def clips(self, positions: Sequence[int]) -> list[Clip]:
        cells = (self._values[name][at] for name in self._audio for at in positions)
        return [clip for cell in cells for clip in clips_in(cell)]

    def clips_of(self, item: str) -> dict[str, list[Clip]]:
        """By column, for the item with this id."""
        found = ((n, clips_in(self._values[n][self._positions[item]])) for n in self._audio)
        return {self.scorer.columns[name]: clips for name, clips in found if clips}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {item: at for at, item in enumerate(self.ids)}

    def columns_as_read(self) -> dict[str, Sequence[Any]]:
        return {self.scorer.columns[name]: cells for name, cells in self._values.items()}

    @cached_property
    def header(self) -> Measurements:
        """A table with no rows yet. This prepares the scorer, and may download its model."""
        scorer = self.scorer
        self._require_fitting_script()
        scorer.prepare(self._readable_items())
        self._require_candidates_to_agree()
        # Method 1 is not written, so that a signature without one means what it always has.
        method = {"method": scorer.method} if scorer.method > 1 else {}
        own = scorer.signature()
        protocol = self._protocol.signed(scorer, own) if self._protocol else {}
        parts = {"lang": scorer.options["lang"], **method, **protocol, **own}
        settings = scorer.settings()
        if self._given_lang is None and settings["lang"] not in (None, UNKNOWN):
            settings["lang_found"] = True
        header = Measurements(
            self.task.name,
            format_signature(scorer.name, parts),
            settings,
            dict(scorer.columns),
            method=scorer.method,
            other_inputs=dict(scorer.other_inputs()),
            label=self.task.label,
        )
        return self._details.resting_on(header, self.sources)

    @property
    def rows_can_be_reused(self) -> bool:
        """Not where they come from a function that may have changed under its name."""
        return "code" not in self.header.settings

    def measure(self, positions: Sequence[int]) -> Measurements:
        """The rows of items that were checked."""
        header = self.header
        good: dict[int, Item] = {}
        for position in (at for at in positions if at not in self._problems):
            try:
                good[position] = self._with_details(self._item(position))
            except BadItem as problem:
                self._problems[position] = problem
        rows: dict[int, Row] = {}
        measured = self.scorer.measure(list(good.values())) if good else []
        for position, row in zip(good, measured, strict=True):
            if isinstance(row, BadItem):
                self._problems[position] = row
            else:
                details = row.details if self.scorer.options["per_item"] else {}
                rows[position] = Row(row.values, details)
        table = self._table(header, positions, rows)
        if undefined := _rows_with_nan(table):
            for offset in undefined:
                self._problems[positions[offset]] = BadItem("the model's output is not a number")
            table = self._table(header, positions, rows)
        if fatal := self.fatal_problems():
            causes = {item: str(problem) for item, problem in fatal.items()}
            raise BadItemsError(self.task.name, causes, self._label) from _first_cause(fatal)
        return table

    def _require_fitting_script(self) -> None:
        """Judged by the first input that shows the language: an output may just be wrong."""
        scorer, lang = self.scorer, self.scorer.options["lang"]
        names = [name for name in scorer.language_from if name in self._values]
        if not names or not scorer.checks_script or self._given_lang == UNKNOWN:
            return
        if self._given_lang is None and scorer.options.get("normalize") == "none":
            return  # No language's rules are applied.
        texts = [next(texts_in([cell]), "") for cell in self._values[names[0]]]
        unlike = in_another_script(texts, lang, may_mix=self._has_lang_column)
        if not unlike:
            return
        examples = some([f"{self._label(self.ids[at])} ({texts[at][:20]})" for at in unlike], 3)
        expected = f"lang={lang}" if self._given_lang else "the other items"
        raise InputError(
            f"{scorer.name}: the {script_name(texts[unlike[0]])} script of "
            f"{counted(len(unlike), 'item')} does not fit {expected}: {examples}."
            + advice(
                " Set lang, or give each item's language in a column lang.",
                on_page=" Choose their language in the lang drop-down.",
            )
        )

    def _require_candidates_to_agree(self) -> None:
        """On the whole corpus, even in a shard, so that all shards go on or none."""
        if not self._candidates:
            return
        scorer, kind = self.scorer, type(self.scorer)
        if not (scorer.uses_model or self._reads):
            rivals = [kind(self._options(kind, lang), scorer.columns) for lang in self._candidates]
            for rival in rivals:
                rival.prepare(self._readable_items())
            good = (self._item(at) for at in range(len(self.ids)) if self._problem(at) is None)
            # Equal rates here may still weigh differently beside the items of other processes.
            if score_alike([scorer, *rivals], good, with_counts=not self._is_whole):
                return
        raise unsure_of_language(scorer.name, self._candidates, listens=scorer.uses_model)

    def _table(
        self, header: Measurements, positions: Sequence[int], rows: Mapping[int, Row]
    ) -> Measurements:
        found = [str(self._problems[at]) if at in self._problems else rows[at] for at in positions]
        return header.with_rows([self.ids[at] for at in positions], found)

    def _item(self, position: int) -> Item:
        values = {name: cells[position] for name, cells in self._values.items()}
        return {"id": self.ids[position], **values}

    def _with_details(self, item: Item) -> Item:
        """Only now is the item of a metric that reads details whole, and so checked."""
        if not self._reads:
            return item
        whole = dict(item)
        for wanted in (own for own in self.scorer.inputs if own.name in self._reads):
            cell = self._details.of(self._reads[wanted.name], wanted, item["id"])
            if cell is not None:
                whole[wanted.name] = value = read_cell(cell, wanted.kind, self.scorer.options)
                if isinstance(value, BadItem):
                    raise BadItem(f"{wanted.name} {value}")
        self.scorer.check(whole)
        return whole

    def _readable_items(self) -> Iterator[Item]:
        for item in map(self._item, range(len(self.ids))):
            if not any(isinstance(value, BadItem) for value in item.values()):
                yield item

    def _problem(self, position: int) -> BadItem | None:
        return self._first_problem(position, Clip.header, self.scorer.check)

    def _problem_in_samples(self, position: int) -> BadItem | None:
        return self._first_problem(position, Clip.facts, self.scorer.check_samples)

    def _first_problem(
        self, position: int, look_at: Callable[[Clip], object], check: Callable[[Item], None]
    ) -> BadItem | None:
        """That of the item's cells, or else the scorer's."""
        item = self._item(position)
        causes = []
        for wanted in self._inputs:
            value = item[wanted.name]
            try:
                for clip in clips_in(value) if wanted.name in self._audio else ():
                    look_at(clip)
            except BadItem as problem:
                value = problem
            if isinstance(value, BadItem):
                causes.append(f"{self.scorer.columns[wanted.name]} {value}")
        if not (causes or self._reads):
            try:
                check(item)
            except BadItem as problem:
                return problem.with_traceback(None)
        return BadItem(*causes) if causes else None

    def _language(
        self, scorer_class: type[Scorer], all_texts: Texts | None
    ) -> tuple[str | None, list[str]]:
        """The one to score in and, if that is UNKNOWN for want of certainty, the candidates."""
        code = language_code(self._given_lang) if self._given_lang else None
        if not scorer_class.language_from:
            return None, []
        if code:
            return code, []
        options = self._options(scorer_class, None)
        texts = all_texts or texts_of(scorer_class, options, self._values)
        lang, *candidates = find_languages(scorer_class, options, texts, self._values)
        return lang, candidates

    def _options(self, scorer_class: type[Scorer], lang: str | None) -> Options:
        preset = self._protocol.preset(lang) if self._protocol else {}
        return scorer_class.with_defaults({**preset, **self._given, "lang": lang})


def _first_cause(problems: Mapping[str, BadItem]) -> BaseException | None:
    """What a user's function raised, whose traceback they will want to see."""
    return next(filter(None, (problem.__cause__ for problem in problems.values())), None)


def _rows_with_nan(table: Measurements) -> list[int]:
    finite = np.ones(len(table), dtype=bool)
    for rows in table.fields.values():
        finite &= np.isfinite(rows).reshape(len(table), -1).all(axis=1)
    return np.flatnonzero(~finite).tolist()
