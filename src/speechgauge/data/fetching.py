"""Getting a data set's files into the cache, and getting them again if they are damaged there."""

import glob
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from speechgauge.core.errors import InputError, SpeechgaugeError
from speechgauge.core.files import cache_root
from speechgauge.inputs.archives import extract
from speechgauge.models.cache import building, is_whole
from speechgauge.models.downloads import download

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

    def download(self, folder: Path) -> Path:
        download(self.url, file := folder / self.file_name)
        return file


class HubSource(Source):
    """A file of a data set on the Hub, whose client sends the user's token."""

    def __init__(self, repository: str, path: str) -> None:
        from huggingface_hub import hf_hub_url

        self._file = {
            "repo_id": repository,
            "filename": path,
            "repo_type": "dataset",
            "endpoint": os.environ.get("HF_ENDPOINT", "").rstrip("/") or None,
        }
        super().__init__(hf_hub_url(**self._file))

    def download(self, folder: Path) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(**self._file, local_dir=folder))
        # The Hub client's network errors have no common base, and differ between its releases.
        except Exception as error:
            raise OSError(" ".join(str(error).split())) from error


def place(source: Source, cache_dir: Path | None) -> Path:
    """Where the source is kept once it has been fetched."""
    return _entry(source.file_name, source.url, cache_dir)


def fetch_archive(source: Source, cache_dir: Path | None) -> Path:
    """The folder that the archive unpacks to."""
    return _fetch(source, cache_dir, extract)


def fetch_file(source: Source, cache_dir: Path | None, check: Callable[[Path], object]) -> Path:
    """``check`` raises InputError for a file, such as a proxy's error page, not to be kept."""

    def keep(file: Path, folder: Path) -> None:
        check(file)
        folder.mkdir()
        file.replace(folder / source.file_name)

    return _fetch(source, cache_dir, keep) / source.file_name


def local_folder(path: Path, cache_dir: Path | None, *sources: Source) -> Path:
    """A user's folder itself, or the folder that their archive unpacks to."""
    if path.is_dir():
        return path
    if not path.is_file():
        raise InputError(f"data_dir {path} does not exist.")
    status = path.stat()
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    checksum = next((own.checksum for own in sources if own.file_name == path.name), None)
    target = _entry(path.name, f"{identity} {checksum}", cache_dir)
    with _alone(target):
        if not is_whole(target):
            if not _has_checksum(path, checksum):
                raise InputError(
                    f"{path} is not the published {path.name}, whose checksum is {checksum}. "
                    "Fetch it again or, if you changed it yourself, give it another name."
                )
            with building(target) as new:
                extract(path, new)
    return target


def _entry(name: str, identity: str, cache_dir: Path | None) -> Path:
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]
    return (cache_dir or cache_root() / "datasets") / f"{digest}-{name}"


def _fetch(source: Source, cache_dir: Path | None, keep: Callable[[Path, Path], object]) -> Path:
    target = place(source, cache_dir)
    if is_whole(target):
        return target
    advice = "Fetch it another way, and give it as data_dir (--data-dir)."
    for variable in _OFFLINE:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            state = f"is damaged in {target}" if target.exists() else "is not cached"
            raise DownloadError(f"{source.url} {state}, and {variable} is set. {advice}")
    with _alone(target):
        if is_whole(target):
            return target
        try:
            with building(target) as new:
                file = source.download(new.parent)
                if not _has_checksum(file, source.checksum):
                    raise InputError(f"it does not have the checksum {source.checksum}")
                keep(file, new)
        except (OSError, InputError) as error:
            cause = str(error).rstrip(".")
            raise DownloadError(f"Cannot download {source.url}: {cause}. {advice}") from None
    return target


@contextmanager
def _alone(target: Path) -> Iterator[None]:
    """One process fills an entry while the others wait. It clears what a killed one left."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.tmp"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield


def _has_checksum(path: Path, checksum: str | None) -> bool:
    import pooch

    algorithm, _, expected = (checksum or "").partition(":")
    return not expected or pooch.file_hash(str(path), algorithm) == expected
