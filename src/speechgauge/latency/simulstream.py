"""simulstream's log: a line for each step of a system that may take back what it wrote."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from speechgauge.core.errors import BadItem, InputError
from speechgauge.latency.trace import read_time, two_runs
from speechgauge.text.languages import detect_language, language_code, written_with_spaces

_WORD_START = "▁"


class _Step(NamedTuple):
    """In ms: the source consumed, the step's own computation, and all computation so far."""

    delay: float
    computation: float
    computed: float


def is_simulstream(lines: Sequence[str]) -> bool:
    for line in lines:
        if '"delays"' in line:
            return False
        if '"wav_name"' in line or '"generated_tokens"' in line:
            return True
    return False


def simulstream_traces(
    lines: Mapping[int, str], log: object, unit: str | None, lang: str | None
) -> dict[int, Any]:
    """Each recording's trace, or its ``problem``, by the number of the line that names it."""
    recordings: dict[int, tuple[str, list[Any]]] = {}
    clients: dict[Any, int] = {}
    for number, line in lines.items():
        try:
            record = {**json.loads(line)}
            if "metadata" in record:
                clients[record["id"]] = number
                recordings[number] = (str(record["metadata"]["wav_name"]), [])
            elif "id" in record or "delays" in record or "generated_tokens" in record:
                recordings[clients[record["id"]]][1].append(record)
        except (ValueError, RecursionError, KeyError, TypeError):
            raise InputError(
                f"{log}, line {number} is cut off, or is no step of a recording that the log names."
            ) from None
    traces: dict[int, Any] = {}
    firsts: dict[str, int] = {}
    for number, (name, steps) in recordings.items():
        if firsts.setdefault(name, number) != number:
            raise two_runs(f"Lines {firsts[name]} and {number} of {log} both begin {name[:200]}")
        try:
            traces[number] = {"source": name, **_trace(steps, unit, lang)}
        except BadItem as problem:
            traces[number] = {"source": name, "problem": problem}
    return traces


def _trace(
    records: Sequence[Mapping[str, Any]], unit: str | None, lang: str | None
) -> dict[str, Any]:
    if not records:
        raise BadItem("names a recording that has no steps")
    times = [
        [1000 * read_time(record.get(name), name) for record in records]
        for name in ("total_audio_processed", "computation_time")
    ]
    steps = list(map(_Step, *times, accumulate(times[1])))
    for before, after in pairwise(steps):
        if after.delay < before.delay:
            raise BadItem(
                f"has a step at {after.delay / 1000:g} s after one at {before.delay / 1000:g} s"
            )
    written = [token for record in records for token in _tokens(record, "generated_tokens")]
    if any("Ġ" in token or token.endswith("@@") for token in written):
        raise BadItem("has tokens marked with Ġ or @@, which only their own tokenizer can join")
    code = language_code(lang) if lang else detect_language(written)
    unit = unit or ("word" if written_with_spaces(code) else "char")
    are_words = unit == "word" and not any(_WORD_START in token for token in written)
    tokens: list[str] = []
    stamps: list[_Step] = []
    for record, step in zip(records, steps, strict=True):
        if deleted := _tokens(record, "deleted_tokens"):
            if tokens[-len(deleted) :] != deleted:
                raise BadItem(f"deletes at {step.delay / 1000:g} s what it had not written last")
            del tokens[-len(deleted) :], stamps[-len(deleted) :]
            # A word that loses its end is only now what it finally is.
            if (
                unit == "word"
                and stamps
                and not (are_words or deleted[0].startswith((_WORD_START, " ")))
            ):
                stamps[-1] = step
        generated = _tokens(record, "generated_tokens")
        tokens += generated
        stamps += [step] * len(generated)
    gap = " " if are_words else ""
    pieces = [gap + token.replace(_WORD_START, " ") for token in tokens]
    text = "".join(pieces)
    by_character = [stamp for piece, stamp in zip(pieces, stamps, strict=True) for _ in piece]
    final = [
        by_character[found.end() - 1]
        for found in re.finditer(r"\S+" if unit == "word" else r"\S", text)
    ]
    return {
        "prediction": " ".join(text.split()),
        "latency_unit": unit,
        "source_type": "speech",
        "source_length": steps[-1].delay,
        "delays": [step.delay for step in final],
        "elapsed": [step.delay + step.computed for step in final],
        "emitted": [step.delay + step.computation for step in final],
        "computation": steps[-1].computed,
    }


def _tokens(record: Mapping[str, Any], name: str) -> list[str]:
    tokens = record.get(name)
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise BadItem(f"has a step whose {name} is not a list of texts")
    return tokens
