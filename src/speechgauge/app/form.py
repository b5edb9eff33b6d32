"""A form: a box for each kind of input, and the options that a visitor may set.

No such option names a file, a model or a function.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.limits import CHARACTERS
from speechgauge.app.logs import ANOTHER_LOG, lines_code, read_log
from speechgauge.app.snippets import literal
from speechgauge.app.uploads import only_uploads, visitors_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, InputError, OptionError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input, Scorer
from speechgauge.metrics.registry import known_options, parse_options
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

MEND = "Mend or replace that, then press Score again."
AUTO = "auto"
# The tokenizers that download a model are left out.
CHOICES: dict[str, tuple[str, ...]] = {
    "tokenize": (AUTO, "13a", "intl", "char", "zh", "jieba", "ja-mecab", "ko-mecab", "none"),
    "normalize": ("standard", "basic", "none"),
    "alignment": ("levenshtein", "sclite"),
    "latency_unit": (AUTO, "word", "char"),
    "lowercase": ("no", "yes"),
    "use_stemmer": ("no", "yes"),
}
_LANGUAGES = ("zh", "ja", "ko", "en", "de", "fr", "es")
_BESIDE_LANG = 2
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


_FIELDS: dict[str, type[Field]] = {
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


class Form:
    """A scorer's fields. In a form of text alone, several lines of output are several items."""

    def __init__(self, scorer: type[Scorer]) -> None:
        self._inputs = scorer.inputs
        kinds = {wanted.kind.name for wanted in scorer.inputs}
        self._has_log, self._is_text = "trace" in kinds, kinds <= {"text", "texts", "keywords"}
        self.counted_as = (
            "trace" if self._has_log else "item" if kinds & {"audio", "turns"} else "line"
        )
        self.fields = [self._field(wanted) for wanted in scorer.inputs]

    def _field(self, wanted: Input) -> Field:
        field = _FIELDS[wanted.kind.name]
        if field is Keywords:
            return field(wanted)
        if self._has_log and issubclass(field, Text):
            return Lines(wanted, "one line for each trace")
        if self._is_text and field is Alternatives:
            return field(wanted, "one item a line, or a single item's alternatives")
        return Lines(wanted, "one item a line") if self._is_text else field(wanted)

    def read(self, values: Sequence[Any], options: Options) -> dict[str, Column]:
        """The columns, less the optional ones that were left empty."""
        given = {field.name: value for field, value in zip(self.fields, values, strict=True)}
        if self._is_text and not any(str(value or "").strip() for value in values):
            raise InputError(
                "There is nothing to score yet. Fill in the boxes, or pick an example."
            )
        by_line = self._is_text and "\n" in str(given["predictions"]).rstrip()
        fields = [
            Lines(wanted) if by_line and not isinstance(field, Keywords) else field
            for field, wanted in zip(self.fields, self._inputs, strict=True)
        ]
        columns = {f.name: column for f in fields if (column := f.read(given[f.name], options))}
        if own := columns.get("keywords"):
            items = len(next(iter(columns.values())).cells)
            columns["keywords"] = Column(own.cells * items, literal(own.cells[0]))
        if len({len(column.cells) for column in columns.values()}) > 1:
            sizes = ", ".join(f"{name} has {len(own.cells):,}" for name, own in columns.items())
            raise InputError(
                f"In lines, the boxes differ in length: {sizes}. Give each a line for every item."
            )
        return _with_files_apart(columns)

    def about(self, cause: str) -> str:
        """Why the only item cannot be scored, in terms of its boxes, and what to do."""
        remedies = {field.name: field.remedy for field in self.fields}
        # A cause begins with its column's name, and goes on with a verb or with a file or a line.
        start = rf"(^|; )({'|'.join(remedies)}) "
        named = re.search(start, cause)
        cause = re.sub(rf"{start}(?=has |is )", r"\1the \2 box ", cause)
        cause = re.sub(rf"{start}(?:at (?=line))?", r"\1in the \2 box, ", cause)
        if not named:
            return f"This cannot be scored: {cause}. {MEND}"
        return f"{cause[0].upper()}{cause[1:]}. {remedies[named[2]]}"

    def about_silence(self, columns: Mapping[str, Column]) -> list[str]:
        """Some modules score silence, which a visitor is unlikely to have meant."""
        told = []
        for name, column in columns.items():
            with suppress(BadItem):
                if isinstance(clip := column.cells[0], Clip) and clip.facts().silent:
                    told.append(self.about(f"{name} {clip.name} is silent"))
        return told


def _with_files_apart(columns: dict[str, Column]) -> dict[str, Column]:
    """Every recording is called audio.wav, so code needs more than the names to tell two apart."""
    files = {column.file for column in columns.values() if column.file}
    if len({file.name for file in files}) == len(files):
        return columns
    return {
        name: replace(own, code=literal([f"{name}/{own.file.name}"])) if own.file else own
        for name, own in columns.items()
    }


class Choices:
    """Drop-down lists for those of ``scorers``' options that the app's owner has not set."""

    def __init__(self, scorers: Iterable[type[Scorer]], fixed: Options) -> None:
        scorers = list(scorers)
        used = {name for scorer in scorers for name in scorer.own_options}
        self._fixed = fixed
        self.components: dict[str, Any] = {}
        offered = [name for name in CHOICES if name in used and name not in fixed]
        with gr.Row():
            if any(scorer.language_from for scorer in scorers):
                self.components["lang"] = gr.Dropdown(
                    [AUTO, *_LANGUAGES],
                    value=fixed.get("lang", AUTO),
                    allow_custom_value=True,
                    label="lang",
                    min_width=100,
                )
            if len(offered) <= _BESIDE_LANG:
                self._add(offered)
        if len(offered) > _BESIDE_LANG:
            with gr.Accordion("More options", open=False), gr.Row():
                self._add(offered)

    def _add(self, names: Sequence[str]) -> None:
        for name in names:
            self.components[name] = gr.Dropdown(
                CHOICES[name], value=CHOICES[name][0], label=name, min_width=175
            )

    def options(self, values: Sequence[Any]) -> dict[str, Any]:
        """The owner's options, and the visitor's where they are not the defaults."""
        given = {}
        for name, value in zip(self.components, values, strict=True):
            if value in (None, "", AUTO):
                continue
            if not (len(str(value)) <= 40 if name == "lang" else value in CHOICES[name]):
                raise OptionError(f"That is not one of the choices for {name}.")
            given[name] = value
        known = known_options(given)
        chosen = {n: v for n, v in parse_options(given).items() if v != known[n].default}
        return {**{n: v for n, v in self._fixed.items() if n != "lang"}, **chosen}
