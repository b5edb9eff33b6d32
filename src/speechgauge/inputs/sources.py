"""What a user asks to have scored, and what reading it gives."""

import os
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from speechgauge.core.corpus import EITHER_KIND, Corpus
from speechgauge.core.options import Options
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.headers import ColumnMap, is_position, theirs

# How a speaker's name is read from an utterance's id, by the names that sclite's -i takes.
ID_STYLES = ("spu_id", "rm", "swb", "wsj", "atis", "sp")
# The fields of Sources that the command has as flags, and ``speechgauge.score`` as keywords.
INPUT_SETTINGS = (
    "segmentation",
    "resegment",
    "documents",
    "ground_truth",
    "encoding",
    "in_order",
    "sheet",
    "nist_format",
    "nist_ids",
    "split_by",
    "system",
    "takes",
)


@dataclass(frozen=True)
class Sources:
    """``manifest`` is a path or a table in memory. ``given`` pairs columns with paths or cells.

    A table is split into systems by the column ``split_by``. Else its ``system`` column splits it
    unless ``by`` has that column and no id repeats. ``system`` picks one of them.
    With ``takes``, rows that share an id are takes of one item, which that column tells apart.
    ``metrics`` are those that the user named, and ``wanted`` the columns that they can read.
    ``keywords`` are those of a file with a list for each item.
    """

    manifest: Any = None
    given: Sequence[tuple[str, Any]] = ()
    column_map: ColumnMap = field(default_factory=dict)
    traces: str | None = None
    segmentation: Any = None
    resegment: bool = False
    documents: Any = None
    ground_truth: bool = False
    encoding: str | None = None
    in_order: bool = False
    sheet: str | None = None
    nist_format: str | None = None
    nist_ids: str = ID_STYLES[0]
    split_by: str | None = None
    by: Sequence[str] = ()
    system: str | None = None
    takes: str | None = None
    metrics: Sequence[str] = ()
    wanted: Set[str] = frozenset()
    keywords: Column | None = None

    def __post_init__(self) -> None:
        # Systems are known by their names as text, and may be numbered, as checkpoints are.
        if self.system is not None:
            object.__setattr__(self, "system", str(self.system))

    def of(self, column: str) -> list[Any]:
        return [source for name, source in self.given if name == column]

    def texts_from_files(self) -> list[str]:
        """Less a column that is given by its number, and so is scored as it stands."""
        return [
            name
            for name in EITHER_KIND
            if any(map(is_path, [self.manifest, *self.of(name)]))
            and not any(map(is_position, theirs(self.column_map, name)))
        ]


@dataclass(frozen=True)
class Reading:
    """``metrics`` and ``options`` are what suits this input; the user's own choices win."""

    corpus: Corpus
    metrics: Sequence[str] = ()
    options: Options = field(default_factory=dict)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def flag_of(column: str) -> str:
    return "--" + column.replace("_", "-")
