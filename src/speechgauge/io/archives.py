"""Unpacking zip and tar archives, which may write nothing outside their folder."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from speechgauge.core.errors import InputError
from speechgauge.core.files import temporary_sibling
from speechgauge.io.paths import require_inside
from speechgauge.io.text_files import AnyPath, as_path

_CHUNK = 1 << 20
# What a file costs on disk however small it is, so that max_bytes also bounds their number.
_LEAST_BYTES_A_FILE = 512
_UTF8_NAME = 0x800
# A password raises RuntimeError, and an unknown compression its subclass NotImplementedError.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)

_Member = tuple[str, Callable[[], IO[bytes] | None]]


def extract(archive: AnyPath, folder: AnyPath, *, max_bytes: int | None = None) -> Path:
    """Unpack into ``folder``, and return it. After a failure it is as it was.

    Links, devices and names that lead out of the folder are refused.
    """
    archive, folder = as_path(archive), as_path(folder)
    if not archive.is_file():
        raise InputError(f"{archive} does not exist, or is not a file.")
    existed = folder.exists()
    staging = temporary_sibling(folder / "unpacking" if existed else folder.absolute())
    staging.mkdir(parents=True)
    try:
        _unpack(archive, staging, max_bytes)
        if existed:
            _merge(staging, folder)
        else:
            staging.rename(folder)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{archive.name} cannot be unpacked: {error}") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return folder


def _unpack(archive: Path, folder: Path, max_bytes: int | None) -> None:
    total = 0

    def spend(size: int) -> None:
        nonlocal total
        total += size
        if max_bytes is not None and total > max_bytes:
            raise InputError(f"{archive.name} unpacks to over the limit of {max_bytes:,} bytes.")

    for name, open_member in _members(archive):
        target = folder.joinpath(*_safe_parts(name, archive))
        if target.exists():
            raise InputError(f"{archive.name} holds {name!r} more than once.")
        source = open_member()
        if source is None:
            raise InputError(f"{archive.name} holds {name!r}, a link or device, which is refused.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with source, target.open("wb") as file:
            # Bytes are counted as they come, since a header can lie about a size.
            while chunk := source.read(_CHUNK):
                spend(len(chunk))
                file.write(chunk)
            spend(max(0, _LEAST_BYTES_A_FILE - file.tell()))


def _merge(staging: Path, folder: Path) -> None:
    files = [path for path in staging.rglob("*") if path.is_file()]
    moves = {file: folder / file.relative_to(staging) for file in files}
    for target in moves.values():
        require_inside(target, folder)  # The folder may already hold a link.
    for file, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


def _safe_parts(name: str, archive: Path) -> tuple[str, ...]:
    # Windows' rules know both separators, and drives.
    path = PureWindowsPath(name)
    if path.anchor or not path.parts or any(p == ".." or p[1:2] == ":" for p in path.parts):
        raise InputError(f"{archive.name} holds {name!r}, which leads outside its folder.")
    return path.parts


def _members(archive: Path) -> Iterator[_Member]:
    """Each entry but folders. One that is not a plain file opens as None."""
    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip and zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if stat.S_ISLNK(entry.external_attr >> 16):
                    yield entry.filename, lambda: None
                elif not entry.filename.endswith(("/", "\\")):
                    yield _zip_name(entry), partial(zipped.open, entry)
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile():
                    yield member.name, partial(tar.extractfile, member)
                elif not member.isdir():
                    yield member.name, lambda: None
            _require_end(tar)
    else:
        raise InputError(f"{archive.name} is not a whole zip or tar archive.")


def _require_end(tar: tarfile.TarFile) -> None:
    """tarfile stops quietly at a cut between members, and before gzip's checksum."""
    stream = tar.fileobj
    if stream is not None:
        if stream.tell() - tar.offset < tarfile.BLOCKSIZE:
            raise EOFError("it is cut short")
        stream.read(_CHUNK)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without saying so, and zipfile then assumes cp437."""
    if not entry.flag_bits & _UTF8_NAME:
        try:
            return entry.filename.encode("cp437").decode()
        except UnicodeError:
            pass
    return entry.filename
