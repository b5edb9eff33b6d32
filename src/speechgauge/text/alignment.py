"""Cutting text into units, and aligning a prediction with its reference, unit by unit."""

import itertools
import re
import string
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

Splitter = Callable[[str], Sequence[str]]
# What is done ("equal" if nothing), then the start and the end on each side.
Block = tuple[str, int, int, int, int]

_BY_CHARACTER = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    # CJK punctuation, and the marks that the two kana share.
    r"\u3001-\u30ff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f"
)
_MIXED = regex.compile(rf"[{_BY_CHARACTER}]|[^\s{_BY_CHARACTER}]+")
_ASCII_OR_CHARACTER = re.compile(r"[^ \x80-\U0010ffff]+|[^ ]")
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)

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


def characters(text: str) -> str:
    return "".join(text.split())


def mixed_units(text: str) -> list[str]:
    """CJK and other scripts without spaces by character, and the rest by word."""
    return _MIXED.findall(text)


def ascii_words_and_characters(text: str) -> list[str]:
    """sclite's mixed unit: each character outside ASCII stands alone, even an accented letter."""
    return _ASCII_OR_CHARACTER.findall(text)


def ascii_lower(text: str) -> str:
    """sclite folds the case of A to Z only."""
    return text.lower() if text.isascii() else text.translate(_LOWER)


def ascii_upper(text: str) -> str:
    return text.translate(_UPPER)


class Run(NamedTuple):
    """Neighbouring units with the same fate."""

    operation: Operation
    reference: Sequence[str]
    prediction: Sequence[str]


class Forgiven(NamedTuple):
    """Two spellings of one stretch. It starts at ``start`` of the reference without its spaces."""

    start: int
    reference: str
    prediction: str
    kind: str


class Column(NamedTuple):
    """One step, and the unit that it takes from each side."""

    step: str
    reference: str | None
    prediction: str | None

    @property
    def operation(self) -> Operation:
        return _OPERATIONS[self.step]


class Alignment(NamedTuple):
    """``merged`` is what the aligner itself forgave. There the prediction is spelled alike."""

    reference: Sequence[str]
    prediction: Sequence[str]
    steps: str
    merged: Sequence[Forgiven] = ()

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
            end = start if step in (INSERTION, FREE_INSERTION) else start + length
            other_end = other_start if step in (DELETION, FREE_DELETION) else other_start + length
            units = self.reference[start:end], self.prediction[other_start:other_end]
            yield Run(_OPERATIONS[step], *units)
            start, other_start = end, other_end

    def to_json(self, joint: str, forgiven: Sequence[Forgiven] = ()) -> list[dict[str, Any]]:
        """A forgiven stretch is an equal run that also has its kind, and what was ``written``."""
        stretches = {stretch.start: stretch for stretch in (*forgiven, *self.merged)}
        found, start = [], 0
        for run in self.runs():
            for part, stretch in _parts(run, start, stretches):
                reference, prediction = joint.join(part.reference), joint.join(part.prediction)
                plain = {
                    "operation": run.operation,
                    "reference": reference,
                    "prediction": prediction,
                }
                more = {"written": stretch.prediction, "forgiven": stretch.kind} if stretch else {}
                found.append(plain | more)
            start += sum(map(len, run.reference)) if stretches else 0
        return found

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


def _parts(
    run: Run, start: int, stretches: Mapping[int, Forgiven]
) -> Iterator[tuple[Run, Forgiven | None]]:
    """The run, cut round the forgiven stretches in it. ``start`` is where it starts."""
    if not stretches or run.operation != "equal":
        yield run, None
        return
    units, done = run.reference, 0
    places = {at: n for n, at in enumerate(itertools.accumulate(map(len, units), initial=start))}
    for at, first in places.items():
        stretch = stretches.get(at)
        last = places.get(at + len(characters(stretch.reference)), 0) if stretch else 0
        if done <= first < last:
            if done < first:
                yield Run("equal", units[done:first], run.prediction[done:first]), None
            yield Run("equal", units[first:last], run.prediction[first:last]), stretch
            done = last
    if done < len(units):
        yield Run("equal", units[done:], run.prediction[done:]), None


def align(reference: Sequence[str], prediction: Sequence[str]) -> Alignment:
    """jiwer's alignment: the fewest edits, each at a cost of 1."""
    if reference == prediction:
        return Alignment(reference, prediction, HIT * len(reference))
    import jiwer

    # jiwer would pass over what both begin and end with too, but only after checking each unit.
    head = Prefix.similarity(reference, prediction)
    tail = Postfix.similarity(reference[head:], prediction[head:])
    ours, theirs = (list(side[head : len(side) - tail]) for side in (reference, prediction))
    # Each side goes in as one sentence that is already split into units.
    output = jiwer.process_words("", "", lambda _: [ours], lambda _: [theirs])
    steps = (
        _STEPS[chunk.type]
        * max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
        for chunk in output.alignments[0]
    )
    return Alignment(reference, prediction, HIT * head + "".join(steps) + HIT * tail)


def edit_blocks(one: Sequence[Hashable], other: Sequence[Hashable]) -> list[Block]:
    """A cheapest way from one to the other. The hint keeps long, similar texts from being slow."""
    return Levenshtein.opcodes(one, other, score_hint=64).as_list()


def _units(text: str, joint: str) -> list[str]:
    return text.split(joint) if text and joint else list(text)
