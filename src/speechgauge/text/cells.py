"""Checking cells that hold text."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.core.corpus import FileName, Verbatim, has_audio_suffix
from speechgauge.core.errors import Absent, BadItem, worded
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
_LONGEST_KEYWORD = 200
# A list as JSON or Python writes it, or a set or a tuple.
_PRINTED_KEYWORDS = re.compile(rf"[\[({{]\s*(?:(?:{QUOTED})[,\s]*)*[\])}}]|set\(\)")
# Commas part keywords only where no stronger mark does, and never the thousands of a number.
_STRONG_MARK = re.compile(r"[;；|]")
_COMMA = re.compile(r"[\n\t，、]|(?<![0-9]),|,(?![0-9]{3}\b)")


def read_text(cell: Any, options: Options) -> str:
    if _is_nan(cell):
        raise BadItem(worded('is NaN, not text (an empty text is "")', on_page="is missing"))
    if isinstance(cell, list) and any(isinstance(e, Mapping) and "speaker" in e for e in cell[:1]):
        raise BadItem("is a list of turns, which only speaker_error_rate and der read")
    if not isinstance(cell, str):
        raise BadItem(f"is of type {type(cell).__name__}, not text")
    if len(cell) > MAX_CHARACTERS:
        raise BadItem(f"has {len(cell):,} characters, over the limit of {MAX_CHARACTERS:,}")
    if isinstance(cell, FileName) and has_audio_suffix(cell):
        raise BadItem(f"is the audio file {cell}, not text (give audio in a named column)")
    _require_sound_text(cell)
    if _PRINTED_VALUE.fullmatch(cell.strip()) and not isinstance(cell, Verbatim):
        raise BadItem(
            f"is a list or another value as Python prints it ({cell[:30]}), not text. "
            "Give the text inside it"
        )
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


def read_keywords(cell: Any, options: Options) -> tuple[str, ...]:
    """A list, or a text that lists them as a table's cell does. No text is taken for a file."""
    if isinstance(cell, str):
        cell = _keywords_in(cell.strip())
    elif isinstance(cell, np.ndarray):
        cell = cell.tolist()
    elif hasattr(cell, "to_pylist"):
        cell = cell.to_pylist()
    if isinstance(cell, bytes | Mapping) or not isinstance(cell, Iterable):
        raise BadItem(f"is of type {type(cell).__name__}, not a list of keywords")
    texts = [entry if isinstance(entry, str) else _as_keyword(entry) for entry in cell]
    keywords = tuple(filter(None, map(str.strip, texts)))
    # All at once, as every item may have thousands.
    _require_sound_text(joined := "".join(keywords))
    if "[" in joined and (lists := sorted(filter(LIST_OF_TEXTS.fullmatch, keywords))):
        raise BadItem(f"holds a list as Python prints it ({lists[0][:30]}). Give the list itself")
    if len(longest := max(keywords, key=len, default="")) > _LONGEST_KEYWORD:
        raise BadItem(f"has a keyword of over {_LONGEST_KEYWORD} characters ({longest[:30]}…)")
    return keywords


def _keywords_in(text: str) -> list[Any]:
    if _PRINTED_KEYWORDS.fullmatch(text):
        return printed_list(text)
    if re.match(r"""\[+\s*[{"']|\{\s*["']|\[.*"\s*\]$""", text):
        try:
            listed = json.loads(text)
        except (ValueError, RecursionError):
            listed = None
        if not isinstance(listed, list):
            raise BadItem(f"is neither a JSON list nor a Python list of texts ({text[:30]})")
        return listed
    text = text[1:-1] if text[:1] + text[-1:] == "[]" else text
    if _STRONG_MARK.search(text):
        return _STRONG_MARK.sub("\n", text).splitlines()
    return _COMMA.split(text)


def _as_keyword(entry: Any) -> str:
    if isinstance(entry, BadItem):
        raise entry
    if type(entry) is not int:
        raise BadItem(f"holds {entry!r:.40}, which is no text")
    return str(entry)


def printed_list(cell: str) -> list[str]:
    """The texts of a list as JSON, Python or numpy writes it."""
    try:
        return list(json.loads(cell))
    except ValueError:
        try:
            # Python warns of an escape that it does not know.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return [ast.literal_eval(text) for text in re.findall(QUOTED, cell)]
        except (ValueError, SyntaxError):
            raise BadItem("is a list that is neither JSON nor Python") from None


def _require_sound_text(text: str) -> None:
    require_no_codes(text)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadItem("holds a lone surrogate, the mark of text that was decoded wrongly") from None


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


def is_missing(cell: Any) -> bool:
    """As a table or a DataFrame leaves a cell that was not filled."""
    is_pandas_na = type(cell).__name__ == "NAType"
    return cell is None or isinstance(cell, Absent) or _is_nan(cell) or is_pandas_na


def _is_nan(cell: Any) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


TEXT = Kind("text", read_text)
TEXTS = Kind("texts", read_texts)
KEYWORDS = Kind("keywords", read_keywords)
