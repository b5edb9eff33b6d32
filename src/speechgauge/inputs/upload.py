"""Reading a visitor's files, whose paths reach only what was uploaded with them.

No path is looked up on disk, as even whether a file exists is the server's secret.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any
from unicodedata import normalize

from speechgauge.core.corpus import AUDIO_COLUMNS, EITHER_KIND, Corpus, FileName
from speechgauge.core.errors import InputError, some, warn

_BEING_READ: ContextVar["Upload | None"] = ContextVar("upload", default=None)
# So many parts of a path tell a file from its namesakes.
_PARTS = 8


@dataclass
class Upload:
    """``files`` are all that lie under ``folder``. Some lie in the folders of other ``boxes``.

    A small workbook can unpack to any size, and one long row can make any number of cells.
    """

    folder: Path
    files: Collection[Path]
    boxes: Sequence[Path]
    most_cells: int
    most_workbook_bytes: int
    # Of a table of several systems, whose clips have the same names as a rule.
    is_one_of_several: bool = False
    # The files that a reader opened or that a cell names.
    used: set[Path] = field(default_factory=set)
    # By id, the line of its file that each item stands on.
    rows: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_path = {_composed(file): file for file in self.files}
        self._by_end: dict[tuple[Path, str], list[Path]] = {}
        for file in self.files:
            box = self._box_of(file)
            for end in _ends(file.relative_to(box)):
                self._by_end.setdefault((box, end), []).append(file)
        # The path that each file was taken for, and where each folder of such paths was found.
        self._taken_for: dict[Path, str] = {}
        self._found_in: dict[Path, Path] = {}

    @contextmanager
    def being_read(self) -> Iterator[None]:
        token = _BEING_READ.set(self)
        try:
            yield
        finally:
            _BEING_READ.reset(token)

    def has(self, name: str, base: Path) -> bool:
        return bool(self._matches(_as_path(name), base))

    def find(self, name: str, base: Path) -> str:
        """The file that a list in ``base`` means, or else a place in the upload with no file."""
        written = _as_path(name)
        if written.is_relative_to(self.folder):
            return str(written)
        found = self._matches(written, base)
        if len(found) > 1:
            raise InputError(
                f"{name[:200]} could be any of {some(found)}. Write each path as it is in the "
                "upload."
            )
        if found:
            meant = Path(os.path.normpath(base / written))
            if meant.parent not in self._found_in:
                self._require_its_folder(meant, found[0], base)
            self._require_one_to_one(meant, found[0])
            return str(found[0])
        parts = [part for part in written.parts if part not in (written.anchor, "..")]
        missing = (base if base.is_relative_to(self.folder) else self.folder).joinpath(*parts)
        # Another box may have a file in just that place.
        return f"{missing} of this box" if _composed(missing) in self._by_path else str(missing)

    def holds(self, cell: Any) -> bool:
        """Whether the cell is the path of an uploaded file."""
        return isinstance(cell, str) and _composed(cell) in self._by_path

    def with_files_marked(self, corpus: Corpus) -> Corpus:
        """Only uploads are marked as files, and the engine opens nothing else."""

        def marked(cell: Any) -> Any:
            if isinstance(cell, list):
                return [*map(marked, cell)]
            if isinstance(cell, dict) and "path" in cell:
                return {**cell, "path": marked(cell["path"])}
            if self.holds(cell):
                self.used.add(Path(cell))
                return FileName(cell)
            return cell

        names = corpus.columns.keys() & {*AUDIO_COLUMNS, *EITHER_KIND}
        own = {name: [*map(marked, corpus.columns[name])] for name in names}
        return corpus.with_columns({**corpus.columns, **own})

    def _matches(self, written: Path, base: Path) -> list[Path]:
        if exact := self._by_path.get(_composed(os.path.normpath(base / written))):
            return [exact]
        if not base.is_relative_to(self.folder) or written.is_relative_to(self.folder):
            return []
        if PureWindowsPath(written).anchor or written.parts[:1] in (("~",), ("..",)):
            # A path on the visitor's machine. The files of another box have another role.
            box = self._box_of(base)
            namesakes = (self._by_end.get((box, end)) for end in _ends(written))
            return next(filter(None, namesakes), [])
        # A browser sends files without their folders.
        beside = (self._by_path.get(_composed(base / end)) for end in _ends(written))
        return [*filter(None, beside)][:1]

    def _box_of(self, path: Path) -> Path:
        return next((box for box in self.boxes if path.is_relative_to(box)), self.folder)

    def _require_its_folder(self, meant: Path, file: Path, base: Path) -> None:
        """A browser sends loose files with no folder. In an archive, another name is a doubt."""
        if _composed(meant.parent.name) == _composed(file.parent.name):
            return
        found = f"{meant} is in the upload only by its name, as {file}."
        if self.is_one_of_several or file.parent not in (base, self._box_of(file)):
            loose = "" if self.is_one_of_several else ", or as loose files"
            raise InputError(
                f"{found} That may be another system's clip. Upload this system's in a zip, in a "
                f"folder that is named as in that path{loose}."
            )
        warn(f"{found} The clips of its folder were taken so.")

    def _require_one_to_one(self, meant: Path, file: Path) -> None:
        """A name alone must not give an item the clip of another role, or of another system."""
        if (other := self._taken_for.setdefault(file, _composed(meant))) != _composed(meant):
            raise InputError(
                f"{other} and {meant} could both be the uploaded {file}. Upload all the clips in "
                "one zip, in folders that are named as in those paths."
            )
        if self._found_in.setdefault(meant.parent, file.parent) != file.parent:
            raise InputError(
                f"{meant} is found as {file}, apart from the other clips of its folder. Upload "
                "all of those in one folder."
            )


def current_upload() -> Upload | None:
    """None for a user's own files."""
    return _BEING_READ.get()


def require_room(cells: int, origin: object) -> None:
    if (upload := current_upload()) and cells > upload.most_cells:
        raise InputError(
            f"{origin} has over this demo's limit of {upload.most_cells:,} cells. Upload fewer "
            "rows or columns."
        )


def note_rows(ids: Sequence[str], numbers: Sequence[int | None]) -> None:
    if (upload := current_upload()) and len(numbers) == len(ids):
        upload.rows = {item: row for item, row in zip(ids, numbers, strict=True) if row}


def _as_path(name: str) -> Path:
    return Path(os.path.normpath(name.replace("\\", "/")))


def _ends(path: PurePath) -> list[str]:
    """Of a/b/c: a/b/c, b/c and c."""
    parts = [part for part in path.parts[-_PARTS:] if part not in (path.anchor, "..")]
    return [_composed("/".join(parts[start:])) for start in range(len(parts))]


def _composed(name: object) -> str:
    """macOS stores Hangul, kana and accents in names decomposed."""
    return normalize("NFC", str(name))
