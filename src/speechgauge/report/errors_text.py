"""The error report as text: totals, speakers, sentences, confusions and alignments."""

import math
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from speechgauge.report.errors_aligned import aligned_lines, pad
from speechgauge.report.errors_tally import (
    AlignedUtterance,
    Tally,
    by_speaker,
    commonest_errors,
    percent,
)
from speechgauge.text.alignment import DELETION, INSERTION, SUBSTITUTION
from speechgauge.text.units import ascii_lower

_KINDS = {SUBSTITUTION: "substitutions", DELETION: "deletions", INSERTION: "insertions"}
_COMMONEST = 20
_WIDTH = 100


def error_report(utterances: Sequence[AlignedUtterance], units: str) -> str:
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
