"""Whether a trace's times and words are in the units that the scores assume."""

import math
from collections.abc import Sequence

from speechgauge.core.errors import BadItem, advice, counted
from speechgauge.latency.trace import Trace, count_units

# In ms. Real logs have over 50 for each unit; those in seconds or in source words have about 1.
_SHORTEST_UNIT = 5


def require_milliseconds(trace: Trace) -> None:
    units = min(len(trace.delays), trace.reference_length)
    if trace.source_length < _SHORTEST_UNIT * units:
        raise BadItem(
            f"has {counted(len(trace.delays), 'delay')} in a source of {trace.source_length:g} ms, "
            "too short for speech: its times must be in ms, not seconds"
            + advice(". If they are in source words, set source_type=text")
        )


def require_delays_in_milliseconds(trace: Trace) -> None:
    """An output may really end early, so that alone does not show its delays to be seconds."""
    last, seconds = trace.delays[-1], trace.source_length / 1000
    is_crowded = 0 < last < min(2 * seconds, _SHORTEST_UNIT * len(trace.delays))
    if is_crowded or math.isclose(last, seconds, rel_tol=0.01):
        raise BadItem(
            f"has delays up to {last:g} in a source of {trace.source_length:.10g} ms: its delays "
            "must be in ms too, not seconds"
        )


def require_spaces(references: Sequence[str]) -> None:
    """As in the official tools, a no-break space joins. That is for 10 km, not for a sentence."""
    for text in references:
        if count_units(text, "word") == 1 and sum(map(str.isalpha, text.split())) > 2:
            raise BadItem(
                f"has a reference with no plain space ({text[:40]!r}), which would count as one "
                "word: replace its no-break or wide spaces"
            )
