"""What a comparison holds, and how it is shown."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from speechgauge.core.errors import counted
from speechgauge.core.options import COMMON_OPTIONS, check_options
from speechgauge.core.score import in_unit, key_heading, paper_decimals, unit_decimals
from speechgauge.core.scorer import Key
from speechgauge.core.wording import format_p, format_score, is_defined
from speechgauge.inputs.headers import our_name
from speechgauge.runs.request import as_list
from speechgauge.runs.run import Run
from speechgauge.tables.model import Cell, Line, Table, headings
from speechgauge.tables.notebook import as_html
from speechgauge.tables.spreadsheet import table_of_values
from speechgauge.tables.terminal import as_text

_NUMERIC = ("baseline score", "system score", "difference", "95% interval", "p", "corrected p")


@dataclass(frozen=True)
class Design:
    """What is tested, and how. With no ``keys``, every score is.

    With ``own_text``, the column ``text`` is each system's own, and may differ.
    """

    keys: Collection[str] = ()
    by: Sequence[str] = ()
    resample_by: str | None = None
    own_text: bool = False
    resamples: int | None = None
    seed: int = 12345

    @classmethod
    def of(
        cls,
        baseline: Run,
        keys: str | Sequence[str] | None,
        by: str | Sequence[str] | None,
        resample_by: str | None,
        own_text: bool,
        **draws: Any,
    ) -> "Design":
        """What the user does not say of ``resample_by`` and the ``seed`` is as in the baseline."""
        stored, columns = baseline.reporting, baseline.corpus.columns
        given = check_options(draws, COMMON_OPTIONS)
        return cls(
            as_list(keys),
            [our_name(column, columns) for column in as_list(by)],
            our_name(resample_by, columns) if resample_by else stored.resample_by,
            own_text,
            **{"seed": stored.seed, **given},
        )


@dataclass(frozen=True)
class Difference:
    """The system's score less the baseline's. ``group`` is empty, or such as ``lang=zh``."""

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

    @property
    def verdict(self) -> str:
        if math.isnan(self.p):
            return "not tested"
        if not self.significant:
            return "no clear difference"
        direction = "higher" if self.difference > 0 else "lower"
        return direction if not self.better else "better" if direction == self.better else "worse"

    def texts(self, key: Key, *, for_paper: bool) -> dict[str, str]:
        """By heading, in the key's unit. A paper gets its title, and fewer digits."""
        numbers = (self.baseline_score, self.system_score, self.difference, self.low, self.high)
        before, after, difference, low, high = (in_unit(key, number) for number in numbers)
        if for_paper:
            places = paper_decimals(key, (before, after), [(high - low) / 2])
        else:
            places = unit_decimals(key, max(abs(before), abs(after)))
        ends = [format_score(end, places, "+") for end in (low, high)]
        return {
            "metric": key_heading(key, titled=for_paper),
            "group": self.group or "all",
            "baseline": self.baseline,
            "system": self.system,
            "baseline score": format_score(before, places),
            "system score": format_score(after, places),
            "difference": format_score(difference, places, "+"),
            "95% interval": " to ".join(ends) if is_defined(self.low) else "",
            "p": format_p(self.p),
            "corrected p": format_p(self.p_corrected),
            "verdict": self.verdict,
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

    @property
    def method(self) -> str:
        tests = sum(not math.isnan(difference.p) for difference in self.differences)
        return (
            f"Paired bootstrap by {self.design.resample_by or 'item'}, "
            f"{self.design.resamples:,} resamples, seed {self.design.seed}. p is two-sided, and "
            f"corrected by Holm's method for {counted(tests, 'test')}; intervals are not corrected."
        )

    def records(self) -> list[dict[str, Any]]:
        return [{**vars(found), "verdict": found.verdict} for found in self.differences]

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
            "resample_by": self.design.resample_by,
            "correction": "holm",
            "signatures": list(self.signatures),
            "notes": list(self.notes),
        }

    def tables(self, shape: str) -> list[Table]:
        """A terminal and a paper are narrow, and get a table for each pair of runs."""
        if shape == "csv":
            names = [*(own.name for own in fields(Difference)), "verdict"]
            return [table_of_values(names, map(dict.values, self.records()))]
        remarks = [self.method, *self.notes, *self.signatures]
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
            remarks = [self.method, *self.signatures]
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
        table = self._table(found, ("baseline", "system", "p", "verdict"), for_paper=True)
        names = {"metric": "", "group": "", "baseline score": baseline, "system score": system}
        named = [replace(h, text=names.get(h.text, h.text.capitalize())) for h in table.headings]
        return replace(table, headings=named)

    def _table(
        self, differences: Sequence[Difference], without: Collection[str], *, for_paper: bool
    ) -> Table:
        if not any(found.group for found in self.differences):
            without = [*without, "group"]
        names, lines = list[str](), []
        for found in differences:
            texts = found.texts(self.key_of(found), for_paper=for_paper)
            names = [name for name in texts if name not in without]
            # With no verdict beside it, the difference itself is marked.
            is_marked = found.significant and "verdict" in without
            cells = [Cell(texts[n], significant=is_marked and n == "difference") for n in names]
            lines.append(Line(cells, found, found.verdict))
        return Table(headings(*names, numeric=_NUMERIC, whole=["metric"]), lines)
