"""The flags that set options, and those that group items."""

import argparse
from typing import Any

from speechgauge.core.errors import OptionError
from speechgauge.core.options.table import parse_options
from speechgauge.text.languages import language_code


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", metavar="L", help="the output's language, such as zh or English")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="set an option, such as asr_model=openai/whisper-base; repeatable",
    )
    parser.add_argument("--no-cache", action="store_true", help="keep no model outputs on disk")


def read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {"lang": arguments.lang}
    for setting in arguments.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise OptionError(f"--set takes option=value, not {setting!r}.")
        given[name.strip()] = value
    if arguments.no_cache:
        given["cache"] = False
    options = parse_options(given)
    if "lang" in options:
        language_code(options["lang"])
    return options


def add_grouping_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="break the scores down by a column, such as speaker; repeatable",
    )
    parser.add_argument(
        "--resample-by",
        metavar="COLUMN",
        help="for intervals, draw whole speakers or documents and not single items",
    )


def grouping_columns(arguments: argparse.Namespace) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip() for by in arguments.by for name in by.split(",")))


def comma_list(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]
