"""One system's scores as tables: overall, and by group."""

from collections.abc import Mapping, Sequence

from speechgauge.core.score import ITEM, Score, in_words
from speechgauge.core.wording import ARROWS
from speechgauge.tables.model import Line, Table, headings

_NUMERIC = ("items", "score", "SD", "95% interval", "drawn")
_SHORT_TABLE = 12


def scores_table(scores: Sequence[Score]) -> Table:
    """In a long table the few scores that tell most would be lost, so they stand apart."""
    names = _number_names(scores)
    lines = [
        Line.of(
            _name(score),
            *_numbers(score, names),
            score.key.meaning,
            subject=score,
            tone="minor" if score.key.count else "",
        )
        for score in scores
    ]
    rest = [line for line in lines if not line.subject.headline]
    if rest and len(lines) > _SHORT_TABLE:
        lines = [*(line for line in lines if line.subject.headline), Line([]), *rest]
    names = ["metric", *names]
    return Table(headings(*names, "meaning", numeric=_NUMERIC, whole=names), lines)


def groups_table(column: str, order: Sequence[str], groups: Mapping[str, Sequence[Score]]) -> Table:
    """Each score in every group that has it. ``order`` has the keys' names, as they are to come."""
    lines: dict[str, list[Line]] = {name: [] for name in order}
    every = [score for scores in groups.values() for score in scores]
    names = ["items", *_number_names(every)]
    if any(score.drawn.keys() - {ITEM} for score in every):
        names.append("drawn")
    for group, scores in groups.items():
        for score in scores:
            own = lines.setdefault(score.key.name, [])
            texts = group, *_numbers(score, names)
            own.append(Line.of("" if own else _name(score), *texts, subject=score))
    heads = [*headings("metric", column), *headings(*names, numeric=_NUMERIC)]
    return Table(heads, [line for own in lines.values() for line in own])


def _number_names(scores: Sequence[Score]) -> list[str]:
    has_takes = any(score.takes > 1 for score in scores)
    return ["score", "SD", "95% interval"] if has_takes else ["score", "95% interval"]


def _numbers(score: Score, names: Sequence[str]) -> list[str]:
    texts = {
        "items": f"{score.items:,}",
        "score": score.written,
        "SD": score.written_sd,
        "95% interval": score.written_interval,
        "drawn": in_words(score.drawn),
    }
    return [texts[name] for name in names]


def _name(score: Score) -> str:
    return f"{score.key.name} {ARROWS[score.key.better]}".strip()
