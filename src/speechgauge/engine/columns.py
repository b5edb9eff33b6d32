"""Which column feeds each input of a metric, and reading its cells."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import RENAME_HEADERS, BadItem, InputError, advice, worded
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input, Kind, Scorer
from speechgauge.engine.details import detail_hint, details_read
from speechgauge.engine.language import Texts, texts_of

# Each column as each kind, read once for all the jobs of a run.
ReadColumns = dict[tuple[Any, ...], list[Any]]


def bind_columns(
    scorer: type[Scorer], columns: Mapping[str, Sequence[Any]], beside: Collection[str] = ()
) -> dict[str, str]:
    """Maps the name of each input that ``columns`` can feed to its column.

    ``beside`` names the other metrics of the run, whose details need no column.
    """
    bound: dict[str, str] = {}
    details = details_read(scorer, columns, beside)
    for wanted in (wanted for wanted in scorer.inputs if wanted.name not in details):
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
                + advice(
                    detail_hint(wanted.name) if wanted.may_be_a_detail else "",
                    on_page=RENAME_HEADERS,
                )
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


def language_texts(
    scorer: type[Scorer], corpus: Corpus, options: Options, beside: Collection[str]
) -> Texts:
    """What a job would find the language by: nothing where it is given."""
    if options.get("lang") or "lang" in corpus.columns:
        return {}
    columns = bind_columns(scorer, corpus.columns, beside)
    inputs = [w for w in scorer.inputs if w.name in columns and w.name in scorer.language_from]
    options = scorer.with_defaults(options)
    return texts_of(scorer, options, read_inputs(inputs, columns, corpus, options, {}))


def read_inputs(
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
