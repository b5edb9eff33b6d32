"""Making a repository on the Hub hold some files, and tagging a release."""

import hashlib
import importlib.metadata
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from speechgauge.core.errors import InputError, SpeechgaugeError, some
from speechgauge.core.version import __version__
from speechgauge.hub.building import BUILT_PATTERNS, Files
from speechgauge.models.checkpoints import file_digest

# A file that may be large stays on disk.
Contents = Mapping[str, bytes | Path]

# evaluate.load turns revision="1.2.3" into this form.
TAG = f"v{__version__}"
_ADVICE = {
    401: "The token is not valid. Set HF_TOKEN to another, or run `hf auth login`.",
    403: "Check that the token may write, and that its user belongs to the organisation.",
    429: "The Hub limits how fast repositories are made and changed. Run the command again later.",
}


def connect() -> Any:
    from huggingface_hub import HfApi, get_token

    if not (token := get_token()):
        raise InputError(
            "Publishing needs a Hugging Face token that may write. Set HF_TOKEN, or run "
            "`hf auth login`. --build-only DIR builds the modules without one."
        )
    return HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None, token=token)


def check_repository_name(repo: str) -> None:
    from huggingface_hub.utils import HFValidationError, validate_repo_id

    try:
        validate_repo_id(repo)
    except HFValidationError:
        raise InputError(
            f"{repo!r} cannot name a repository. Each of its two parts is made of letters, "
            "digits, '-', '_' and '.'."
        ) from None


def publish_space(api: Any, repo: str, files: Files, *, private: bool = False) -> bool:
    """Uploads and tags this release. False if it was there already. A tag never moves."""
    if importlib.metadata.version("evaluate") == __version__:
        raise SpeechgaugeError(
            f"evaluate looks for a tag of its own version first, so {TAG} would hide every "
            "later release. Give speechgauge another version."
        )
    with _explained(repo, api.endpoint):
        api.create_repo(
            repo, repo_type="space", space_sdk="gradio", private=private or None, exist_ok=True
        )
        released = _listing(api, repo, "space", TAG)
        if f"{repo.partition('/')[2]}.py" not in released:
            _commit(api, repo, "space", files, BUILT_PATTERNS, f"Release {__version__}")
            api.create_tag(repo, tag=TAG, repo_type="space", exist_ok=True)
            return True
    if changed := _changed(files, released):
        raise SpeechgaugeError(
            f"{repo} already has the release {TAG}, and it differs in {some(changed)}. "
            "Users may have pinned it, so nothing was uploaded. Raise speechgauge's version."
        )
    return False


def publish_dataset(api: Any, repo: str, files: Contents, *, private: bool = False) -> bool:
    """False if the repository held these files already."""
    with _explained(repo, api.endpoint):
        api.create_repo(repo, repo_type="dataset", private=private or None, exist_ok=True)
        return _commit(api, repo, "dataset", files, ["*.parquet"], "Upload the data set")


def _commit(
    api: Any, repo: str, kind: str, files: Contents, ours: Sequence[str], message: str
) -> bool:
    """One commit, if anything differs. Left-over files that match ``ours`` are deleted."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete

    remote = _listing(api, repo, kind, "main")
    stale = [path for path in remote if path not in files and _matches(path, ours, kind)]
    operations = [
        *(CommitOperationAdd(path, files[path]) for path in _changed(files, remote)),
        *(CommitOperationDelete(path) for path in stale),
    ]
    if operations:
        api.create_commit(repo, operations, commit_message=message, repo_type=kind)
    return bool(operations)


def _matches(path: str, patterns: Sequence[str], kind: str) -> bool:
    # A data set's files lie at any depth; a Space's only where the patterns say.
    root = "/" if kind == "space" else ""
    return any(PurePosixPath(root + path).match(root + pattern) for pattern in patterns)


def _listing(api: Any, repo: str, kind: str, revision: str) -> dict[str, Any]:
    from huggingface_hub.errors import HfHubHTTPError

    try:
        entries = list(api.list_repo_tree(repo, recursive=True, revision=revision, repo_type=kind))
    except HfHubHTTPError as error:
        if error.response.status_code != 404:
            raise
        return {}
    return {entry.path: entry for entry in entries if hasattr(entry, "blob_id")}


def _changed(files: Contents, remote: Mapping[str, Any]) -> list[str]:
    return [path for path, content in files.items() if not _is_same(content, remote.get(path))]


def _is_same(content: bytes | Path, entry: Any) -> bool:
    if entry is None:
        return False
    if entry.lfs and isinstance(content, Path):
        return bool(entry.lfs.sha256 == file_digest(content))
    data = content.read_bytes() if isinstance(content, Path) else content
    if entry.lfs:
        return bool(entry.lfs.sha256 == hashlib.sha256(data).hexdigest())
    return bool(entry.blob_id == hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest())


@contextmanager
def _explained(repo: str, endpoint: str) -> Iterator[None]:
    try:
        yield
    # The Hub client's network errors have no common base, and differ between its releases.
    except Exception as error:
        cause = getattr(error, "server_message", None) or str(error) or type(error).__name__
        cause = " ".join(cause.split()).rstrip(".")
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status is None:
            message = f"{repo} could not be uploaded to {endpoint}: {cause}."
        else:
            message = f"The Hub refused {repo} (HTTP {status}): {cause}. {_ADVICE.get(status, '')}"
        raise SpeechgaugeError(message.strip()) from error
