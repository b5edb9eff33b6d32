"""What ``get_wer`` and ``get_cer`` return."""

from dataclasses import dataclass

from speechgauge.compat.prama._types import ScliteCounts, ScliteGroup

__all__ = ["WerResult", "WerToken", "WerUtterance"]


@dataclass(frozen=True, slots=True)
class WerToken:
    eval: int
    eval_label: str
    ref_word: str | None
    hyp_word: str | None


@dataclass(frozen=True, slots=True)
class WerUtterance:
    id: str
    tokens: list[WerToken]


@dataclass(frozen=True, slots=True)
class WerResult:
    """``wer`` and ``cer`` are one percentage, and ``metric`` says which unit it counts."""

    summary: ScliteCounts
    groups: list[ScliteGroup]
    utterances: list[WerUtterance]
    report: str
    metric: str = "wer"

    @property
    def wer(self) -> float:
        return self.summary.wer

    @property
    def cer(self) -> float:
        return self.summary.wer

    @property
    def accuracy(self) -> float:
        return self.summary.accuracy
