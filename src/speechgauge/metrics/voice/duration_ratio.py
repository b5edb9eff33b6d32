"""Whether the output is as long as its source, as dubbing needs."""

from collections.abc import Set
from fractions import Fraction

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.scorer import Fit, Input, Item, Key, Scorer, fit, ratio


class DurationRatio(Scorer):
    name = "duration_ratio"
    summary = "Whether the output is as long as its source."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",)),
    )
    keys = (
        Key(
            "duration_ratio",
            "mean of output length over source length; 1 is best",
            ideal=1,
            title="Duration ratio",
        ),
        Key(
            "duration_within_20",
            "share of outputs within 20% of the source's length",
            "higher",
            title="SLC-0.2",
            unit="%",
        ),
        Key(
            "duration_within_40",
            "share of outputs within 40% of the source's length",
            "higher",
            title="SLC-0.4",
            unit="%",
        ),
    )
    headlines = ("duration_ratio",)

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run={"audio", "reference_audio"} <= columns)

    def row(self, item: Item) -> Row:
        output, source = item["audio"].facts(), item["reference_audio"].facts()
        # Exact, so that a ratio of just 1.2 is within 20%.
        exact = Fraction(output.frames, output.rate) / Fraction(source.frames, source.rate)
        values = {
            "items": 1,
            "duration_ratio": float(exact),
            "duration_within_20": abs(exact - 1) <= Fraction(20, 100),
            "duration_within_40": abs(exact - 1) <= Fraction(40, 100),
            "silent": output.silent or source.silent,
        }
        return Row(values, {"seconds": output.duration, "reference_seconds": source.duration})

    def score(self, totals: Totals) -> dict[str, float]:
        return {key.name: ratio(totals[key.name], totals["items"]) for key in self.keys}

    def notes(self, totals: Totals) -> list[str]:
        if not totals["silent"]:
            return []
        return [f"{counted(totals['silent'], 'item')} with a silent clip, scored by its length."]
