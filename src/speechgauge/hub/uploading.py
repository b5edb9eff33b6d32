"""Making a repository on the Hub hold a Space or an exported data set, and tagging a release."""

import importlib.metadata
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from speechgauge.core.errors import InputError, SpeechgaugeError, some
from speechgauge.core.version import __version__
from speechgauge.hub.building import Files, for_sdk
from speechgauge.hub.ownership import (
    RECORD,
    Digests,
    changes,
    differing,
    digests_by_path,
    read_record,
    record_of,
)
from speechgauge.hub.pages import SDKS

_NO_LICENCE = ("", "unknown", "none", "null")

# A file that may be large stays on disk.
Contents = Mapping[str, bytes | Path]

# evaluate.load turns revision="1.2.3" into this form.
TAG = f"v{__version__}"
_ADVICE = {
    401: "The token is not valid. Set HF_TOKEN to another, or run `hf auth login`.",
    403: "Check that the token may write, and that its user belongs to the organisation.",
    429: "Run the command again later: it keeps what is done, and finishes the rest.",
}


class PaidPlanError(SpeechgaugeError):
    """The account's plan does not allow this kind of Space."""


class Published(NamedTuple):
    sdk: str
    outcome: str


def dataset_files(folder: Path, *, allow_unlicensed: bool = False) -> dict[str, Path]:
    """The card and the Parquet files. Whatever else lies in the folder stays here."""
    card = folder / "README.md"
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.parquet"))
    tables = {name: folder / name for name in names if "/." not in f"/{name}"}
    if not card.is_file() or not tables:
        raise InputError(
            f"{folder} is not an exported data set, which is a folder with README.md and Parquet "
            "files. `speechgauge datasets export` writes one."
        )
    if not allow_unlicensed and not _has_licence(card):
        raise InputError(
            f"{card} states no licence, so the data may not be yours to share. State one as "
            "`license:` in its front matter or, if you have the right, add --allow-unlicensed."
        )
    return {"README.md": card, **tables}


def _has_licence(card: Path) -> bool:
    text = card.read_text(encoding="utf-8-sig", errors="replace")
    front_matter = re.match(r"(?s)\s*---\n(.*?)\n---", text)
    try:
        metadata = yaml.safe_load(front_matter[1]) if front_matter else None
    except yaml.YAMLError:
        raise InputError(f"The front matter of {card} is not valid YAML.") from None
    stated = metadata.get("license") if isinstance(metadata, dict) else None
    names = stated if isinstance(stated, list) and stated else [stated]
    return all(isinstance(name, str) and name.strip().lower() not in _NO_LICENCE for name in names)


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


def publish_space(
    api: Any,
    repo: str,
    files: Files,
    sdk: str = "gradio",
    *,
    convert: bool = False,
    private: bool = False,
    overwrite: bool = False,
) -> Published:
    """Uploads and tags this release. A tag never moves.

    A new Space is of the kind ``sdk``. One that exists keeps its kind, unless ``convert``.
    """
    if importlib.metadata.version("evaluate") == __version__:
        raise SpeechgaugeError(
            f"evaluate looks for a tag of its own version first, so {TAG} would hide every "
            "later release. Give speechgauge another version."
        )
    with _explained(repo, api.endpoint):
        # Asked first: the Hub allows few creations a day, and exist_ok would hide a 402.
        present = None
        with _tolerating(404):
            present = api.space_info(repo).sdk
        if present in SDKS and not convert:
            sdk = present
        if present is None or (present != sdk and sdk == "gradio"):
            with _explained(repo, api.endpoint, unpaid=PaidPlanError), _tolerating(409):
                api.create_repo(repo, repo_type="space", space_sdk=sdk, private=private or None)
        files = for_sdk(files, sdk)
        released = _listing(api, repo, "space", TAG)
        if "app.py" not in released:
            # A new Space holds only the Hub's template.
            may_replace = overwrite or present is None
            _commit(api, repo, "space", files, f"Release {__version__}", overwrite=may_replace)
            api.create_tag(repo, tag=TAG, repo_type="space", exist_ok=True)
            return Published(sdk, f"published as {TAG}")
        if changed := _changed_for_any_sdk(files, released):
            raise SpeechgaugeError(
                f"{repo} already has the release {TAG}, and it differs in {some(changed)}. "
                "Users may have pinned it, so nothing was uploaded. Raise speechgauge's version."
            )
        if present == sdk:
            return Published(sdk, f"unchanged, {TAG}")
        card = {"README.md": files["README.md"]}
        current = _listing(api, repo, "space", "main")
        if _changed_for_any_sdk(card, current):
            raise SpeechgaugeError(
                f"The card of {repo} has changed since {TAG}, so it was left alone. In its "
                f"README.md, set `sdk: {sdk}` and `app_file: {SDKS[sdk]}`."
            )
        record = {**_record(api, repo, "space", current), **digests_by_path(card)}
        _push(api, repo, "space", {**card, RECORD: record_of(record)}, [], f"Become a {sdk} Space")
        return Published(sdk, f"converted, {TAG}")


def publish_dataset(
    api: Any, repo: str, files: Contents, *, private: bool = False, overwrite: bool = False
) -> bool:
    """False if the repository held these files already."""
    with _explained(repo, api.endpoint):
        api.create_repo(repo, repo_type="dataset", private=private or None, exist_ok=True)
        return _commit(api, repo, "dataset", files, "Upload the data set", overwrite=overwrite)


def _commit(
    api: Any, repo: str, kind: str, files: Contents, message: str, *, overwrite: bool
) -> bool:
    """One commit, if anything differs."""
    present, digests = _listing(api, repo, kind, "main"), digests_by_path(files)
    record = _record(api, repo, kind, present)
    written, deleted = changes(digests, present, record, repo, overwrite=overwrite)
    _refuse_other_shards(repo, files, present.keys() - {*files, *deleted})
    if written or deleted:
        added = {**{path: files[path] for path in written}, RECORD: record_of(digests)}
        _push(api, repo, kind, added, deleted, message)
    return bool(written or deleted)


def _refuse_other_shards(repo: str, files: Contents, others: set[str]) -> None:
    """``datasets`` reads data/test-*.parquet as one split, whoever wrote each file."""
    splits = {path.partition("-")[0] for path in files if path.endswith(".parquet")}
    tables = [path for path in sorted(others) if path.endswith(".parquet")]
    if mixed := [path for path in tables if path.partition("-")[0] in splits]:
        raise InputError(
            f"{repo} holds other files that would be read as rows of the same split: "
            f"{some(mixed)}. Delete them there, or give the folder another name."
        )


def _push(
    api: Any, repo: str, kind: str, added: Contents, deleted: list[str], message: str
) -> None:
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete

    operations = [
        *(CommitOperationAdd(path, content) for path, content in added.items()),
        *map(CommitOperationDelete, deleted),
    ]
    api.create_commit(repo, operations, commit_message=message, repo_type=kind)


def _listing(api: Any, repo: str, kind: str, revision: str) -> dict[str, str]:
    """Each file's digest."""
    entries = []
    with _tolerating(404):
        entries = list(api.list_repo_tree(repo, recursive=True, revision=revision, repo_type=kind))
    files = (entry for entry in entries if hasattr(entry, "blob_id"))
    return {file.path: file.lfs.sha256 if file.lfs else file.blob_id for file in files}


def _record(api: Any, repo: str, kind: str, present: Mapping[str, str]) -> Digests:
    if RECORD not in present:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        file = api.hf_hub_download(repo, RECORD, repo_type=kind, local_dir=folder)
        return read_record(Path(file).read_bytes(), repo)


def _changed_for_any_sdk(files: Files, present: Mapping[str, str]) -> list[str]:
    return min((differing(digests_by_path(for_sdk(files, sdk)), present) for sdk in SDKS), key=len)


@contextmanager
def _tolerating(status: int) -> Iterator[None]:
    from huggingface_hub.errors import HfHubHTTPError

    try:
        yield
    except HfHubHTTPError as error:
        if error.response.status_code != status:
            raise


@contextmanager
def _explained(
    repo: str, endpoint: str, unpaid: type[SpeechgaugeError] = SpeechgaugeError
) -> Iterator[None]:
    try:
        yield
    except SpeechgaugeError:
        raise
    # The Hub client's network errors have no common base, and differ between its releases.
    except Exception as error:
        cause = getattr(error, "server_message", None) or str(error) or type(error).__name__
        cause = " ".join(cause.split()).rstrip(".")
        if (response := getattr(error, "response", None)) is None:
            message = f"{repo} could not be uploaded to {endpoint}: {cause}."
            raise SpeechgaugeError(message) from error
        status = response.status_code
        advice = _ADVICE.get(status, "")
        # Every answer has this header. It is the reason only when no request is left.
        if spent := re.search(r";\s*r=0\s*;\s*t=(\d+)", response.headers.get("RateLimit", "")):
            advice += f" The limit lifts in {spent[1]} s."
        refusal = unpaid if status == 402 else SpeechgaugeError
        message = f"The Hub refused {repo} (HTTP {status}): {cause}. {advice}"
        raise refusal(message.strip()) from error
