"""Adding up alignments: by utterance, by speaker, and by the units that went wrong."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from speechgauge.core.scorer import ratio
from speechgauge.text.alignment import DELETION, INSERTION, SUBSTITUTION, Alignment, Column


@dataclass(frozen=True)
class AlignedUtterance:
    """``facts`` are shown under the id, each as ``name: value``."""

    id: str
    speaker: str
    alignment: Alignment
    facts: Mapping[str, str] = field(default_factory=dict)


class Tally(NamedTuple):
    sentences: int = 0
    wrong_sentences: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    hits: int = 0

    @classmethod
    def of(cls, utterances: Iterable[AlignedUtterance]) -> "Tally":
        counts = (utterance.alignment.counts() for utterance in utterances)
        rows = ((1, any(row[:3]), *row) for row in counts)
        return cls(*map(sum, zip(*rows, strict=True)))

    @property
    def reference_units(self) -> int:
        return self.hits + self.substitutions + self.deletions

    @property
    def predicted_units(self) -> int:
        return self.hits + self.substitutions + self.insertions

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def error_percent(self) -> float:
        return percent(self.errors, self.reference_units)

    @property
    def accuracy_percent(self) -> float:
        return 100 - self.error_percent


def percent(part: int, whole: int) -> float:
    return ratio(part, whole) * 100


def by_speaker(utterances: Iterable[AlignedUtterance]) -> dict[str, list[AlignedUtterance]]:
    """Speakers in the order in which they first appear."""
    groups: dict[str, list[AlignedUtterance]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.speaker, []).append(utterance)
    return groups


def commonest_errors(utterances: Sequence[AlignedUtterance]) -> dict[str, list[tuple[Column, int]]]:
    """For each kind of error, its distinct columns and their counts, the commonest first."""
    counts = Counter(column for each in utterances for column in each.alignment.columns())
    ranked = sorted(
        counts.items(), key=lambda row: (-row[1], row[0].reference or "", row[0].prediction or "")
    )
    return {
        step: [row for row in ranked if row[0].step == step]
        for step in (SUBSTITUTION, DELETION, INSERTION)
    }
