"""Input from a manifest, line files and folders."""

import argparse

from speechgauge.cli.sources.request import Request
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, warn
from speechgauge.core.options.spec import Options
from speechgauge.io.columns import AUDIO_COLUMNS, read_audio_column, read_text_column
from speechgauge.io.given import Column
from speechgauge.io.manifest import manifest_columns, read_manifest
from speechgauge.io.names import NONE, fold, meaning
from speechgauge.io.pairing import pair_columns
from speechgauge.io.paths import is_audio_name

_FLAGS = {
    "predictions": ("F", "the system's text"),
    "references": ("F", "the right text; repeatable"),
    "sources": ("F", "the source text"),
    "audio": ("DIR|LIST", "the system's speech"),
    "text": ("F", "what the speech should say"),
    "reference_audio": ("DIR|LIST", "source or prompt speech"),
    "labels": ("F", "emotion labels"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", nargs="?", metavar="MANIFEST", help="a table, one row an item")
    for name, (metavar, purpose) in _FLAGS.items():
        action = "append" if name == "references" else _Once
        parser.add_argument(_flag(name), metavar=metavar, help=purpose, action=action)
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="NAME=YOURS",
        help="read your column, by its header or number, as NAME: audio=clip; repeatable",
    )


class _Once(argparse.Action):
    """argparse would keep the last of two files, and drop the first unseen."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} can be given only once")
        setattr(namespace, self.dest, values)


def applies(arguments: argparse.Namespace) -> bool:
    return True


def read(arguments: argparse.Namespace, options: Options) -> Request:
    lang, column_map = options.get("lang"), _column_map(arguments.column)
    if arguments.manifest and not _files(arguments):
        corpus = read_manifest(arguments.manifest, lang=lang, column_map=column_map)
    else:
        corpus = _pair(read_columns(arguments, options))
    if arguments.manifest and arguments.manifest.endswith(".lst") and "audio" not in corpus.columns:
        raise InputError("Give the folder that holds each item's <id>.wav with --audio.")
    return Request(corpus)


def read_columns(arguments: argparse.Namespace, options: Options) -> list[Column]:
    """The columns of the manifest and the flags, not yet paired."""
    lang, column_map = options.get("lang"), _column_map(arguments.column)
    columns = []
    for name, file in _files(arguments):
        reader = read_audio_column if name in AUDIO_COLUMNS else read_text_column
        columns.append(reader(file, name, lang, column_map))
    if not arguments.manifest:
        return columns
    flagged = {column.name for column in columns}
    own = {name: given for name, given in column_map.items() if name not in flagged}
    rows = manifest_columns(arguments.manifest, lang=lang, column_map=own)
    for name in sorted(flagged & {column.name for column in rows}):
        warn(f"{_flag(name)} takes the place of the {name} in {arguments.manifest}.")
    kept = [column for column in rows if column.name not in flagged]
    return kept + columns


def _pair(columns: list[Column]) -> Corpus:
    if not columns:
        raise InputError(
            "Give a manifest, or files with flags such as --predictions, --references and --audio."
        )
    prompt = next((c for c in columns if c.name == "reference_audio"), None)
    if prompt is None or not is_audio_name(prompt.origin) or len(columns) == 1:
        return pair_columns(columns)
    # One clip is the prompt of every item.
    corpus = pair_columns(column for column in columns if column is not prompt)
    return Corpus({**corpus.columns, prompt.name: [prompt.cells[0]] * len(corpus)}, corpus.ids)


def _files(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    files = []
    for name in _FLAGS:
        given = getattr(arguments, name)
        for file in [given] if isinstance(given, str) else given or ():
            if not file:
                raise InputError(f"{_flag(name)} was given an empty path.")
            files.append((name, file))
    return files


def _column_map(settings: list[str]) -> dict[str, list[str]]:
    column_map: dict[str, list[str]] = {}
    for setting in settings:
        ours, equals, yours = (part.strip() for part in setting.partition("="))
        if not (fold(ours) and equals and yours):
            raise OptionError(f"--column takes NAME=YOURS, such as audio=clip, not {setting!r}.")
        # The two orders are easily confused, and only one of them can be meant.
        if meaning(yours) == yours and meaning(ours) != fold(ours):
            ours, yours = yours, ours
        yours = NONE if yours.lower() == NONE else yours
        column_map.setdefault(meaning(ours) or fold(ours), []).append(yours)
    return column_map


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
