"""Reading a user's text file, however it was saved."""

import gzip
import os
import zlib
from collections.abc import Sequence
from pathlib import Path

from speechgauge.core.errors import InputError, OptionError, advice, warn
from speechgauge.core.file_names import as_on_disk, does_not_exist
from speechgauge.inputs.upload import current_upload

AnyPath = str | os.PathLike[str]

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be")
EAST_ASIAN = ("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949", "iso2022_jp_2")
# Any bytes are valid in these, and chardet confuses them even where it is confident. It is offered
# them only so that it does not take such a file for an East Asian one.
CODE_PAGES = (*(f"cp125{n}" for n in range(9)), "cp874", "cp866", "koi8-r", "iso8859-2")
# A word or two can pass for another East Asian encoding, with less confidence than this.
_LEAST_CONFIDENCE = 0.07
_MOST_UNPACKED = 1 << 30


def as_path(path: AnyPath) -> Path:
    # Path.expanduser raises on a name such as Excel's ~$lock.csv.
    return Path(as_on_disk(os.path.expanduser(path)))  # noqa: PTH111


def plain_name(path: Path) -> str:
    """The name that picks a file's reader: in lower case, and without ``.gz``."""
    return path.name.lower().removesuffix(".gz")


def suffix_of(path: Path) -> str:
    return Path(plain_name(path)).suffix


def read_bytes(path: AnyPath) -> bytes:
    path = as_path(path)
    if upload := current_upload():
        upload.used.add(path)
    try:
        return _unpacked(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{does_not_exist(str(path))}.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file.") from None
    except (OSError, ValueError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{str(path)[:200]} cannot be read: {cause}.") from None


def _unpacked(path: Path) -> bytes:
    with gzip.open(path) as file:
        # Seeking keeps nothing, so a small file of endless zeros costs no memory.
        if file.seek(_MOST_UNPACKED) == _MOST_UNPACKED:
            raise ValueError(f"it unpacks to over the limit of {_MOST_UNPACKED >> 30} GB")
        file.seek(0)
        return file.read()


def detect_encoding(content: bytes, beside_unicode: Sequence[str]) -> tuple[str | None, float]:
    """chardet's answer, and its confidence."""
    import chardet

    found = chardet.detect(
        content,
        include_encodings=(*_UNICODE, *beside_unicode),
        max_bytes=len(content) + 1,
        no_match_encoding=None,
        compat_names=False,
    )
    return found["encoding"], found["confidence"]


def decode(content: bytes, origin: object, named: str | None = None) -> str:
    """``named`` is the user's encoding, for bytes that are not Unicode."""
    try:
        "a".encode(named or "utf-8")
    except (LookupError, ValueError, TypeError):
        raise OptionError(f"{named!r} is no known encoding. Try gb18030, big5 or cp932.") from None
    answer, confidence = detect_encoding(content, () if named else (*EAST_ASIAN, *CODE_PAGES))
    if answer in CODE_PAGES or (answer in EAST_ASIAN and confidence < _LEAST_CONFIDENCE):
        raise InputError(
            f"{origin} is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8"
            + advice(f", or name its encoding with --encoding (it may be {answer})")
            + "."
        )
    encoding = answer or named or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin} is not valid {encoding.upper()} at line {line}: it is cut short, is no text "
            f"file, or has another encoding. Save it as UTF-8{advice(', or give --encoding')}."
        ) from None
    if "\0" in text:
        raise InputError(f"{origin} is not a text file: it has a NUL byte.")
    if answer in EAST_ASIAN:
        warn(f"{origin} is not UTF-8, and was read as {encoding.upper()}.")
    return text


def read_text(path: AnyPath, encoding: str | None = None) -> str:
    """The text, with plain newlines."""
    text = decode(read_bytes(path), path, encoding).lstrip("\ufeff")
    if "\n" in text:
        # The csv module on Windows doubles the CR; joined files keep each part's byte-order mark.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\n\ufeff", "\n")
        return text.removesuffix("\r")
    if "\r" in text[:-1]:
        warn(f"{path} has no newline, so its carriage returns were read as the ends of lines.")
    return text.replace("\r", "\n")


def read_lines(path: AnyPath, encoding: str | None = None) -> list[str]:
    """Every line, empty ones too."""
    return split_lines(read_text(path, encoding))


def split_lines(text: str) -> list[str]:
    """Unlike ``str.splitlines``, which also breaks at U+2028, form feeds and more."""
    return text.removesuffix("\n").split("\n") if text else []
