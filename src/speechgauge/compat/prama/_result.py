"""Our alignments and tallies under prama's names, as a ``ScliteClient`` returns them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple, TypeVar

from speechgauge.compat.prama._types import (
    Closable,
    ReportType,
    ScliteCounts,
    ScliteError,
    ScliteGroup,
    ScliteOptions,
    ScliteToken,
    ScliteUtterance,
)
from speechgauge.core.errors import InputError, OptionError, warn
from speechgauge.inputs.formats.nist import Segment
from speechgauge.report.errors import (
    AlignedUtterance,
    Tally,
    by_speaker,
    pralign_report,
    speaker_table,
)
from speechgauge.text.alignment import Column
from speechgauge.text.sclite.markup import Word

DEFAULT_TITLE = "memory"
_EVALUATIONS = {
    "equal": (1, "correct"),
    "substitute": (2, "substitution"),
    "insert": (4, "insertion"),
    "delete": (8, "deletion"),
}

_Entry = TypeVar("_Entry")
_Member = TypeVar("_Member", bound=IntEnum)
# How prama reports a confidence or a weight that a word lacks.
_NOT_GIVEN = -1.0


def summary_of(utterances: Sequence[AlignedUtterance]) -> ScliteCounts:
    counts = _counts(utterances)
    if not counts.ref_words:
        warn("The references are empty, so the error rate is undefined and given as NaN.")
    return counts


def groups_of(utterances: Sequence[AlignedUtterance]) -> list[ScliteGroup]:
    return [ScliteGroup(name, _counts(group)) for name, group in by_speaker(utterances).items()]


def token_fields(column: Column) -> tuple[int, str, str | None, str | None]:
    # The partner of an optional word that was left out is an empty word.
    absent = "" if column.operation == "equal" else None
    return *_EVALUATIONS[column.operation], column.reference or absent, column.prediction or absent


@contextmanager
def as_sclite_error(subject: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ScliteError(f"{subject} {error}".lstrip()) from None


def _counts(utterances: Sequence[AlignedUtterance]) -> ScliteCounts:
    tally = Tally.of(utterances)
    return ScliteCounts(
        ref_words=tally.reference_units,
        hyp_words=tally.predicted_units,
        correct=tally.hits,
        substitutions=tally.substitutions,
        deletions=tally.deletions,
        insertions=tally.insertions,
        sentence_count=tally.sentences,
        sentence_errors=tally.wrong_sentences,
        wer=tally.error_percent,
        accuracy=tally.accuracy_percent,
    )


class Scored(NamedTuple):
    """An alignment, with the words of its prediction and the STM segment that times them."""

    aligned: AlignedUtterance
    predicted: Sequence[Word]
    segment: Segment | None


class ScliteResult(Closable):
    def __init__(self, scored: Sequence[Scored], options: ScliteOptions) -> None:
        self._options = options
        self._scored = {each.aligned.id: each for each in scored}
        self._aligned = [each.aligned for each in scored]
        self._groups = list(by_speaker(self._aligned).values())

    def summary(self) -> ScliteCounts:
        self._require_open()
        return summary_of(self._aligned)

    def groups(self) -> list[ScliteGroup]:
        self._require_open()
        return groups_of(self._aligned)

    def utterances(self, group_index: int = 0) -> list[ScliteUtterance]:
        self._require_open()
        group = _pick(self._groups, group_index, "group")
        return [_utterance(self._scored[each.id]) for each in group]

    def tokens(self, group_index: int = 0, utterance_index: int = 0) -> list[ScliteToken]:
        self._require_open()
        chosen = _pick(_pick(self._groups, group_index, "group"), utterance_index, "utterance")
        return list(_tokens(self._scored[chosen.id]))

    def report_text(self, report_type: ReportType | str | int = ReportType.PRA) -> str:
        self._require_open()
        kind, title = member(ReportType, report_type), self._options.title or DEFAULT_TITLE
        if kind is ReportType.PRA:
            return pralign_report(title, self._aligned, not self._options.case_sensitive)
        if kind not in (ReportType.SYS, ReportType.RAW):
            raise ScliteError(f"The {kind.name} report is not supported. PRA, SYS and RAW are.")
        units = "characters" if self._options.char_align_flags else "words"
        return "\n".join([title, *speaker_table(self._aligned, units, kind is ReportType.SYS), ""])


def member(kind: type[_Member], value: str | int) -> _Member:
    """An enumeration's member, given itself, its name or its number."""
    try:
        return kind[value.strip().upper()] if isinstance(value, str) else kind(value)
    except (KeyError, ValueError):
        known = ", ".join(kind.__members__)
        raise OptionError(f"{kind.__name__} must be one of {known}, not {value!r}.") from None


def _pick(entries: Sequence[_Entry], index: int, noun: str) -> _Entry:
    if index not in range(len(entries)):
        raise ScliteError(f"There is no {noun} {index}: there are {len(entries)}, from 0.")
    return entries[index]


def _utterance(scored: Scored) -> ScliteUtterance:
    aligned, _, segment = scored
    place = ("", "", "", 0.0, 0.0)
    if segment:
        place = (segment.labels, segment.recording, segment.channel, segment.start, segment.end)
    return ScliteUtterance(aligned.id, *place, 0.0, 0.0, len(aligned.alignment.steps))


def _tokens(scored: Scored) -> Iterator[ScliteToken]:
    predicted = iter(scored.predicted)
    for column in scored.aligned.alignment.columns():
        start = end = confidence = 0.0
        if column.prediction and scored.segment:
            word = next(predicted)
            timed = scored.segment.words[word.origin]
            start, end = timed.span(word.part, word.parts)
            confidence = _NOT_GIVEN if timed.confidence is None else timed.confidence
        yield ScliteToken(
            *token_fields(column),
            ref_start=0.0,
            ref_end=0.0,
            hyp_start=start,
            hyp_end=end,
            ref_conf=0.0,
            hyp_conf=confidence,
            ref_weight=_NOT_GIVEN if column.reference else 0.0,
            hyp_weight=_NOT_GIVEN if column.prediction else 0.0,
        )
