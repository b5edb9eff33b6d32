"""A visitor's log of traces, and the segmentation of its talks, read as the command reads them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from speechgauge.app.confinement import without_folder
from speechgauge.app.demo_models import runs_model, without_place
from speechgauge.app.limits import CELLS, SEGMENTATION_BYTES, UPLOAD_BYTES, WORKBOOK_BYTES
from speechgauge.app.scoring import for_a_visitor
from speechgauge.app.snippets import literal
from speechgauge.app.uploads import unpacked_size
from speechgauge.core.errors import BadItem, InputError, warn
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.inputs.formats.segmentation import Segmentation
from speechgauge.inputs.sources import Sources
from speechgauge.inputs.text_files import read_text, suffix_of
from speechgauge.inputs.traces import read_traces
from speechgauge.inputs.upload import Upload

ANOTHER_LOG = "Upload a whole log of SimulEval, simulstream or speechgauge simulate."
_ANOTHER_SEGMENTATION = "Mend that, and upload it to the segmentation box again."
_DEEPEST = 8


def read_log(log: Path, options: Options) -> list[Any]:
    """Each trace, or the BadItem that names its line."""
    # The scorer joins the traces to a segmentation.
    options = {**options, "segmentation": None}
    folder = log.parent
    upload = Upload(folder, [log], [], CELLS, WORKBOOK_BYTES)
    with _advising(ANOTHER_LOG, folder), upload.being_read(), for_a_visitor() as warned:
        _require_small(log, UPLOAD_BYTES)
        reading = read_traces(Sources(traces=str(log), metrics=["simul_latency"]), options)
    for text in warned:
        warn(without_folder(text, folder))
    return [
        BadItem(without_folder(str(cell), folder)) if isinstance(cell, BadItem) else cell
        for cell in reading.corpus.columns["traces"]
    ]


def lines_code(log: Path, traces: Sequence[Any]) -> str:
    """Python for the log's lines, if they are these traces, as a module takes nothing else."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        lines = filter(str.strip, log.read_text(encoding="utf-8-sig").split("\n"))
        if [json.loads(line)["delays"] for line in lines] == [own["delays"] for own in traces]:
            file = f'open({literal(log.name)}, encoding="utf-8-sig")'
            return f"[line for line in {file} if line.strip()]"
    return ""


def log_snippet(
    scorer: type[Scorer], log: Path, references: Sequence[str] | None, options: Options
) -> str:
    """For any other log, which takes the library's reader."""
    given = {"traces": log.name, "metrics": scorer.name}
    for name in ("lang", *scorer.own_options, "on_error", "confidence", "resamples", "seed"):
        if name in options and (runs_model(scorer, options) or not name.endswith("_model")):
            given[name.removeprefix("segment_")] = without_place(name, options[name])
    lines = [f"    {name}={literal(value)}," for name, value in given.items()]
    if references and "references" not in given:
        lines += [f"    references={literal([references])},", "    in_order=True,"]
    return "\n".join(
        ["import speechgauge", "", "result = speechgauge.score(", *lines, ").flat()\nprint(result)"]
    )


def segmentation_files(paths: Sequence[Path]) -> dict[str, Path]:
    """By option: the list of segments, and the references if they are in a file of their own."""
    lists = [path for path in paths if suffix_of(path) in (".yaml", ".yml", ".json")]
    texts = [path for path in paths if path not in lists]
    if len(lists) != 1 or len(texts) > 1:
        raise InputError(
            "The segmentation box takes one .yaml or .json file of segments, and one text file of "
            "their references if they have none. Remove or add a file."
        )
    for path in paths:
        _require_small(path, SEGMENTATION_BYTES)
    with _advising(_ANOTHER_SEGMENTATION):
        _require_plain(lists[0])
        Segmentation(str(lists[0]), str(texts[0]) if texts else None)
    return dict(zip(("segmentation", "segment_references"), lists + texts, strict=False))


@contextmanager
def _advising(remedy: str, folder: Path | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{without_folder(str(error), folder)} {remedy}") from None


def _require_small(path: Path, most: int) -> None:
    if unpacked_size(path, most) > most:
        raise InputError(f"{path.name} is over this demo's {most >> 20} MB. Give fewer talks.")


def _require_plain(path: Path) -> None:
    """With aliases or deep nesting, a small file can take all the memory."""
    import yaml

    depth = 0
    # The library's reader says what is wrong with a file that is no YAML.
    with suppress(yaml.YAMLError):
        for event in yaml.parse(read_text(path), getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
                raise InputError(f"{path.name} has aliases or deep nesting, and is no plain list.")
