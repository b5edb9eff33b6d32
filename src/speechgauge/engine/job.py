"""One metric on one corpus: bind its columns, check every item, then measure any part of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY
from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import (
    RENAME_HEADERS,
    BadItem,
    BadItemsError,
    InputError,
    advice,
    counted,
    some,
    worded,
)
from speechgauge.core.measurements import Measurements, Row
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input, Item, Kind, Scorer
from speechgauge.core.signature import format_signature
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

# Each column as each kind, read once for all the jobs of a run.
ReadColumns = dict[tuple[Any, ...], list[Any]]


def bind_columns(scorer: type[Scorer], columns: Mapping[str, Sequence[Any]]) -> dict[str, str]:
    """Maps the name of each input that ``columns`` can feed to its column."""
    bound: dict[str, str] = {}
    for wanted in scorer.inputs:
        free = [
            name
            for name in (wanted.name, *wanted.fallbacks)
            if name in columns
            and name not in bound.values()
            and _suits(wanted, name, columns[name])
        ]
        if free:
            bound[wanted.name] = free[0]
        elif wanted.required:
            others = [name for name in wanted.fallbacks if name not in bound.values()]
            raise InputError(
                f"{scorer.name} needs the column {' or '.join([wanted.name, *others])}, "
                f"and was given {', '.join(columns) or 'nothing'}."
                + advice("", on_page=RENAME_HEADERS)
            )
    return bound


def read_cell(cell: Any, kind: Kind, options: Options) -> Any:
    """The cell's value, or the BadItem that says why it has none."""
    if isinstance(cell, BadItem):
        return cell
    if cell is None:
        return BadItem(worded("is None", on_page="is missing"))
    try:
        return kind.read(cell, options)
    except BadItem as problem:
        return problem.with_traceback(None)


def language_texts(scorer: type[Scorer], corpus: Corpus, options: Options) -> Texts:
    """What a job would find the language by: nothing where it is given."""
    if options.get("lang") or "lang" in corpus.columns:
        return {}
    columns = bind_columns(scorer, corpus.columns)
    inputs = [w for w in scorer.inputs if w.name in columns and w.name in scorer.language_from]
    options = scorer.with_defaults(options)
    return texts_of(scorer, options, _read_inputs(inputs, columns, corpus, options, {}))


def _read_inputs(
    inputs: Iterable[Input],
    columns: Mapping[str, str],
    corpus: Corpus,
    options: Options,
    read: ReadColumns,
) -> dict[str, list[Any]]:
    values = {}
    for wanted in inputs:
        key = (columns[wanted.name], wanted.kind.name, *map(options.get, wanted.kind.options))
        if key not in read:
            cells = corpus.columns[columns[wanted.name]]
            read[key] = [read_cell(cell, wanted.kind, options) for cell in cells]
        values[wanted.name] = read[key]
    return values


def _suits(wanted: Input, name: str, cells: Sequence[Any]) -> bool:
    resembles = wanted.kind.resembles
    if wanted.required or name == wanted.name or resembles is None or not cells:
        return True
    return any(resembles(cells[at]) for at in range(min(len(cells), CELLS_TO_JUDGE_BY)))


class Job:
    """``options`` are already parsed. No model is touched until ``header`` or ``measure``.

    ``name`` is that of its table: the metric's, with the language where there are several.
    ``all_texts`` show the language where other processes have the rest of the corpus.
    """

    def __init__(
        self,
        scorer_class: type[Scorer],
        corpus: Corpus,
        options: Options,
        read_columns: ReadColumns | None = None,
        name: str = "",
        all_texts: Texts | None = None,
    ) -> None:
        given, options = options, scorer_class.with_defaults(options)
        columns = bind_columns(scorer_class, corpus.columns)
        self.name = name or scorer_class.name
        self.ids, self._label = corpus.ids, corpus.label
        self._inputs = [wanted for wanted in scorer_class.inputs if wanted.name in columns]
        read = {} if read_columns is None else read_columns
        self._values = _read_inputs(self._inputs, columns, corpus, options, read)
        self._given_lang, self._has_lang_column = options["lang"], "lang" in corpus.columns
        self._given, self._protocol = given, protocol_for(scorer_class, given)
        self._is_whole = all_texts is None
        lang, self._candidates = self._language(scorer_class, all_texts)
        if self._candidates and scorer_class.uses_model:
            raise unsure_of_language(scorer_class.name, self._candidates, listens=True)
        self.scorer = scorer_class(self._options(scorer_class, lang), columns)
        self._problems: dict[int, BadItem] = {}

    def check(self, positions: Iterable[int]) -> None:
        """Note the bad items among these. All of them are then reported at once."""
        for position in positions:
            if problem := self._problem(position):
                self._problems[position] = problem

    def fatal_problems(self) -> dict[str, BadItem]:
        """The bad items so far, by id; none if they are to be skipped."""
        if self.scorer.options["on_error"] != "raise":
            return {}
        return {self.ids[at]: cause for at, cause in sorted(self._problems.items())}

    def clips(self, positions: Sequence[int]) -> list[Clip]:
        cells = (column[at] for column in self._values.values() for at in positions)
        return [cell for cell in cells if isinstance(cell, Clip)]

    def columns_as_read(self) -> dict[str, Sequence[Any]]:
        return {self.scorer.columns[name]: cells for name, cells in self._values.items()}

    @cached_property
    def header(self) -> Measurements:
        """A table with no rows yet. Finding the model for its signature may download it."""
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
        return Measurements(
            scorer.name,
            format_signature(scorer.name, parts),
            settings,
            dict(scorer.columns),
            method=scorer.method,
            other_inputs=dict(scorer.other_inputs()),
        )

    def measure(self, positions: Sequence[int]) -> Measurements:
        """The rows of items that were checked."""
        header = self.header
        good = [at for at in positions if at not in self._problems]
        rows: dict[int, Row] = {}
        measured = self.scorer.measure([self._item(at) for at in good]) if good else []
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
            raise BadItemsError(self.scorer.name, causes, self._label) from _first_cause(fatal)
        return table

    def _require_fitting_script(self) -> None:
        """Judged by the first input that shows the language: an output may just be wrong."""
        scorer, lang = self.scorer, self.scorer.options["lang"]
        names = [name for name in scorer.language_from if name in self._values]
        # A user's own metric, which declares no keys, makes what it likes of the language.
        if not names or not scorer.keys or self._given_lang == UNKNOWN:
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
        if not scorer.uses_model:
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

    def _readable_items(self) -> Iterator[Item]:
        for item in map(self._item, range(len(self.ids))):
            if not any(isinstance(value, BadItem) for value in item.values()):
                yield item

    def _problem(self, position: int) -> BadItem | None:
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
