"""The flags of ``speechgauge score`` that name its input files, and say how to read them."""

import argparse

from speechgauge.core.errors import OptionError
from speechgauge.inputs.headers import fold, read_column_map
from speechgauge.inputs.sources import ID_STYLES, INPUT_SETTINGS, Sources, flag_of

_COLUMN_FLAGS = {
    "predictions": ("F", "the system's text"),
    "references": ("F", "the right text; repeatable"),
    "sources": ("F", "the source text"),
    "audio": ("DIR|LIST", "the system's speech"),
    "text": ("F", "what the speech should say"),
    "reference_audio": ("DIR|LIST", "source or prompt speech; one for each speaker of a dialogue"),
    "true_audio": ("DIR|LIST", "the real recordings of the same words"),
    "labels": ("F", "emotion labels"),
}


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("manifest", nargs="?", metavar="MANIFEST", help="a table, or a run to add metrics to")
    for name, (metavar, purpose) in _COLUMN_FLAGS.items():
        add(flag_of(name), metavar=metavar, help=purpose, action="append", default=[])
    add(
        "--column",
        action="append",
        default=[],
        metavar="NAME=YOURS",
        help="read your column, by its header or number, as NAME: audio=clip; repeatable",
    )
    add("--encoding", metavar="NAME", help="of the text files that are not Unicode, such as big5")
    add("--sheet", metavar="NAME", help="of a workbook that has several tables")
    add(
        "--in-order",
        action="store_true",
        help="pair the inputs item by item as they stand, whatever their ids or file names",
    )
    add(
        "--ground-truth",
        action="store_true",
        help="score the true recordings that a test list names, in the place of --audio",
    )
    add(
        "--resegment",
        action="store_true",
        help="cut each document's predictions into the sentences of its references",
    )
    add(
        "--documents", metavar="F", help="resegment: a line for each reference, naming its document"
    )
    add("--split-by", metavar="COLUMN", help="score each system that this column names apart")
    add("--system", metavar="NAME", help="score only this system's rows of the manifest")
    add(
        "--nist-format",
        choices=("trn", "stm", "none"),
        type=str.lower,
        help="read --references and --predictions as TRN, as STM and CTM, or as neither; "
        "else their suffixes tell",
    )
    add(
        "--nist-ids",
        choices=ID_STYLES,
        default=ID_STYLES[0],
        type=str.lower,
        help="how a TRN id names its speaker, as sclite's -i (default: the part before - or _)",
    )
    add(
        "--takes",
        metavar="COLUMN",
        help="rows that share an id are takes of one item, and this column, such as seed, differs",
    )
    add("--traces", metavar="F", help="a log of SimulEval or simulstream")
    add(
        "--segmentation",
        metavar="F",
        help="for traces or texts of whole recordings: a YAML list of each sentence's wav, "
        "offset and duration; --references then has one line for each",
    )


def read_sources(arguments: argparse.Namespace) -> Sources:
    for name in _COLUMN_FLAGS:
        if name not in ("references", "reference_audio") and getattr(arguments, name)[1:]:
            raise OptionError(f"{flag_of(name)} can be given only once.")
    return Sources(
        arguments.manifest or None,
        tuple((name, file) for name in _COLUMN_FLAGS for file in getattr(arguments, name)),
        read_column_map(map(_column_pair, arguments.column)),
        **{name: getattr(arguments, name) for name in ("traces", *INPUT_SETTINGS)},
    )


def _column_pair(setting: str) -> tuple[str, str]:
    ours, equals, yours = (part.strip() for part in setting.partition("="))
    if not (fold(ours) and equals and yours):
        raise OptionError(f"--column takes NAME=YOURS, such as audio=clip, not {setting!r}.")
    return ours, yours
