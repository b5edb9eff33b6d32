"""Which reader makes a table of which file."""

import os
import re
from collections.abc import Callable

from speechgauge.core.errors import InputError, some
from speechgauge.inputs.formats.data_frames import (
    is_saved_dataset,
    read_parquet,
    read_saved_dataset,
)
from speechgauge.inputs.formats.delimited import read_delimited
from speechgauge.inputs.formats.dialogue_lists import with_prompts_listed
from speechgauge.inputs.formats.json_tables import read_json
from speechgauge.inputs.formats.kaldi import is_kaldi_folder, read_kaldi_folder, read_wav_scp
from speechgauge.inputs.formats.subtitles import read_subtitles
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.formats.tts_lists import tts_list_table
from speechgauge.inputs.formats.workbooks import read_workbook
from speechgauge.inputs.text_files import plain_name


def _read_fields(file: InputFile) -> Table:
    return tts_list_table(file) or read_delimited(file)


# By a file's suffix or its whole name, in lower case and without .gz.
READERS: dict[str, Callable[[InputFile], Table]] = {
    ".csv": _read_fields,
    ".tsv": _read_fields,
    ".xlsx": read_workbook,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".srt": read_subtitles,
    ".vtt": read_subtitles,
    "wav.scp": read_wav_scp,
}


def read_table(file: InputFile) -> Table:
    return with_prompts_listed(_as_saved(file), file.column_map)


def _as_saved(file: InputFile) -> Table:
    if os.path.isdir(file.path):  # noqa: PTH112
        return _read_folder(file)
    if reader := READERS.get(plain_name(file.path)) or READERS.get(file.suffix):
        return reader(file)
    # A pipe has no suffix, and a spreadsheet saves tabs as .txt.
    return read_json(file) if re.match(r"\s*[\[{]", file.text) else _read_fields(file)


def _read_folder(folder: InputFile) -> Table:
    if is_kaldi_folder(folder.path):
        return read_kaldi_folder(folder)
    if is_saved_dataset(folder.path):
        return read_saved_dataset(folder.path)
    if runs := sorted(str(file.parent) for file in folder.path.glob("*/run.json")):
        raise InputError(
            f"{folder} holds runs ({some(runs)}), and is no manifest. To add a metric to one, "
            "give that run's own folder, and name the metric."
        )
    raise InputError(
        f"{folder} is a folder with no wav.scp and no saved data set, not a manifest. "
        "Give speech with --audio."
    )
