"""Parting an alignment's steps into those of keywords and the rest, after Le and others (2021).

A hit, a substitution or a deletion goes to the side that its reference unit is on. An insertion is
a keyword's error if it is part of a keyword, or if it breaks one up.
"""

import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from speechgauge.metrics.recognition.keyword_search import Found
from speechgauge.text.alignment import (
    DELETION,
    FREE_DELETION,
    FREE_INSERTION,
    HIT,
    INSERTION,
    SUBSTITUTION,
    Alignment,
    Column,
)

_GAP = re.compile(f"{INSERTION}+|{DELETION}+")
_ERRORS = (SUBSTITUTION, DELETION, INSERTION)


def in_units(places: Sequence[Found], text: str, units: Sequence[str]) -> list[Found]:
    """From places in a text to places among its units. A unit is a keyword's if any of it is."""
    if not places:
        return []
    starts, ends, end = [], [], 0
    for unit in units:
        starts.append(text.index(unit, end))
        ends.append(end := starts[-1] + len(unit))
    spans = (Found(bisect_right(ends, a), bisect_left(starts, b), name) for a, b, name in places)
    return [span for span in spans if span.start < span.end]


class KeywordErrors:
    """``said`` are the keywords among the reference's units, ``written`` among the prediction's."""

    def __init__(
        self, alignment: Alignment, said: Sequence[Found], written: Sequence[Found]
    ) -> None:
        self.said, self._written = said, written
        self._of_reference, self._of_prediction = _owners(said), _owners(written)
        # By the unit that follows it, each gap inside a keyword.
        self._of_gap = _owners([place._replace(start=place.start + 1) for place in said])
        self.alignment = alignment._replace(steps=self._settled(alignment))
        steps = self.alignment.steps
        self._places = list(_places(steps))
        self._owners = [self._owner(s, *at) for s, at in zip(steps, self._places, strict=False)]

    def counts(self) -> tuple[list[int], list[int]]:
        """Those of the keywords, and those of the rest. They add up to the alignment's."""
        owned = itertools.compress(self.alignment.steps, self._owners)
        ours = Alignment((), (), "".join(owned)).counts()
        return ours, [whole - own for whole, own in zip(self.alignment.counts(), ours, strict=True)]

    def outcomes(self, joint: str) -> list[dict[str, str]]:
        """Each keyword of the reference with what stands for it, then those that were inserted."""
        columns, found = list(self.alignment.columns()), []
        of_reference = [at for at, column in enumerate(columns) if column.reference is not None]
        of_prediction = [at for at, column in enumerate(columns) if column.prediction is not None]

        def add(keyword: str, outcome: str, own: Sequence[Column]) -> None:
            prediction = _joined(own, joint)["prediction"]
            found.append({"keyword": keyword, "outcome": outcome, "prediction": prediction})

        for start, end, keyword in self.said:
            own = columns[of_reference[start] : of_reference[end - 1] + 1]
            add(keyword, "missed" if any(c.step in _ERRORS for c in own) else "hit", own)
        for start, end, keyword in self._written:
            own = [columns[at] for at in of_prediction[start:end]]
            if any(column.step == INSERTION for column in own):
                add(keyword, "inserted", own)
        return found

    def marked(self, runs: Sequence[Mapping[str, Any]], joint: str) -> list[Mapping[str, Any]]:
        """The alignment's JSON, with each run of errors cut so that a part names its keyword."""
        pairs = zip(self.alignment.columns(), self._owners, strict=True)
        groups = (list(group) for _, group in itertools.groupby(pairs, lambda pair: pair[0].step))
        wrong = (group for group in groups if group[0][0].step in _ERRORS)
        marked: list[Mapping[str, Any]] = []
        for run in runs:
            if run["operation"] == "equal":
                marked.append(run)
                continue
            for keyword, part in itertools.groupby(next(wrong), lambda pair: pair[1]):
                own = {**run, **_joined([column for column, _ in part], joint)}
                marked.append({**own, "keyword": keyword} if keyword else own)
        return marked

    def _owner(self, step: str, ours: int, theirs: int) -> str:
        """The keyword that a step belongs to, if any, given its place on each side."""
        if step in (INSERTION, FREE_INSERTION):
            return self._of_gap.get(ours) or self._of_prediction.get(theirs, "")
        return self._of_reference.get(ours, "")

    def _settled(self, alignment: Alignment) -> str:
        """Either 北 of 北北京 can be the inserted one. Such a tie does not go against a keyword."""
        if not (self.said or self._written):
            return alignment.steps
        steps, places = list(alignment.steps), list(_places(alignment.steps))
        for gap in _GAP.finditer(alignment.steps):
            (start, end), step = gap.span(), gap[0][0]
            ours, theirs = places[start]
            side = alignment.prediction if step == INSERTION else alignment.reference
            shifts = _shifts(steps, start, end, side, theirs if step == INSERTION else ours)
            _, _, best = min(
                (self._owned(gap[0], ours + shift, theirs + shift), abs(shift), shift)
                for shift in shifts
            )
            steps[start:end] = HIT * (end - start)
            steps[start + best : end + best] = gap[0]
        return "".join(steps)

    def _owned(self, steps: str, ours: int, theirs: int) -> int:
        """How many of these steps, taken from these places, would belong to a keyword."""
        places = zip(steps, _places(steps), strict=False)
        return sum(bool(self._owner(step, ours + a, theirs + b)) for step, (a, b) in places)


def _owners(places: Sequence[Found]) -> dict[int, str]:
    """Each unit's keyword. Where several overlap, that is the longest."""
    by_length = sorted(places, key=lambda place: place.end - place.start)
    return {at: keyword for start, end, keyword in by_length for at in range(start, end)}


def _places(steps: str) -> Iterator[tuple[int, int]]:
    """For each step, how many units of the reference and of the prediction come before it."""
    ours = theirs = 0
    for step in steps:
        yield ours, theirs
        ours += step not in (INSERTION, FREE_INSERTION)
        theirs += step not in (DELETION, FREE_DELETION)


def _shifts(steps: Sequence[str], start: int, end: int, side: Sequence[str], first: int) -> range:
    """How far a gap can slide over hits at no cost. Its units start at ``side[first]``."""
    last, left, right = first + end - start, 0, 0
    while (
        left < start
        and steps[start - left - 1] == HIT
        and side[first - left - 1] == side[last - left - 1]
    ):
        left += 1
    while (
        end + right < len(steps)
        and steps[end + right] == HIT
        and side[first + right] == side[last + right]
    ):
        right += 1
    return range(-left, right + 1)


def _joined(columns: Sequence[Column], joint: str) -> dict[str, str]:
    return {
        "reference": joint.join(c.reference for c in columns if c.reference is not None),
        "prediction": joint.join(c.prediction for c in columns if c.prediction is not None),
    }
