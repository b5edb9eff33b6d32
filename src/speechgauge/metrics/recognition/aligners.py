"""The ways of counting edits that the option ``alignment`` names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from speechgauge.core.options import Option, choice
from speechgauge.core.signature import versioned
from speechgauge.text.alignment import Alignment, align
from speechgauge.text.compounds import align_compounds
from speechgauge.text.sclite.sequences import align_as_sclite

Align = Callable[[Sequence[str], Sequence[str]], Alignment]


class Aligner(NamedTuple):
    """``words`` aligns the units of wer and mer, and ``others`` characters and sounds."""

    name: str
    words: Align
    others: Align
    packages: Sequence[str] = ()

    def signature(self) -> str:
        return "+".join([self.name, *map(versioned, self.packages)])


def _merging(name: str, *, hyphens: bool = False, pairs: bool = False) -> Aligner:
    words = partial(align_compounds, hyphens=hyphens, pairs=pairs)
    # Characters have nothing to merge, and the syllables xi and an are not xian.
    return Aligner(name, words, align, ("kaldialign", "jiwer"))


_ALL = (
    Aligner("levenshtein", align, align, ("jiwer",)),
    Aligner("sclite", align_as_sclite, align_as_sclite),
    _merging("compounds"),
    _merging("compounds+pairs", pairs=True),
    _merging("compounds+hyphens", hyphens=True),
    _merging("compounds+hyphens+pairs", hyphens=True, pairs=True),
)
ALIGNERS = {aligner.name: aligner for aligner in _ALL}


def _parse(value: Any) -> str:
    try:
        return choice(*ALIGNERS)(value)
    except ValueError as error:
        left_out = "sclite's time-mediated alignment and lexicon segmentation are not supported"
        raise ValueError(f"{error} ({left_out})") from None


ALIGNMENT = Option("levenshtein", _parse, "how edits are counted: levenshtein, sclite or compounds")
