"""A trace: when each unit of one output was written. Its fields are those of SimulEval's logs."""

import json
import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem, InputError, advice, counted
from speechgauge.text.languages import detect_language, written_with_spaces

# Milliseconds, or source words where the source is text.
Times = tuple[float, ...]

END_MARK = "</s>"
# In ms. The usual test sets' longest sentences are under a minute.
LONGEST_SENTENCE = 60_000
# Eleven days in ms. A later time is a mistake, such as a date.
_LATEST = 1e9
# ATD works through a recording, or a text, token by token: a day in ms, and a million words.
_LONGEST, _MOST_WORDS = 86_400_000, 1_000_000
# Logs round their times, and some hold them in single precision.
_ROUNDING = 1.0
# A delay this many times the source's length is in another unit, as ms are to seconds.
_OTHER_UNIT = 100
_NOUNS = {"word": "word", "char": "character"}


@dataclass(frozen=True)
class Sentence:
    """A reference sentence of a long recording, and its place there in ms."""

    offset: float
    duration: float
    reference: str


@dataclass(frozen=True)
class Trace:
    """``unit`` is word, char or, for speech output, chunk. ``units`` has the text of each.

    ``elapsed`` is None where no computation was recorded, and ``durations`` for text output.
    ``units`` is empty for speech, and for a trace that came without its prediction.
    """

    delays: Times
    elapsed: Times | None
    durations: Times | None
    source_length: float
    unit: str
    units: tuple[str, ...]
    prediction: str
    reference: str | None
    source: str | None
    text_input: bool
    # The count of delays fits words and characters alike, so ``unit`` follows the script.
    unit_is_guess: bool = False
    # The field ``segments``, which makes this the trace of a whole recording.
    sentences: tuple[Sentence, ...] | None = None
    # All the computation, also that after the last write, where the log records it.
    computation: float | None = None
    # Of a log that times each step: each delay plus its own step's computation.
    emitted: Times = ()
    # The utterance's number in its run, and the simulator's digest of its audio.
    index: str | None = None
    source_digest: str | None = None

    @property
    def speech_output(self) -> bool:
        return self.durations is not None

    @property
    def texts(self) -> list[str]:
        """What shows the language of the output."""
        if self.sentences:
            return [sentence.reference for sentence in self.sentences]
        return [self.reference or ("" if self.speech_output else self.prediction)]

    @property
    def reference_length(self) -> int:
        return count_units(self.reference or "", self.unit) or len(self.delays)


def parse_trace(
    cell: Mapping[str, Any] | str, latency_unit: str | None = None, source_type: str | None = None
) -> Trace:
    """From a dict or a line of a log. ``source_type`` is speech or text; else it is inferred."""
    fields = trace_fields(cell)
    for name in ("delays", "source_length"):
        if fields.get(name) is None:
            raise BadItem(f"has no {name}")
    delays = _times(fields, "delays")
    _require_rising(delays, "delays")
    source_length = read_time(fields["source_length"], "source_length")
    if delays and not source_length:
        raise BadItem("has a source_length of 0")
    if delays and delays[-1] > _OTHER_UNIT * source_length:
        raise BadItem(
            f"has delays up to {delays[-1]:.10g} but a source_length of {source_length:.10g}: "
            "both are in ms, or both in source words"
        )
    source = source_of(fields)
    source_type = source_type or fields.get("source_type")
    if source_type not in (None, "speech", "text"):
        raise BadItem(f"has the source_type {source_type!r}, which is neither speech nor text")
    if fields.get("latency_unit") in ("word", "char"):
        latency_unit = latency_unit or fields["latency_unit"]
    computation = fields.get("computation")
    prediction, reference = _text(fields, "prediction"), _text(fields, "reference")
    durations = _durations(fields, delays, prediction)
    unit, units, is_guess = (
        _units(prediction, reference, len(delays), latency_unit)
        if durations is None
        else ("chunk", (), False)
    )
    text_input = source_type == "text" if source_type else _is_text(source, source_length)
    if max((source_length, *delays[-1:])) > (_MOST_WORDS if text_input else _LONGEST):
        limit = "a million words" if text_input else "24 hours"
        raise BadItem(f"has a source_length or delays over the limit of {limit}")
    if sum(durations or ()) > _LONGEST:
        raise BadItem("has durations that add up to more than the limit of 24 hours")
    emitted = _times(fields, "emitted")
    if emitted and len(emitted) != len(delays):
        raise BadItem(f"has {len(delays):,} delays but {len(emitted):,} emitted times")
    return Trace(
        delays=delays,
        elapsed=_elapsed(fields, delays),
        durations=durations,
        source_length=source_length,
        unit=unit,
        units=units,
        prediction=prediction or "",
        reference=reference,
        source=source,
        text_input=text_input,
        unit_is_guess=is_guess,
        sentences=None if fields.get("segments") is None else parse_sentences(fields["segments"]),
        computation=None if computation is None else read_time(computation, "computation"),
        emitted=emitted,
        index=index_of(fields),
        source_digest=_text(fields, "source_digest"),
    )


def is_longer_than_a_sentence(trace: Trace) -> bool:
    """The scores of speech output hold at any length, and text has no long form."""
    is_speech_to_text = not (trace.text_input or trace.speech_output)
    return is_speech_to_text and trace.source_length > LONGEST_SENTENCE


def index_of(fields: Mapping[str, Any]) -> str | None:
    """pandas writes a whole number as 3.0 in a column that has a gap."""
    index = fields.get("index")
    if isinstance(index, float) and index.is_integer():
        return str(int(index))
    return str(index).strip() if isinstance(index, numbers.Integral | str) else None


def source_of(fields: Mapping[str, Any]) -> str | None:
    value: Any = fields.get("source")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and value:
        value = value[0]
    return str(os.fspath(value)) if isinstance(value, str | os.PathLike) else None


def two_runs(evidence: str, remedy: str = "") -> InputError:
    """Not a bad item, as skipping one would choose between the runs."""
    return InputError(
        f"{evidence}, as if two runs had written to one log. Give each run a log of its own, "
        f"and score them apart.{advice(remedy)}"
    )


def parse_sentences(segments: Any) -> tuple[Sentence, ...]:
    """In order of time, from dicts of ``offset`` and ``duration`` (seconds) and ``reference``."""
    if hasattr(segments, "tolist"):
        segments = segments.tolist()
    if not isinstance(segments, list | tuple) or not all(isinstance(s, Mapping) for s in segments):
        raise BadItem("has segments that are not a list of dicts")
    sentences = []
    for number, segment in enumerate(segments, 1):
        for name in ("offset", "duration", "reference"):
            if segment.get(name) is None:
                raise BadItem(f"has no {name} in segment {number}")
        offset, duration = (
            1000 * read_time(segment[name], f"the {name} of segment {number}")
            for name in ("offset", "duration")
        )
        if not duration:
            raise BadItem(f"has a duration of 0 in segment {number}")
        sentences.append(Sentence(offset, duration, (_text(segment, "reference") or "").strip()))
    if not any(sentence.reference for sentence in sentences):
        raise BadItem("has no reference text in its segments")
    return tuple(sorted(sentences, key=lambda sentence: sentence.offset))


def trace_fields(cell: Any) -> Mapping[str, Any]:
    if isinstance(cell, str):
        if not cell.lstrip().startswith("{"):
            raise BadItem(f"is the text {cell[:40]!r}, not a trace")
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too large").removesuffix(" at")
            raise BadItem(f"is cut off, or is not JSON ({cause})") from None
    if not isinstance(cell, Mapping):
        raise BadItem(f"is of type {type(cell).__name__}, not a trace (a dict with delays)")
    return cell


def count_units(text: str, unit: str) -> int:
    """As the official tools count: inner spaces are characters, and a no-break space joins."""
    if unit == "char":
        return len(text.strip())
    return len(re.findall(r"\S+", text.strip(), re.ASCII))


def without_end_mark(prediction: str) -> str:
    """Older SimulEval logs end each output with a mark, which has a delay but is not text."""
    return prediction.strip().removesuffix(END_MARK).rstrip()


def read_time(value: Any, name: str) -> float:
    if type(value) not in (float, int):
        if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
            value = value.item()
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise BadItem(f"has {repr(value)[:40]} in {name}, which is not a number")
    if not 0 <= value < _LATEST:
        fault = "negative" if -math.inf < value < 0 else "not a time within a recording"
        raise BadItem(f"has {str(value)[:40]} in {name}, which is {fault}")
    return float(value)


def _times(fields: Mapping[str, Any], name: str) -> Times:
    values: Any = fields.get(name)
    if values is None:
        return ()
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, str | bytes) or not isinstance(values, Sequence):
        raise BadItem(f"has {name} of type {type(values).__name__}, not a list of numbers")
    return tuple([read_time(value, name) for value in values])


def _require_rising(times: Times, name: str, slack: float = 0) -> None:
    for number, (before, after) in enumerate(pairwise(times), 2):
        if after < before - slack:
            raise BadItem(
                f"has {name} that decrease, from {before:.10g} to {after:.10g} at unit {number}"
            )


def _elapsed(fields: Mapping[str, Any], delays: Times) -> Times | None:
    elapsed = _times(fields, "elapsed")
    if not any(elapsed):
        return None
    if len(elapsed) != len(delays):
        raise BadItem(f"has {len(delays):,} delays but {len(elapsed):,} elapsed times")
    _require_rising(elapsed, "elapsed times", _ROUNDING)
    for number, (delay, time) in enumerate(zip(delays, elapsed, strict=True), 1):
        if time < delay - _ROUNDING:
            raise BadItem(
                f"has an elapsed time of {time:.10g} at unit {number}, before its delay of "
                f"{delay:.10g} (elapsed is the delay plus all computation so far)"
            )
    return elapsed


def _durations(fields: Mapping[str, Any], delays: Times, prediction: str | None) -> Times | None:
    durations = _times(fields, "durations")
    names_audio = (prediction or "").lower().endswith(AUDIO_SUFFIXES)
    if not durations and not delays:
        marked = fields.get("durations") is not None and not (prediction or "").strip()
        return () if names_audio or marked else None
    if not durations:
        # A sentence may end in a file's name; then its words account for the delays.
        words = len((prediction or "").split())
        if names_audio and (words == 1 or words != len(delays)):
            raise BadItem("has no durations, though its prediction is an audio file")
        return None
    if len(durations) != len(delays):
        raise BadItem(f"has {len(delays):,} delays but {len(durations):,} durations")
    return durations


def _text(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is not None and not isinstance(value, str):
        raise BadItem(f"has a {name} of type {type(value).__name__}, not text")
    return value


def _is_text(source: str | None, source_length: float) -> bool:
    # A length in ms is far above the count of letters in a recording's name or transcript.
    if not source or source.lower().endswith(AUDIO_SUFFIXES):
        return False
    return source_length <= len(source) + 1


def _units(
    prediction: str | None, reference: str | None, count: int, wanted: str | None
) -> tuple[str, tuple[str, ...], bool]:
    if prediction is None:
        fitting: dict[str, tuple[str, ...]] = {"word": (), "char": ()}
    else:
        readings = {unit: _readings(prediction, unit) for unit in _NOUNS}
        fitting = {
            unit: tuple(units)
            for unit, ways in readings.items()
            for units in reversed(ways)
            if len(units) == count
        }
        if not fitting or (wanted and wanted not in fitting):
            units = [wanted] if wanted else list(_NOUNS)
            sizes = " and ".join(counted(len(readings[unit][0]), _NOUNS[unit]) for unit in units)
            why = f"latency_unit is {wanted}" if wanted else "the count fits neither unit"
            raise BadItem(f"has {counted(count, 'delay')} for a prediction of {sizes}: {why}")
    if wanted or len(fitting) == 1:
        unit = wanted or next(iter(fitting))
        return unit, fitting[unit], False
    spaced = written_with_spaces(detect_language([reference or prediction or ""]))
    unit = "word" if spaced else "char"
    return unit, fitting[unit], True


def _readings(prediction: str, unit: str) -> list[list[str]]:
    """The ways in which logs cut a prediction into units, the usual one first."""
    if unit == "word":
        return [prediction.split()]
    text = without_end_mark(prediction)
    if text != prediction.strip():
        return [[*"".join(text.split()), END_MARK], list("".join(prediction.split()))]
    if not text:
        return [[]]
    return [list("".join(text.split())), list(text), list(prediction)]
