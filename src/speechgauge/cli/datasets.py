"""``speechgauge datasets``."""

import argparse
import sys
from dataclasses import replace

from speechgauge.cli.display import output_console, print_json
from speechgauge.core.errors import OptionError, counted
from speechgauge.core.progress import say
from speechgauge.data.exporting import export, require_free
from speechgauge.data.loading import RECIPES, dataset_info, find_recipe, read_part
from speechgauge.data.recipe import UNKNOWN_LICENCE
from speechgauge.inputs.text_files import as_path
from speechgauge.tables.model import Line, Table, headings
from speechgauge.tables.terminal import print_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="name each data set and its licence")
    listing.set_defaults(action=_list)
    info = actions.add_parser("info", help="describe one data set")
    info.set_defaults(action=_info)
    exporting = actions.add_parser("export", help="write one as Parquet with a card")
    exporting.set_defaults(action=_export)
    for action in (info, exporting):
        action.add_argument("name", metavar="NAME", help=", ".join(RECIPES))
    for action in (listing, info):
        action.add_argument("--json", action="store_true", help="print one JSON object")
    exporting.add_argument("--output", metavar="DIR", help="a new folder; by default NAME")
    exporting.add_argument("--config", metavar="C", help="speech or song; or a pair such as en-zh")
    exporting.add_argument("--split", metavar="S", help="by default test")
    exporting.add_argument("--data-dir", metavar="PATH", help="a folder or archive; no download")
    exporting.add_argument("--speech-dir", metavar="DIR", help="your speech for FLORES-200's text")
    exporting.add_argument(
        "--first-line", type=int, choices=(0, 1), help="the first line's number in those files"
    )
    exporting.add_argument(
        "--in-order", action="store_true", help="pair those files with the lines in natural order"
    )
    exporting.add_argument("--license", metavar="ID", help="of your own set, such as cc-by-4.0")


def run(arguments: argparse.Namespace) -> int:
    arguments.action(arguments)
    return 0


def _list(arguments: argparse.Namespace) -> None:
    if arguments.json:
        print_json({name: dataset_info(name) for name in RECIPES})
        return
    lines = [Line.of(own.name, own.licence, own.summary) for own in RECIPES.values()]
    print_tables(output_console(), [Table(headings("name", "licence", "content"), lines)])


def _info(arguments: argparse.Namespace) -> None:
    info = dataset_info(arguments.name)
    if arguments.json:
        print_json(info)
        return
    lines = [
        f"{info['name']}: {info['description']}",
        f"licence: {info['license']} ({info['terms']})",
        f"credit: {info['credit']}",
        *(f"source: {url}" for url in info["urls"]),
        f"configs: {info['configs']}",
        f"splits: {', '.join(info['splits'])}",
        "columns:",
        *(f"  {name:<16} {meaning}" for name, meaning in info["columns"].items()),
    ]
    sys.stdout.write("\n".join(lines) + "\n")


def _export(arguments: argparse.Namespace) -> None:
    recipe = find_recipe(arguments.name)
    folder = as_path(arguments.output or recipe.name)
    require_free(folder)
    if arguments.license and (recipe.licence != UNKNOWN_LICENCE or not arguments.data_dir):
        raise OptionError("--license is for a set of your own, given with --data-dir.")
    part = read_part(
        recipe,
        arguments.config,
        split=arguments.split,
        data_dir=arguments.data_dir,
        speech_dir=arguments.speech_dir,
        first_line=arguments.first_line,
        in_order=arguments.in_order,
    )
    part = replace(part, licence=arguments.license or part.licence)
    export(recipe, part, folder)
    sys.stdout.write(f"{folder}: {counted(len(part.rows), 'row')}, licence {part.licence}\n")
    if part.licence == UNKNOWN_LICENCE:
        say(
            "note: No licence is stated, so `speechgauge publish` will refuse this folder "
            "without --allow-unlicensed."
        )
