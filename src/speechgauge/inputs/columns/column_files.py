"""One column from one file or folder, with its ids if it has any."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from speechgauge.core.corpus import AUDIO_SUFFIXES, EITHER_KIND, Verbatim
from speechgauge.core.errors import InputError, warn
from speechgauge.core.file_names import does_not_exist
from speechgauge.inputs.columns.column import (
    Column,
    cleaned,
    file_name_ids,
    require_distinct,
)
from speechgauge.inputs.columns.doubts import doubt_of_labels, require_no_header, require_plain_text
from speechgauge.inputs.columns.line_ids import holds_ids_and_columns, line_column, split_ids
from speechgauge.inputs.columns.stretches import require_times_used, stretch_columns, with_stretches
from speechgauge.inputs.columns.table_column import choose_column
from speechgauge.inputs.formats.delimited import Table, is_quoted_throughout
from speechgauge.inputs.formats.kaldi import (
    list_separator,
    refuse_command,
    split_wav_scp,
)
from speechgauge.inputs.formats.readers import (
    TABLE_SUFFIXES,
    is_saved_dataset,
    parse_table,
    read_table,
)
from speechgauge.inputs.headers import (
    NONE,
    ColumnMap,
    fold,
    is_position,
    meaning,
    theirs,
)
from speechgauge.inputs.paths import (
    any_found,
    find_base,
    holds_audio_paths,
    is_audio_name,
    list_folder,
    resolve_paths,
    stem,
    walk,
)
from speechgauge.inputs.text_files import (
    AnyPath,
    as_path,
    plain_name,
    read_text,
    split_lines,
    suffix_of,
)

_TEXT_SUFFIXES = (".txt", ".lab")
_LINES_TO_JUDGE_BY = 20


def read_text_column(path: AnyPath, name: str, column_map: ColumnMap | None = None) -> Column:
    """From a line file, Kaldi's ``text``, any table, or a folder with one text file an item.

    ``predictions`` and ``references`` may turn out to be audio, and are then read as such.
    """
    path = as_path(path)
    if name in EITHER_KIND and (is_audio_name(path.name) or plain_name(path) == "wav.scp"):
        return read_audio_column(path, name, column_map)
    if os.path.isdir(path) and not is_saved_dataset(path):  # noqa: PTH112
        return _text_folder(path, name, column_map)
    table = _table_or_lines(path, name, column_map)
    id_column = next(iter(theirs(column_map, "id")), None)
    if isinstance(table, Table):
        column = choose_column(table, path, name, column_map)
        column = replace(column, cells=cleaned(column.cells, path))
    elif "1" in theirs(column_map, name) and id_column != "1":
        column = Column(name, [*map(Verbatim, cleaned(table, path))], origin=str(path))
    else:
        require_plain_text(table, path, name)
        require_no_header(table, path, name)
        column = line_column(cleaned(table, path), name, path, id_column)
        if id_column != NONE and not column.doubt:
            column = replace(column, doubt=doubt_of_labels(column.cells, path, name))
    if name in EITHER_KIND and holds_audio_paths(column.cells, path.parent, Path()):
        return _with_paths(column, path)
    return column


def read_audio_column(path: AnyPath, name: str, column_map: ColumnMap | None = None) -> Column:
    """From a folder, one audio file, a list of paths, ``wav.scp`` or any table."""
    path = as_path(path)
    if os.path.isdir(path) and not (is_saved_dataset(path) or _lists_its_audio(path)):  # noqa: PTH112
        return _folder_column(path, name, AUDIO_SUFFIXES, "audio")
    if is_audio_name(path.name):
        if not os.path.exists(path):  # noqa: PTH110
            raise InputError(f"{does_not_exist(str(path))}.")
        return Column(name, [str(path.absolute())], [stem(path.name)], str(path), "list")
    table = _table_or_lines(path, name, column_map)
    if isinstance(table, Table):
        column = _with_paths(choose_column(table, path, name, column_map), path)
        # A table's times are those of its audio, even where that is read as another column.
        is_prompt = name == "reference_audio" and name in map(meaning, table.headers)
        times = {} if is_prompt else stretch_columns(table, column_map)
        cells = with_stretches(column.cells, times, path)
        if not is_prompt and "start" not in (column_map or {}):
            require_times_used(dict(zip(table.headers, table.columns, strict=True)), cells, path)
        return replace(column, cells=cells)
    lines = split_lines("\n".join(table).rstrip())
    for number, line in enumerate(lines, 1):
        refuse_command(line, f"{path}, line {number}: {line[:60]!r}")
    if _has_ids(lines, path, theirs(column_map, "id")):
        ids, files = split_wav_scp(lines, path)
        return _with_paths(Column(name, files, ids, str(path)), path)
    return _with_paths(Column(name, lines, origin=str(path)), path)


def _lists_its_audio(folder: Path) -> bool:
    has_stretches = (folder / "segments").exists()
    return (folder / "wav.scp").exists() and (has_stretches or not walk(folder, AUDIO_SUFFIXES))


def _table_or_lines(path: Path, name: str, column_map: ColumnMap | None) -> Table | list[str]:
    suffix = suffix_of(path)
    if os.path.isdir(path) or (suffix in TABLE_SUFFIXES and suffix != ".tsv"):  # noqa: PTH112
        return read_table(path, column_map)
    text = read_text(path)
    lines = split_lines(text)
    first = lines[0] if lines else ""
    said = [given for given in theirs(column_map, name) if given != NONE]
    headers = [fold(cell) for cell in re.split("[\t,;|]", first[:2000])]
    if (
        said
        and said != ["1"]
        and (headers[1:] if is_position(said[0]) else fold(said[0]) in headers)
    ):
        is_table = not is_position(said[0]) or "\t" in first or "|" in first or suffix == ".tsv"
    elif suffix == ".tsv":
        # With one column, it is a line file, whose empty lines keep their place.
        names = [*map(meaning, headers)]
        is_table = (
            "\t" in text
            or "id" in names
            or 2 * sum(map(bool, names)) > len(names)
            or is_quoted_throughout(text)
        )
    else:
        has_columns = not theirs(column_map, "id") and holds_ids_and_columns(lines)
        is_table = has_columns or (bool(said) and "\t" in first)
    if is_table or list_separator(text, path) or _has_header(first, path):
        return parse_table(text, path, column_map)
    return lines


def _has_header(first_line: str, path: Path) -> bool:
    """Whether a file not named as a table begins with the header of one, such as id<TAB>text."""
    meanings = [meaning(cell) for cell in first_line[:200].split("\t")]
    found = len(meanings) > 1 and (
        all(meanings) or (meanings[0] in ("id", "audio") and any(meanings[1:]))
    )
    if found:
        warn(f"{path} was read as a table, as its first line is a header.")
    return found


def _has_ids(lines: Sequence[str], path: Path, said: Sequence[str]) -> bool:
    """A path can hold a space, so only the file system tells a list from a ``wav.scp``."""
    sample = [line for line in lines[:_LINES_TO_JUDGE_BY] if line.strip()]
    rests, bases = split_ids(sample)[1], (path.parent, Path())
    if not any(rests) or any(any_found(sample, base) for base in bases):
        return False
    return suffix_of(path) == ".scp" or "1" in said or any(any_found(rests, b) for b in bases)


def _with_paths(column: Column, path: Path) -> Column:
    cells = resolve_paths(column.cells, find_base(column.cells, path))
    if column.ids is not None and column.ids_from == "stated":
        return replace(column, cells=cells, unkeyed=None)
    ids = file_name_ids(column.cells) or column.ids
    return replace(
        column, cells=cells, ids=ids, ids_from="list", keyed=None, unkeyed=None, doubt=""
    )


def _text_folder(folder: Path, name: str, column_map: ColumnMap | None) -> Column:
    """An item for each file. Of subtitles, each cue is a line of it."""
    if walk(folder, _TEXT_SUFFIXES):
        column = _folder_column(folder, name, _TEXT_SUFFIXES, "text")
        texts = [read_text(file).strip() for file in column.cells]
        if "1" in theirs(column_map, name):
            return replace(column, cells=[*map(Verbatim, cleaned(texts, folder))])
        for file, text in zip(column.cells, texts, strict=True):
            require_plain_text(split_lines(text), Path(file), name)
        return replace(
            column, cells=cleaned(texts, folder), doubt=doubt_of_labels(texts, folder, name)
        )
    for suffix in (".srt", ".vtt", ".json"):
        if walk(folder, (suffix,)) and not (suffix == ".json" and walk(folder, AUDIO_SUFFIXES)):
            column = _folder_column(folder, name, (suffix,), "text")
            tables = [read_table(Path(file)) for file in column.cells]
            if all(table.kind == "cues" for table in tables):
                texts = cleaned(["\n".join(table.columns[2]) for table in tables], folder)
                return replace(column, cells=texts, cues=[table.columns[:2] for table in tables])
    if name in EITHER_KIND:
        return read_audio_column(folder, name, column_map)
    return _folder_column(folder, name, _TEXT_SUFFIXES, "text")


def _folder_column(folder: Path, name: str, suffixes: tuple[str, ...], kind: str) -> Column:
    files, unread = list_folder(folder, suffixes)
    if not files:
        raise InputError(f"{folder} holds no {kind} files ({', '.join(suffixes)}).")
    names = [file.rpartition(".")[0] for file in files]
    ids = file_name_ids(names) or names
    require_distinct(ids, folder)
    paths = [str(folder.absolute() / file) for file in files]
    return Column(name, paths, ids, str(folder), "folder", unread=unread)
