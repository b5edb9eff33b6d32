"""What a panel of listeners thought of each system, and whether two systems differ."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from speechgauge.comparing.differences import Difference
from speechgauge.comparing.judging import Tested, judged
from speechgauge.core.errors import InputError, OptionError, advice, counted, some
from speechgauge.core.score import Score, in_words
from speechgauge.core.signature import format_signature
from speechgauge.core.wording import natural_key
from speechgauge.listeners.answers import Answers, Rating, read_answers
from speechgauge.listeners.request import RatingsRequest
from speechgauge.listeners.scales import Scale
from speechgauge.listeners.screening import Screened, screened
from speechgauge.stats.crossed import METHOD, CrossedMeans, Numbers

_MOST_SYSTEMS, _MOST_IN_ALL_PAIRS = 2000, 300

# A system, and the one that it is rated against, or nothing.
Group = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Panel:
    """The ``first`` systems come before the others, and the baseline before all."""

    answers: Answers
    kept: Screened
    first: Sequence[str] = ()
    named_baseline: str | None = None

    @classmethod
    def of(cls, data: Any, request: RatingsRequest) -> "Panel":
        answers = read_answers(data, request)
        return cls(answers, screened(answers, request))

    @property
    def scale(self) -> Scale:
        return self.answers.scale

    def led_by(self, names: Sequence[str], baseline: str | None = None) -> "Panel":
        return replace(self, first=names, named_baseline=baseline or self.named_baseline)

    def require(self, names: Sequence[str], *, are_runs: bool = True) -> None:
        rule = f" A run belongs to the system of its name{advice(': give --names')}."
        remedy = rule if are_runs else ""
        if unknown := [name for name in names if name not in self.systems]:
            raise InputError(
                f"{self.answers.origin} has no ratings of {some([*map(repr, unknown)])}. Its "
                f"systems are {some(self.systems, 12)}.{remedy}"
            )

    @cached_property
    def systems(self) -> list[str]:
        """A paired test's baseline is, unless one is named, the first of those that meet most."""
        groups = {(own.system, own.against) for own in self.kept.ratings}
        names = sorted({name for group in groups for name in group if name}, key=natural_key)
        given = {name: at for at, name in enumerate(self.first)}
        if self.scale.paired:
            seconds = {system for system, _ in groups}
            names.sort(key=lambda name: (name != self.answers.baseline, name in seconds))
        names.sort(key=lambda name: given.get(name, len(given)))
        pairs = {frozenset(group) for group in groups if all(group)}
        partners = Counter(name for pair in pairs for name in pair)
        baseline = self.named_baseline or max(names, key=partners.__getitem__)
        return list(dict.fromkeys([baseline, *names]))

    @cached_property
    def ratings(self) -> list[Rating]:
        """Each pair of systems is in one order, whichever side each was played on."""
        rank = {"": -1, **{name: at for at, name in enumerate(self.systems)}}
        return [
            own
            if rank[own.against] < rank[own.system]
            else own._replace(system=own.against, against=own.system, value=-own.value)
            for own in self.kept.ratings
        ]

    @property
    def baseline(self) -> str:
        """What every mean is against. Only a paired test has one."""
        return self.systems[0] if self.scale.paired else ""

    @cached_property
    def scores(self) -> dict[str, Score]:
        """A paired test's baseline has 0, and a system that was never set against it NaN."""
        return {name: self._score((name, self.baseline)) for name in self.systems}

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """Of each system's ratings, listeners and items. In a paired test, both sides count."""
        rated: dict[str, list[Rating]] = {name: [] for name in self.systems}
        for own in self.ratings:
            for name in filter(None, (own.system, own.against)):
                if (
                    self.baseline in (own.against, name)
                    or (name, self.baseline) not in self._groups
                ):
                    rated[name].append(own)
        return {
            name: {
                "ratings": len(own),
                "listeners": len({rating.listener for rating in own}),
                "items": len({rating.item for rating in own}),
            }
            for name, own in rated.items()
        }

    def differences(self, pairs: Sequence[tuple[str, str]] | None = None) -> list[Difference]:
        """Of each baseline and system, or of all pairs. They are one family of tests."""
        if pairs is None:
            if len(self.systems) > _MOST_IN_ALL_PAIRS:
                raise OptionError(
                    f"{self.answers.origin} has {len(self.systems):,} systems, and all pairs are "
                    f"tested only up to {_MOST_IN_ALL_PAIRS}. Name one with --baseline."
                )
            pairs = list(combinations(self.systems, 2))
        if self.scale.paired:
            met = [pair for pair in pairs if pair[::-1] in self._groups]
            return judged([self._heard_together(*pair) for pair in met])
        return judged([self._heard_apart(*pair) for pair in pairs])

    @property
    def signature(self) -> str:
        parts = {
            "scale": (self.scale.least, self.scale.most),
            "baseline": self.baseline or None,
            "screening": self.kept.checks or "none",
            "interval": METHOD,
        }
        return format_signature(self.scale.test, parts)

    def scope(self, title: str = "") -> str:
        """A sentence on what the means rest on."""
        used = [own for own in self.ratings if own.against == self.baseline]
        listeners = counted(len({own.listener for own in used}), "listener")
        sentences = counted(len({own.item for own in used}), "sentence")
        against = f", against {self.baseline}" if self.baseline else ""
        left_out = len(self.kept.excluded)
        without = f", after screening out {counted(left_out, 'listener')}" if left_out else ""
        return (
            f"{title or self.scale.key.title} ({self.scale}{against}) rests on "
            f"{counted(len(used), 'rating')} by {listeners} of {sentences}{without}."
        )

    @property
    def notes(self) -> list[str]:
        notes = [*self.answers.notes, *self.kept.notes]
        notes += [f"Left out: {name}, who {why}." for name, why in self.kept.excluded.items()]
        rated = {name for own in self.answers.ratings for name in (own.system, own.against) if name}
        if lost := sorted(rated.difference(self.systems)):
            notes.append(f"Only listeners who are left out rated {some(lost)}.")
        if unmet := [name for name, score in self.scores.items() if math.isnan(score.value)]:
            notes.append(f"No mean for {some(unmet)}: never compared with {self.baseline}.")
        if len(self.systems) > 1 and not self.scale.paired and self._share_no_sentence:
            notes.append("No two systems have an id in common, so no sentences were paired.")
        if lacking := [name for name, score in self.scores.items() if score.no_interval]:
            notes.append(f"For {some(lacking)}, an interval needs 2 listeners and 2 sentences.")
        return notes

    @property
    def _share_no_sentence(self) -> bool:
        return int(self._means.sentences.sum()) == len({own.item for own in self.ratings})

    @cached_property
    def _groups(self) -> dict[Group, int]:
        groups = sorted({(own.system, own.against) for own in self.ratings})
        if len(groups) > _MOST_SYSTEMS:
            raise InputError(
                f"{self.answers.origin} has {len(groups):,} systems or pairs of them, over the "
                f"limit of {_MOST_SYSTEMS:,}. Is the column of systems the right one?"
            )
        return {group: at for at, group in enumerate(groups)}

    @cached_property
    def _means(self) -> CrossedMeans:
        return CrossedMeans(
            np.array([own.value for own in self.ratings]),
            np.array([self._groups[own.system, own.against] for own in self.ratings]),
            numbered([own.listener for own in self.ratings]),
            numbered([own.item for own in self.ratings]),
            (self.scale.least, self.scale.most),
        )

    def _score(self, group: Group) -> Score:
        if (at := self._groups.get(group)) is None:
            return Score(self.scale.key, 0.0 if group[0] == self.baseline else math.nan)
        means = self._means
        low, high = means.interval(at)
        drawn = {"listener": int(means.listeners[at]), "sentence": int(means.sentences[at])}
        lacking = f"needs {in_words(dict.fromkeys(drawn, 2))}" if math.isnan(low) else ""
        score = Score(self.scale.key, float(means.means[at]), low, high, drawn["sentence"])
        return replace(score, drawn=drawn, no_interval=lacking)

    def _heard_apart(self, baseline: str, system: str) -> Tested:
        before, after = self.scores[baseline], self.scores[system]
        test = self._means.difference(self._groups[baseline, ""], self._groups[system, ""])
        drawn = {kind: min(count, after.drawn[kind]) for kind, count in before.drawn.items()}
        return Tested((baseline, system), replace(before, drawn=drawn), after, test)

    def _heard_together(self, baseline: str, system: str) -> Tested:
        after = self._score((system, baseline))
        test = self._means.against_zero(self._groups[system, baseline])
        return Tested((baseline, system), replace(after, value=0.0), after, test)


def numbered(names: Sequence[Hashable]) -> Numbers:
    """From 0, in an order that the order of the rows does not change."""
    numbers = {name: at for at, name in enumerate(sorted(set(names), key=str))}
    return np.array([numbers[name] for name in names])
