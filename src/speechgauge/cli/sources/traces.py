"""Input from a log of traces: latency, with the quality of the logged text or speech."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from speechgauge.cli.sources import files
from speechgauge.cli.sources.request import Request
from speechgauge.cli.sources.trace_log import Line, line_ids, read_log
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, counted, some, warn
from speechgauge.core.options.spec import Options
from speechgauge.io.paths import stem
from speechgauge.io.segmentation import Segmentation
from speechgauge.streaming.trace import Trace, parse_sentences, without_end_mark
from speechgauge.text.languages import UNKNOWN, detect_language

# What a listener hears of an empty output. Its transcript is empty, and counts against ASR-BLEU.
_SILENCE = (16_000, np.zeros(1600, dtype=np.float32))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--traces", metavar="F", help="a log such as SimulEval's instances.log")
    parser.add_argument(
        "--segmentation",
        metavar="F",
        help="for traces of whole recordings: a YAML list of each sentence's wav, offset and "
        "duration; --references then has one line for each",
    )


def applies(arguments: argparse.Namespace) -> bool:
    return arguments.traces is not None or arguments.segmentation is not None


def read(arguments: argparse.Namespace, options: Options) -> Request:
    if not arguments.traces:
        raise InputError("Give the log of traces with --traces.")
    lines = read_log(arguments.traces, options)
    if segmentation := arguments.segmentation or options.get("segmentation"):
        lines = _with_segments(lines, _segmentation(segmentation, arguments, options))
        arguments = argparse.Namespace(**{**vars(arguments), "references": None})
    traces = [line.trace for line in lines if isinstance(line.trace, Trace)]
    columns = {"traces": [_cell(line, "traces") for line in lines]}
    if not any(trace.sentences for trace in traces):
        output = "audio" if any(trace.speech_output for trace in traces) else "predictions"
        columns[output] = [_cell(line, output) for line in lines]
        if any((trace.reference or "").strip() for trace in traces):
            columns["references"] = [_cell(line, "references") for line in lines]
    columns.update(_other_columns(arguments, options, lines))
    quality = [] if getattr(arguments, "metrics", None) else _quality(columns, options)
    return Request(Corpus(columns, line_ids(lines)), ["simul_latency", *quality])


def _segmentation(segments: Any, arguments: argparse.Namespace, options: Options) -> Segmentation:
    references = arguments.references or [options.get("segment_references")]
    if len(references) > 1:
        raise InputError("With a segmentation, give --references once: one line for each segment.")
    segmentation = Segmentation(segments, references[0], options.get("lang"))
    if all(s["reference"] is None for own in segmentation.recordings.values() for s in own):
        raise InputError("With a segmentation, give --references: one line for each segment.")
    return segmentation


def _with_segments(lines: Sequence[Line], segmentation: Segmentation) -> list[Line]:
    done = []
    taken: dict[str, int] = {}
    for line in lines:
        try:
            if isinstance(line.trace, Trace):
                wav = segmentation.recording(line.trace.source)
                if taken.setdefault(wav, line.number) != line.number:
                    raise BadItem(f"is a second trace of {wav}, after line {taken[wav]}")
                segments = segmentation.recordings[wav]
                trace = replace(line.trace, sentences=parse_sentences(segments))
                line = replace(line, fields={**line.fields, "segments": segments}, trace=trace)
        except BadItem as problem:
            line = line.spoiled(problem)
        done.append(line)
    if missing := [wav for wav in segmentation.recordings if wav not in taken]:
        warn(f"These recordings have no usable trace, and are not scored: {some(missing)}.")
    return done


def _cell(line: Line, column: str) -> Any:
    trace = line.trace
    if isinstance(trace, BadItem):
        return trace
    if column == "traces":
        return line.fields
    if column == "references":
        return line.problem("is missing") if trace.reference is None else trace.reference
    if not trace.delays:
        return _SILENCE if column == "audio" else ""
    if not trace.prediction:
        return line.problem("is missing")
    if column == "predictions":
        return without_end_mark(trace.prediction)
    if not os.path.isfile(trace.prediction):  # noqa: PTH113
        return line.problem(f"is {trace.prediction[:200]}, which is not there or beside the log")
    return trace.prediction


def _other_columns(
    arguments: argparse.Namespace, options: Options, lines: Sequence[Line]
) -> dict[str, list[Any]]:
    """From the other flags and a manifest, in the log's order. They replace the log's own."""
    flags = [name for name in ("manifest", *COLUMNS) if name != "traces"]
    if all(getattr(arguments, name) is None for name in flags):
        return {}
    others = files.read(arguments, options).corpus
    if len(others) != len(lines):
        raise InputError(
            f"{lines[0].log} has {counted(len(lines), 'trace')}, but the other input "
            f"({', '.join(others.columns)}) has {counted(len(others), 'item')}. For traces of "
            "whole recordings, give --segmentation."
        )
    taken = others.take(_partners(lines, others.ids))
    return {name: list(cells) for name, cells in taken.columns.items() if name != "traces"}


def _partners(lines: Sequence[Line], ids: Sequence[str]) -> list[int]:
    """By index or by a recording's name if those are the other input's ids; else in order."""
    places = {name: position for position, name in enumerate(ids)}
    good = {at: line.trace for at, line in enumerate(lines) if isinstance(line.trace, Trace)}
    for names in (
        {at: lines[at].index for at in good},
        {at: stem(trace.source or "") for at, trace in good.items()},
        {at: stem(trace.prediction) for at, trace in good.items() if trace.speech_output},
    ):
        found = {at: places[name] for at, name in names.items() if name in places}
        if len(set(found.values())) == len(good):
            rest = iter(sorted(set(places.values()) - set(found.values())))
            return [found[at] if at in found else next(rest) for at in range(len(lines))]
    if list(ids) != [str(position) for position in range(len(ids))]:
        warn(f"The ids {some(ids, 3)} are not in {lines[0].log}, so items were paired in order.")
    return list(range(len(lines)))


def _quality(columns: dict[str, list[Any]], options: Options) -> list[str]:
    """The quality metrics that the columns allow. Latency is never held back for their sake."""
    output = "audio" if "audio" in columns else "predictions"
    if output not in columns:
        return []
    written = [cell for cell in columns[output] if cell is not _SILENCE and cell != ""]
    if "references" not in columns:
        lack = "the log has no references. Give them with --references"
    elif written and all(isinstance(cell, BadItem) for cell in written):
        lack = f"the {output} {written[0]}"
    elif output == "audio" and not options.get("lang") and _script_is_shared(columns["references"]):
        lack = "ASR-BLEU needs the language spoken. Name it with --lang"
    else:
        return ["asr_bleu"] if output == "audio" else ["cjk_bleu", "cjk_chrf"]
    warn(f"Quality is not scored: {lack}.")
    return []


def _script_is_shared(references: Sequence[Any]) -> bool:
    return detect_language(str(cell) for cell in references) == UNKNOWN
