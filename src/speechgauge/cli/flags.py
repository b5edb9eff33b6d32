"""The flags that several commands share."""

import argparse
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from speechgauge.comparing.design import Design
from speechgauge.comparing.headings import whole_metrics
from speechgauge.comparing.styling import restyled
from speechgauge.core.errors import OptionError
from speechgauge.core.user_code import find_function, names_a_function
from speechgauge.runs.folder.layout import Shard
from speechgauge.runs.opening import named_runs
from speechgauge.runs.request import as_list
from speechgauge.runs.run import Run
from speechgauge.runs.slurm import Slurm, slurm_of
from speechgauge.tables.formats import FORMATS

# Each takes one value.
_SLURM_FLAGS = ("--slurm", "--partition", "--gpus", "--time", "--sbatch")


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


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Not yet parsed."""
    given: dict[str, Any] = {"lang": arguments.lang}
    for setting in arguments.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise OptionError(f"--set takes option=value, not {setting!r}.")
        given[name.strip()] = value
    return {**given, "cache": False} if arguments.no_cache else given


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="RUN_DIR", help="keep the run in this folder")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a different run in that folder"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--full", action="store_true", help="print every score, and the signatures")


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--format", choices=FORMATS)
    shape.add_argument(
        "--json", dest="format", action="store_const", const="json", help="--format json"
    )
    parser.add_argument("--output", metavar="FILE", help="write a .json, .md, .csv or .tex file")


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
        action="append",
        default=[],
        metavar="COLUMN",
        help="what intervals draw: a column's values, crossed if given twice, or none for single "
        "items; else any speakers or documents",
    )


def columns_in(given: Sequence[str]) -> list[str]:
    """From a flag that can be repeated, and can list several."""
    return list(dict.fromkeys(name for own in given for name in as_list(own)))


def add_scorer_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scorer",
        action="append",
        default=[],
        metavar="FILE.py:CLASS",
        help="your class, where a stored run needs its score method; repeatable",
    )


def import_scorers(arguments: argparse.Namespace) -> None:
    """A run that is opened afterwards finds them by their names."""
    imported: dict[str, ModuleType] = {}
    for spelling in arguments.scorer:
        if not names_a_function(spelling):
            raise OptionError(f"--scorer takes FILE.py:CLASS or module:CLASS, not {spelling!r}.")
        find_function(spelling, imported)


def add_comparing_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    parser.add_argument(
        "--names",
        metavar="A,B",
        help="each run's system, else its folder; runs of one name and one test set are takes",
    )
    parser.add_argument("--sets", metavar="A,B", help="each run's test set; adds their plain mean")
    parser.add_argument("--keys", metavar="A,B", help="only these scores, such as wer,utmos")
    parser.add_argument("--metrics", metavar="A,B", help="every score of these metrics")
    add_grouping_arguments(parser)
    parser.add_argument("--resamples", metavar="N", help="else the baseline's")
    for flag, example, told in (
        ("--titles", "KEY=TEXT", "a score's heading, such as rtf=RTF"),
        ("--better", "KEY=WAY", "whether a score is better higher or lower, such as rtf=lower"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=example, help=told)
    parser.add_argument(
        "--own-text",
        action="store_true",
        help="the column text is each system's own, such as its translation, and may differ",
    )
    parser.add_argument("--seed", metavar="N", help="else the baseline's")
    add_scorer_argument(parser)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stored runs are many small objects with no cycles, which it would search in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def read_runs(
    arguments: argparse.Namespace, other_keys: Sequence[str] = ()
) -> tuple[list[Run], Design]:
    import_scorers(arguments)
    runs = named_runs(arguments.runs, as_list(arguments.names) or None, as_list(arguments.sets))
    design = Design.of(
        runs,
        keys=[*as_list(arguments.keys), *whole_metrics(as_list(arguments.metrics), runs)],
        by=columns_in(arguments.by),
        resample_by=columns_in(arguments.resample_by),
        decimals=columns_in(vars(arguments).get("decimals", ())),
        titles=arguments.titles,
        other_keys=other_keys,
        **{n: getattr(arguments, n) for n in ("names", "sets", "own_text", "resamples", "seed")},
    )
    return restyled(runs, design.titles, arguments.better), design


def add_cluster_arguments(parser: argparse.ArgumentParser) -> Any:
    """``arguments.shard`` is then a Shard or None, and ``arguments.slurm`` a number or None.

    Returns the group of flags of which only one may be given.
    """
    group = parser.add_argument_group("sharing the work")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--shard", type=_shard, metavar="I/N", help="do part I of N, from 1")
    either.add_argument("--slurm", type=at_least(1), metavar="N", help="run N shards on Slurm")
    group.add_argument("--partition", metavar="NAME", help="the Slurm partition")
    group.add_argument("--gpus", type=at_least(0), metavar="N", help="GPUs for each Slurm job")
    group.add_argument("--time", metavar="LIMIT", help="for each Slurm job: minutes, or H:MM:SS")
    group.add_argument(
        "--sbatch",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other sbatch option, such as mem=16G; repeatable",
    )
    return either


def read_slurm(arguments: argparse.Namespace) -> Slurm | None:
    names = ("partition", "gpus", "time", "sbatch")
    return slurm_of(arguments.slurm, **{name: getattr(arguments, name) for name in names})


def for_a_shard(words: Sequence[str], shard: Shard) -> list[str]:
    """The user's command, with ``--shard`` in the place of the flags that share it out."""
    kept: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return [*kept, f"--shard={shard}", word, *rest]
        if word in _SLURM_FLAGS:
            next(rest)
        elif word.partition("=")[0] not in _SLURM_FLAGS:
            kept.append(word)
    return [*kept, f"--shard={shard}"]


def _shard(spelling: str) -> Shard:
    try:
        return Shard.parse(spelling)
    except OptionError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def at_least(least: int) -> Callable[[str], int]:
    def parse(spelling: str) -> int:
        if not spelling.isdecimal() or int(spelling) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least}")
        return int(spelling)

    return parse
