"""Reading a log of traces, such as SimulEval's ``instances.log``."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from speechgauge.core.errors import BadItem, InputError, warn
from speechgauge.core.options.spec import Options
from speechgauge.io.charsets import decode
from speechgauge.io.text_files import as_path, read_bytes, split_lines
from speechgauge.streaming.trace import Trace, parse_trace, trace_fields


@dataclass(frozen=True)
class Line:
    """``trace`` is the BadItem that names the line, if it cannot be scored."""

    log: Path
    number: int
    fields: Mapping[str, Any]
    trace: Trace | BadItem

    @property
    def index(self) -> str | None:
        index = self.fields.get("index")
        return str(index) if isinstance(index, int | str) else None

    def problem(self, cause: object) -> BadItem:
        return BadItem(f"at line {self.number} of {self.log} {cause}")

    def spoiled(self, cause: object) -> "Line":
        return replace(self, trace=self.problem(cause))


def read_log(name: str, options: Options) -> list[Line]:
    """``name`` is a log, or the folder that holds ``instances.log``."""
    log = as_path(name)
    if os.path.isdir(log):  # noqa: PTH112
        log /= "instances.log"
    texts = _texts(log, options.get("lang"))
    lines = [_line(log, n, text, options) for n, text in enumerate(texts, 1) if text.strip()]
    if not lines:
        raise InputError(f"{log} has no traces.")
    if not any(line.fields for line in lines):
        raise InputError(f"What stands {lines[0].trace}. A log has one JSON object on each line.")
    return lines


def line_ids(lines: Sequence[Line]) -> list[str]:
    """The log's own indexes, by which two systems' runs are joined; else positions."""
    ids = [line.index or f"line {line.number}" for line in lines]
    if not any(line.index for line in lines):
        return [str(position) for position in range(len(lines))]
    first: dict[str, Line] = {}
    for name, line in zip(ids, lines, strict=True):
        if first.setdefault(name, line) is not line:
            warn(
                f"Lines {first[name].number} and {line.number} of {line.log} both have the index "
                f"{name}. Every line is scored, and is named by its number."
            )
            return [f"line {line.number}" for line in lines]
    return ids


def _texts(log: Path, lang: str | None) -> list[str]:
    content = read_bytes(log)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        # A kill can cut the last line within a character, which must not cost the other lines.
        if error.reason == "unexpected end of data":
            content = content[: error.start]
    lines = split_lines(decode(content, log, lang).replace("\r\n", "\n").replace("\r", "\n"))
    return [line.lstrip("\ufeff") for line in lines]


def _line(log: Path, number: int, text: str, options: Options) -> Line:
    fields: Mapping[str, Any] = {}
    try:
        fields = trace_fields(text)
        trace = parse_trace(fields, options.get("latency_unit"), options.get("source_type"))
    except BadItem as problem:
        return Line(log, number, fields, problem).spoiled(problem)
    if trace.speech_output and trace.prediction:
        trace = replace(trace, prediction=_find_speech(trace.prediction, log.parent))
        fields = {**fields, "prediction": trace.prediction}
    return Line(log, number, fields, trace)


def _find_speech(written: str, folder: Path) -> str:
    """Beside the log first: once its folder is copied, the old path may hold another run's."""
    path = PureWindowsPath(written)
    beside = [folder.joinpath(*path.parts)] if not path.anchor else []
    beside.append(folder / path.parent.name / path.name)
    places = [*map(str, beside), written, str(folder / path.name)]
    return next(filter(os.path.isfile, places), written)
