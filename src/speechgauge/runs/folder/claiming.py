"""Who may write a run folder: one live command, and only for the run that the folder holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, SpeechgaugeError, warn
from speechgauge.runs.folder.committing import current, is_removed, settle
from speechgauge.runs.folder.identity import OTHER_INPUTS, differences
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    INPUTS,
    ITEMS,
    LOCK,
    PARTS,
    ROWS,
    SCORES,
    Description,
    samples_of,
    table_files,
)
from speechgauge.runs.folder.parts import chunk_places, chunks_in
from speechgauge.runs.folder.reading import Damaged, holds_a_run, read_description, read_samples


class WriteError(SpeechgaugeError):
    """The run folder cannot be written."""


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"{folder} cannot be written: {error.strerror or error}. What it already "
            "holds is safe, and the same command resumes from there."
        ) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """What a process that was killed had committed is settled."""
    require_usable(folder)
    with alone_in(folder):
        with writing(folder):
            settle(folder)
        yield


@contextmanager
def alone_in(folder: Path, remedy: str = "Wait for it") -> Iterator[None]:
    """The system frees the lock of a process that is killed."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        # Where a file system has no locks, the writer's look at run.json is the only guard.
        with writing(folder), suppress(NotImplementedError):
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
    except WriteError as error:
        if isinstance(error.__cause__, Timeout):
            raise InputError(
                f"Another command is writing {folder}. {remedy}, or choose another --output."
            ) from None
        raise
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()


def require_usable(folder: Path) -> None:
    """Outside a run, whatever has one of a run's names is the user's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder.")
    names = (DESCRIPTION, SCORES, INPUTS, ROWS, ITEMS, PARTS)
    taken = [name for name in names if os.path.lexists(folder / name)]
    if taken and not holds_a_run(folder):
        raise InputError(
            f"{folder} is not a run folder, and already has {taken[0]}. Choose another --output."
        )


def held_run(
    folder: Path, new: Description, stored: Corpus, *, overwrite: bool
) -> tuple[Description | None, bool]:
    """The folder's run, if it can be read, and whether the new one takes it up.

    To replace a run needs ``overwrite``.
    """
    if not (folder / DESCRIPTION).exists():
        return None, False
    try:
        held = read_description(folder)
    except Damaged as error:
        if not overwrite:
            raise InputError(f"{error} --overwrite scores the run again.") from None
        warn(f"{error} The run is scored again.")
        return None, False
    found = differences(held, new, stored)
    if held.is_early and not found and _had_other_samples(folder, held, stored):
        found = [OTHER_INPUTS]
    if found and not overwrite and has_rows(folder, held):
        listed = "".join(f"  {difference}\n" for difference in found)
        advice = "Choose another --output, or replace that run with --overwrite."
        if not set(held.metrics) <= set(new.metrics):
            every = ",".join(dict.fromkeys([*held.metrics, *new.metrics]))
            advice += f" To keep its metrics and add to them, name them all: {every}."
        raise InputError(f"{folder} holds a different run (stored against new):\n{listed}{advice}")
    for name in table_files(table for table in new.tables if table not in held.tables):
        if os.path.lexists(folder / name) and not is_removed(folder, name):
            raise InputError(
                f"{folder / name} is no file of the run in {folder}, and would be replaced. "
                "Move it, or choose another --output."
            )
    return held, not found


def _had_other_samples(folder: Path, held: Description, stored: Corpus) -> bool:
    """In any item that an early run has scored. The others may have been mended since."""
    places = {item: at for at, item in enumerate(stored.ids)}
    chunks = (rows for name in held.tables for rows, _ in chunks_in(folder / PARTS / name))
    return any(
        samples_of(stored.columns[column][places[item]]) != digest
        for rows in chunks
        for item, digests in read_samples(rows).items()
        for column, digest in digests.items()
    )


def has_rows(folder: Path, held: Description) -> bool:
    """A run that stopped before its first row must not block the command that mends it."""
    is_stored = any(current(folder, name).exists() for name in table_files(held.tables))
    return is_stored or any(map(chunks_in, chunk_places(folder, held.tables)))
