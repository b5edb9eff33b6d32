"""Reading tables, line files and folders into a corpus for each system."""

from dataclasses import replace
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY, resembles_audio
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus
from speechgauge.core.errors import InputError, OptionError, counted, warn
from speechgauge.core.options import Options
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.columns.doubts import require_no_trn_ids
from speechgauge.inputs.columns.manifest import as_corpus
from speechgauge.inputs.columns.stretches import require_parallel_audio_cut, require_times_used
from speechgauge.inputs.columns.systems import columns_by_system
from speechgauge.inputs.columns.takes import joined_takes
from speechgauge.inputs.headers import NONE, our_name, theirs
from speechgauge.inputs.in_memory import as_cells
from speechgauge.inputs.pairing.joining import pair_with_prompt
from speechgauge.inputs.pairing.named_files import look_up
from speechgauge.inputs.pairing.resegmenting import DOCUMENT, cues_differ, is_cut_alike, resegmented
from speechgauge.inputs.paths import is_audio_name
from speechgauge.inputs.sources import Reading, Sources, flag_of, is_path
from speechgauge.inputs.text_files import read_lines
from speechgauge.text.speaker_tags import is_conversation


def read_files(sources: Sources, options: Options) -> dict[str, Reading]:
    """Each system's corpus, by its name. That is empty where there is just one."""
    columns = [_column(name, source, sources) for name, source in sources.given]
    columns = _with_script_whole(columns)
    if sources.manifest is None:
        if sources.split_by or sources.system:
            raise OptionError(
                "Systems are told apart by a column of a manifest, and there is none."
            )
        if sources.ground_truth:
            raise OptionError("--ground-truth needs a test list that names the true recordings.")
        if not columns:
            raise InputError(
                "Give a manifest, or files with flags such as --predictions, --references and "
                "--audio."
            )
        return {"": Reading(_joined([], columns, sources, options))}
    flagged = {column.name for column in columns}
    own = {name: given for name, given in sources.column_map.items() if name not in flagged}
    readings = {}
    for system, takes in columns_by_system(replace(sources, column_map=own)).items():
        first = next(iter(takes.values()))
        for name in sorted(flagged & {column.name for column in first}):
            warn(f"{flag_of(name)} takes the place of the {name} in {first[0].label}.")
        corpora = {
            t: _of_rows(rows, columns, sources, options, system) for t, rows in takes.items()
        }
        metrics = [first[0].metric] if first[0].metric and "audio" not in flagged else []
        if sources.takes:
            corpus = joined_takes(corpora)
            reading = Reading(corpus, metrics, {"takes": our_name(sources.takes, corpus.columns)})
        else:
            reading = Reading(corpora[""], metrics)
        readings["" if sources.system else system] = reading
    return readings


def _of_rows(
    rows: list[Column], columns: list[Column], sources: Sources, options: Options, system: str
) -> Corpus:
    rows, others = look_up(rows, columns, sources)
    corpus = _joined(rows, others, sources, options, f"{system}'s row" if system else "row")
    _require_times_settled(corpus, sources, rows[0].label)
    is_test_list = rows[0].label.endswith(".lst") or (
        not sources.metrics and {"text", "reference_audio"} <= corpus.columns.keys()
    )
    if is_test_list and not {"audio", "predictions"} & corpus.columns.keys():
        raise InputError("Give the folder that holds each item's <id>.wav with --audio.")
    return corpus


def _column(name: str, source: Any, sources: Sources) -> Column:
    if not is_path(source):
        return Column(name, as_cells(name, source))
    if not source:
        raise InputError(f"{flag_of(name)} was given an empty path.")
    column = read_column_file(source, name, sources.column_map, sources.encoding, sources.sheet)
    is_settled = sources.nist_format == "none" or NONE in theirs(sources.column_map, "id")
    if name not in AUDIO_COLUMNS and not is_settled:
        require_no_trn_ids(column)
    return column


def _with_script_whole(columns: list[Column]) -> list[Column]:
    """Beside one clip, the lines of a script are the turns of one dialogue."""
    if not any(column.name == "audio" and is_audio_name(column.origin) for column in columns):
        return columns

    def whole(column: Column) -> Column:
        is_lines = column.name == "text" and column.origin and column.ids is None
        script = "\n".join(map(str, column.cells)) if is_lines else ""
        return replace(column, cells=[script]) if is_conversation(script) else column

    return [*map(whole, columns)]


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
    if not sources.wanted or "true_audio" in sources.wanted:
        stand_in = corpus.columns.get("references", ()) if sources.wanted else ()
        trues = corpus.columns.get("true_audio", stand_in)
        require_times_used(corpus.columns, trues, origin, "true_audio")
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
    if is_path(names := sources.documents):
        every.append(Column(DOCUMENT, read_lines(names, sources.encoding), origin=str(names)))
    elif names is not None:
        every.append(Column(DOCUMENT, as_cells("documents", names)))
    is_long = sources.resegment or sources.segmentation is not None or names is not None
    if is_long or cues_differ(every, in_order=sources.in_order):
        output = next((column for column in columns if column.name == "predictions"), None)
        rest = [column for column in every if column is not output]
        cut = resegmented(rest, output, sources, options.get("lang"))
        if is_long or not is_cut_alike(every, cut):
            sentences = counted(len(cut), "sentence")
            warn(f"The output was resegmented into the references' {sentences}.")
            return cut
    if not columns:
        return as_corpus(rows, counted_as)
    return pair_with_prompt(every, in_order=sources.in_order)
