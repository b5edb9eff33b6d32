"""For each kind of input: its box on the page, and the column and the code that follow from it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CHARACTERS
from speechgauge.app.snippets import literal
from speechgauge.app.uploads import log_lines, only_uploads, visitors_clip
from speechgauge.core.errors import InputError
from speechgauge.core.scorer import Input, Scorer

_MEANINGS = {
    "predictions": "the system's output",
    "references": "what it should be",
    "sources": "what was translated",
    "text": "what the speech should say",
    "audio": "the speech to score",
    "reference_audio": "the speech to compare it with",
    "labels": "the intended emotion, such as happy or neutral",
    "traces": "a simulator's instances.log, with one JSON object a line",
}


@dataclass(frozen=True)
class Column:
    cells: list[Any]
    code: str


class Field(ABC):
    layout = ""

    def __init__(self, wanted: Input, layout: str = "") -> None:
        self.name, self._required = wanted.name, wanted.required
        meaning = ", ".join(filter(None, [_MEANINGS.get(wanted.name), layout or self.layout]))
        self._label = f"{wanted.name}: {meaning}{'' if wanted.required else ' (optional)'}"

    @abstractmethod
    def component(self) -> Any: ...

    @abstractmethod
    def read(self, value: Any) -> Column | None:
        """None for an optional input that was left empty."""


class Text(Field):
    lines = 2

    def component(self) -> Any:
        return gr.Textbox(label=self._label, lines=self.lines, max_lines=8)

    def read(self, value: Any) -> Column | None:
        text = "" if value is None else str(value)
        if len(text) > CHARACTERS:
            raise InputError(
                f"{self.name} has {len(text):,} characters, over this demo's {CHARACTERS:,}."
            )
        if not text.strip() and not self._required:
            return None
        cells = self.cells(text)
        return Column(cells, literal(cells))

    def cells(self, text: str) -> list[Any]:
        return [text]


class Label(Text):
    lines = 1


class Alternatives(Text):
    layout = "with any alternatives on lines of their own"

    def cells(self, text: str) -> list[Any]:
        lines = [line for line in text.split("\n") if line.strip()]
        return [lines if len(lines) > 1 else "".join(lines)]


class Lines(Text):
    def cells(self, text: str) -> list[Any]:
        return [*text.rstrip("\n").split("\n")]


class Ids(Text):
    layout = "as ids parted by commas, with one query a line"

    def cells(self, text: str) -> list[Any]:
        return [re.findall(r"[^\s,，、]+", line) for line in text.rstrip("\n").split("\n")]


class Upload(Field):
    def read(self, value: Any) -> Column | None:
        if value:
            return self.column(Path(value))
        if self._required:
            raise InputError(f"Give {_MEANINGS.get(self.name, 'a file')} under {self.name}.")
        return None

    @abstractmethod
    def column(self, path: Path) -> Column: ...


class Speech(Upload):
    def component(self) -> Any:
        # As a file, so that the library decodes it just as the code that is shown would.
        sources = ["upload", "microphone"]
        return only_uploads(
            gr.Audio(label=self._label, sources=sources, type="filepath", buttons=["download"])
        )

    def column(self, path: Path) -> Column:
        return Column([visitors_clip(path, path.name)], literal([path.name]))


class Log(Upload):
    def component(self) -> Any:
        return only_uploads(gr.File(label=self._label, height=170))

    def column(self, path: Path) -> Column:
        file = f'open({literal(path.name)}, encoding="utf-8-sig")'
        return Column(log_lines(path), f"[line for line in {file} if line.strip()]")


_FIELDS: dict[str, type[Field]] = {
    "text": Text,
    "texts": Alternatives,
    "label": Label,
    "ranked ids": Ids,
    "ids": Ids,
    "audio": Speech,
    "trace": Log,
}


class Form:
    """A scorer's fields. In a form of text alone, several lines of output are several items."""

    def __init__(self, scorer: type[Scorer]) -> None:
        self._inputs = scorer.inputs
        kinds = {wanted.kind.name for wanted in scorer.inputs}
        self._has_log, self._is_text = "trace" in kinds, kinds <= {"text", "texts"}
        self.fields = [self._field(wanted) for wanted in scorer.inputs]

    def _field(self, wanted: Input) -> Field:
        field = _FIELDS[wanted.kind.name]
        if self._has_log and issubclass(field, Text):
            return Lines(wanted, "one line for each trace")
        if self._is_text and field is Alternatives:
            return field(wanted, "one item a line, or a single item's alternatives")
        return field(wanted, "one item a line" if self._is_text else "")

    def read(self, values: Sequence[Any]) -> dict[str, Column]:
        """The columns, less the optional ones that were left empty."""
        given = {field.name: value for field, value in zip(self.fields, values, strict=True)}
        by_line = self._is_text and "\n" in str(given["predictions"]).rstrip("\n")
        columns = {
            field.name: column
            for field in (map(Lines, self._inputs) if by_line else self.fields)
            if (column := field.read(given[field.name])) is not None
        }
        if all(column.cells == [""] for column in columns.values()):
            raise InputError("There is nothing to score yet. Fill in the form, or pick an example.")
        return columns
