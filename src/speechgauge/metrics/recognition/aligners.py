"""The ways of counting edits that the option ``alignment`` names."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from speechgauge.core.options import Option, choice
from speechgauge.core.signature import versioned
from speechgauge.text.alignment import Alignment, align
from speechgauge.text.sclite.sequences import align_as_sclite

Align = Callable[[Sequence[str], Sequence[str]], Alignment]


class Aligner(NamedTuple):
    """``words`` aligns the units of wer, and ``others`` those of every other rate."""

    name: str
    words: Align
    others: Align
    package: str = ""

    def signature(self) -> str:
        return f"{self.name}+{versioned(self.package)}" if self.package else self.name


ALIGNERS = {
    "levenshtein": Aligner("levenshtein", align, align, "jiwer"),
    "sclite": Aligner("sclite", align_as_sclite, align_as_sclite),
}


def _parse(value: Any) -> str:
    try:
        return choice(*ALIGNERS)(value)
    except ValueError as error:
        left_out = "sclite's time-mediated alignment and lexicon segmentation are not supported"
        raise ValueError(f"{error} ({left_out})") from None


ALIGNMENT = Option("levenshtein", _parse, "how edits are counted: levenshtein or sclite")
