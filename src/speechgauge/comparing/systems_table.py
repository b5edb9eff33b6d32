"""The table of systems: a line a system, and a column a score."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from speechgauge.comparing.differences import Comparison, Difference
from speechgauge.core.score import Score, decimals_apart, in_unit, key_heading, paper_decimals
from speechgauge.core.scorer import Key
from speechgauge.core.wording import rounded
from speechgauge.tables.model import MISSING, Cell, Heading, Line, Table
from speechgauge.tables.spreadsheet import table_of_values

# The share of an interval's width by which its two sides may differ, and still be given as ±.
_EVEN_ENOUGH = 0.1


@dataclass(frozen=True)
class Ranking:
    """One score by system, with each one's test against the baseline.

    Scores that were not made alike are not ``ranked``, and the ``unranked`` are never the best.
    """

    key: Key
    scores: Mapping[str, Score]
    tests: Mapping[str, Difference] = field(default_factory=dict)
    group: str = ""
    ranked: bool = True
    unranked: Collection[str] = ()
    decimals: int | None = None
    always_ends: bool = False

    @cached_property
    def places(self) -> int:
        """Enough to show each margin, and each difference that is marked."""
        if self.decimals is not None:
            return self.decimals
        marked = (test for test in self.tests.values() if test.significant)
        gaps = [in_unit(self.key, abs(test.difference)) for test in marked]
        values = [score.in_unit[0] for score in self.scores.values()]
        return paper_decimals(self.key, values, [*map(margin, self.scores.values()), *gaps])

    @cached_property
    def shows_ends(self) -> bool:
        """Whether ± would misplace an end of any interval, as it is printed."""
        return self.always_ends or any(
            abs(high + low - 2 * value) > max(10.0**-self.places, _EVEN_ENOUGH * (high - low))
            for value, low, high in (score.in_unit for score in self.scores.values())
        )

    @property
    def spreads(self) -> "Ranking | None":
        """The column of standard deviations, if any system has takes."""
        title = f"{self.key.title or self.key.name} SD"
        key = Key(f"{self.key.name}_sd", title=title, unit=self.key.unit)
        scores = {name: Score(key, s.sd) for name, s in self.scores.items() if s.takes > 1}
        return Ranking(key, scores, group=self.group, decimals=self.places) if scores else None

    @property
    def is_uneven(self) -> bool:
        return any(test.is_uneven for test in self.tests.values())

    @cached_property
    def best(self) -> set[str]:
        """The systems that are best as printed, so that equal numbers look equal."""
        key = self.key
        scores = {
            system: round(score.in_unit[0], self.places)
            for system, score in self.scores.items()
            if system not in self.unranked and math.isfinite(score.value)
        }
        has_aim = key.better or key.ideal is not None
        if not self.ranked or self.is_uneven or len(scores) < 2 or not has_aim:
            return set()
        aim = {"higher": max(scores.values()), "lower": min(scores.values())}.get(
            key.better or "", in_unit(key, key.ideal)
        )
        gaps = {name: round(abs(score - aim), self.places) for name, score in scores.items()}
        return {name for name, gap in gaps.items() if gap == min(gaps.values())}

    def number(self, value: float) -> str:
        return rounded(value, self.places)

    def cell(self, system: str) -> Cell:
        score = self.scores.get(system)
        if score is None or not math.isfinite(score.value):
            return Cell(MISSING)
        value, best = self.number(score.in_unit[0]), system in self.best
        return Cell(value, self._interval(score), best, significant=self.is_marked(system))

    def is_marked(self, system: str) -> bool:
        return system in self.tests and self.tests[system].significant

    def _interval(self, score: Score) -> str:
        """It has more decimals than the score only where it would else seem to have no width."""
        _, low, high = score.in_unit
        if math.isnan(low):
            return ""
        if self.shows_ends:
            places = decimals_apart(low, high, self.places)
            return f"[{rounded(low, places)}, {rounded(high, places)}]"
        return f"± {rounded(margin(score), decimals_apart(0, margin(score), self.places))}"


@dataclass(frozen=True)
class SystemsTable:
    """The first system is the baseline. ``remarks`` are for the caption, and ``notes`` are not."""

    systems: Sequence[str]
    rankings: Sequence[Ranking]
    remarks: Sequence[str] = ()
    signatures: Sequence[str] = ()
    notes: Sequence[str] = ()
    comparison: Comparison | None = None

    @property
    def columns(self) -> list[Ranking]:
        """Each score, and after it any spread over takes."""
        return [own for ranking in self.rankings for own in (ranking, ranking.spreads) if own]

    def tables(self, shape: str) -> list[Table]:
        if shape == "csv":
            names, *records = zip(*self._csv_columns(), strict=True)
            return [table_of_values(names, records)]
        columns = self.columns
        headings = [Heading(key_heading(r.key), True, r.group, r.key) for r in columns]
        lines = [
            Line([Cell(system), *(ranking.cell(system) for ranking in columns)])
            for system in self.systems
        ]
        first = Heading("system" if shape == "table" else "System")
        caption = " ".join(self.remarks)
        return [Table([first, *headings], lines, caption=caption, remarks=self.signatures)]

    def to_json(self) -> dict[str, Any]:
        scores = [
            {
                "system": system,
                "group": own.group,
                "key": own.key.name,
                "title": own.key.title or own.key.name,
                "unit": own.key.unit,
                **dict(zip(("score", "low", "high"), score.in_unit, strict=True)),
                "best": system in own.best,
                "drawn": score.drawn,
                "p": own.tests[system].p if system in own.tests else None,
                "p_corrected": own.tests[system].p_corrected if system in own.tests else None,
                "significant": own.is_marked(system),
            }
            for own in self.columns
            for system, score in own.scores.items()
        ]
        caption = self.tables("json")[0].told()[0]
        return {
            "scores": scores,
            "caption": caption,
            "signatures": self.signatures,
            "notes": self.notes,
        }

    def _csv_columns(self) -> Iterator[list[Any]]:
        """Plain numbers, with the signatures in a last column so that every line is alike."""
        yield ["system", *self.systems]
        for own in self.rankings:
            name = f"{own.group} {key_heading(own.key, arrow=False)}".strip()
            found = [own.scores.get(system) for system in self.systems]
            for part, heading in enumerate((name, f"{name} low", f"{name} high")):
                numbers = (own.number(score.in_unit[part]) if score else "" for score in found)
                yield [heading, *(Decimal(number) if number else None for number in numbers)]
            if spreads := own.spreads:
                texts = (spreads.cell(system).text.strip(MISSING) for system in self.systems)
                yield [f"{name} sd", *(Decimal(text) if text else None for text in texts)]
            if len(self.systems) > 1:
                tests = map(own.tests.get, self.systems)
                yield [f"{name} p", *(round(t.p_corrected, 4) if t else None for t in tests)]
        yield ["signatures", *(" ".join(self.signatures) for _ in self.systems)]


def margin(score: Score) -> float:
    """Half the width of its interval, in its unit."""
    _, low, high = score.in_unit
    return (high - low) / 2
