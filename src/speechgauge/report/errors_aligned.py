"""Alignments as REF, HYP and Eval lines, in the layout of sclite's ``pralign`` report."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from speechgauge.report.errors_tally import AlignedUtterance, by_speaker
from speechgauge.text.alignment import DELETION, INSERTION, Column
from speechgauge.text.units import ascii_upper

_LABELS = ("REF:  ", "HYP:  ", "Eval: ")
_CONTINUED = ">> "
_SCLITE_WIDTH = 1000


def pad(text: str, width: int) -> str:
    """Pads by the cells that a terminal shows: two for a wide character, none for a mark."""
    return text + " " * (width - cell_len(text))


def pralign_report(title: str, utterances: Sequence[AlignedUtterance], capitals: bool) -> str:
    """The whole report, for programs that parse sclite's."""
    groups = by_speaker(utterances)
    lines = ["", "", "\t\tDUMP OF SYSTEM ALIGNMENT STRUCTURE", "", f"System name:   {title}", ""]
    lines += ["Speakers: ", *(f"   {number:2}:  {name}" for number, name in enumerate(groups)), ""]
    for number, (name, group) in enumerate(groups.items()):
        lines.append(f"Speaker sentences{number:4}:  {name}   #utts: {len(group)}")
        for utterance in group:
            lines += [*aligned_lines(utterance, _SCLITE_WIDTH, capitals), ""]
    return "\n".join([*lines, "", ""])


def aligned_lines(utterance: AlignedUtterance, width: int, capitals: bool) -> Iterator[str]:
    """With ``capitals``, errors stand out in upper case. A line is wrapped before ``width``."""
    substitutions, deletions, insertions, hits = utterance.alignment.counts()
    yield f"id: {utterance.id}"
    yield from (f"{name}: {value}" for name, value in utterance.facts.items())
    yield f"Scores: (#C #S #D #I) {hits} {substitutions} {deletions} {insertions}"
    columns = [_cells(column, capitals) for column in utterance.alignment.columns()]
    for number, part in enumerate(_wrap(columns, width)):
        if number:
            yield ""
        for label, cells in zip(_LABELS, zip(*part, strict=True), strict=True):
            yield _CONTINUED * bool(number) + label + "".join(cells)


def _cells(column: Column, capitals: bool) -> list[str]:
    """The column's three cells, of one width, with the space that follows them."""
    wrong = column.operation != "equal"
    texts = [column.reference or "", column.prediction or ""]
    if wrong and capitals:
        texts = list(map(ascii_upper, texts))
    width = max(1, *map(cell_len, texts))
    if column.step in (DELETION, INSERTION):
        texts = [text or "*" * width for text in texts]
    return [pad(text, width + 1) for text in (*texts, column.step * wrong)]


def _wrap(columns: Sequence[list[str]], width: int) -> Iterator[list[list[str]]]:
    part: list[list[str]] = []
    used = len(_LABELS[0])
    for cells in columns:
        used += len(cells[-1])
        if part and used >= width and cells is not columns[-1]:
            yield part
            part, used = [], len(_CONTINUED + _LABELS[0]) + len(cells[-1])
        part.append(cells)
    if part:
        yield part
