"""Checking cells that hold text."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgauge.core.corpus import FileName, Verbatim, has_audio_suffix
from speechgauge.core.errors import BadItem, worded
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item, Kind

# About three hours of English speech. Alignment time grows with the square of the length.
MAX_CHARACTERS = 200_000
QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
# As JSON and Python write a list of texts, or numpy, which puts no commas.
LIST_OF_TEXTS = re.compile(rf"\[\s*(?:(?:{QUOTED})[,\s]*)+\]")
# What str() makes of a model's output: lists, nested or of token ids, a tuple, a dict, or bytes.
_PRINTED_VALUE = re.compile(
    rf"\[*{LIST_OF_TEXTS.pattern}(?:,\s*\[.*)?\]*|\[+\s*[0-9]+(?:,?\s+[0-9]+){{3,}}\]+"
    rf"|\((?:{QUOTED}),.*\)|\[?\{{\s*(?:{QUOTED})\s*:.*\}}\]?|b(?:{QUOTED})",
    re.DOTALL,
)


def read_text(cell: Any, options: Options) -> str:
    if _is_nan(cell):
        raise BadItem(worded('is NaN, not text (an empty text is "")', on_page="is missing"))
    if not isinstance(cell, str):
        raise BadItem(f"is of type {type(cell).__name__}, not text")
    if len(cell) > MAX_CHARACTERS:
        raise BadItem(f"has {len(cell):,} characters, over the limit of {MAX_CHARACTERS:,}")
    if isinstance(cell, FileName) and has_audio_suffix(cell):
        raise BadItem(f"is the audio file {cell}, not text (give audio in a named column)")
    require_no_codes(cell)
    if _PRINTED_VALUE.fullmatch(cell.strip()) and not isinstance(cell, Verbatim):
        raise BadItem(
            f"is a list or another value as Python prints it ({cell[:30]}), not text. "
            "Give the text inside it"
        )
    try:
        cell.encode()
    except UnicodeEncodeError:
        raise BadItem("holds a lone surrogate, the mark of text that was decoded wrongly") from None
    return str(cell)


def read_texts(cell: Any, options: Options) -> list[str]:
    """One text or several. Among several, None is an absent one, and so are NaN and "".

    BLEU would take an empty one for the shortest, and drop its penalty.
    """
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, str | bytes) or not isinstance(cell, Sequence):
        return [read_text(cell, options)]
    for entry in cell:
        if isinstance(entry, BadItem):
            raise entry
    texts = [
        read_text(entry, options) for entry in cell if entry is not None and not _is_nan(entry)
    ]
    if not texts:
        raise BadItem('is a list with no text in it (an empty text is "")')
    return [text for text in texts if text.strip()] or texts[:1]


def require_no_codes(text: str) -> None:
    """Raise BadItem for what a program left in a text, unseen, to be scored as part of a word."""
    if "\x1b" in text:
        code = text[text.index("\x1b") :][:5]
        raise BadItem(f"holds a terminal's escape codes, as colours are ({code!r}). Strip them")
    if "\0" in text:
        raise BadItem("holds NUL characters, as a padded field does. Strip them")


def require_filled(item: Item, column: str = "references") -> None:
    """Raise BadItem if the item has nothing there to be compared with."""
    texts = item[column]
    if not "".join(texts).strip():
        raise BadItem(f"{column} is blank")


def _is_nan(cell: Any) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


TEXT = Kind("text", read_text)
TEXTS = Kind("texts", read_texts)
