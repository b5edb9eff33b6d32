"""Where the links of a card lead on the Hub: to other Spaces, and to a copy of the manual."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

# A static page is served from another host, so its links to the Hub are whole addresses.
SPACES = "https://huggingface.co/spaces"
# The address of a published page or picture of the manual, with its path in the Space.
MANUAL_FILE = re.compile(rf"{SPACES}/[\w.-]+/\w+/(?:blob|resolve)/main/(docs/[\w./-]+)")

_RELATIVE_LINK = re.compile(r"(!?)\[([^][]*)\]\(([\w./-]*(?:/|\.md)[\w./-]*)(#[^)\s]*)?\)")
_CARD = re.compile(r"metrics/(\w+)(/README\.md)?")


def relinked(text: str, folder: str, repo: str) -> str:
    """``text`` is Markdown from that ``folder`` of a clone, and is to be published in ``repo``."""
    org = repo.partition("/")[0]

    def link(found: re.Match[str]) -> str:
        picture, words, target, anchor = found.groups("")
        path = posixpath.normpath(posixpath.join(folder, target))
        if card := _CARD.fullmatch(path):
            address = f"{org}/{card[1]}{anchor}"
        elif path == "README.md":
            address = f"{org}/speechgauge"
        elif path.startswith("docs/"):
            address = f"{repo}/{'resolve' if picture else 'blob'}/main/{path}{anchor}"
        else:
            # Source code, which only a clone has.
            return words
        return f"{picture}[{words}]({SPACES}/{address})"

    return _RELATIVE_LINK.sub(link, text)


def manual_files(cards: Iterable[str], root: Path, repo: str) -> dict[str, bytes]:
    """All that these published cards lead to in the ``docs`` folder under ``root``, by path.

    Each Space has its own copy, so its links hold whichever others were published.
    """
    files: dict[str, bytes] = {}
    waiting = [path for card in cards for path in MANUAL_FILE.findall(card)]
    while waiting:
        if (path := waiting.pop()) in files or not (root / path).is_file():
            continue
        files[path] = (root / path).read_bytes()
        if path.endswith(".md"):
            page = relinked(files[path].decode(), posixpath.dirname(path), repo)
            files[path] = page.encode()
            waiting += MANUAL_FILE.findall(page)
    return files
