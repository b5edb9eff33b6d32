"""One column from one file or folder, with its ids if it has any."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from speechgauge.core.corpus import AUDIO_COLUMNS, AUDIO_SUFFIXES, EITHER_KIND, Verbatim
from speechgauge.core.errors import InputError, warn
from speechgauge.core.file_names import does_not_exist
from speechgauge.inputs.columns.cells import cleaned
from speechgauge.inputs.columns.column import Column, file_name_ids
from speechgauge.inputs.columns.doubts import (
    WHO_SPOKE,
    doubt_of_labels,
    require_no_header,
    require_plain_text,
)
from speechgauge.inputs.columns.line_ids import holds_ids_and_columns, line_column
from speechgauge.inputs.columns.stretches import require_times_used, stretch_columns, with_stretches
from speechgauge.inputs.columns.table_column import choose_column
from speechgauge.inputs.formats.data_frames import is_saved_dataset
from speechgauge.inputs.formats.delimited import is_quoted_throughout
from speechgauge.inputs.formats.kaldi import paths_by_id, refuse_commands, split_ids
from speechgauge.inputs.formats.readers import READERS, read_table
from speechgauge.inputs.formats.table import InputFile, require_distinct
from speechgauge.inputs.formats.tts_lists import list_separator
from speechgauge.inputs.headers import NONE, ColumnMap, fold, is_position, meaning, theirs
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
from speechgauge.inputs.text_files import AnyPath, as_path, plain_name, read_text, split_lines
from speechgauge.inputs.upload import current_upload
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation

_TEXT_SUFFIXES = (".txt", ".lab")
_LINES_TO_JUDGE_BY = 20


def read_column_file(
    path: AnyPath,
    name: str,
    column_map: ColumnMap | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Column:
    """From a folder, one clip, any table, or lines. Predictions and references may be audio."""
    file = InputFile(as_path(path), column_map or {}, encoding, sheet)
    may_be_audio = name in (*AUDIO_COLUMNS, *EITHER_KIND)
    if os.path.isdir(file.path):  # noqa: PTH112
        is_table = is_saved_dataset(file.path) or (
            name in AUDIO_COLUMNS and _lists_its_audio(file.path)
        )
        if not is_table:
            return _from_folder(file, name)
    elif may_be_audio and is_audio_name(file.path.name):
        if not os.path.exists(file.path):  # noqa: PTH110
            raise InputError(f"{does_not_exist(str(file))}.")
        return Column(name, [str(file.path.absolute())], [stem(file.path.name)], str(file), "list")
    else:
        is_table = _is_table(file, name)
    if name in AUDIO_COLUMNS and is_table:
        return _audio_from_table(file, name)
    if name in AUDIO_COLUMNS or (may_be_audio and plain_name(file.path) == "wav.scp"):
        return _audio_from_lines(file, name)
    if is_table:
        column = choose_column(read_table(file), file, name)
    else:
        column = _numbered(_from_lines(file, name), file)
    if may_be_audio and holds_audio_paths(column.cells, file.path.parent, Path()):
        return _with_paths(column, file.path)
    return column


def _lists_its_audio(folder: Path) -> bool:
    has_stretches = (folder / "segments").exists()
    return (folder / "wav.scp").exists() and (has_stretches or not walk(folder, AUDIO_SUFFIXES))


def _is_table(file: InputFile, name: str) -> bool:
    """The suffix says so, but a TSV of one column is lines, and any file may have a header."""
    is_tsv = file.suffix == ".tsv"
    if file.suffix in READERS and not is_tsv:
        return True
    first = file.text.partition("\n")[0]
    headers = [fold(cell) for cell in re.split("[\t,;|]", first[:2000])]
    said = next((given for given in theirs(file.column_map, name) if given != NONE), "")
    if said and not is_position(said) and fold(said) in headers:
        return True
    if is_position(said) and said != "1" and len(headers) > 1:
        has_columns = is_tsv or "\t" in first or "|" in first
    elif is_tsv:
        names = [*map(meaning, headers)]
        has_header = "id" in names or 2 * sum(map(bool, names)) > len(names)
        has_columns = "\t" in file.text or has_header or is_quoted_throughout(file.text)
    else:
        has_columns = (bool(said) and "\t" in first) or (
            not theirs(file.column_map, "id") and holds_ids_and_columns(file.text)
        )
    return has_columns or bool(list_separator(file)) or _has_header(first, file)


def _has_header(first_line: str, file: InputFile) -> bool:
    """Whether a file not named as a table begins with the header of one, such as id<TAB>text."""
    meanings = [meaning(cell) for cell in first_line[:200].split("\t")]
    found = len(meanings) > 1 and (
        all(meanings) or (meanings[0] in ("id", "audio") and any(meanings[1:]))
    )
    if found:
        warn(f"{file} was read as a table, as its first line is a header.")
    return found


def _from_lines(file: InputFile, name: str) -> Column:
    lines, id_column = file.lines(), next(iter(theirs(file.column_map, "id")), None)
    if "1" in theirs(file.column_map, name) and id_column != "1":
        return Column(name, [*map(Verbatim, cleaned(lines, file))], origin=str(file))
    require_plain_text(lines, file.path, name)
    if id_column is None and _are_tagged(lines, name):
        return Column(name, cleaned(lines, file), origin=str(file))
    require_no_header(lines, file.path, name)
    column = line_column(cleaned(lines, file), name, file.path, id_column)
    if column.doubt and begins_with_tag(file.text):
        return replace(column, doubt=column.doubt + WHO_SPOKE)
    if id_column == NONE or column.doubt:
        return column
    return replace(column, doubt=doubt_of_labels(column.cells, file, name))


def _numbered(column: Column, file: InputFile) -> Column:
    keyed, unkeyed = (own and _numbered(own, file) for own in (column.keyed, column.unkeyed))
    return replace(column, keyed=keyed, unkeyed=unkeyed, numbers=file.numbers_of(len(column.cells)))


def _are_tagged(lines: Sequence[str], name: str) -> bool:
    """Whether they are conversations or a script, whose first words are then no ids."""
    sample = [line for line in lines[:_LINES_TO_JUDGE_BY] if line.strip()]
    is_script = name == "text" or any(map(is_conversation, sample))
    return is_script and any(map(begins_with_tag, sample[:1]))


def _audio_from_table(file: InputFile, name: str) -> Column:
    table = read_table(file)
    column = _with_paths(choose_column(table, file, name), file.path)
    # A table's times are those of its audio, even where that is read as another column.
    if name == "reference_audio" and name in map(meaning, table.headers):
        return column
    cells = with_stretches(column.cells, stretch_columns(table, file.column_map), file)
    if "start" not in file.column_map:
        require_times_used(dict(zip(table.headers, table.columns, strict=True)), cells, file)
    return replace(column, cells=cells)


def _audio_from_lines(file: InputFile, name: str) -> Column:
    lines = split_lines(file.text.rstrip())
    if _has_ids(lines, file):
        paths = paths_by_id(file)
        return Column(name, list(paths.values()), list(paths), str(file))
    refuse_commands(file)
    return _with_paths(Column(name, lines, origin=str(file)), file.path)


def _has_ids(lines: Sequence[str], file: InputFile) -> bool:
    """A path can hold a space, so only the file system tells a list from a ``wav.scp``."""
    sample = [line for line in lines[:_LINES_TO_JUDGE_BY] if line.strip()]
    rests, bases = split_ids(sample)[1], (file.path.parent, Path())
    is_said = file.suffix == ".scp" or "1" in theirs(file.column_map, "id")
    # In an upload, a line is found by the name that it ends with, even if an id begins it.
    is_settled = is_said and current_upload() is not None
    if not any(rests) or (not is_settled and any(any_found(sample, base) for base in bases)):
        return False
    return is_said or any(any_found(rests, base) for base in bases)


def _with_paths(column: Column, path: Path) -> Column:
    cells = resolve_paths(column.cells, find_base(column.cells, path))
    if column.ids is not None and column.ids_from == "stated":
        return replace(column, cells=cells, unkeyed=None)
    ids = file_name_ids(column.cells) or column.ids
    return replace(
        column, cells=cells, ids=ids, ids_from="list", keyed=None, unkeyed=None, doubt=""
    )


def _from_folder(folder: InputFile, name: str) -> Column:
    """An item for each file. Of subtitles, each cue is a line of it."""
    path = folder.path
    if name in AUDIO_COLUMNS:
        return _files(path, name, AUDIO_SUFFIXES, "audio")
    if walk(path, _TEXT_SUFFIXES):
        column = _files(path, name, _TEXT_SUFFIXES, "text")
        texts = [read_text(own, folder.encoding).strip() for own in column.cells]
        if "1" in theirs(folder.column_map, name):
            return replace(column, cells=[*map(Verbatim, cleaned(texts, path))])
        for own, text in zip(column.cells, texts, strict=True):
            require_plain_text(split_lines(text), Path(own), name)
        return replace(column, cells=cleaned(texts, path), doubt=doubt_of_labels(texts, path, name))
    for suffix in (".srt", ".vtt", ".json"):
        if walk(path, (suffix,)) and not (suffix == ".json" and walk(path, AUDIO_SUFFIXES)):
            column = _files(path, name, (suffix,), "text")
            tables = [read_table(replace(folder, path=Path(own))) for own in column.cells]
            if all(table.kind == "cues" for table in tables):
                texts = cleaned(["\n".join(table.columns[2]) for table in tables], path)
                return replace(column, cells=texts, cues=[table.columns[:2] for table in tables])
    if name not in EITHER_KIND:
        return _files(path, name, _TEXT_SUFFIXES, "text")
    if not _lists_its_audio(path):
        return _files(path, name, AUDIO_SUFFIXES, "audio")
    if theirs(folder.column_map, name) != ["audio"]:
        raise InputError(
            f"{path} is a Kaldi folder. For its texts, give {path / 'text'}. For its speech, add "
            f"--column {name}=audio."
        )
    return _audio_from_table(folder, name)


def _files(folder: Path, name: str, suffixes: tuple[str, ...], kind: str) -> Column:
    files, unread = list_folder(folder, suffixes)
    if not files:
        raise InputError(f"{folder} holds no {kind} files ({', '.join(suffixes)}).")
    names = [file.rpartition(".")[0] for file in files]
    ids = file_name_ids(names) or names
    require_distinct(ids, folder)
    paths = [str(folder.absolute() / file) for file in files]
    return Column(name, paths, ids, str(folder), "folder", unread=unread)
