"""Getting a data set's files. Whatever bears its final name in the cache is whole."""

import glob
import hashlib
import http.client
import os
import shutil
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from speechgauge.core.errors import InputError, SpeechgaugeError, warn
from speechgauge.core.files import cache_root, temporary_sibling
from speechgauge.core.version import __version__
from speechgauge.io.archives import extract

_CHUNK = 1 << 20
_TIMEOUT_SECONDS = 60
_OFFLINE = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE")


class DownloadError(SpeechgaugeError):
    """A data set's file cannot be had from its source."""


@dataclass(frozen=True)
class Source:
    """``checksum`` is an algorithm and a digest, as in "md5:…"."""

    url: str
    checksum: str | None = None

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


def place(source: Source, cache_dir: Path | None) -> Path:
    """Where the source is kept once it has been fetched."""
    return _entry(source.file_name, source.url, cache_dir)


def fetch_archive(source: Source, cache_dir: Path | None) -> Path:
    """The folder that the archive unpacks to."""
    return _fetch(source, cache_dir, extract)


def fetch_file(source: Source, cache_dir: Path | None, check: Callable[[Path], object]) -> Path:
    """``check`` raises InputError for a file, such as a proxy's error page, not to be kept."""

    def keep(file: Path, target: Path) -> None:
        check(file)
        file.replace(target)

    return _fetch(source, cache_dir, keep)


def local_folder(path: Path, cache_dir: Path | None, *sources: Source) -> Path:
    """A user's folder itself, or the folder that their archive unpacks to."""
    if path.is_dir():
        return path
    if not path.is_file():
        raise InputError(f"data_dir {path} does not exist.")
    status = path.stat()
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    target = _entry(path.name, identity, cache_dir)
    with _alone(target):
        if not target.exists():
            for source in sources:
                if source.file_name == path.name and not _has_checksum(path, source):
                    warn(f"{path} does not have the checksum of the published {path.name}.")
            extract(path, target)
    return target


def _entry(name: str, identity: str, cache_dir: Path | None) -> Path:
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]
    return (cache_dir or cache_root() / "datasets") / f"{digest}-{name}"


def _fetch(source: Source, cache_dir: Path | None, keep: Callable[[Path, Path], object]) -> Path:
    target = place(source, cache_dir)
    if target.exists():
        return target
    advice = "Fetch it another way, and give it as data_dir (--data-dir)."
    for variable in _OFFLINE:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            raise DownloadError(f"{source.url} is not cached, and {variable} is set. {advice}")
    with _alone(target):
        if target.exists():
            return target
        scratch = temporary_sibling(target)
        scratch.mkdir()
        file = scratch / source.file_name
        try:
            with file.open("wb") as output:
                _download(source, output)
            if not _has_checksum(file, source):
                raise InputError(f"it does not have the checksum {source.checksum}")
            keep(file, target)
        except (OSError, http.client.HTTPException, InputError) as error:
            cause = str(error).rstrip(".")
            raise DownloadError(f"Cannot download {source.url}: {cause}. {advice}") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return target


@contextmanager
def _alone(target: Path) -> Iterator[None]:
    """One process fills an entry while the others wait. It clears what a killed one left."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.tmp"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield


def _download(source: Source, output: BinaryIO) -> None:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    headers = {"User-Agent": f"speechgauge/{__version__}"}
    request = urllib.request.Request(source.url, headers=headers)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with (
        urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response,
        Progress(*columns, console=Console(stderr=True)) as bar,
    ):
        size = response.length
        task = bar.add_task(source.file_name, total=size)
        while chunk := response.read(_CHUNK):
            output.write(chunk)
            bar.advance(task, len(chunk))
    # Read in parts, a response that is cut short simply ends.
    if size is not None and output.tell() < size:
        raise OSError(f"the connection closed after {output.tell():,} of {size:,} bytes")


def _has_checksum(path: Path, source: Source) -> bool:
    if source.checksum is None:
        return True
    algorithm, _, expected = source.checksum.partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    return digest.hexdigest() == expected
