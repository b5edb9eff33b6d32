"""Which column feeds each input of a scorer, and reading its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.errors import BadItem, InputError
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Kind, Scorer

_CELLS_TO_JUDGE_BY = 20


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
            )
    return bound


def read_cell(cell: Any, kind: Kind, options: Options) -> Any:
    """The cell's value, or the BadItem that says why it has none."""
    if isinstance(cell, BadItem):
        return cell
    if cell is None:
        return BadItem("is None")
    try:
        return kind.read(cell, options)
    except BadItem as problem:
        return problem.with_traceback(None)


def _suits(wanted: Input, name: str, cells: Sequence[Any]) -> bool:
    resembles = wanted.kind.resembles
    if wanted.required or name == wanted.name or resembles is None or not cells:
        return True
    return any(resembles(cells[at]) for at in range(min(len(cells), _CELLS_TO_JUDGE_BY)))
