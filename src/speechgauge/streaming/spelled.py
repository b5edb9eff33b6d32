"""The files that the strings in an agent's script name."""

# os.path answers False where pathlib raises, as for a sentence too long to be a file's name.
# ruff: noqa: PTH111, PTH112, PTH113, PTH118

import ast
import os
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

# Any word in a script may happen to be the name of a folder of data.
_MOST_ENTRIES = 100
# A larger file, such as a model's weights, counts by its size and its time.
MOST_BYTES_HASHED = 1 << 26


def spelled_files(script: Path, output: Path) -> list[str]:
    """A string is tried here, beside the script, and in each folder that another one names."""
    texts = [os.path.expanduser(text) for text in _texts_in(script) if text.strip("./")]
    folders, files = [Path.cwd(), script.parent], []
    # What else lies in these, or above them, comes and goes without the agent.
    busy = [*folders, output, Path(tempfile.gettempdir()).resolve(), Path.home().resolve()]
    for folder in folders:
        for path in (os.path.join(folder, text) for text in texts):
            if os.path.isfile(path):
                files.append(path)
            elif os.path.isdir(path):
                found = Path(path).resolve()
                is_output = found.is_relative_to(output) and not script.is_relative_to(output)
                if found not in folders and not is_output:
                    folders.append(found)
        if not any(place.is_relative_to(folder) for place in busy):
            files += _files_of_a_small(folder)
    return files


def _files_of_a_small(folder: Path) -> list[str]:
    with suppress(OSError), os.scandir(folder) as listing:
        entries = list(islice(listing, _MOST_ENTRIES + 1))
        files = [entry for entry in entries if entry.is_file()]
        sizes = (file.stat().st_size for file in files)
        hashed = sum(size for size in sizes if size <= MOST_BYTES_HASHED)
        if len(entries) <= _MOST_ENTRIES and hashed <= MOST_BYTES_HASHED:
            return [file.path for file in files]
    return []


def _texts_in(script: Path) -> set[str]:
    """A script that cannot be parsed is refused when it is imported."""
    try:
        nodes = ast.walk(ast.parse(script.read_bytes()))
    except (SyntaxError, ValueError):
        return set()
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {text for text in texts if isinstance(text, str) and text.isprintable()}
