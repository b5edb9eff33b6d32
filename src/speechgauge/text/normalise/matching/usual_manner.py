"""Where the prediction reads the reference in an unusual way, giving it the usual one.

So a reference has one length. A wrong number costs the edits that it has in its own manner: for
1969, "one thousand nine hundred and sixty eight" becomes "nineteen sixty eight".
"""

import itertools
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from speechgauge.text.alignment import Splitter, edit_blocks
from speechgauge.text.normalise.matching.closest import Side

Units = Sequence[str]


class _Text:
    def __init__(self, text: str, split: Splitter) -> None:
        self.text, self.units = text, split(text)
        self.offsets = []
        done = 0
        for unit in self.units:
            self.offsets.append(done := text.index(unit, done))
            done += len(unit)
        self.offsets.append(len(text))

    def units_by_letter(self) -> dict[int, int]:
        """For each place between units, counted in characters without spaces, the next unit."""
        places = itertools.accumulate(map(len, self.units), initial=0)
        return {place: index for index, place in enumerate(places)}

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Of these units in the text."""
        start = self.offsets[first]
        return start, self.offsets[last - 1] + len(self.units[last - 1]) if first < last else start


def in_usual_manner(reference: Side, usual: str, chosen: str, said: str, split: Splitter) -> str:
    """``chosen`` is the reference as it was read to suit ``said``, the prediction."""
    wanted, read, heard = (_Text(text, split) for text in (usual, chosen, said))
    earliest, latest = _partners(read.units, heard.units)
    parts, done = [], 0
    for (start, since), (end, until) in itertools.pairwise(_anchors(reference, read, wanted)):
        own = wanted.units[since:until]
        if read.units[start:end] == own:
            continue
        # What was inserted beside the stretch is no part of it.
        first, last = (latest[start], earliest[end]) if start < end else (earliest[end],) * 2
        units = _with_same_edits(read.units[start:end], heard.units[first:last], own)
        text = usual[slice(*wanted.span(since, until))] if units == own else _joined(units, split)
        left, right = heard.span(first, last)
        parts += [said[done:left], text if left < right else f" {text} "]
        done = right
    return " ".join("".join([*parts, said[done:]]).split())


def _anchors(reference: Side, read: _Text, wanted: _Text) -> Iterator[tuple[int, int]]:
    """The units of both readings that begin at one place of the text, and not within a reading."""
    ours, theirs = read.units_by_letter(), wanted.units_by_letter()
    yield 0, 0
    usual_end = 0
    for index, (start, end) in enumerate(reference.spans()):
        usual_end += len(reference.options[index][0])
        shift = usual_end - end
        for place in range(start + 1 if isinstance(reference.pieces[index], str) else end, end + 1):
            if place in ours and place + shift in theirs:
                yield ours[place], theirs[place + shift]


def _partners(one: Units, other: Units) -> tuple[list[int], list[int]]:
    """For each place between units of ``one``, the first and last in ``other`` that it faces."""
    earliest, latest = [0], [0]
    for kind, start, end, other_start, other_end in edit_blocks(one, other):
        if kind == "insert":
            latest[-1] = other_end
        places = [min(other_start + step + 1, other_end) for step in range(end - start)]
        earliest += places
        latest += places
    return earliest, latest


def _with_same_edits(chosen: Units, said: Units, usual: Units) -> Units:
    """``usual``, as wrong as ``said`` is for ``chosen``; or ``said``, where that cannot be."""
    edits = Levenshtein.editops(chosen, said)
    if not edits:
        return usual
    if Levenshtein.distance(usual, said) <= len(edits):
        return said
    places = _partners(chosen, usual)[1]
    units, untouched = list(usual), len(usual)
    for edit in reversed(list(edits)):
        wrong = [] if edit.tag == "delete" else [said[edit.dest_pos]]
        replaced = 0 if edit.tag == "insert" else min(1, untouched)
        untouched = min(places[edit.src_pos], untouched - replaced)
        units[untouched : untouched + replaced] = wrong
    return units if Levenshtein.distance(usual, units) == len(edits) else said


def _joined(units: Units, split: Splitter) -> str:
    """With a space only between units that would otherwise run together."""
    gaps = (" " if len(split(one + other)) == 1 else "" for one, other in itertools.pairwise(units))
    return "".join(itertools.chain(*zip(units, [*gaps, ""], strict=False)))
