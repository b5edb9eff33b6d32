"""What every data set declares, what its reader is given and returns, and its languages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from speechgauge.core.errors import OptionError, some
from speechgauge.text.languages import language_code

UNKNOWN_LICENCE = "unknown"


class Field(NamedTuple):
    kind: Literal["string", "int32", "audio"]
    meaning: str


@dataclass(frozen=True)
class Choice:
    """Which part of a data set is wanted, and where its files are."""

    config: str | None = None
    split: str | None = None
    data_dir: Path | None = None
    speech_dir: Path | None = None
    cache_dir: Path | None = None
    # How the files of speech_dir find their lines.
    first_line: int | None = None
    in_order: bool = False


@dataclass(frozen=True)
class Part:
    """The rows of one choice. An audio cell is the path of a file."""

    rows: list[dict[str, Any]]
    description: str
    licence: str
    credit: str
    split: str = "test"


@dataclass(frozen=True)
class Recipe:
    """``licence`` is the Hub's identifier for it, and ``terms`` says it in words."""

    name: str
    summary: str
    licence: str
    terms: str
    credit: str
    urls: tuple[str, ...]
    configs: str
    splits: tuple[str, ...]
    fields: Mapping[str, Field]
    read: Callable[[Choice], Part]


def pick_language(spelling: str, available: Sequence[str], data_set: str) -> str:
    """``cmn_hans_cn`` or ``zho_Hans`` for zh, and ``zho_Hant`` for zh_TW."""
    for name in available:
        if name.lower() == spelling.lower():
            return name
    code = language_code(spelling)
    same = [name for name in available if _code(name) == code]
    script = _script(spelling) or _script(code)
    fitting = [name for name in same if _script(name) == script]
    if not fitting and "_" not in spelling:
        fitting = same
    if len(fitting) != 1:
        raise OptionError(
            f"{data_set} has no one language for {spelling!r}. "
            f"It has {some(same or available, 12)}."
        )
    return fitting[0]


def _code(name: str) -> str | None:
    try:
        return language_code(name)
    except OptionError:
        return None


def _script(tag: str) -> str | None:
    import langcodes

    if not langcodes.tag_is_valid(tag):
        return None
    script = langcodes.Language.get(tag).prefer_macrolanguage().maximize().script
    return "Kore" if script == "Hang" else script  # FLORES-200 writes kor_Hang.
