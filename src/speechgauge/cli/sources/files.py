"""Input from a manifest, line files and folders."""

import argparse
import csv
import json
from pathlib import Path
from typing import Any

from speechgauge.cli.sources.request import Request
from speechgauge.core.corpus import Corpus
from speechgauge.core.options.spec import Options

_AUDIO = ("audio", "reference_audio")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", nargs="?", metavar="MANIFEST", help="a table, one row an item")
    parser.add_argument("--predictions", metavar="F", help="the system's text")
    parser.add_argument("--references", metavar="F", action="append", help="repeatable")
    parser.add_argument("--sources", metavar="F", help="the source text")
    parser.add_argument("--audio", metavar="DIR|LIST", help="the system's speech")
    parser.add_argument("--text", metavar="F", help="what the speech should say")
    parser.add_argument("--reference-audio", metavar="DIR|LIST", help="source or prompt speech")
    parser.add_argument("--labels", metavar="F", help="emotion labels")


def applies(arguments: argparse.Namespace) -> bool:
    return True


def read(arguments: argparse.Namespace, options: Options) -> Request:
    columns: dict[str, list[Any]] = {}
    if arguments.manifest:
        path = Path(arguments.manifest)
        lines = _lines(path)
        table = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = list(map(json.loads, lines) if path.suffix == ".jsonl" else table)
        for name in rows[0]:
            columns[name] = [
                str(path.parent / r[name]) if name in _AUDIO else r[name] for r in rows
            ]
    for name in ("predictions", "sources", "text", "labels"):
        if given := getattr(arguments, name):
            columns[name] = _lines(Path(given))
    for name in _AUDIO:
        if given := getattr(arguments, name):
            columns[name] = sorted(map(str, Path(given).iterdir()))
    if arguments.references:
        files = [_lines(Path(file)) for file in arguments.references]
        columns["references"] = list(zip(*files, strict=True)) if files[1:] else files[0]
    ids = columns.pop("id", None)
    return Request(Corpus(columns, ids))


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
