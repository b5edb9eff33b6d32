"""Where speechgauge keeps files, and writing one so that it is whole or absent."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_root() -> Path:
    if chosen := os.environ.get("SPEECHGAUGE_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "speechgauge"


def temporary_sibling(path: Path) -> Path:
    """A hidden name beside ``path`` that no other process or machine will choose."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")


def write_atomically(path: Path, content: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """A rename is atomic on local and network file systems alike, and needs no lock."""
    with written_beside(path, content, durable=durable) as temporary:
        temporary.replace(path)


@contextmanager
def written_beside(
    path: Path, content: bytes | Iterable[bytes], *, durable: bool = True
) -> Iterator[Path]:
    """A whole temporary file. ``content`` may come in parts, as a run's can outgrow memory."""
    temporary = temporary_sibling(path)
    try:
        write_bytes(temporary, content, durable=durable)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Under a name that nothing reads until the file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_output(path: Path, text: str) -> None:
    """To the file that a user named, through any link. A pipe or a device must not be replaced."""
    content = text.encode(errors="backslashreplace")
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        write_atomically(path.resolve(), content)
