"""Our alignments and tallies under prama's names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from speechgauge.compat.prama._types import ScliteCounts, ScliteError, ScliteGroup
from speechgauge.core.errors import InputError, warn
from speechgauge.report.errors_tally import AlignedUtterance, Tally, by_speaker
from speechgauge.text.alignment import Column

DEFAULT_TITLE = "memory"
_EVALUATIONS = {
    "equal": (1, "correct"),
    "substitute": (2, "substitution"),
    "insert": (4, "insertion"),
    "delete": (8, "deletion"),
}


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
