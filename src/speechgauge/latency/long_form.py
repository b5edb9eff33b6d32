"""The latency of a whole recording: cut its output into the reference sentences, and score each.

StreamLAAL makes the cuts that need the fewest edits (Matusov et al. 2005).

Many cuts tie, and the choice among them moves the score by a fifth. An edit-distance library
leaves that choice open, so the way back through the table is taken here, in mwerSegmenter's order.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from speechgauge.core.errors import BadItem
from speechgauge.latency.formulas import lagging_scores, length_adaptive_lagging
from speechgauge.latency.soft_alignment import align_softly
from speechgauge.latency.trace import END_MARK, Sentence, Times, Trace, count_units
from speechgauge.text.languages import written_with_spaces

# The alignment's time and memory grow with the product of the two lengths: here to about 1.3 GB.
_MOST_PAIRS = 5_000_000_000
LONG_FORM_NAMES = ("long_yaal", "long_al", "long_laal", "long_ap", "long_dal", "stream_laal")


def align_by_edits(sentences: Sequence[Sequence[str]], output: Sequence[str]) -> list[int]:
    """The number of the sentence that each output unit belongs to. Case counts."""
    reference = [unit for sentence in sentences for unit in sentence]
    owners = [number for number, sentence in enumerate(sentences) for _ in sentence]
    steps = list(_rising_steps(reference, output))
    assigned = [owners[0]] * len(output)
    row, column = len(reference) - 1, len(output) - 1
    while row >= 0 and column >= 0:
        by_deletion, by_insertion = steps[row]
        if by_deletion >> column & 1:
            row -= 1
            continue
        assigned[column] = owners[row]
        if not by_insertion >> column & 1:
            row -= 1
        column -= 1
    return assigned


def _rising_steps(reference: Sequence[str], output: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each row of the table of edit distances, two sets of columns as bits: where a cell is
    one more than the cell above, and where it is one more than the cell to its left.

    This is the bit-parallel recurrence of Myers (1999), as Hyyrö (2001) states it.
    """
    places: dict[str, int] = {}
    for column, unit in enumerate(output):
        places[unit] = places.get(unit, 0) | 1 << column
    every = (1 << len(output)) - 1
    over_left, under_left = every, 0
    for unit in reference:
        equal = places.get(unit, 0)
        as_diagonal = ((((equal & over_left) + over_left) ^ over_left) | equal | under_left) & every
        over_above = under_left | (every ^ (as_diagonal | over_left))
        under_above = as_diagonal & over_left
        shifted = (over_above << 1 | 1) & every
        over_left = (under_above << 1 & every) | (every ^ (as_diagonal | shifted))
        under_left = as_diagonal & shifted
        yield over_above, over_left


@dataclass(frozen=True)
class Resegmented:
    """``texts`` has the output for each sentence; ``scores`` the value of each that has one."""

    texts: list[str]
    scores: dict[str, list[float]]


def resegment(trace: Trace, sentences: Sequence[Sentence], lang: str) -> Resegmented:
    """At least one sentence has a reference that is not empty."""
    positions = [at for at, unit in enumerate(trace.units) if unit.strip() and unit != END_MARK]
    output = [trace.units[at] for at in positions]
    references = [_units(sentence.reference, trace.unit) for sentence in sentences]
    soft: list[list[int]] = [[] for _ in sentences]
    strict: list[list[int]] = [[] for _ in sentences]
    if output:
        owners = align_softly(references, output, trace.unit, lang)
        for at, first, second in zip(
            positions, owners, align_by_edits(references, output), strict=True
        ):
            soft[first].append(at)
            strict[second].append(at)

    scores: dict[str, list[float]] = {name: [] for name in LONG_FORM_NAMES}
    clocks = {"": trace.delays}
    if trace.elapsed is not None:
        clocks["_ca"] = with_own_computation(trace)
    for suffix, times in clocks.items():
        # The official tool keeps only the times that it has worked out itself from decreasing.
        rising = times if trace.emitted else tuple(accumulate(times, max))
        for name, value in (
            *_long_scores(sentences, soft, rising, trace.unit),
            *_stream_scores(sentences, strict, times, trace.unit),
        ):
            scores.setdefault(name + suffix, []).append(value)
    return Resegmented(_texts(trace, soft), scores)


def cut_into_sentences(text: str, sentences: Sequence[str], lang: str) -> list[str]:
    """The stretch of ``text`` that goes with each sentence, cut as for LongYAAL."""
    unit = "word" if written_with_spaces(lang) else "char"
    output = list(re.finditer(r"\S+" if unit == "word" else r"\S", text))
    references = [_units(sentence, unit) for sentence in sentences]
    require_alignable(sum(map(len, references)), len(output))
    owners = [0] * len(output)
    if output and any(references):
        owners = align_softly(references, [found[0] for found in output], unit, lang)
    spans: dict[int, tuple[int, int]] = {}
    for owner, found in zip(owners, output, strict=True):
        spans[owner] = (spans.get(owner, found.span())[0], found.end())
    return [text[slice(*spans.get(number, (0, 0)))] for number in range(len(sentences))]


def require_alignable(reference_units: int, output_units: int) -> None:
    if reference_units * output_units > _MOST_PAIRS:
        raise BadItem(
            f"has {output_units:,} units, too many to align: cut it into shorter documents"
        )


def with_own_computation(trace: Trace) -> Times:
    """``elapsed`` piles up computation over a talk. A unit bears only that since the last one."""
    delays, elapsed = trace.delays, trace.elapsed
    if trace.emitted or not elapsed:
        return trace.emitted
    times = [elapsed[0]]
    for at in range(1, len(delays)):
        growth = elapsed[at] - elapsed[at - 1]
        times.append(delays[at - 1] + growth if growth else times[-1])
    return tuple(times)


def _long_scores(
    sentences: Sequence[Sentence], groups: Sequence[Sequence[int]], times: Times, unit: str
) -> Iterator[tuple[str, float]]:
    end = max(sentence.offset + sentence.duration for sentence in sentences)
    for sentence, group in zip(sentences, groups, strict=True):
        if group:
            # Here alone, the official tool counts no spaces among a reference's characters.
            text = sentence.reference.replace(" ", "") if unit == "char" else sentence.reference
            scores = lagging_scores(
                [times[at] - sentence.offset for at in group],
                sentence.duration,
                count_units(text, unit),
                cutoff=end - sentence.offset,
            )
            yield from ((f"long_{name}", value) for name, value in scores.items())


def _stream_scores(
    sentences: Sequence[Sentence], groups: Sequence[Sequence[int]], times: Times, unit: str
) -> Iterator[tuple[str, float]]:
    for sentence, group in zip(sentences, groups, strict=True):
        if group:
            own = [max(0.0, times[at] - sentence.offset) for at in group]
            length = count_units(sentence.reference, unit)
            yield "stream_laal", length_adaptive_lagging(own, sentence.duration, length)


def _units(text: str, unit: str) -> list[str]:
    return list("".join(text.split())) if unit == "char" else text.split()


def _texts(trace: Trace, groups: Sequence[Sequence[int]]) -> list[str]:
    """Each group's stretch of the prediction, with the spaces that it has there."""
    starts, end = [], 0
    for unit in trace.units:
        starts.append(trace.prediction.index(unit, end))
        end = starts[-1] + len(unit)
    return [
        trace.prediction[starts[group[0]] : starts[group[-1]] + len(trace.units[group[-1]])]
        if group
        else ""
        for group in groups
    ]
