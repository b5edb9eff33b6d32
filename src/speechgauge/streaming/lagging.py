"""The lagging scores of one output. ``times`` is not empty; an undefined score is NaN."""

import math
from collections.abc import Sequence
from itertools import takewhile


def average_lagging(times: Sequence[float], source_length: float, target_length: int) -> float:
    """AL (Ma et al. 2019): up to and including the first unit written at the source's end."""
    early = sum(1 for _ in takewhile(lambda time: time < source_length, times))
    return _mean_lag(times[: early + 1], source_length / target_length)


def length_adaptive_lagging(
    times: Sequence[float], source_length: float, reference_length: int
) -> float:
    """LAAL (Papi et al. 2022): an output longer than its reference earns nothing by it."""
    return average_lagging(times, source_length, max(len(times), reference_length))


def yet_another_lagging(
    times: Sequence[float], source_length: float, reference_length: int, cutoff: float
) -> float:
    """YAAL (Polák et al. 2025): only the units written before ``cutoff``."""
    early = list(takewhile(lambda time: time < cutoff, times))
    return _mean_lag(early, source_length / max(len(times), reference_length))


def average_proportion(
    times: Sequence[float], source_length: float, reference_length: int
) -> float:
    """AP (Cho and Esipova 2016)."""
    return sum(times) / (source_length * reference_length)


def differentiable_lagging(times: Sequence[float], source_length: float) -> float:
    """DAL (Cherry and Foster 2019): writing a unit takes its share of the source's length."""
    step = source_length / len(times)
    raised = [times[0]]
    for time in times[1:]:
        raised.append(max(time, raised[-1] + step))
    return _mean_lag(raised, step)


def lagging_scores(
    times: Sequence[float], source_length: float, reference_length: int, cutoff: float
) -> dict[str, float]:
    return {
        "al": average_lagging(times, source_length, reference_length),
        "laal": length_adaptive_lagging(times, source_length, reference_length),
        "yaal": yet_another_lagging(times, source_length, reference_length, cutoff),
        "ap": average_proportion(times, source_length, reference_length),
        "dal": differentiable_lagging(times, source_length),
    }


def _mean_lag(times: Sequence[float], step: float) -> float:
    """How far, on average, the units are behind a writer who takes ``step`` for each."""
    count = len(times)
    return (sum(times) - step * count * (count - 1) / 2) / count if count else math.nan
