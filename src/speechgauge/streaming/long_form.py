"""The latency of a whole recording: cut its output into the reference sentences, and score each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from speechgauge.streaming.edit_alignment import align_by_edits
from speechgauge.streaming.lagging import lagging_scores, length_adaptive_lagging
from speechgauge.streaming.soft_alignment import align_softly
from speechgauge.streaming.trace import END_MARK, Sentence, Times, Trace, count_units

LONG_FORM_NAMES = ("long_yaal", "long_al", "long_laal", "long_ap", "long_dal", "stream_laal")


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
        clocks["_ca"] = _with_own_computation(trace.delays, trace.elapsed)
    for suffix, times in clocks.items():
        for name, value in (
            *_long_scores(sentences, soft, tuple(accumulate(times, max)), trace.unit),
            *_stream_scores(sentences, strict, times, trace.unit),
        ):
            scores.setdefault(name + suffix, []).append(value)
    return Resegmented(_texts(trace, soft), scores)


def _with_own_computation(delays: Times, elapsed: Times) -> Times:
    """``elapsed`` piles up computation over a talk. A unit bears only that since the last one."""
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
