"""``speechgauge cache``."""

import argparse
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.filesize import decimal

from speechgauge.cli.display import output_console, print_json
from speechgauge.core.errors import counted
from speechgauge.core.files import cache_root
from speechgauge.core.progress import say
from speechgauge.models.cache import was_built
from speechgauge.models.outputs import STORE, forget_outputs, size_limit
from speechgauge.tables.model import Line, Table, headings
from speechgauge.tables.terminal import print_tables

_FOLDERS = {
    "outputs": "transcripts, embeddings and other model outputs",
    "models": "converted and downloaded models",
    "datasets": "downloaded data sets",
    "pins": "the revision of each Hub model; never cleared",
}
# SPEECHGAUGE_CACHE may name a folder that holds other things, so only such entries are removed.
_HASHED = ("[0-9a-f][0-9a-f]/*", r"[0-9a-f]{62}(\.[0-9a-f]{32}\.tmp)?")
_MODELS = r"ctranslate2-[0-9a-f]{24}|utmos22_\w+\.pt|wavlm_large_finetune\.pth"
_OURS = {
    # 0.2.0 left a file for each output.
    "outputs": [("*", rf"{re.escape(STORE)}(-journal)?"), _HASHED],
    "pins": [_HASHED],
    "models": [("*", rf"({_MODELS})(\.[0-9a-f]{{32}}\.tmp)?")],
    "datasets": [("*", r"[0-9a-f]{12}-.+")],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("info", "clear"))
    parser.add_argument(
        "--all", action="store_true", help="clear models and data sets too, not only outputs"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "clear":
        _clear(["outputs", "models", "datasets"] if arguments.all else ["outputs"])
    sizes = {name: _size(name) for name in _FOLDERS}
    if arguments.json:
        folders = {name: {"files": files, "bytes": size} for name, (files, size) in sizes.items()}
        print_json({"path": str(cache_root()), "folders": folders})
    elif arguments.action == "info":
        lines = [
            Line.of(n, f"{files:,}", decimal(size), _FOLDERS[n])
            for n, (files, size) in sizes.items()
        ]
        table = Table(
            headings("folder", "files", "size", "holds", numeric=("files", "size")), lines
        )
        console = output_console()
        console.print(f"{cache_root()} (SPEECHGAUGE_CACHE moves it)", soft_wrap=True)
        console.print(
            f"Outputs may take {decimal(size_limit())} (SPEECHGAUGE_CACHE_GB sets that)\n"
        )
        print_tables(console, [table])
    return 0


def _clear(names: list[str]) -> None:
    forget_outputs()
    for name in names:
        folder = cache_root() / name
        if folder.is_symlink() and name != "outputs":
            say(f"{folder} is a link to a folder that others may use, and is left alone.")
            continue
        files, size = _size(name)
        for path in list(_entries(name)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        say(f"Removed {counted(files, 'file')} ({decimal(size)}) from {folder}.")


def _entries(name: str) -> Iterator[Path]:
    """What speechgauge itself put into the folder."""
    for places, spelling in _OURS[name]:
        for path in (cache_root() / name).glob(places):
            if not re.fullmatch(spelling, path.name.removeprefix(".")):
                continue
            # A user's 202401011200-results is spelled like a download. Locks and scraps are hidden.
            if name != "datasets" or path.name.startswith(".") or was_built(path):
                yield path


def _size(name: str) -> tuple[int, int]:
    files = size = 0
    for entry in _entries(name):
        inside = (Path(folder, file) for folder, _, own in os.walk(entry) for file in own)
        for path in inside if entry.is_dir() else [entry]:
            # Another process may be clearing the cache too.
            with suppress(FileNotFoundError):
                size += path.lstat().st_size
                files += 1
    return files, size
