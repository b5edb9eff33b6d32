"""What a user asks to have scored, and reading it from tables, line files and folders."""

import os
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import resembles_audio
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus
from speechgauge.core.errors import (
    BadItem,
    InputError,
    OptionError,
    counted,
    did_you_mean,
    some,
    warn,
)
from speechgauge.core.options import Options
from speechgauge.inputs.column import Column
from speechgauge.inputs.column_files import read_audio_column, read_text_column
from speechgauge.inputs.delimited import Table
from speechgauge.inputs.documents import DOCUMENT, cues_differ, is_cut_alike, resegmented
from speechgauge.inputs.headers import NONE, ColumnMap, assign, listed, our_name, theirs
from speechgauge.inputs.in_memory import as_cells
from speechgauge.inputs.joining import pair_columns
from speechgauge.inputs.manifest import as_corpus, table_columns
from speechgauge.inputs.nist import ID_STYLES
from speechgauge.inputs.paths import (
    any_found,
    find_base,
    is_audio_name,
    resolve_paths,
    stem,
    without_audio_suffix,
)
from speechgauge.inputs.plain_text import require_no_trn_ids
from speechgauge.inputs.stretches import (
    require_parallel_audio_cut,
    require_times_used,
    with_stretches,
)
from speechgauge.inputs.table_column import require_one_system
from speechgauge.inputs.tables import as_table, read_table
from speechgauge.inputs.text_files import as_path, read_lines
from speechgauge.inputs.workbooks import named_sheet

SYSTEM = "system"
# The fields of Sources that the command has as flags, and ``speechgauge.score`` as keywords.
INPUT_SETTINGS = (
    "segmentation",
    "resegment",
    "documents",
    "ground_truth",
    "encoding",
    "in_order",
    "sheet",
    "nist_format",
    "nist_ids",
    "split_by",
    "system",
)


@dataclass(frozen=True)
class Sources:
    """``manifest`` is a path or a table in memory. ``given`` pairs columns with paths or cells.

    A table is split into systems by the column ``split_by``. Else its ``system`` column splits it
    unless ``by`` has that column and no id repeats. ``system`` picks one of them.
    ``metrics`` are those that the user named, and ``wanted`` the columns that they can read.
    """

    manifest: Any = None
    given: Sequence[tuple[str, Any]] = ()
    column_map: ColumnMap = field(default_factory=dict)
    traces: str | None = None
    segmentation: Any = None
    resegment: bool = False
    documents: Any = None
    ground_truth: bool = False
    encoding: str | None = None
    in_order: bool = False
    sheet: str | None = None
    nist_format: str | None = None
    nist_ids: str = ID_STYLES[0]
    split_by: str | None = None
    by: Sequence[str] = ()
    system: str | None = None
    metrics: Sequence[str] = ()
    wanted: Set[str] = frozenset()

    def __post_init__(self) -> None:
        # Systems are known by their names as text, and may be numbered, as checkpoints are.
        if self.system is not None:
            object.__setattr__(self, "system", str(self.system))

    def of(self, column: str) -> list[Any]:
        return [source for name, source in self.given if name == column]


@dataclass(frozen=True)
class Reading:
    """``metrics`` and ``options`` are what suits this input; the user's own choices win."""

    corpus: Corpus
    metrics: Sequence[str] = ()
    options: Options = field(default_factory=dict)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def flag_of(column: str) -> str:
    return "--" + column.replace("_", "-")


def read_files(sources: Sources, options: Options) -> dict[str, Reading]:
    """Each system's corpus, by its name. That is empty where there is just one."""
    with named_sheet(sources.sheet):
        return _readings(sources, options)


def _readings(sources: Sources, options: Options) -> dict[str, Reading]:
    columns = [_column(name, source, sources) for name, source in sources.given]
    if sources.manifest is None:
        if sources.split_by or sources.system:
            raise OptionError(
                "Systems are told apart by a column of a manifest, and there is none."
            )
        if sources.ground_truth:
            raise OptionError("--ground-truth needs a test list that names the true recordings.")
        return {"": Reading(_joined([], columns, sources, options))}
    flagged = {column.name for column in columns}
    own = {name: given for name, given in sources.column_map.items() if name not in flagged}
    readings = {}
    for system, rows in _systems(replace(sources, column_map=own)).items():
        for name in sorted(flagged & {column.name for column in rows}):
            warn(f"{flag_of(name)} takes the place of the {name} in {rows[0].label}.")
        rows, others = _look_up(rows, columns, sources)
        corpus = _joined(rows, others, sources, options, f"{system}'s row" if system else "row")
        _require_times_settled(corpus, sources, rows[0].label)
        is_test_list = rows[0].label.endswith(".lst") or (
            not sources.metrics and {"text", "reference_audio"} <= corpus.columns.keys()
        )
        if is_test_list and not {"audio", "predictions"} & corpus.columns.keys():
            raise InputError("Give the folder that holds each item's <id>.wav with --audio.")
        metrics = [rows[0].metric] if rows[0].metric and "audio" not in flagged else []
        readings["" if sources.system else system] = Reading(corpus, metrics)
    return readings


def _column(name: str, source: Any, sources: Sources) -> Column:
    if not is_path(source):
        return Column(name, as_cells(name, source))
    if not source:
        raise InputError(f"{flag_of(name)} was given an empty path.")
    if name in AUDIO_COLUMNS:
        return read_audio_column(source, name, sources.column_map)
    column = read_text_column(source, name, sources.column_map)
    if sources.nist_format != "none" and NONE not in theirs(sources.column_map, "id"):
        require_no_trn_ids(column)
    return column


def _require_times_settled(corpus: Corpus, sources: Sources, origin: str) -> None:
    """Of the audio that a metric will read."""
    names = [name for name in ("audio", "predictions", "reference_audio") if name in corpus.columns]
    speech = [name for name in names if any(map(resembles_audio, corpus.columns[name][:1]))]
    is_heard = not sources.wanted or sources.wanted & set(AUDIO_COLUMNS)
    said = theirs(sources.column_map, "start") + theirs(sources.column_map, "offset")
    if not speech or not is_heard or NONE in said:
        return
    # Beside the system's own speech, the other is a prompt.
    require_times_used(corpus.columns, corpus.columns[speech[0]], origin)
    is_compared = not sources.wanted or "reference_audio" in sources.wanted
    if is_compared and not sources.of("reference_audio"):
        require_parallel_audio_cut(corpus.columns, origin)


def _joined(
    rows: list[Column],
    columns: list[Column],
    sources: Sources,
    options: Options,
    counted_as: str = "row",
) -> Corpus:
    """A manifest's ``rows`` and the other files' ``columns``, which take the place of its own."""
    every = [*(row for row in rows if all(row.name != c.name for c in columns)), *columns]
    if sources.documents is not None:
        ids = sources.documents
        every.append(
            Column(DOCUMENT, read_lines(ids), origin=str(ids))
            if is_path(ids)
            else Column(DOCUMENT, as_cells("documents", ids))
        )
    is_long = sources.resegment or sources.segmentation is not None or sources.documents is not None
    in_order = sources.in_order
    if not (is_long or cues_differ(every, in_order=in_order)):
        return _paired(every, in_order) if columns or not rows else as_corpus(rows, counted_as)
    output = next((column for column in columns if column.name == "predictions"), None)
    rest = [column for column in every if column is not output]
    references = next((column for column in rest if column.name == "references"), None)
    if references and references.documents and all(c.name != DOCUMENT for c in rest):
        rest.append(replace(references, name=DOCUMENT, cells=references.documents))
    by_file = references is not None and references.ids_from == "folder"
    if by_file and sources.of("references")[1:]:
        raise InputError("With a folder of documents, give --references once.")
    has_several = references and (references.is_merged or sources.of("references")[1:])
    has_documents = sources.segmentation is not None or any(c.name == DOCUMENT for c in rest)
    if has_several and not (output or has_documents):
        raise InputError(
            "Where each row is a document, it can have one reference. For several, give a row "
            f"for each sentence, and a column {DOCUMENT}."
        )
    corpus = _paired(rest, in_order) if rest else Corpus({})
    lang = options.get("lang")
    cut = resegmented(
        corpus, output, sources.segmentation, lang, by_file=by_file, in_order=in_order
    )
    if not is_long and is_cut_alike(every, cut):
        return _paired(every, in_order)
    warn(f"The output was resegmented into the references' {counted(len(cut), 'sentence')}.")
    return cut


def _paired(columns: list[Column], in_order: bool) -> Corpus:
    if not columns:
        raise InputError(
            "Give a manifest, or files with flags such as --predictions, --references and --audio."
        )
    prompt = next((c for c in columns if c.name == "reference_audio"), None)
    if prompt is None or not is_audio_name(prompt.origin) or len(columns) == 1:
        return pair_columns(columns, in_order=in_order)
    # One clip is the prompt of every item.
    corpus = pair_columns((c for c in columns if c is not prompt), in_order=in_order)
    return corpus.with_columns({**corpus.columns, prompt.name: [prompt.cells[0]] * len(corpus)})


def _look_up(
    rows: list[Column], columns: list[Column], sources: Sources
) -> tuple[list[Column], list[Column]]:
    """The manifest's columns with the files that it names by id, and the flags' other columns.

    F5's list names its prompts, and a list of stretches its recordings, which a flag then holds.
    """
    own = {row.name: row.cells for row in rows}
    flagged = {column.name: column for column in columns}
    found: dict[str, Sequence[Any]] = {}
    prompts, audio = flagged.get("reference_audio"), flagged.get("audio")
    if "prompt_id" in own and prompts and prompts.ids_from == "folder":
        found["reference_audio"] = _files_named(own["prompt_id"], prompts)
        own.setdefault("true_audio", _files_named(rows[0].ids or (), prompts))
    if audio and (recordings := _recordings(own, rows[0], audio)):
        found["audio"] = with_stretches(recordings, own, rows[0].label)
    if sources.ground_truth:
        if audio or "predictions" in flagged:
            flag = "--audio" if audio else "--predictions"
            raise OptionError(f"--ground-truth scores the true recordings, in the place of {flag}.")
        found["audio"] = with_stretches(_true_recordings(own, rows[0]), own, rows[0].label)
        if "predictions" in own:
            warn(f"The predictions in {rows[0].label} are a system's, and were left out.")
    replaced = {*found, "predictions"} if sources.ground_truth else found.keys()
    kept = [row for row in rows if row.name not in replaced]
    kept += [replace(rows[0], name=name, cells=cells) for name, cells in found.items()]
    return kept, [column for column in columns if column.name not in found]


def _recordings(own: Mapping[str, Sequence[Any]], first: Column, audio: Column) -> list[Any]:
    """Each row's file, where the rows are stretches and --audio holds the whole recordings."""
    if not own.keys() & {"start", "offset"} or set(audio.ids or ()) & set(first.ids or ()):
        return []
    names = own.get("recording_id", ())
    if is_audio_name(audio.origin) and len(set(map(str, names))) < 2 and "audio" not in own:
        return [audio.cells[0]] * len(first.cells)
    return _files_named(names, audio) if audio.ids else []


def _files_named(names: Sequence[Any], files: Column) -> list[Any]:
    by_path = dict(zip(map(without_audio_suffix, files.ids or ()), files.cells, strict=True))
    by_stem: dict[str, Any] = {}
    for path, file in by_path.items():
        name = stem(path)
        by_stem[name] = BadItem(f"{files.label} has several of {name}") if name in by_stem else file
    return [
        by_path.get(without_audio_suffix(name))
        or by_stem.get(stem(name))
        or BadItem(f"{name} is not in {files.label}")
        for name in map(str, names)
    ]


def _true_recordings(own: Mapping[str, Sequence[Any]], first: Column) -> list[Any]:
    """seed-tts-eval's test sets keep those that their lists do not name in ``wavs``."""
    base = Path(first.origin).parent
    usual = [f"wavs/{name}.wav" for name in first.ids or () if first.origin.endswith(".lst")]
    if "true_audio" not in own and not any_found(usual, base):
        how = (
            "LibriSpeech's folder with --reference-audio"
            if "prompt_id" in own
            else "their column with --column true_audio=NAME"
        )
        raise InputError(f"{first.label} names no true recordings. Give {how}.")
    files = own.get("true_audio", usual)
    return resolve_paths(files, find_base(files, Path(first.origin)))


def _systems(sources: Sources) -> dict[str, list[Column]]:
    """The manifest's columns, for each system."""
    origin: object = "the data"
    if is_path(sources.manifest):
        origin = path = as_path(sources.manifest)
        table = read_table(path, sources.column_map)
        assigned = assign(table.headers, sources.column_map, path)
        files = [table.columns[assigned[name][0]] for name in AUDIO_COLUMNS if name in assigned]
        base = find_base(files[0], path) if files else path.parent
    else:
        table, base = as_table(sources.manifest, in_order=sources.in_order), Path()
    return {
        system: table_columns(own, origin, base, sources.column_map, sources.wanted)
        for system, own in _split(table, sources, origin).items()
    }


def _split(table: Table, sources: Sources, origin: object) -> Mapping[str, Table]:
    assigned = assign(table.headers, sources.column_map, origin)
    column, asked = (
        our_name(sources.split_by or SYSTEM, assigned),
        sources.split_by or sources.system,
    )
    by = {our_name(name, assigned) for name in sources.by}
    if not asked:
        others = (name for name in assigned if name != SYSTEM and name not in by)
        require_one_system({name: table.columns[assigned[name][0]] for name in others}, origin)
    if column not in assigned:
        if asked:
            raise OptionError(f"{origin} has no column {column!r}. It has {listed(table.headers)}.")
        return {"": table}
    rows: dict[str, list[int]] = {}
    for position, cell in enumerate(table.columns[assigned[column][0]]):
        is_blank = cell is None or cell != cell or isinstance(cell, BadItem)
        rows.setdefault("" if is_blank else str(cell).strip(), []).append(position)
    ids = [*map(str, table.columns[assigned["id"][0]])] if "id" in assigned else []
    if not asked and (len(rows) < 2 or (SYSTEM in by and len(set(ids)) == len(ids))):
        return {"": table}
    if "" in rows:
        raise InputError(f"{origin} names no {column} in row {some([at + 1 for at in rows['']])}.")
    if sources.system is not None:
        if sources.system not in rows:
            hint = did_you_mean(sources.system, rows)
            raise OptionError(f"{origin} has no {column} {sources.system!r}. {hint}")
        rows = {sources.system: rows[sources.system]}
    return {
        system: replace(table, columns=[[cells[at] for at in own] for cells in table.columns])
        for system, own in rows.items()
    } or {"": table}
