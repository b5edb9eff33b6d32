"""Aligning a prediction with its reference, unit by unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Operation = Literal["equal", "substitute", "delete", "insert"]


class Run(NamedTuple):
    """Neighbouring units with the same fate."""

    operation: Operation
    reference: Sequence[str]
    prediction: Sequence[str]


@dataclass(frozen=True)
class Alignment:
    runs: Sequence[Run]

    def counts(self) -> list[int]:
        """Substitutions, deletions, insertions and hits."""
        counts = {"substitute": 0, "delete": 0, "insert": 0, "equal": 0}
        for run in self.runs:
            counts[run.operation] += max(len(run.reference), len(run.prediction))
        return list(counts.values())

    def errors(self) -> int:
        return sum(self.counts()[:3])

    def to_json(self, joint: str) -> list[dict[str, Any]]:
        return [
            {
                "operation": run.operation,
                "reference": joint.join(run.reference),
                "prediction": joint.join(run.prediction),
            }
            for run in self.runs
        ]


def align(reference: Sequence[str], prediction: Sequence[str]) -> Alignment:
    """jiwer's alignment: the fewest edits, each at a cost of 1."""
    import jiwer

    # Each side goes in as one sentence that is already split into units.
    output = jiwer.process_words("", "", lambda _: [list(reference)], lambda _: [list(prediction)])
    return Alignment(
        [
            Run(
                chunk.type,
                reference[chunk.ref_start_idx : chunk.ref_end_idx],
                prediction[chunk.hyp_start_idx : chunk.hyp_end_idx],
            )
            for chunk in output.alignments[0]
        ]
    )
