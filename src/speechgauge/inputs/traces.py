"""Input from a log of traces, SimulEval's or simulstream's: latency, with the output's quality."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from speechgauge.core.corpus import TEXT_COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, counted, some, warn
from speechgauge.core.options import Options
from speechgauge.inputs.assembling import read_files
from speechgauge.inputs.columns.cells import cleaned
from speechgauge.inputs.formats.segmentation import Segmentation
from speechgauge.inputs.paths import stem
from speechgauge.inputs.sources import Reading, Sources
from speechgauge.inputs.text_files import as_path, decode, read_bytes, split_lines
from speechgauge.inputs.upload import current_upload, note_rows, require_room
from speechgauge.latency.simulstream import is_simulstream, simulstream_traces
from speechgauge.latency.trace import (
    Trace,
    index_of,
    parse_sentences,
    parse_trace,
    source_of,
    trace_fields,
    two_runs,
    without_end_mark,
)
from speechgauge.text.languages import UNKNOWN, detect_language

# What a listener hears of an empty output. Its transcript is empty, and counts against ASR-BLEU.
_SILENCE = (16_000, np.zeros(1600, dtype=np.float32))


@dataclass(frozen=True)
class Line:
    """``trace`` is the BadItem that names the line, if it cannot be scored.

    A line that the log should have, and lacks, has no ``number``.
    """

    log: Path
    number: int | None
    fields: Mapping[str, Any]
    trace: Trace | BadItem

    @property
    def index(self) -> str | None:
        return index_of(self.fields)

    @property
    def place(self) -> str:
        return f"line {self.number}" if self.number else str(source_of(self.fields))

    def problem(self, cause: object) -> BadItem:
        return BadItem(f"at line {self.number} of {self.log} {cause}")

    def spoiled(self, cause: object) -> "Line":
        return replace(self, trace=self.problem(cause))


def read_traces(sources: Sources, options: Options) -> Reading:
    if not sources.traces:
        raise InputError("Give the log of traces with --traces.")
    lines = _read_log(sources.traces, sources.encoding, options)
    if segmentation := sources.segmentation or options.get("segmentation"):
        lines = _with_segments(lines, _segmentation(segmentation, sources, options))
        sources = replace(
            sources, given=[pair for pair in sources.given if pair[0] != "references"]
        )
    traces = [line.trace for line in lines if isinstance(line.trace, Trace)]
    columns = {"traces": [_cell(line, "traces") for line in lines]}
    if not any(trace.sentences for trace in traces):
        output = "audio" if any(trace.speech_output for trace in traces) else "predictions"
        columns[output] = [_cell(line, output) for line in lines]
        if any((trace.reference or "").strip() for trace in traces):
            columns["references"] = [_cell(line, "references") for line in lines]
    columns |= {n: cleaned(columns[n], sources.traces) for n in TEXT_COLUMNS if n in columns}
    columns.update(_other_columns(sources, options, lines))
    quality = [] if sources.metrics else _quality(columns, options)
    counted_as = None if any(line.index for line in lines) else "trace"
    corpus = Corpus(columns, _line_ids(lines), counted_as)
    note_rows(corpus.ids, [line.number for line in lines])
    return Reading(corpus, ["simul_latency", *quality])


def _read_log(name: str, encoding: str | None, options: Options) -> list[Line]:
    """``name`` is a log, or the folder that holds ``instances.log``."""
    log = as_path(name)
    if os.path.isdir(log):  # noqa: PTH112
        log /= "instances.log"
    texts = _texts(log, encoding)
    entries: Mapping[int, Any] = {n: text for n, text in enumerate(texts, 1) if text.strip()}
    if is_simulstream(texts):
        entries = simulstream_traces(entries, log, options.get("latency_unit"), options.get("lang"))
    lines = [_line(log, number, entry, options) for number, entry in entries.items()]
    if not lines:
        raise InputError(f"{log} has no traces.")
    if not any(line.fields for line in lines):
        raise InputError(f"What stands {lines[0].trace}. A log has one JSON object on each line.")
    firsts: dict[str | None, Line] = {}
    for line in lines:
        if line.index and (first := firsts.setdefault(line.index, line)) is not line:
            raise two_runs(
                f"Lines {first.number} and {line.number} of {log} both have the index {line.index}"
            )
    require_room(simulated := _simulated(log), log)
    lacking = [str(index) for index in range(simulated) if str(index) not in firsts]
    unfinished = BadItem(f"is not in {log}: run simulate again to finish it")
    return lines + [Line(log, None, {"index": index}, unfinished) for index in lacking]


def _simulated(log: Path) -> int:
    """How many utterances our simulator set out to log there; 0 for any other log."""
    try:
        record = json.loads(read_bytes(log.with_name("simulation.json")))
        return int(record["utterances"]) if log.name == "instances.log" else 0
    except (OSError, ValueError, TypeError, KeyError):
        return 0


def _line_ids(lines: Sequence[Line]) -> list[str]:
    """The log's own indexes, by which two systems' runs are joined; else positions."""
    if not any(line.index for line in lines):
        return [str(position) for position in range(len(lines))]
    return [line.index or line.place for line in lines]


def _texts(log: Path, encoding: str | None) -> list[str]:
    content = read_bytes(log)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        # A kill can cut the last line within a character, which must not cost the other lines.
        if error.reason == "unexpected end of data":
            content = content[: error.start]
    lines = split_lines(decode(content, log, encoding).replace("\r\n", "\n").replace("\r", "\n"))
    return [line.lstrip("\ufeff") for line in lines]


def _line(log: Path, number: int, entry: Any, options: Options) -> Line:
    fields: Mapping[str, Any] = {}
    try:
        fields = trace_fields(entry)
        if isinstance(fields.get("problem"), BadItem):
            raise fields["problem"]
        trace = parse_trace(fields, options.get("latency_unit"), options.get("source_type"))
    except BadItem as problem:
        return Line(log, number, fields, problem).spoiled(problem)
    if trace.speech_output and trace.prediction:
        trace = replace(trace, prediction=_find_speech(trace.prediction, log.parent))
        fields = {**fields, "prediction": trace.prediction}
    return Line(log, number, fields, trace)


def _find_speech(written: str, folder: Path) -> str:
    """Beside the log first: once its folder is copied, the old path may hold another run's."""
    if upload := current_upload():
        return upload.find(written, folder)
    path = PureWindowsPath(written)
    beside = [folder.joinpath(*path.parts)] if not path.anchor else []
    beside.append(folder / path.parent.name / path.name)
    places = [*map(str, beside), written, str(folder / path.name)]
    return next(filter(os.path.isfile, places), written)


def _segmentation(segments: Any, sources: Sources, options: Options) -> Segmentation:
    files = sources.of("references")
    if len(files) > 1:
        raise InputError("With a segmentation, give --references once: one line for each segment.")
    if files:
        texts = _segment_references(files[0], sources, options)
        segmentation = Segmentation(segments, texts, str(files[0]), sources.encoding)
    else:
        given = options.get("segment_references")
        segmentation = Segmentation(segments, given, encoding=sources.encoding)
    if all(segment["reference"] is None for segment in segmentation.segments):
        raise InputError("With a segmentation, give --references: one line for each segment.")
    return segmentation


def _segment_references(file: Any, sources: Sources, options: Options) -> list[str]:
    """Read as any references are, so that ids and headers are not taken for words."""
    alone = replace(sources, manifest=None, given=[("references", file)], segmentation=None)
    corpus = read_files(alone, options)[""].corpus
    if _has_ids(corpus) and not sources.in_order:
        raise InputError(
            f"{file} has ids ({some(corpus.ids, 3)}), and segments have none to pair with them. "
            "If it is in the order of the segmentation, give --in-order."
        )
    for item, cell in zip(corpus.ids, corpus.columns["references"], strict=True):
        if not isinstance(cell, str):
            cause = cell if isinstance(cell, BadItem) else "is not one text"
            raise InputError(f"In {file}, the reference of {corpus.label(item)} {cause}.")
    return list(corpus.columns["references"])


def _has_ids(corpus: Corpus) -> bool:
    return corpus.ids != [str(position) for position in range(len(corpus))]


def _with_segments(lines: Sequence[Line], segmentation: Segmentation) -> list[Line]:
    """Each recording that the log lacks is added as a bad item."""
    done = []
    taken: dict[str, Line] = {}
    for line in lines:
        try:
            if line.number and line.fields:
                wav = segmentation.recording(source_of(line.fields))
                if taken.setdefault(wav, line) is not line:
                    both = f"Lines {taken[wav].number} and {line.number} of {line.log} are both"
                    raise two_runs(f"{both} of {wav}")
                if isinstance(line.trace, Trace):
                    segments = segmentation.recordings[wav]
                    trace = replace(line.trace, sentences=parse_sentences(segments))
                    line = replace(line, fields={**line.fields, "segments": segments}, trace=trace)
        except BadItem as problem:
            line = line.spoiled(problem) if isinstance(line.trace, Trace) else line
        # What a simulation has yet to log is among the recordings below.
        if line.number:
            done.append(line)
    log = lines[0].log
    return done + [
        Line(log, None, {"source": wav}, BadItem(f"of {wav} is not in {log}"))
        for wav in segmentation.recordings
        if wav not in taken
    ]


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
    sources: Sources, options: Options, lines: Sequence[Line]
) -> dict[str, list[Any]]:
    """From the other flags and a manifest, in the log's order. They replace the log's own."""
    if sources.manifest is None and not sources.given:
        return {}
    readings = read_files(replace(sources, segmentation=None), options)
    if "" not in readings:
        raise InputError("A log of traces is of one system. Pick its rows with --system.")
    others = readings[""].corpus
    if len(others) != len(lines):
        raise InputError(
            f"{lines[0].log} has {counted(len(lines), 'trace')}, but the other input "
            f"({', '.join(others.columns)}) has {counted(len(others), 'item')}. For traces of "
            "whole recordings, give --segmentation."
        )
    taken = others.take(range(len(lines)) if sources.in_order else _partners(lines, others))
    return {name: list(cells) for name, cells in taken.columns.items() if name != "traces"}


def _partners(lines: Sequence[Line], others: Corpus) -> Sequence[int]:
    """Each line's position in ``others``: by its index, its id or its recording's name."""
    good = {at: line.trace for at, line in enumerate(lines) if isinstance(line.trace, Trace)}
    stems = [*map(stem, others.ids)]
    ways = {"index": ({at: lines[at].index or "" for at in good}, others.ids)}
    # A line's number in a file is no name, even where a recording is called 0.wav.
    if not others.counted_as:
        ways["id"] = {at: str(lines[at].fields.get("id")) for at in good}, others.ids
        ways["recording"] = {at: stem(trace.source or "") for at, trace in good.items()}, stems
        spoken = {at: stem(trace.prediction) for at, trace in good.items() if trace.speech_output}
        ways["output"] = spoken, others.ids
    pairings = {}
    for way, (names, ids) in ways.items():
        places = {name: position for position, name in enumerate(ids)}
        found = {at: places[name] for at, name in names.items() if name in places}
        if len(places) == len(ids) and len(set(found.values())) == len(good):
            rest = iter(sorted(set(places.values()) - set(found.values())))
            every = range(len(lines))
            pairings[way] = tuple(found[at] if at in found else next(rest) for at in every)
    log, other = lines[0].log, f"the other input ({', '.join(others.columns)})"
    if len(set(pairings.values())) == 1:
        return next(iter(pairings.values()))
    if pairings:
        doubt = (
            f"The ids of {other} pair with {log} in different ways: by {' and by '.join(pairings)}."
            " To pair by recording, write each id with its suffix, as in 0.wav."
        )
    elif _has_ids(others):
        doubt = f"The ids of {other}, {some(others.ids, 3)}, are not those of {log}."
    elif not _is_in_order(lines):
        doubt = f"{log} is not in the order of its indexes, and {other} has no ids to pair by."
    else:
        return range(len(lines))
    raise InputError(f"{doubt} To pair them line by line as they stand, give --in-order.")


def _is_in_order(lines: Sequence[Line]) -> bool:
    """Whether the log is whole, and any numbers that it gives its lines rise."""
    numbers = [int(line.index) for line in lines if line.index and line.index.isdecimal()]
    return all(line.number for line in lines) and numbers == sorted(numbers)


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
