"""One scorer's boxes together: which they are, what they hold, and what is wrong with them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from speechgauge.app.fields import FIELDS, Alternatives, Column, Field, Keywords, Lines, Text
from speechgauge.app.snippets import literal
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, InputError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Input, Scorer

MEND = "Mend or replace that, then press Score again."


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
        field = FIELDS[wanted.kind.name]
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
