"""Importing a user's own Python file, and finding a function by its name on a command line."""

import importlib.machinery
import importlib.util
import os
import re
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from speechgauge.core.errors import InputError, did_you_mean

_OUR_PACKAGE = __name__.partition(".")[0]
_SPELLING = re.compile(r"(.+\.py|[^\W\d][\w.]*):([^\W\d]\w*)")


def names_a_function(value: Any) -> bool:
    """Whether it is ``file.py:name`` or ``package.module:name``, and no file's own name."""
    is_spelled = isinstance(value, str) and _SPELLING.fullmatch(value.strip())
    return bool(is_spelled) and not os.path.exists(value)  # noqa: PTH110


def find_function(spelling: str, imported: dict[str, ModuleType]) -> Any:
    """``imported`` keeps each file, so that one with several functions runs once."""
    place, _, name = spelling.strip().rpartition(":")
    if place not in imported:
        path = Path(place).expanduser()
        is_file = place.endswith(".py")
        imported[place] = import_script(path, f"user_{path.stem}") if is_file else _import(place)
    known = vars(imported[place])
    if not callable(getattr(imported[place], name, None)):
        functions = [other for other, value in known.items() if callable(value)]
        raise InputError(
            f"{place} has no function or class {name!r}. {did_you_mean(name, functions)}"
        )
    return getattr(imported[place], name)


def import_script(path: Path, name: str) -> ModuleType:
    if not path.is_file():
        raise InputError(f"The script {path} does not exist.")
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
    module.__file__ = str(path.absolute())
    # As when Python runs a script: it can import the files beside it, and pickle its classes.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.insert(0, folder)
    sys.modules[name] = module
    try:
        # Not through the cache of bytecode, which misses an edit made within a second.
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    except Exception as error:
        raise InputError(f"Importing {path} raised {describe(error)}.") from error
    return module


def describe(error: BaseException) -> str:
    """The error and its place in the user's code, as the command shows no traceback."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = [
        (frame.f_code, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] != _OUR_PACKAGE
        and not frame.f_code.co_filename.startswith("<")
    ]
    if not frames:
        return text
    file = frames[0][0].co_filename
    code, line = [frame for frame in frames if frame[0].co_filename == file][-1]
    return f"{text} ({file}, line {line}, in {code.co_name})"


def _import(name: str) -> ModuleType:
    # As under ``python -m``, the working folder is searched, though last.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return import_module(name)
    except Exception as error:
        raise InputError(f"Importing {name} raised {type(error).__name__}: {error}.") from error
