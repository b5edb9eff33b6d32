"""Spacing, which in Korean is no error."""

import itertools
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from speechgauge.text.alignment import edit_blocks
from speechgauge.text.normalise.shared.respelling import Respelled


def respaced(reference: list[str], prediction: list[str]) -> tuple[list[str], list[Respelled]]:
    """The prediction with the reference's spaces, apart from those among letters that it adds."""
    ours, theirs = _spaces(reference), _spaces(prediction)
    text = "".join(prediction)
    partners: dict[int, int] = {}
    wanted, kept = set(), set()
    for kind, start, end, other_start, other_end in edit_blocks("".join(reference), text):
        if kind == "insert":
            own = {at for at in range(other_start, other_end + 1) if at in theirs}
            # Added letters stay a word of their own, or with the word that they were joined to.
            kept |= own if start in ours or len(own) > 1 else set()
            if start in ours and not own:
                wanted.add(other_end)
            wanted.discard(other_start)
            partners[start] = -1
            continue
        for at in range(start + (partners.get(start) == -1), end + 1):
            partners[at] = min(other_start + at - start, other_end)
            if at in ours:
                wanted.add(partners[at])
    spaces = wanted | kept
    cuts = sorted({0, *spaces, len(text)})
    words = [text[start:end] for start, end in itertools.pairwise(cuts)]
    if Levenshtein.distance(reference, words, score_hint=64) >= Levenshtein.distance(
        reference, prediction, score_hint=64
    ):
        return prediction, []
    return words, list(_respaced_spans(reference, text, theirs, partners))


def _spaces(words: Sequence[str]) -> set[int]:
    return {0, *itertools.accumulate(map(len, words))}


def _respaced_spans(
    reference: list[str], text: str, spaces: set[int], partners: dict[int, int]
) -> Iterator[Respelled]:
    """The stretches between spaces that both sides have, where only the spacing differs."""
    ends = enumerate(itertools.accumulate(map(len, reference), initial=0))
    shared = [(word, partners[at]) for word, at in ends if partners.get(at) in spaces]
    for (first, start), (last, end) in itertools.pairwise(shared):
        cuts = [at for at in range(start, end + 1) if at in spaces]
        written = [text[a:b] for a, b in itertools.pairwise(cuts)]
        if written != reference[first:last] and text[start:end] == "".join(reference[first:last]):
            yield Respelled(first, last, written, "spacing")
