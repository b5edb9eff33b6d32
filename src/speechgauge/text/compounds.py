"""The alignment of Hugging Face's leaderboards, in which "white paper" matches "whitepaper"."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from speechgauge.core.errors import BadItem, advice
from speechgauge.text.alignment import DELETION, HIT, INSERTION, SUBSTITUTION, Alignment, Forgiven

Words = Sequence[str]

# kaldialign fills a table with a cell for each pair of words. At this size it takes 2 GB.
_MOST_WORDS = 10_000


def align_compounds(
    reference: Words, prediction: Words, *, hyphens: bool = False, pairs: bool = False
) -> Alignment:
    """``hyphens`` and ``pairs`` are the steps that the leaderboards take before kaldialign.

    The first parts words at their hyphens, and the second is ``_with_pairs_joined``.
    """
    if hyphens:
        reference, prediction = _parted(reference), _parted(prediction)
    if reference == prediction:
        return Alignment(reference, prediction, HIT * len(reference))
    _require_room(reference, prediction)
    joined: list[Forgiven] = []
    if pairs:
        reference, prediction, joined = _with_pairs_joined(reference, prediction)
    alignment = _merging(reference, prediction)
    return alignment._replace(merged=[*joined, *alignment.merged])


def _require_room(reference: Words, prediction: Words) -> None:
    """Refuses a pair that would take kaldialign too much memory or time."""

    def cells(words: Words, others: Words) -> int:
        # To match a long word, it joins the other side's words to that length, in every cell.
        letters = sum(map(len, others))
        return len(others) * sum(1 + (min(len(word), letters) // 100) ** 2 for word in words)

    if max(cells(reference, prediction), cells(prediction, reference)) > _MOST_WORDS**2:
        longest = max(map(len, [*reference, *prediction]))
        raise BadItem(
            f"is too long to merge compounds in: it has {len(reference):,} words against "
            f"{len(prediction):,}, of up to {longest:,} characters, and the limit is "
            f"{_MOST_WORDS:,} ordinary words against as many. Cut it into parts"
            + advice(", or set alignment=levenshtein")
        )


def _parted(words: Words) -> list[str]:
    return [part for word in words for part in word.split("-") if part]


def _merging(reference: Words, prediction: Words) -> Alignment:
    """A merged stretch is spelled as in the reference, so that each of its words is a hit."""
    import kaldialign

    respelled: list[str] = []
    steps, merged, start = [], [], 0
    for ours, theirs in kaldialign.align(reference, prediction, "", merge_compounds=True):
        letters = ours.replace(" ", "")
        if not ours:
            steps.append(INSERTION)
            respelled.append(theirs)
        elif not theirs:
            steps.append(DELETION)
        elif letters != theirs.replace(" ", ""):
            steps.append(SUBSTITUTION)
            respelled.append(theirs)
        else:
            words = ours.split(" ")
            steps.append(HIT * len(words))
            respelled += words
            if ours != theirs:
                merged.append(Forgiven(start, ours, theirs, "compound"))
        start += len(letters)
    return Alignment(reference, respelled, "".join(steps), merged)


def _with_pairs_joined(reference: Words, prediction: Words) -> tuple[Words, Words, list[Forgiven]]:
    """A stretch that differs only in its spaces becomes one word, which shortens the reference.

    The stretches are difflib's, since those of another matcher give other counts.
    """
    new_reference: list[str] = []
    new_prediction: list[str] = []
    joined, start = [], 0
    blocks = SequenceMatcher(None, reference, prediction).get_opcodes()
    for operation, first, last, begin, end in blocks:
        ours, theirs = reference[first:last], prediction[begin:end]
        letters = "".join(ours)
        if operation != "equal" and letters == "".join(theirs):
            kind = f"compound, joined from {' '.join(ours)}" if len(ours) > 1 else "compound"
            joined.append(Forgiven(start, letters, " ".join(theirs), kind))
            ours = theirs = [letters]
        new_reference += ours
        new_prediction += theirs
        start += len(letters)
    return new_reference, new_prediction, joined
