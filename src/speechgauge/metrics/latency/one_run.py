"""Whether some traces are one run of one system, so that a mean over them says something."""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from speechgauge.core.errors import InputError, advice, counted
from speechgauge.latency.trace import LONGEST_SENTENCE, Trace, is_longer_than_a_sentence, two_runs

# By their items' ids.
Traces = Mapping[str, Trace]

_UNIT_NAMES = {"word": "words", "char": "characters", "chunk": "chunks of speech"}


def require_one_kind(traces: Traces) -> None:
    """An empty output shows neither a unit nor a time, and a unit that is guessed follows suit."""
    written = {name: trace for name, trace in traces.items() if trace.delays}
    _require_alike(
        written,
        lambda trace: "a text source, in words" if trace.text_input else "a speech source, in ms",
        "speech and text sources",
        advice(" If all have one kind of source, name it with source_type."),
    )
    _require_alike(
        written,
        lambda trace: "speech output" if trace.speech_output else "text output",
        "speech and text outputs",
    )
    _require_alike(
        {name: trace for name, trace in written.items() if not trace.unit_is_guess},
        lambda trace: f"delays of {_UNIT_NAMES[trace.unit]}",
        "units",
        advice(
            " latency_unit=word or latency_unit=char scores those of one unit"
            f"{advice(', with on_error=skip')}."
        ),
    )


def require_one_form(traces: Traces) -> None:
    _require_alike(
        traces,
        lambda trace: "segments" if trace.sentences else "no segments",
        "whole recordings and single sentences",
    )


def _require_alike(
    traces: Traces, kind_of: Callable[[Trace], str], what: str, remedy: str = ""
) -> None:
    kinds: dict[str, list[str]] = {}
    for name, trace in traces.items():
        kinds.setdefault(kind_of(trace), []).append(name)
    if len(kinds) > 1:
        found = "; ".join(
            f"{counted(len(names), 'trace')} with {kind}, such as item {names[0]}"
            for kind, names in kinds.items()
        )
        raise InputError(
            f"The traces mix {what}, whose scores cannot be averaged: {found}. "
            f"Score each kind apart.{remedy}"
        )


def require_one_run(traces: Traces, *, are_segments: bool) -> None:
    """With ``are_segments``, the user says that each index is a segment of its own."""
    firsts: dict[tuple[Any, ...], str] = {}
    for _, neighbours in groupby(traces, key=lambda name: traces[name].source):
        of_one_recording = dict.fromkeys(neighbours)
        for name in of_one_recording:
            trace = traces[name]
            utterance = (trace.source, trace.source_digest, trace.source_length, trace.reference)
            if (
                trace.index is not None
                and firsts.setdefault((*utterance, trace.index), name) != name
            ):
                raise two_runs(f"Two traces both have the index {trace.index}")
            first = firsts.setdefault(utterance, name)
            if first == name or not trace.source or trace.text_input:
                continue
            both = f"Items {first} and {name} are both of {trace.source[:200]}"
            if trace.index is None:
                raise two_runs(both, " If they are two segments of it, give each an index.")
            # A test set may list a clip twice. One run then numbers both, and treats them alike.
            is_listed_twice = trace.delays == traces[first].delays
            # A talk's segments follow one another, and two may well have one length.
            is_next_segment = first in of_one_recording and not (
                trace.reference or trace.source_digest or trace.sentences
            )
            if not (is_listed_twice or is_next_segment or are_segments):
                raise two_runs(both, " If they are two segments of it, set single_segments=true.")


def require_sentences(traces: Traces) -> None:
    if long := [name for name, trace in traces.items() if is_longer_than_a_sentence(trace)]:
        first = traces[long[0]]
        recording = f" ({first.source[:200]})" if first.source else ""
        raise InputError(
            f"The source is over {LONGEST_SENTENCE // 1000} s long in "
            f"{counted(len(long), 'trace')}: item {long[0]}{recording} lasts "
            f"{first.source_length / 1000:,.0f} s. Short-form scores would take a whole talk for "
            "one sentence."
            + advice(
                " Give its sentences with --segmentation (segmentation= in Python). If each trace "
                "really is one segment, set single_segments=true.",
                on_page=" Give the list of its sentences in the segmentation box.",
            )
        )
