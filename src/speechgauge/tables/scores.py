"""One system's scores as tables: overall, and by group."""

from collections.abc import Mapping, Sequence

from speechgauge.core.score import Score
from speechgauge.core.wording import ARROWS
from speechgauge.tables.model import Line, Table, headings

_NUMERIC = ("items", "score", "95% interval")
_SHORT_TABLE = 12


def scores_table(scores: Sequence[Score]) -> Table:
    """In a long table the few scores that tell most would be lost, so they stand apart."""
    lines = [
        Line.of(
            _name(score),
            score.written,
            score.written_interval,
            score.key.meaning,
            subject=score,
            tone="minor" if score.key.count else "",
        )
        for score in scores
    ]
    rest = [line for line in lines if not line.subject.headline]
    if rest and len(lines) > _SHORT_TABLE:
        lines = [*(line for line in lines if line.subject.headline), Line([]), *rest]
    names = ("metric", "score", "95% interval")
    return Table(headings(*names, "meaning", numeric=_NUMERIC, whole=names), lines)


def groups_table(column: str, order: Sequence[str], groups: Mapping[str, Sequence[Score]]) -> Table:
    """Each score in every group that has it. ``order`` has the keys' names, as they are to come."""
    lines: dict[str, list[Line]] = {name: [] for name in order}
    for group, scores in groups.items():
        for score in scores:
            own = lines.setdefault(score.key.name, [])
            texts = group, f"{score.items:,}", score.written, score.written_interval
            own.append(Line.of("" if own else _name(score), *texts, subject=score))
    names = [*headings("metric", column), *headings(*_NUMERIC, numeric=_NUMERIC)]
    return Table(names, [line for own in lines.values() for line in own])


def _name(score: Score) -> str:
    return f"{score.key.name} {ARROWS[score.key.better]}".strip()
