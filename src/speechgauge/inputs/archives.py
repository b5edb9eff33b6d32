"""Unpacking zip and tar archives, which may write nothing outside their folder."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import Any

from speechgauge.core.errors import InputError
from speechgauge.inputs.text_files import EAST_ASIAN, AnyPath, as_path, detect_encoding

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


def extract(archive: AnyPath, folder: AnyPath, *, max_bytes: int | None = None) -> Path:
    """Unpack into a new or empty ``folder``, and return it. After a failure, throw it away.

    Links, devices and names that lead out of the folder are refused.
    """
    archive, folder = as_path(archive), as_path(folder)
    if not archive.is_file():
        raise InputError(f"{archive} does not exist, or is not a file.")
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):  # It could hold a link that leads out.
        raise InputError(f"{archive.name} cannot be unpacked into {folder}, which is not empty.")
    try:
        _unpack(archive, folder, max_bytes)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{archive.name} cannot be unpacked: {error}") from None
    return folder


def _unpack(archive: Path, folder: Path, max_bytes: int | None) -> None:
    total = 0

    def admitted(name: str, size: int, *, is_plain: bool) -> str:
        """The libraries would mend a bad name, allow an inner link, and write any amount."""
        nonlocal total
        safe = "/".join(_safe_parts(name, archive))
        if (folder / safe).exists():
            raise InputError(f"{archive.name} holds {name!r} more than once.")
        if not is_plain:
            raise InputError(f"{archive.name} holds {name!r}, a link or device, which is refused.")
        # Neither library writes more than a header declares.
        total += max(size, _LEAST_BYTES_A_FILE)
        if max_bytes is not None and total > max_bytes:
            raise InputError(f"{archive.name} unpacks to over the limit of {max_bytes:,} bytes.")
        return safe

    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip and zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            _mend_names(zipped.infolist())
            for entry in zipped.infolist():
                is_link = stat.S_ISLNK(entry.external_attr >> 16)
                if is_link or not entry.filename.endswith(("/", "\\")):
                    entry.filename = admitted(entry.filename, entry.file_size, is_plain=not is_link)
                    zipped.extract(entry, folder)
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            # Python has the filter from 3.10.12 and 3.11.4. What is admitted is safe without it.
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            for member in tar:
                if not member.isdir():
                    parts: Any = member.sparse or ()
                    size = max(member.size, sum(abs(length) for _, length in parts))
                    member.name = admitted(member.name, size, is_plain=member.isfile())
                    tar.extract(member, folder, set_attrs=False)
            _require_end(tar)
    else:
        raise InputError(f"{archive.name} is not a whole zip or tar archive.")


def _safe_parts(name: str, archive: Path) -> tuple[str, ...]:
    # Windows' rules know both separators, and drives.
    path = PureWindowsPath(name)
    if path.anchor or not path.parts or any(p == ".." or p[1:2] == ":" for p in path.parts):
        raise InputError(f"{archive.name} holds {name!r}, which leads outside its folder.")
    return path.parts


def _require_end(tar: tarfile.TarFile) -> None:
    """tarfile stops quietly at a cut between members, and before gzip's checksum."""
    stream = tar.fileobj
    if stream is not None:
        if stream.tell() - tar.offset < tarfile.BLOCKSIZE:
            raise EOFError("it is cut short")
        stream.read(_CHUNK)


def _mend_names(entries: list[zipfile.ZipInfo]) -> None:
    """Few programs say which encoding their names have, and zipfile then assumes cp437."""
    unmarked = [entry for entry in entries if not entry.flag_bits & _UTF8_NAME]
    names = [entry.orig_filename.encode("cp437") for entry in unmarked]
    encoding = detect_encoding(b"\n".join(names), (*EAST_ASIAN, "cp437"))[0] or "cp437"
    for entry, name in zip(unmarked, names, strict=True):
        entry.filename = name.decode(encoding)
