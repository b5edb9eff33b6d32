"""The error report as text: totals, speakers, sentences, confusions and alignments."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rich.cells import cell_len

from speechgauge.core.scorer import ratio
from speechgauge.report.missed_keywords import KeywordTally
from speechgauge.text.alignment import (
    DELETION,
    INSERTION,
    SUBSTITUTION,
    Alignment,
    Column,
    ascii_lower,
    ascii_upper,
)

_LABELS = ("REF:  ", "HYP:  ", "Eval: ")
_CONTINUED = ">> "
_SCLITE_WIDTH = 1000

_KINDS = {SUBSTITUTION: "substitutions", DELETION: "deletions", INSERTION: "insertions"}
_COMMONEST = 20
_WIDTH = 100


@dataclass(frozen=True)
class AlignedUtterance:
    """``facts`` are shown under the id, each as ``name: value``."""

    id: str
    speaker: str
    alignment: Alignment
    facts: Mapping[str, str] = field(default_factory=dict)


class Tally(NamedTuple):
    sentences: int = 0
    wrong_sentences: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    hits: int = 0

    @classmethod
    def of(cls, utterances: Iterable[AlignedUtterance]) -> "Tally":
        counts = (utterance.alignment.counts() for utterance in utterances)
        rows = ((1, any(row[:3]), *row) for row in counts)
        return cls(*map(sum, zip(*rows, strict=True)))

    @property
    def reference_units(self) -> int:
        return self.hits + self.substitutions + self.deletions

    @property
    def predicted_units(self) -> int:
        return self.hits + self.substitutions + self.insertions

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def error_percent(self) -> float:
        return percent(self.errors, self.reference_units)

    @property
    def accuracy_percent(self) -> float:
        return 100 - self.error_percent


def percent(part: int, whole: int) -> float:
    return ratio(part, whole) * 100


def by_speaker(utterances: Iterable[AlignedUtterance]) -> dict[str, list[AlignedUtterance]]:
    """Speakers in the order in which they first appear."""
    groups: dict[str, list[AlignedUtterance]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.speaker, []).append(utterance)
    return groups


def commonest_errors(utterances: Sequence[AlignedUtterance]) -> dict[str, list[tuple[Column, int]]]:
    """For each kind of error, its distinct columns and their counts, the commonest first."""
    counts = Counter(column for each in utterances for column in each.alignment.columns())
    ranked = sorted(
        counts.items(), key=lambda row: (-row[1], row[0].reference or "", row[0].prediction or "")
    )
    return {
        step: [row for row in ranked if row[0].step == step]
        for step in (SUBSTITUTION, DELETION, INSERTION)
    }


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
            yield (_CONTINUED if number else "") + label + "".join(cells)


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


def error_report(
    utterances: Sequence[AlignedUtterance], units: str, keywords: Sequence[KeywordTally] = ()
) -> str:
    """``units`` names what was aligned, such as ``words``."""
    sections = {"Totals": _totals(Tally.of(utterances), units)}
    if any(utterance.speaker for utterance in utterances):
        sections["By speaker, in percent"] = speaker_table(utterances, units, in_percent=True)
        sections["By speaker, in counts"] = speaker_table(utterances, units, in_percent=False)
    sections["Sentence errors"] = _sentence_errors(utterances)
    for step, ranked in commonest_errors(utterances).items():
        rows = [
            [" ==> ".join(filter(None, (column.reference, column.prediction))), str(count)]
            for column, count in ranked[:_COMMONEST]
        ]
        sections[f"Commonest {_KINDS[step]} ({len(ranked):,} distinct)"] = _table(rows)
    if keywords:
        missed, said = sum(own.missed for own in keywords), sum(own.said for own in keywords)
        sections[f"Keywords ({missed:,} of {said:,} missed)"] = _wrong_keywords(keywords)
    sections["Alignments"] = list(_alignments(utterances))
    return "\n".join(
        "\n".join([title, "-" * len(title), *lines]).rstrip() + "\n"
        for title, lines in sections.items()
    )


def speaker_table(
    utterances: Sequence[AlignedUtterance], units: str, in_percent: bool
) -> list[str]:
    """The columns of sclite's ``sum`` and ``rsum`` reports."""
    rows = [["speaker", "sentences", units, "Corr", "Sub", "Del", "Ins", "Err", "S.Err"]]
    for speaker, group in (*by_speaker(utterances).items(), ("all", utterances)):
        tally = Tally.of(group)
        shares = [(count, tally.reference_units) for count in _counts(tally).values()]
        shares.append((tally.wrong_sentences, tally.sentences))
        cells = (_percent(*share) if in_percent else str(share[0]) for share in shares)
        rows.append([speaker, str(tally.sentences), str(tally.reference_units), *cells])
    return _table(rows)


def _counts(tally: Tally) -> dict[str, int]:
    return {
        "correct": tally.hits,
        "substitutions": tally.substitutions,
        "deletions": tally.deletions,
        "insertions": tally.insertions,
        "errors": tally.errors,
    }


def _totals(tally: Tally, units: str) -> list[str]:
    rows = [_share(name, count, tally.reference_units) for name, count in _counts(tally).items()]
    return _table([[f"reference {units}", str(tally.reference_units), ""], *rows])


def _sentence_errors(utterances: Sequence[AlignedUtterance]) -> list[str]:
    tally = Tally.of(utterances)
    counts = {"errors": tally.wrong_sentences}
    for step, kind in _KINDS.items():
        counts[kind] = sum(step in utterance.alignment.steps for utterance in utterances)
    rows = [_share(f"with {kind}", count, tally.sentences) for kind, count in counts.items()]
    return _table([["sentences", str(tally.sentences), ""], *rows])


def _wrong_keywords(keywords: Sequence[KeywordTally]) -> list[str]:
    wrong = [own for own in keywords if own.missed or own.inserted]
    rows = [[own.keyword, *map(str, (own.missed, own.said, own.inserted))] for own in wrong]
    lines = _table([["keyword", "missed", "of", "inserted"], *rows])
    texts = ["written as", *(own.written_as for own in wrong)]
    return [f"{line}  {text}".rstrip() for line, text in zip(lines, texts, strict=True)]


def _alignments(utterances: Sequence[AlignedUtterance]) -> Iterator[str]:
    # Capitals can mark the errors only where the text has none of its own.
    sides = (side for u in utterances for side in (u.alignment.reference, u.alignment.prediction))
    capitals = all(text == ascii_lower(text) for text in map("".join, sides))
    for utterance in utterances:
        yield from (line.rstrip(" ") for line in aligned_lines(utterance, _WIDTH, capitals))
        yield ""


def _share(name: str, part: int, whole: int) -> list[str]:
    return [name, str(part), _percent(part, whole, "%")]


def _percent(part: int, whole: int, sign: str = "") -> str:
    value = percent(part, whole)
    return "-" if math.isnan(value) else f"{value:.1f}{sign}"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """A name on the left, and figures aligned to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([pad(name, widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip()
        for name, *figures in rows
    ]
