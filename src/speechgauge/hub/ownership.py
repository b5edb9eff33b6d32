"""Which files of a folder or a repository are ours to replace or delete.

Each place that ``publish`` writes to holds a record of what it wrote there. A file is ours only
while it still has the recorded content, so an edit makes it its owner's.
"""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from speechgauge.core.errors import InputError, some

RECORD = ".speechgauge-files.json"

# For each path, its SHA-256 and git's id. The Hub lists one or the other, by the file's kind.
Digests = Mapping[str, list[str]]


class Changes(NamedTuple):
    written: list[str]
    deleted: list[str]


def digests_of(content: bytes | Path) -> list[str]:
    size = content.stat().st_size if isinstance(content, Path) else len(content)
    hashes = hashlib.sha256(), hashlib.sha1(b"blob %d\0" % size)
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        while block := file.read(1 << 22):
            for own in hashes:
                own.update(block)
    return [own.hexdigest() for own in hashes]


def digests_by_path(files: Mapping[str, bytes | Path]) -> Digests:
    return {path: digests_of(content) for path, content in files.items()}


def record_of(files: Digests) -> bytes:
    return f"{json.dumps(files, indent=1, sort_keys=True)}\n".encode()


def read_record(content: bytes, place: object) -> Digests:
    try:
        return {path: list(digests) for path, digests in json.loads(content).items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{RECORD} in {place} is damaged. Delete it.") from None


def differing(files: Digests, present: Mapping[str, str]) -> list[str]:
    """``present`` holds one digest of each file that is there."""
    return [path for path, digests in files.items() if present.get(path) not in digests]


def changes(
    files: Digests, present: Mapping[str, str], record: Digests, place: object, *, overwrite: bool
) -> Changes:
    """What makes the place hold ``files``. Even ``overwrite`` deletes only what is ours."""
    ours = {path for path, digest in present.items() if digest in record.get(path, ())}
    written = differing(files, present)
    theirs = [path for path in written if path in present and path not in ours]
    if theirs and not overwrite:
        raise InputError(
            f"{place} holds files that were edited, or that `speechgauge publish` has no record "
            f"of writing: {some(theirs)}. Nothing there was changed. --overwrite replaces them."
        )
    return Changes(written, sorted(ours - files.keys()))
