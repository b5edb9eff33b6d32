"""Reading a user's text file, however it was saved."""

import os
from pathlib import Path

from speechgauge.core.errors import InputError, warn
from speechgauge.io.charsets import decode

AnyPath = str | os.PathLike[str]


def as_path(path: AnyPath) -> Path:
    # Path.expanduser raises on a name such as Excel's ~$lock.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: AnyPath) -> bytes:
    try:
        return as_path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{str(path)[:200]} cannot be read: {cause}.") from None


def read_text(path: AnyPath, lang: str | None = None) -> str:
    """The text, with plain newlines. ``lang`` admits that language's older encodings."""
    text = decode(read_bytes(path), path, lang).lstrip("\ufeff")
    if "\n" in text:
        # The csv module on Windows doubles the CR; joined files keep each part's byte-order mark.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\n\ufeff", "\n")
        return text.removesuffix("\r")
    if "\r" in text[:-1]:
        warn(f"{path} has no newline, so its carriage returns were read as the ends of lines.")
    return text.replace("\r", "\n")


def read_lines(path: AnyPath, lang: str | None = None) -> list[str]:
    """Every line, empty ones too."""
    return split_lines(read_text(path, lang))


def split_lines(text: str) -> list[str]:
    """Unlike ``str.splitlines``, which also breaks at U+2028, form feeds and more."""
    return text.removesuffix("\n").split("\n") if text else []
