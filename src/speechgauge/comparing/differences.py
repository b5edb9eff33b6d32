"""What a comparison holds, and how it is shown."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from speechgauge.core.errors import counted
from speechgauge.core.options import COMMON_OPTIONS, check_options
from speechgauge.core.scorer import Key
from speechgauge.core.wording import (
    format_p,
    format_score,
    in_unit,
    is_defined,
    key_heading,
    notebook_remarks,
    notebook_table,
    paper_decimals,
    printable,
    text_table,
    unit_decimals,
)
from speechgauge.inputs.headers import our_name
from speechgauge.runs.run import Run

NUMERIC = ("baseline score", "system score", "difference", "95% interval", "p", "corrected p")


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
        keys: Collection[str],
        by: Sequence[str],
        resample_by: str | None,
        own_text: bool,
        **draws: Any,
    ) -> "Design":
        """What the user does not say of ``resample_by`` and the ``seed`` is as in the baseline."""
        stored, columns = baseline.description.reporting, baseline.corpus.columns
        given = check_options(draws, COMMON_OPTIONS)
        return cls(
            keys,
            [our_name(column, columns) for column in by],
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

    def cells(self, key: Key, *, grouped: bool, for_paper: bool = False) -> dict[str, str]:
        """In the key's unit. A paper gets its title, and fewer digits."""
        numbers = (self.baseline_score, self.system_score, self.difference, self.low, self.high)
        before, after, difference, low, high = (in_unit(key, number) for number in numbers)
        if for_paper:
            places = paper_decimals(key, (before, after), [(high - low) / 2])
        else:
            places = unit_decimals(key, max(abs(before), abs(after)))
        ends = [format_score(end, places, "+") for end in (low, high)]
        return {
            "metric": key_heading(key, titled=for_paper),
            **({"group": printable(self.group) or "all"} if grouped else {}),
            "baseline": printable(self.baseline),
            "system": printable(self.system),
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

    def cells(self, *, for_paper: bool = False) -> list[dict[str, str]]:
        """The rows of a table for people, by heading."""
        grouped = any(difference.group for difference in self.differences)
        return [
            found.cells(self.key_of(found), grouped=grouped, for_paper=for_paper)
            for found in self.differences
        ]

    def __repr__(self) -> str:
        return "\n".join([text_table(self.cells(), NUMERIC), "", *self._remarks()])

    def _repr_html_(self) -> str:
        return (
            f"<div>{notebook_table(self.cells(), NUMERIC)}{notebook_remarks(self._remarks())}</div>"
        )

    def _remarks(self) -> list[str]:
        return [*map(printable, [self.method, *self.notes, *self.signatures])]
