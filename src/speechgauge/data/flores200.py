"""FLORES-200's text, with a folder of speech that the user made from it."""

import re
from pathlib import Path

from speechgauge.core.errors import InputError, counted, some, warn
from speechgauge.data.fetching import Source, fetch_archive, local_folder
from speechgauge.data.recipe import Choice, Part, pick_language
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.paths import walk
from speechgauge.inputs.text_files import read_lines

LICENCE = "cc-by-sa-4.0"
CREDIT = "NLLB Team (2022), FLORES-200, https://github.com/facebookresearch/flores"
SOURCE = Source(
    "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz",
    "sha256:b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6",
)


def read_flores(source: str, target: str, split: str, speech_dir: Path, choice: Choice) -> Part:
    speech = read_column_file(speech_dir, "reference_audio")
    if choice.data_dir is None:
        root = fetch_archive(SOURCE, choice.cache_dir)
    else:
        packed = choice.data_dir / SOURCE.file_name
        root = local_folder(
            packed if packed.exists() else choice.data_dir, choice.cache_dir, SOURCE
        )
    files = {Path(file).stem: root / file for file in walk(root, (f".{split}",))}
    if not files:
        raise InputError(f"{root} has no FLORES-200 text, such as {split}/eng_Latn.{split}.")
    source, target = (pick_language(name, list(files), "FLORES-200") for name in (source, target))
    sources, references = read_lines(files[source]), read_lines(files[target])
    if len(sources) != len(references):
        raise InputError(
            f"{files[source]} has {len(sources):,} lines, and {files[target]} {len(references):,}."
        )
    lines = _line_numbers(speech, len(sources), choice)
    if silent := sorted(set(range(1, len(sources) + 1)) - set(lines)):
        warn(
            f"Left out {counted(len(silent), 'line')} with no file in {speech_dir}: {some(silent)}."
        )
    rows = [
        {
            "id": name,
            "sentence_id": line,
            "reference_audio": file,
            "sources": sources[line - 1],
            "references": references[line - 1],
        }
        for line, name, file in sorted(zip(lines, _names(speech), speech.cells, strict=True))
    ]
    description = f"FLORES-200 text in {source}, synthesised, with translations in {target}."
    return Part(rows, description, LICENCE, CREDIT, split)


def _names(speech: Column) -> list[str]:
    if speech.ids is None:
        raise InputError(f"{speech.label} must name each file once.")
    return list(speech.ids)


def _line_numbers(speech: Column, lines: int, choice: Choice) -> list[int]:
    """Each file's line, from 1. A number in its name says which, so a gap shifts nothing."""
    names = _names(speech)
    if choice.in_order:
        if len(names) != lines:
            raise InputError(
                f"{speech.label} has {counted(len(names), 'file')} for {lines:,} lines, "
                "so they cannot be paired in order."
            )
        return list(range(1, lines + 1))
    numbers = _numbers_in(names, speech.label)
    first = choice.first_line
    if first is None:
        first = _first_line(numbers, lines, speech.label)
    if beyond := [
        name for name, n in zip(names, numbers, strict=True) if not 0 <= n - first < lines
    ]:
        raise InputError(
            f"The text has {lines:,} lines, counted from {first}, so none belongs to "
            f"{some(beyond)} in {speech.label}. Is the split right?"
        )
    return [number + 1 - first for number in numbers]


def _numbers_in(names: list[str], folder: str) -> tuple[int, ...]:
    """The one number that tells the files apart: 7 in flores200_7_spk1."""
    found = [[int(digits) for digits in re.findall(r"[0-9]+", name)] for name in names]
    places = zip(*found, strict=True) if len(set(map(len, found))) == 1 else ()
    telling = {numbers for numbers in places if len(set(numbers)) == len(names)}
    if len(telling) != 1:
        raise InputError(
            f"The names in {folder} ({some(names, 4)}) do not say which line each file speaks. "
            "Name each by its line alone, as in 1.wav, or pair them in natural order with "
            "in_order=True (--in-order)."
        )
    return telling.pop()


def _first_line(numbers: tuple[int, ...], lines: int, folder: str) -> int:
    if min(numbers) == 0:
        return 0
    if max(numbers) >= lines:
        return 1
    raise InputError(
        f"The files in {folder} are numbered {min(numbers)} to {max(numbers)}, which fits the "
        f"{lines:,} lines whether they count from 0 or from 1. Say which with first_line "
        "(--first-line)."
    )
