"""The keywords of ``speechgauge.score``: which are options, and which say what to read."""

import os
from collections.abc import Mapping
from typing import Any

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import OptionError
from speechgauge.core.options import boolean, choice, integer
from speechgauge.inputs.headers import read_column_map
from speechgauge.inputs.in_memory import is_for_each_item
from speechgauge.inputs.padded import LENGTHS, without_padding
from speechgauge.inputs.paths import is_audio_name
from speechgauge.inputs.sources import ID_STYLES, INPUT_SETTINGS, Sources, is_path
from speechgauge.report.error_report import UNITS
from speechgauge.runs.slurm import Slurm, slurm_of

_COLUMNS = (*COLUMNS, "prompt_text", *LENGTHS)
_INPUT_FLAGS = (*_COLUMNS, "column", *INPUT_SETTINGS)
_SHARING_FLAGS = ("devices", "slurm", "partition", "gpus", "time", "sbatch")
_CHECKED = {
    "nist_format": choice("trn", "stm", "none"),
    "nist_ids": choice(*ID_STYLES),
    "error_report_rate": choice(*UNITS),
    "resegment": boolean,
    "ground_truth": boolean,
    "in_order": boolean,
    "slurm": integer(1),
    "gpus": integer(0),
}


def with_padding_cut(data: Any, arguments: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Of what is given by our names. Any other is cut once its columns are known."""
    if not isinstance(data, Mapping):
        return data, without_padding(arguments, insist=data is None)
    lengths = {name: arguments[name] for name in LENGTHS if arguments.get(name) is not None}
    rest = {name: value for name, value in arguments.items() if name not in LENGTHS}
    return without_padding({**data, **lengths}, insist=False), rest


def flags_and_options(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    given = {name: value for name, value in arguments.items() if value is not None}
    if given.pop("no_cache", False):
        given["cache"] = False
    names = {*_INPUT_FLAGS, *_SHARING_FLAGS, "error_report", "error_report_rate"}
    if not is_path(given.get("traces")) and not ("predictions" in given and "traces" not in given):
        # With traces in a column, it is the option of that name.
        names.remove("segmentation")
    if not isinstance(given.get("lang", ""), str):
        names.add("lang")
    if not is_for_each_item(given.get("keywords")):
        names.remove("keywords")
    for name in _CHECKED.keys() & given.keys():
        try:
            given[name] = _CHECKED[name](given[name])
        except ValueError as error:
            raise OptionError(f"{name} {error}, not {given[name]!r}.") from None
    flags = {name: given.pop(name) for name in list(given) if name in names}
    return flags, given


def sources_of(data: Any, flags: Mapping[str, Any]) -> Sources:
    columns = {name: flags[name] for name in (*_COLUMNS, "lang") if name in flags}
    traces = os.fspath(columns.pop("traces")) if is_path(columns.get("traces")) else None
    # Outputs of whole documents are fewer than their sentences, and make no table with them.
    is_long = (
        "documents" in flags
        or "segmentation" in flags
        or (
            flags.get("resegment")
            and len({len(c) for c in columns.values() if hasattr(c, "__len__")}) > 1
        )
    )
    in_memory = columns and traces is None and not any(map(is_path, columns.values()))
    if data is None and in_memory and not is_long:
        data, columns = columns, {}
    # Beside files, a list of references names a file for each, as the flag repeated does.
    of_files = any(map(is_path, [data, traces, *columns.values()]))
    repeated = ["references"] if of_files else []
    # So does a list of prompts beside one clip.
    if is_path(columns.get("audio")) and is_audio_name(os.fspath(columns["audio"])):
        prompts = columns.get("reference_audio")
        are_files = isinstance(prompts, list | tuple) and all(map(is_path, prompts))
        repeated += ["reference_audio"] if are_files else []
    given = [
        (name, one)
        for name, own in columns.items()
        for one in (own if name in repeated and not is_path(own) else [own])
    ]
    renamed = flags.get("column", {})
    if not isinstance(renamed, Mapping):
        raise OptionError('column maps our names to yours, as in column={"audio": "clip"}.')
    pairs = [
        (ours, str(one))
        for ours, yours in renamed.items()
        for one in (yours if isinstance(yours, list | tuple) else [yours])
    ]
    return Sources(
        data,
        given,
        read_column_map(pairs),
        traces,
        **{name: flags[name] for name in INPUT_SETTINGS if name in flags},
    )


def slurm_in(flags: Mapping[str, Any]) -> Slurm | None:
    sbatch = flags.get("sbatch", ())
    sbatch = [f"{n}={v}" for n, v in sbatch.items()] if isinstance(sbatch, Mapping) else sbatch
    return slurm_of(
        flags.get("slurm"),
        **{name: flags.get(name) for name in ("partition", "gpus", "time")},
        sbatch=[sbatch] if isinstance(sbatch, str) else sbatch,
    )
