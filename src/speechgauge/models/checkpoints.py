"""Finding a model's files, on the Hub or in a folder, and naming exactly which they are."""

import fnmatch
import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from speechgauge.core.errors import ModelError, needs, some
from speechgauge.core.progress import tell
from speechgauge.models.cache import damaged, read_pin, write_pin
from speechgauge.models.outputs import read_outputs, write_outputs

# A transformers model's files, apart from its weights.
SETTINGS_FILES = ("*.json", "*.txt", "*.model")
# Fetched too, for a model that is given a prompt. It is no part of a pin's name or a folder's hash.
_TEMPLATE = "chat_template.jinja"
# In order of preference: only the first kind that a repository has is fetched.
WEIGHT_FILES = (
    "model.safetensors",
    "model-*.safetensors",
    "pytorch_model.bin",
    "pytorch_model-*.bin",
)
_LARGE_DOWNLOAD = 500_000_000
_NOT_AS_LISTED = "what arrived is not what the Hub lists"
_TORCH = ("speech", "torch")


@dataclass(frozen=True)
class Checkpoint:
    """``identity`` is ``org/name@commit`` or ``local@hash``: fit for signatures and cache keys."""

    path: Path
    identity: str

    @property
    def label(self) -> str:
        """For messages, where a hash would not tell the user which folder is meant."""
        return str(self.path) if self.identity.startswith("local@") else self.identity


def find_checkpoint(
    name: str,
    option: str,
    *,
    weights: Sequence[str] = WEIGHT_FILES,
    settings: Sequence[str] = SETTINGS_FILES,
    cost: Callable[[], str] = str,
    runs_on: tuple[str, str] = _TORCH,
) -> Checkpoint:
    """``name`` is a path, a Hub id, or ``id@revision``; ``option`` is the option that gave it.

    A model that was fetched before is used without asking the Hub, so reruns are quick, work
    offline and keep their revision. ``cost`` says, before a large download, what running it takes.
    ``runs_on`` is an extra and a package of it, without which nothing is downloaded.
    """
    local = Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.exists(local):  # noqa: PTH110
        return _local(local, option, weights, settings)
    repository = name.partition("@")[0]
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
        raise unavailable(name, option, "there is no such file or folder")

    def announce(size: int) -> None:
        if size > _LARGE_DOWNLOAD:
            more = cost() or f"It needs at least as much memory. {option} chooses another model."
            tell(f"Downloading {repository}, once: {size / 1e9:.1f} GB. {more}")

    require_package(runs_on)
    folder = _Snapshot(name, weights, settings).find(option, announce)
    return Checkpoint(folder, f"{repository}@{folder.name[:12]}")


def require_package(runs_on: tuple[str, str] = _TORCH) -> None:
    extra, package = runs_on
    with needs(extra, package):
        package_folder(package)


def package_folder(package: str) -> Path:
    """Found without importing the package, which takes seconds."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}")
    return Path(spec.origin).parent


def unavailable(name: str, option: str, cause: object) -> ModelError:
    return ModelError(
        f"The model {name} is not available: {_first_line(cause)}. "
        f"Set {option} to a local path that holds it, or to another Hub id."
    )


def file_digest(path: Path) -> str:
    """SHA-256, remembered while the file is unchanged, as weights run to gigabytes."""
    status = path.stat()
    large = status.st_size > 1 << 26
    key = f"digest:{path.resolve()}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    if large and (known := read_outputs([key], disk=True).get(key)):
        return known["sha256"]
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    if large:
        write_outputs({key: {"sha256": digest.hexdigest()}}, disk=True)
    return digest.hexdigest()


def _first_line(cause: object) -> str:
    return (str(cause).strip().splitlines() or [type(cause).__name__])[0].rstrip(".")


def _local(path: Path, option: str, weights: Sequence[str], settings: Sequence[str]) -> Checkpoint:
    if path.is_file():
        return Checkpoint(path, f"local@{file_digest(path)[:12]}")
    files = _files(path, weights, settings)
    if not files:
        raise unavailable(str(path), option, f"the folder has none of {', '.join(weights)}")
    listing = "".join(f"{file.relative_to(path).as_posix()}:{file_digest(file)}" for file in files)
    return Checkpoint(path, f"local@{hashlib.sha256(listing.encode()).hexdigest()[:12]}")


def _files(folder: Path, weights: Sequence[str], settings: Sequence[str]) -> list[Path]:
    """The preferred weights and the settings; nothing if there are no weights."""
    for pattern in weights:
        if found := set(folder.glob(pattern)):
            found.update(file for other in settings for file in folder.glob(other))
            return sorted(file for file in found if file.is_file())
    return []


class _Snapshot:
    """A Hub model's folder. Its pin holds the ``path``, which ends in the commit, and ``sizes``.

    A pin has no sizes if the Hub's list of files was never seen.
    """

    def __init__(self, name: str, weights: Sequence[str], settings: Sequence[str]) -> None:
        self._name, self._weights, self._settings = name, weights, settings
        self._repository, _, revision = name.partition("@")
        # Stored pins are found by this spelling, patterns and all.
        self._key = f"checkpoint:{name}:{weights}:{settings}"
        pin = read_pin(self._key) or {}
        self._folder = Path(pin["path"]) if pin else None
        self._sizes: Mapping[str, int] = pin.get("sizes", {})
        self._revision = self._folder.name if self._folder else revision or None

    def find(self, option: str, announce: Callable[[int], None]) -> Path:
        if self._folder and self._sizes and not damaged(self._folder, self._sizes):
            return self._folder
        try:
            return self._download(announce)
        # The Hub client's network errors have no common base, and differ between its releases.
        except Exception as error:
            state = "there is no such folder"
            if folder := self._downloaded_before():
                sizes = self._sizes or self._listed_before(folder)
                if not (gaps := damaged(folder, sizes) if sizes else self._evident_gaps(folder)):
                    self._pin(folder, sizes)
                    return folder
                state = f"its download is incomplete (missing or cut short: {some(gaps, 3)})"
            name = f"{self._repository}@{self._revision}" if self._revision else self._name
            reason = _first_line(error).removesuffix(": None")
            cause = f"{state}, and it could not be fetched from the Hub ({reason})"
            raise unavailable(name, option, cause) from error

    def _download(self, announce: Callable[[int], None]) -> Path:
        from huggingface_hub import HfApi, snapshot_download

        # Where the list would only confirm a model in use, a closed network must not hold it up.
        timeout = 5 if self._folder and self._folder.is_dir() and not self._sizes else 30
        hub = HfApi()
        commit = hub.model_info(self._repository, revision=self._revision, timeout=timeout).sha
        files = hub.list_repo_tree(self._repository, revision=commit, recursive=True)
        if not (sizes := self._needed(files)):
            raise FileNotFoundError(f"the repository has none of {', '.join(self._weights)}")
        folder = self._cached(commit)
        announce(sum(sizes[name] for name in (damaged(folder, sizes) if folder else sizes)))
        folder = folder or self._begin_download(min(sizes, key=sizes.__getitem__), commit)
        # Pinned first, so that a download that breaks off is known for one, even offline.
        self._pin(folder, sizes)
        if gaps := damaged(folder, sizes):
            snapshot_download(
                self._repository,
                revision=self._revision,
                allow_patterns=[*map(glob.escape, gaps)],
                # The client takes any file that is there for whole.
                force_download=any((folder / name).exists() for name in gaps),
            )
        if damaged(folder, sizes):
            raise OSError(_NOT_AS_LISTED)
        return folder

    def _begin_download(self, name: str, commit: str) -> Path:
        """The client tells a model's folder only once a file is in it."""
        from huggingface_hub import hf_hub_download

        hf_hub_download(self._repository, name, revision=self._revision)
        if not (folder := self._cached(commit)):
            raise OSError(_NOT_AS_LISTED)
        return folder

    def _pin(self, folder: Path, sizes: Mapping[str, int]) -> None:
        self._folder, self._sizes = folder, sizes
        write_pin(self._key, {"path": str(folder.absolute()), "sizes": sizes})

    def _needed(self, listed: Iterable[Any]) -> dict[str, int]:
        """Of a repository's files, the preferred weights and the settings; or nothing."""
        sizes = {entry.path: entry.size for entry in listed if hasattr(entry, "size")}
        wanted = [pattern for pattern in self._weights if fnmatch.filter(sizes, pattern)][:1]
        patterns = [*wanted, *self._settings, _TEMPLATE] if wanted else []
        return {name: sizes[name] for kind in patterns for name in fnmatch.filter(sizes, kind)}

    def _downloaded_before(self) -> Path | None:
        if self._folder and self._folder.is_dir():
            return self._folder
        return self._cached(self._revision) or self._cached_by_short_commit()

    def _cached(self, revision: str | None) -> Path | None:
        """The folder in the client's cache, however few of its files are there."""
        from huggingface_hub import snapshot_download

        try:
            folder = snapshot_download(
                self._repository, revision=revision, allow_patterns=[], local_files_only=True
            )
        # The client takes a name that no repository can have for a wrong value.
        except (OSError, ValueError):
            return None
        return Path(folder)

    def _cached_by_short_commit(self) -> Path | None:
        """A signature gives only the start of a commit, which the client cannot look up offline."""
        from huggingface_hub import CacheNotFound, constants, scan_cache_dir

        if not self._revision:
            return None
        try:
            repositories = scan_cache_dir(constants.HF_HUB_CACHE).repos
        except (CacheNotFound, OSError):
            return None
        folders = (
            revision.snapshot_path
            for repository in repositories
            if (repository.repo_type, repository.repo_id) == ("model", self._repository)
            for revision in repository.revisions
            if revision.commit_hash.startswith(self._revision)
        )
        return next(folders, None)

    def _listed_before(self, folder: Path) -> dict[str, int]:
        """Recent Hub clients keep the list of a repository whose snapshot they began to fetch."""
        with suppress(ImportError):
            from huggingface_hub import get_cached_repo_tree
            from huggingface_hub.errors import CachedRepoTreeNotFoundError

            with suppress(CachedRepoTreeNotFoundError):
                return self._needed(get_cached_repo_tree(self._repository, revision=folder.name))
        return {}

    def _evident_gaps(self, folder: Path) -> list[str]:
        """With no list: the weights, and the files without which a model runs, but otherwise."""
        from huggingface_hub import try_to_load_from_cache

        if not (files := _files(folder, self._weights, self._settings)):
            return [self._weights[0]]
        names = {file.name for file in files}
        wanted = []
        if "config.json" in names and names & {"tokenizer.json", "vocab.json", "vocab.txt"}:
            wanted.append("tokenizer_config.json")
        if "config.json" in names and b'"whisper"' in (folder / "config.json").read_bytes():
            wanted.append("generation_config.json")
        # The client also has an answer for a file that it knows the repository to lack.
        return [
            name
            for name in wanted
            if name not in names
            and try_to_load_from_cache(self._repository, name, revision=folder.name) is None
        ]
