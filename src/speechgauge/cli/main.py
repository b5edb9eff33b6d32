"""The entry point. Each command is a file of this folder, imported only when it is run."""

import argparse
import ctypes
import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from speechgauge.core.errors import InputError, SpeechgaugeError, SpeechgaugeWarning, already_given
from speechgauge.core.version import __version__
from speechgauge.core.wording import escaped

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8

_COMMANDS = {
    "demo": "score the bundled speech and sentences",
    "score": "score a system's output",
    "merge": "join the shards of a run",
    "compare": "test whether systems differ",
    "table": "make the table of systems for a paper",
    "report": "write one HTML page about runs",
    "listen": "serve a blind listening test",
    "ratings": "analyse listeners' ratings, and see how far each score agrees",
    "simulate": "run a streaming agent and write its traces",
    "datasets": "list, describe and export the data sets",
    "cache": "show or clear the cache of model outputs",
    "app": "serve the Gradio demos",
    "publish": "build the modules as Spaces and upload them",
}
_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


def tune_process() -> None:
    # Counting n-grams makes millions of short-lived tuples, and no cycles.
    gc.set_threshold(50_000)
    if sys.platform != "linux" or any(name.startswith("MALLOC_") for name in os.environ):
        return
    # glibc gives each large block back to the kernel, so every layer of a model would fault its
    # pages in again. In a virtual machine that took a third of Whisper's time.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 1 << 30)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        tune_process()
    words = list(sys.argv[1:] if argv is None else argv)
    for name in ("stdout", "stderr"):
        # Python has None for a stream that was closed before it started.
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, stream := Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        # A console that cannot show a character must not lose the scores.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(words)
        finally:
            _flush_output()
    except BrokenPipeError:
        return _FAILED
    except (SpeechgaugeError, OSError) as error:
        sys.stderr.write(f"error: {escaped(str(error))}\n")
        return _BAD_INPUT if isinstance(error, InputError) else _FAILED
    except KeyboardInterrupt:
        sys.stderr.write("Interrupted.\n")
        return _INTERRUPTED


def _run(words: list[str]) -> int:
    arguments = _parser(words[0] if words else "").parse_args(words)
    # Each shard of a simulation is started with the same words.
    arguments.words = words
    with warnings.catch_warnings(), already_given(_flags_in(words)):
        _show_our_warnings_plainly()
        return arguments.run(arguments)


def _flags_in(words: Sequence[str]) -> Iterator[str]:
    """A flag that takes NAME=VALUE can be given again for another name, so its value counts."""
    for word in words:
        flag, _, value = word.partition("=") if word.startswith("--") else ("", "", word)
        yield from {flag, value} - {"--set", "--column"}


def _flush_output() -> None:
    """If that fails, what is left is dropped, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="speechgauge",
        description="Score translation, speech recognition, speech synthesis, voice conversion "
        "and simultaneous translation.",
    )
    parser.add_argument("--version", action="version", version=f"speechgauge {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"speechgauge.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _show_our_warnings_plainly() -> None:
    show_other = warnings.showwarning

    def show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, SpeechgaugeWarning):
            sys.stderr.write(f"note: {escaped(str(message))}\n")
        else:
            show_other(message, category, *place, **more)

    warnings.showwarning = show
