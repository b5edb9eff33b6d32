"""From what an agent wrote to the fields of a trace, and to a wav file."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.files import write_atomically
from speechgauge.latency.formulas import playback
from speechgauge.streaming.agents import DEFAULT_RATE
from speechgauge.text.languages import detect_language, written_with_spaces


class Speech(NamedTuple):
    samples: Samples
    rate: int


class Write(NamedTuple):
    """Times are in ms."""

    content: Any
    delay: float
    elapsed: float


def unit_of(writes: Sequence[Write], reference: str | None) -> str:
    """Characters for output in a script that is written without spaces."""
    text = " ".join(write.content for write in writes)
    # Mixed output follows its reference: "iPhone Pro Max 很好" is Chinese, "To 北京大学" is not.
    if reference and _lacks_spaces(reference):
        text = "".join(character for character in text if not character.isascii())
    elif reference and re.search("[A-Za-z]", text):
        return "word"
    return "char" if _lacks_spaces(text) else "word"


def text_fields(writes: Sequence[Write], unit: str) -> dict[str, Any]:
    """As in SimulEval, a prediction counted in characters has no spaces."""
    units: list[str] = []
    delays: list[float] = []
    elapsed: list[float] = []
    for write in writes:
        words = write.content.split()
        written = words if unit == "word" else list("".join(words))
        units += written
        delays += [write.delay] * len(written)
        elapsed += [write.elapsed] * len(written)
    return {
        "prediction": (" " if unit == "word" else "").join(units),
        "prediction_length": len(units),
        "latency_unit": unit,
        "delays": delays,
        "elapsed": elapsed,
    }


def recountable_fields(writes: Sequence[Write], unit: str) -> dict[str, Any]:
    """For a unit that was guessed: characters keep their spaces aside, to become words again."""
    spaced = " ".join(word for write in writes for word in write.content.split())
    return text_fields(writes, unit) | ({"spaced_prediction": spaced} if unit == "char" else {})


def in_one_unit(traces: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each output's script set its unit. The "OK" among Chinese outputs takes that of the most."""
    units = Counter(trace.get("latency_unit") for trace in traces if trace["delays"])
    if len(units) < 2:
        return list(traces)
    usual = "char" if units["char"] >= units["word"] else "word"
    return [t if t["latency_unit"] == usual else _recounted(t, usual) for t in traces]


def _recounted(trace: dict[str, Any], unit: str) -> dict[str, Any]:
    kept = {name: value for name, value in trace.items() if name != "spaced_prediction"}
    words = trace.get("spaced_prediction", trace["prediction"]).split()
    ends = accumulate(len(word) if unit == "word" else 1 for word in words)
    writes = [
        Write(word, trace["delays"][end - 1], trace["elapsed"][end - 1])
        for word, end in zip(words, ends, strict=True)
    ]
    return kept | recountable_fields(writes, unit)


def speech_fields(
    writes: Sequence[Write], wav: Path, source_length: float, keep_gaps: bool
) -> dict[str, Any]:
    """Also writes ``wav``. With its gaps, it is what a listener hears from the first chunk on."""
    import soundfile

    delays = [write.delay for write in writes]
    durations = [1000 * len(write.content.samples) / write.content.rate for write in writes]
    spans = playback(delays, durations)
    rate = writes[0].content.rate if writes else DEFAULT_RATE
    pieces, length = [np.zeros(0, np.float32)], 0
    for write, span in zip(writes, spans, strict=True):
        start = round((span.start - delays[0]) * rate / 1000)
        silence = max(0, start - length) if keep_gaps else 0
        pieces += [np.zeros(silence, np.float32), _at_rate(write.content, rate)]
        length += silence + len(pieces[-1])
    encoded = io.BytesIO()
    soundfile.write(encoded, np.concatenate(pieces).clip(-1, 1), rate, "PCM_16", format="WAV")
    write_atomically(wav, encoded.getvalue())
    return {
        "prediction": str(wav),
        "prediction_length": length / rate,
        "prediction_offset": delays[0] if delays else source_length,
        "delays": delays,
        "elapsed": [write.elapsed for write in writes],
        "durations": durations,
        "intervals": [[span.start, size] for span, size in zip(spans, durations, strict=True)],
    }


def _at_rate(speech: Speech, rate: int) -> Samples:
    if speech.rate == rate:
        return speech.samples
    import soxr

    return soxr.resample(speech.samples, speech.rate, rate)


def _lacks_spaces(text: str) -> bool:
    return not written_with_spaces(detect_language([text]))
