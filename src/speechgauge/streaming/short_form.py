"""The latency of one utterance."""

import math
from collections.abc import Iterator

from speechgauge.streaming.lagging import lagging_scores
from speechgauge.streaming.playback import gaps, playback
from speechgauge.streaming.token_delay import target_tokens, token_delays
from speechgauge.streaming.trace import Times, Trace

_ANY_OUTPUT_NAMES = ("atd", "custom_atd", "start_offset", "end_offset")
TEXT_OUTPUT_NAMES = ("yaal", "al", "laal", "dal", "ap", *_ANY_OUTPUT_NAMES)


def short_form_scores(trace: Trace) -> dict[str, float]:
    """The scores that apply to this trace. NaN where one is undefined, as for an empty output."""
    if not trace.delays:
        names = _ANY_OUTPUT_NAMES if trace.speech_output else TEXT_OUTPUT_NAMES
        return dict.fromkeys(names, math.nan)
    return {
        f"{name}{suffix}": value
        for suffix, times in clocks(trace)
        for name, value in _scores(trace, times).items()
    } | real_time_factor(trace)


def clocks(trace: Trace) -> Iterator[tuple[str, Times]]:
    """The suffix of the keys and the units' times: without computation, then with it."""
    yield "", trace.delays
    if trace.elapsed is not None:
        yield "_ca", trace.elapsed


def real_time_factor(trace: Trace) -> dict[str, float]:
    """It is all computation, so its twin is the same number. Text has no duration to divide by."""
    if trace.elapsed is None or trace.text_input:
        return {}
    computation = trace.computation or max(0.0, trace.elapsed[-1] - trace.delays[-1])
    factor = computation / trace.source_length
    return {"rtf": factor, "rtf_ca": factor}


def _scores(trace: Trace, times: Times) -> dict[str, float]:
    length = trace.source_length
    scores = {
        "start_offset": times[0],
        "end_offset": times[-1] - length,
        **token_delays(trace, target_tokens(trace, times)),
    }
    if trace.durations is None:
        return scores | lagging_scores(times, length, trace.reference_length, cutoff=length)
    if trace.text_input:
        # Delays in words and durations in ms make no timeline.
        return scores
    spans = playback(times, trace.durations)
    silences = gaps(spans)
    return scores | {
        "end_offset": spans[-1].end - length,
        "discontinuity_sum": sum(silences),
        "discontinuity_count": len(silences),
    }
