"""A box for each kind of input, and how its content becomes a column."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CHARACTERS
from speechgauge.app.logs import ANOTHER_LOG, lines_code, read_log
from speechgauge.app.snippets import literal
from speechgauge.app.uploads import only_uploads, visitors_clip
from speechgauge.core.errors import BadItem, InputError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input
from speechgauge.text.cells import read_keywords
from speechgauge.text.speaker_tags import begins_with_tag

_MEANINGS = {
    "predictions": "the system's output",
    "references": "what it should be",
    "sources": "what was translated",
    "text": "what the speech should say",
    "audio": "the speech to score",
    "reference_audio": "the speech to compare it with",
    "true_audio": "the real recording of the same words",
    "prompt_text": "for one prompt that holds all the voices, its words with their tags",
    "labels": "the intended emotion, such as happy or neutral",
    "keywords": "names or terms to score apart",
    "traces": "a log of SimulEval or simulstream",
}
_TURN = re.compile(r"(\S+)\s+(\d{1,9}(?:\.\d+)?)\s+(\d{1,9}(?:\.\d+)?)(?:\s+(.*))?")


@dataclass(frozen=True)
class Column:
    """``code`` gives the cells in Python. It calls an uploaded ``file`` by its name."""

    cells: list[Any]
    code: str
    file: Path | None = None


class Field(ABC):
    layout = ""
    # What to do if its content cannot be scored.
    remedy = "Change that text, then press Score again."

    def __init__(self, wanted: Input, layout: str = "") -> None:
        self.name, self.required = wanted.name, wanted.required
        meaning = ", ".join(filter(None, [_MEANINGS.get(wanted.name), layout or self.layout]))
        self._label = f"{wanted.name}: {meaning}{'' if wanted.required else ' (optional)'}"

    @abstractmethod
    def component(self) -> Any: ...

    @abstractmethod
    def read(self, value: Any, options: Options) -> Column | None:
        """None for an optional input that was left empty."""


class Text(Field):
    lines = 2

    def component(self) -> Any:
        return gr.Textbox(label=self._label, lines=self.lines, max_lines=8)

    def read(self, value: Any, options: Options) -> Column | None:
        text = "" if value is None else str(value)
        if len(text) > CHARACTERS:
            raise InputError(
                f"{self.name} has {len(text):,} characters, over this demo's {CHARACTERS:,}. "
                "Shorten it."
            )
        if not text.strip():
            if self.required:
                meaning = _MEANINGS.get(self.name, "some text")
                raise InputError(f"The {self.name} box is empty. Fill it with {meaning}.")
            return None
        cells = self.cells(text)
        # A system may write nothing, but nothing cannot be what it should have written.
        if self.name == "references" and (blank := [n for n, c in enumerate(cells, 1) if not c]):
            raise InputError(f"Line {blank[0]} of the references box is empty. Fill it in.")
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
        return [line if line.strip() else "" for line in text.rstrip().split("\n")]


class Ids(Text):
    layout = "as ids parted by commas, with one query a line"

    def cells(self, text: str) -> list[Any]:
        return [re.findall(r"[^\s,，、]+", line) for line in text.rstrip().split("\n")]


class Keywords(Text):
    """The box is a cell of every item. The option of that name could open a file."""

    lines = 1
    layout = "parted by commas"

    def cells(self, text: str) -> list[Any]:
        try:
            return [list(read_keywords(text, {}))]
        except BadItem as problem:
            raise InputError(f"The {self.name} box {problem}.") from None


class Script(Text):
    lines = 4
    layout = "with a tag such as [S1] before each turn"


class SpokenTurns(Text):
    """One recording."""

    lines = 4
    layout = "a turn a line, as: speaker start end words. Without times, put [S1] before a turn"

    def cells(self, text: str) -> list[Any]:
        if begins_with_tag(text):
            return [text]
        lines = enumerate(text.split("\n"), 1)
        return [[self._turn(number, line) for number, line in lines if line.strip()]]

    def _turn(self, number: int, line: str) -> dict[str, Any]:
        if not (found := _TURN.fullmatch(line.strip())):
            raise InputError(
                f"Line {number} of the {self.name} box is no turn. Write the speaker, the start "
                "and the end in seconds, and any words, as in: A 0.5 2.0 good morning."
            )
        speaker, start, end, words = found.groups()
        turn = {"speaker": speaker, "start_time": float(start), "end_time": float(end)}
        return {**turn, "words": words} if words else turn


class Speech(Field):
    remedy = "Upload or record a clip of speech there, such as a wav or mp3 file."

    def component(self) -> Any:
        # As a file, so that the library decodes it just as the code that is shown would.
        sources = ["upload", "microphone"]
        return only_uploads(
            gr.Audio(label=self._label, sources=sources, type="filepath", buttons=["download"])
        )

    def read(self, value: Any, options: Options) -> Column | None:
        if value:
            path = Path(value)
            return Column([visitors_clip(path, path.name)], literal([path.name]), path)
        if self.required:
            meaning = _MEANINGS.get(self.name, "some speech")
            raise InputError(f"The {self.name} box is empty. Upload or record {meaning}.")
        return None


class Prompts(Field):
    layout = "a prompt for each speaker, the first for [S1]"
    remedy = "Upload a clip of each speaker's voice there, such as a wav or mp3 file."

    def component(self) -> Any:
        box = gr.File(label=self._label, file_count="multiple", allow_reordering=True, height=170)
        return only_uploads(box)

    def read(self, value: Any, options: Options) -> Column | None:
        if not (paths := [*map(Path, value or ())]):
            raise InputError(f"The {self.name} box is empty. {self.remedy}")
        clips = [visitors_clip(path, path.name) for path in paths]
        return Column([clips], literal([[path.name for path in paths]]))


class Log(Field):
    remedy = ANOTHER_LOG

    def component(self) -> Any:
        return only_uploads(gr.File(label=self._label, height=170))

    def read(self, value: Any, options: Options) -> Column | None:
        if not value:
            raise InputError(f"The {self.name} box is empty. {self.remedy}")
        traces = read_log(log := Path(value), options)
        return Column(traces, lines_code(log, traces), log)


FIELDS: dict[str, type[Field]] = {
    "text": Text,
    "texts": Alternatives,
    "label": Label,
    "ranked ids": Ids,
    "ids": Ids,
    "keywords": Keywords,
    "turns": SpokenTurns,
    "script": Script,
    "prompt script": Text,
    "audio": Speech,
    "clips": Prompts,
    "trace": Log,
}
