"""What every data set declares, and what its reader is given and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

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
