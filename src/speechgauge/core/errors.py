"""The errors and warnings that speechgauge raises."""

import difflib
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Literal

from speechgauge.core.wording import escaped

# From an item's id to what a sentence calls it.
Label = Callable[[str], str]

RENAME_HEADERS = " Rename the headers in the manifest's first row, and upload it again."

_LISTED_ITEMS = 50
# Who reads the messages: a "caller", a drop-in's "legacy" caller, or a page's "visitor".
_READER = ContextVar("reader", default="caller")
# The flags and the settings, such as on_error=skip, that the reader has given.
_GIVEN = ContextVar("given", default=frozenset[str]())


class SpeechgaugeError(Exception):
    """The base of every error that speechgauge raises on purpose."""

    def __str__(self) -> str:
        # Messages quote the user's text, and end up on a terminal.
        return escaped(super().__str__())


class InputError(SpeechgaugeError, ValueError):
    """The data cannot be scored as given."""


class OptionError(InputError):
    """An option is unknown, or its value is not allowed."""


class ModelError(SpeechgaugeError):
    """A model cannot be found, loaded or run."""


class MissingDependencyError(ModelError, ImportError):
    """An optional package is needed and is not installed."""


class BadItem(InputError):
    """Why one item cannot be scored: one cause or several. The engine applies ``on_error``."""

    def __str__(self) -> str:
        return escaped("; ".join(map(str, self.args)))


class Absent(BadItem):
    """A cell that its row does not have. Where the column is optional, that is no fault."""


class BadItemsError(InputError):
    """Items that cannot be scored. ``problems`` maps every such item's id to the cause."""

    def __init__(
        self, metric: str, problems: Mapping[str, str], label: Label = "item {}".format
    ) -> None:
        super().__init__(metric, dict(problems))
        self.metric = metric
        self.problems = dict(problems)
        self._listed = list_problems(problems, label) + advice(
            "\nMend the input, or set on_error=skip to score the rest."
        )

    def __str__(self) -> str:
        items = counted(len(self.problems), "item")
        return escaped(f"{self.metric} cannot score {items}:\n{self._listed}")


class SpeechgaugeWarning(UserWarning):
    """Something that a reader of the scores should know."""


def warn(message: str) -> None:
    warnings.warn(escaped(message), SpeechgaugeWarning, stacklevel=3)


def worded(text: str, *, on_page: str) -> str:
    """A visitor has boxes and drop-downs, where a caller has columns, options and NaN."""
    return on_page if _READER.get() == "visitor" else text


def advice(text: str, *, on_page: str = "") -> str:
    """The part of a message that names a flag or an option.

    It is left out for a drop-in's caller, who can set neither, and for whoever has given it.
    """
    named = re.findall(r"--[a-z-]+|\w+=[\w-]+", text)
    if _READER.get() == "legacy" or _GIVEN.get().intersection(named):
        return ""
    return worded(text, on_page=on_page)


@contextmanager
def already_given(flags: Iterable[str]) -> Iterator[None]:
    token = _GIVEN.set(frozenset(flags))
    try:
        yield
    finally:
        _GIVEN.reset(token)


@contextmanager
def messages_for(reader: Literal["caller", "legacy", "visitor"]) -> Iterator[None]:
    token = _READER.set(reader)
    try:
        yield
    finally:
        _READER.reset(token)


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def list_problems(problems: Mapping[str, str], label: Label = "item {}".format) -> str:
    lines = [f"  {label(item)}: {cause}" for item, cause in islice(problems.items(), _LISTED_ITEMS)]
    if len(problems) > _LISTED_ITEMS:
        lines.append(f"  and {len(problems) - _LISTED_ITEMS:,} more")
    return "\n".join(lines)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that names the known name nearest to ``name``."""
    names = list(known)
    nearest = (
        [other for other in names if name.lower() in other.split("_")]
        or difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.8)
        or [other for other in names if other in name.lower() or name.lower() in other]
        or difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)
    )
    return f"Did you mean {nearest[0]!r}?" if nearest else ""


@contextmanager
def needs(extra: str, *packages: str) -> Iterator[None]:
    """Turn a failed import of optional ``packages`` into advice on what to install."""
    try:
        yield
    except MissingDependencyError:
        raise
    except ImportError as error:
        raise MissingDependencyError(
            f"{error}. Install it with `pip install {' '.join(packages)}`, or install "
            f"speechgauge's {extra!r} extra (in a clone: `pip install '.[{extra}]'`)."
        ) from error
