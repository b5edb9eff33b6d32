"""What a comparison holds, and how it is shown."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from speechgauge.comparing.design import Design
from speechgauge.core.errors import counted, some
from speechgauge.core.score import (
    ITEM,
    Counts,
    decimals_apart,
    in_unit,
    in_words,
    key_heading,
    paper_decimals,
    unit_decimals,
)
from speechgauge.core.scorer import Key
from speechgauge.core.wording import format_p, format_score, is_defined
from speechgauge.engine.notes import on_takes
from speechgauge.runs.folder.layout import as_stored
from speechgauge.stats.significance import LEVEL, POWER
from speechgauge.tables.model import Cell, Line, Table, headings
from speechgauge.tables.notebook import as_html
from speechgauge.tables.spreadsheet import table_of_values
from speechgauge.tables.terminal import as_text

_NUMERIC = ("baseline score", "system score", "difference", "95% interval", "p", "corrected p")


@dataclass(frozen=True)
class Difference:
    """The system's score less the baseline's. ``group`` is empty, or such as ``lang=zh``.

    ``drawn`` says what the test draws, such as "33 speakers", and ``units`` is their number. If it
    is undecided, ``to_decide`` and ``units_needed`` say so of how many would decide it.
    """

    key: str
    group: str
    baseline: str
    system: str
    items: int
    baseline_score: float
    system_score: float
    difference: float
    low: float
    high: float
    p: float
    p_corrected: float
    p_sacrebleu: float
    significant: bool
    better: str | None
    baseline_sd: float | None
    system_sd: float | None
    drawn: str
    units: int
    units_needed: int | None
    to_decide: str

    @property
    def verdict(self) -> str:
        if math.isnan(self.p):
            return "not tested"
        if not self.significant:
            return "no clear difference"
        direction = "higher" if self.difference > 0 else "lower"
        return direction if not self.better else "better" if direction == self.better else "worse"

    @property
    def is_uneven(self) -> bool:
        """Two scores that rest on different items have no difference."""
        return math.isnan(self.difference) and math.isfinite(
            self.baseline_score + self.system_score
        )

    def record(self) -> dict[str, Any]:
        return {**vars(self), "verdict": self.verdict}

    def texts(self, key: Key, *, for_paper: bool) -> dict[str, str]:
        """By heading, in the key's unit. A paper gets its title, and fewer digits."""
        numbers = (self.baseline_score, self.system_score, self.difference, self.low, self.high)
        before, after, difference, low, high = (in_unit(key, number) for number in numbers)
        if for_paper:
            places = paper_decimals(key, (before, after), [(high - low) / 2])
        else:
            places = unit_decimals(key, max(abs(before), abs(after)))
        ends = [format_score(end, decimals_apart(low, high, places), "+") for end in (low, high)]
        spreads = [
            f" (SD {format_score(in_unit(key, sd), places)})" if is_defined(sd) else ""
            for sd in (self.baseline_sd, self.system_sd)
        ]
        return {
            "metric": key_heading(key, titled=for_paper),
            "group": self.group.removeprefix("set=" if for_paper else "") or "all",
            "baseline": self.baseline,
            "system": self.system,
            "baseline score": format_score(before, places) + spreads[0],
            "system score": format_score(after, places) + spreads[1],
            "difference": format_score(difference, places, "+"),
            "95% interval": " to ".join(ends) if is_defined(self.low) else "",
            "p": format_p(self.p),
            "corrected p": format_p(self.p_corrected),
            "verdict": self.verdict,
            "to decide": self.to_decide,
        }


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each difference between systems, with its test. ``speechgauge.compare`` gives one."""

    differences: Sequence[Difference]
    design: Design
    signatures: Sequence[str]
    notes: Sequence[str]
    # By the baseline's name and the key's, as lags may be in another unit for each baseline.
    keys: Mapping[tuple[str, str], Key] = field(default_factory=dict)
    # What the tests of whole test sets draw, and how many takes each system has.
    drawn: Sequence[Counts] = ()
    takes: Sequence[tuple[str, int]] = ()

    @property
    def tests(self) -> int:
        return sum(not math.isnan(difference.p) for difference in self.differences)

    @property
    def method(self) -> list[str]:
        """What a reader needs to know of the numbers."""
        drawn = ", or ".join(dict.fromkeys(map(in_words, self.drawn)))
        told = [
            f"Paired bootstrap that draws {drawn}: {self.design.resamples:,} resamples, seed "
            f"{self.design.seed}. p is two-sided, and corrected by Holm's method for "
            f"{counted(self.tests, 'test')}; intervals are not corrected."
        ]
        told += on_takes(self.takes)
        if len(set(self.design.sets)) > 1:
            told.append("The mean of sets is their plain mean. Their items are not pooled.")
        if any(found.units_needed for found in self.differences):
            told.append(
                "To decide is the size of a test set that would detect this difference "
                f"{POWER:.0%} of the time, if it is real."
            )
        return [*told, *self.on_correction]

    @property
    def on_correction(self) -> list[str]:
        """Why a difference with a small p has no mark, if there is one."""
        unmarked = [
            f"{own.system}'s {self.key_of(own).title or own.key}"
            + (f", {own.group.removeprefix('set=')}" if own.group else "")
            + f" (p {format_p(own.p)}, corrected {format_p(own.p_corrected)})"
            for own in self.differences
            if own.p <= LEVEL and not own.significant
        ]
        if not unmarked:
            return []
        return [
            f"Among {self.tests} tests, chance alone may give a p under {LEVEL}, so Holm's "
            f"correction asks more of each. That leaves unmarked: {some(unmarked, 3)}."
        ]

    def records(self) -> list[dict[str, Any]]:
        return [found.record() for found in self.differences]

    def to_pandas(self) -> Any:
        """A row a test, with the fields of ``compare --json``."""
        import pandas

        return pandas.DataFrame(self.records())

    def key_of(self, found: Difference) -> Key:
        return self.keys.get((found.baseline, found.key)) or Key(found.key, "")

    def to_json(self) -> dict[str, Any]:
        return {
            "comparisons": self.records(),
            "resamples": self.design.resamples,
            "seed": self.design.seed,
            "resample_by": as_stored(
                [*dict.fromkeys(k for n in self.drawn for k in n if k != ITEM)]
            ),
            "correction": "holm",
            "signatures": list(self.signatures),
            "notes": list(self.notes),
        }

    def tables(self, shape: str) -> list[Table]:
        """A terminal and a paper are narrow, and get a table for each pair of runs."""
        if shape == "csv":
            names = [*(own.name for own in fields(Difference)), "verdict"]
            return [table_of_values(names, map(dict.values, self.records()))]
        remarks = [*self.method, *self.notes, *self.signatures]
        if shape not in ("table", "latex"):
            return [replace(self._table(self.differences, (), for_paper=False), remarks=remarks)]
        pairs: dict[tuple[str, str], list[Difference]] = {}
        for found in self.differences:
            pairs.setdefault((found.baseline, found.system), []).append(found)
        if shape == "latex":
            tables = [self._for_a_paper(*names, own) for names, own in pairs.items()]
            remarks = ["A dagger marks a significant difference.", *remarks]
        else:
            tables = [self._for_a_terminal(*names, own) for names, own in pairs.items()]
            remarks = [*self.method, *self.signatures]
        return [*tables[:-1], replace(tables[-1], remarks=remarks)]

    def __repr__(self) -> str:
        return as_text(self.tables("notebook")).rstrip()

    def _repr_html_(self) -> str:
        return as_html(self.tables("notebook"))

    def _for_a_terminal(self, baseline: str, system: str, found: Sequence[Difference]) -> Table:
        table = self._table(found, ("baseline", "system"), for_paper=False)
        short = [replace(own, text=own.text.removesuffix(" score")) for own in table.headings]
        return replace(table, headings=short, title=f"{system} against the baseline {baseline}")

    def _for_a_paper(self, baseline: str, system: str, found: Sequence[Difference]) -> Table:
        table = self._table(
            found, ("baseline", "system", "p", "verdict", "to decide"), for_paper=True
        )
        names = {"metric": "", "group": "", "baseline score": baseline, "system score": system}
        named = [replace(h, text=names.get(h.text, h.text.capitalize())) for h in table.headings]
        return replace(table, headings=named)

    def _table(
        self, differences: Sequence[Difference], without: Collection[str], *, for_paper: bool
    ) -> Table:
        if not any(found.group for found in self.differences):
            without = [*without, "group"]
        if not any(found.units_needed for found in differences):
            without = [*without, "to decide"]
        names, lines = list[str](), []
        for found in differences:
            texts = found.texts(self.key_of(found), for_paper=for_paper)
            names = [name for name in texts if name not in without]
            # With no verdict beside it, the difference itself is marked.
            is_marked = found.significant and "verdict" in without
            cells = [Cell(texts[n], significant=is_marked and n == "difference") for n in names]
            lines.append(Line(cells, found, found.verdict))
        return Table(headings(*names, numeric=_NUMERIC, whole=["metric"]), lines)
