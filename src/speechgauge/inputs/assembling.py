"""Reading tables, line files and folders into a corpus for each system."""

from dataclasses import replace
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY, resembles_audio
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus
from speechgauge.core.errors import (
    InputError,
    OptionError,
    counted,
    warn,
)
from speechgauge.core.options import Options
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_audio_column, read_text_column
from speechgauge.inputs.columns.doubts import require_no_trn_ids
from speechgauge.inputs.columns.manifest import as_corpus
from speechgauge.inputs.columns.stretches import (
    require_parallel_audio_cut,
    require_times_used,
)
from speechgauge.inputs.columns.systems import columns_by_system
from speechgauge.inputs.formats.workbooks import named_sheet
from speechgauge.inputs.headers import NONE, theirs
from speechgauge.inputs.in_memory import as_cells
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.pairing.named_files import look_up
from speechgauge.inputs.pairing.resegmenting import DOCUMENT, cues_differ, is_cut_alike, resegmented
from speechgauge.inputs.paths import (
    is_audio_name,
)
from speechgauge.inputs.sources import Reading, Sources, flag_of, is_path
from speechgauge.inputs.text_files import read_lines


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
    for system, rows in columns_by_system(replace(sources, column_map=own)).items():
        for name in sorted(flagged & {column.name for column in rows}):
            warn(f"{flag_of(name)} takes the place of the {name} in {rows[0].label}.")
        rows, others = look_up(rows, columns, sources)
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
    firsts = {name: corpus.columns[name][:CELLS_TO_JUDGE_BY] for name in names}
    speech = [name for name, cells in firsts.items() if any(map(resembles_audio, cells))]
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
