"""Aligning a prediction with its reference, unit by unit."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

Operation = Literal["equal", "substitute", "delete", "insert"]

# One letter a step. An optional word with no partner is a hit that has only one side.
HIT, SUBSTITUTION, DELETION, INSERTION = "C", "S", "D", "I"
FREE_DELETION, FREE_INSERTION = "d", "i"
_OPERATIONS: dict[str, Operation] = {
    FREE_DELETION: "equal",
    FREE_INSERTION: "equal",
    HIT: "equal",
    SUBSTITUTION: "substitute",
    DELETION: "delete",
    INSERTION: "insert",
}
_STEPS = {operation: step for step, operation in _OPERATIONS.items() if step.isupper()}
# What stands between the units of a run, for each rate whose alignment is kept as a detail.
JOINTS = {"cer": "", "wer": " ", "mer": " "}


class Run(NamedTuple):
    """Neighbouring units with the same fate."""

    operation: Operation
    reference: Sequence[str]
    prediction: Sequence[str]


class Column(NamedTuple):
    """One step, and the unit that it takes from each side."""

    step: str
    reference: str | None
    prediction: str | None

    @property
    def operation(self) -> Operation:
        return _OPERATIONS[self.step]


class Alignment(NamedTuple):
    reference: Sequence[str]
    prediction: Sequence[str]
    steps: str

    def counts(self) -> list[int]:
        """Substitutions, deletions, insertions and hits."""
        count = self.steps.count
        errors = [count(SUBSTITUTION), count(DELETION), count(INSERTION)]
        return [*errors, len(self.steps) - sum(errors)]

    def errors(self) -> int:
        return sum(self.counts()[:3])

    def columns(self) -> Iterator[Column]:
        reference, prediction = iter(self.reference), iter(self.prediction)
        for step in self.steps:
            yield Column(
                step,
                None if step in (INSERTION, FREE_INSERTION) else next(reference),
                None if step in (DELETION, FREE_DELETION) else next(prediction),
            )

    def runs(self) -> Iterator[Run]:
        start = other_start = 0
        for step, group in itertools.groupby(self.steps):
            length = len(list(group))
            end = start + length * (step not in (INSERTION, FREE_INSERTION))
            other_end = other_start + length * (step not in (DELETION, FREE_DELETION))
            units = self.reference[start:end], self.prediction[other_start:other_end]
            yield Run(_OPERATIONS[step], *units)
            start, other_start = end, other_end

    def to_json(self, joint: str) -> list[dict[str, Any]]:
        return [
            {
                "operation": run.operation,
                "reference": joint.join(run.reference),
                "prediction": joint.join(run.prediction),
            }
            for run in self.runs()
        ]

    @classmethod
    def from_json(cls, runs: Sequence[dict[str, Any]], joint: str) -> "Alignment":
        reference: list[str] = []
        prediction: list[str] = []
        steps = []
        for run in runs:
            ours, theirs = (_units(run[side], joint) for side in ("reference", "prediction"))
            step = _STEPS[run["operation"]]
            if step == HIT and not (ours and theirs):
                step = FREE_DELETION if ours else FREE_INSERTION
            steps.append(step * len(ours or theirs))
            reference += ours
            prediction += theirs
        return cls(reference, prediction, "".join(steps))


def align(reference: Sequence[str], prediction: Sequence[str]) -> Alignment:
    """jiwer's alignment: the fewest edits, each at a cost of 1."""
    import jiwer

    # Each side goes in as one sentence that is already split into units.
    output = jiwer.process_words("", "", lambda _: [list(reference)], lambda _: [list(prediction)])
    steps = (
        _STEPS[chunk.type]
        * max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
        for chunk in output.alignments[0]
    )
    return Alignment(reference, prediction, "".join(steps))


def _units(text: str, joint: str) -> list[str]:
    return text.split(joint) if text and joint else list(text)
