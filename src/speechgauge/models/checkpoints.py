"""Finding a model's files, on the Hub or in a folder, and naming exactly which they are."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from speechgauge.core.errors import ModelError
from speechgauge.models.outputs import read_output, write_output

# A transformers model's files, apart from its weights.
SETTINGS_FILES = ("*.json", "*.txt", "*.model")
# In order of preference: only the first kind that a repository has is fetched.
WEIGHT_FILES = (
    "model.safetensors",
    "model-*.safetensors",
    "pytorch_model.bin",
    "pytorch_model-*.bin",
)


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
) -> Checkpoint:
    """``name`` is a path, a Hub id, or ``id@revision``; ``option`` is the option that gave it.

    A model that was fetched before is used without asking the Hub, so reruns are quick, work
    offline and keep their revision.
    """
    local = Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.exists(local):  # noqa: PTH110
        return _local(local, option, weights, settings)
    repository, _, revision = name.partition("@")
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
        raise unavailable(name, option, "there is no such file or folder")
    key = f"checkpoint:{name}:{weights}:{settings}"
    known = read_output(key, disk=True)
    if known is not None and all(Path(known["path"], file).exists() for file in known["files"]):
        folder = Path(known["path"])
    else:
        folder = _download(repository, revision or None, option, weights, settings)
        files = [str(file.relative_to(folder)) for file in _files(folder, weights, settings)]
        write_output(key, {"path": str(folder), "files": files}, disk=True)
    return Checkpoint(folder, f"{repository}@{folder.name[:12]}")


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
    if large and (known := read_output(key, disk=True)):
        return known["sha256"]
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    if large:
        write_output(key, {"sha256": digest.hexdigest()}, disk=True)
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


def _download(
    repository: str,
    revision: str | None,
    option: str,
    weights: Sequence[str],
    settings: Sequence[str],
) -> Path:
    from huggingface_hub import HfApi, snapshot_download

    needed: list[str] = []
    try:
        info = HfApi().model_info(repository, revision=revision, timeout=30)
        names = [file.rfilename for file in info.siblings or []]
        wanted = [pattern for pattern in weights if fnmatch.filter(names, pattern)][:1]
        if not wanted:
            raise FileNotFoundError(f"the repository has none of {', '.join(weights)}")
        patterns = [*wanted, *settings]
        needed = [name for pattern in patterns for name in fnmatch.filter(names, pattern)]
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))
    # The Hub client's network errors have no common base, and differ between its releases.
    except Exception as error:
        folder = _downloaded_before(repository, revision)
        # A download that broke off can leave the weights without a file that shapes the output.
        if not (
            folder
            and _files(folder, weights, settings)
            and all((folder / name).is_file() for name in needed)
        ):
            name = f"{repository}@{revision}" if revision else repository
            reason = _first_line(error).removesuffix(": None")
            cause = f"there is no such folder, and it could not be fetched from the Hub ({reason})"
            raise unavailable(name, option, cause) from error
        return folder


def _downloaded_before(repository: str, revision: str | None) -> Path | None:
    from huggingface_hub import constants

    root = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    pointer = root / "refs" / (revision or "main")
    commit = pointer.read_text().strip() if pointer.is_file() else revision
    return next(root.glob(f"snapshots/{commit}*"), None) if commit else None
