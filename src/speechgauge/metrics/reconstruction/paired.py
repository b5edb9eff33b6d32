"""What these metrics share: which pairs can be scored, their delay, and work on every core."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import starmap
from typing import Any, ClassVar

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import is_silent
from speechgauge.audio.pairs import LONGEST_SECONDS, Pair
from speechgauge.core.errors import BadItem, advice, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, boolean
from speechgauge.core.processes import in_processes
from speechgauge.core.progress import current_step
from speechgauge.core.scorer import IN_STEP, Fit, Input, Item, Scorer, fit

# From the output's samples, the true recording's and their rate, to a row's values.
Compare = Callable[[Samples, Samples, int], Mapping[str, Any]]

PAIR_OPTIONS = {
    "align": Option(True, boolean, "remove a constant delay; else only cut to the shorter clip"),
    "check_words": Option(True, boolean, "refuse a pair whose clips do not seem to say the same"),
}
LOWEST_RATE = 8000
# Less audio than this is scored before other processes would have started.
_SECONDS_WORTH_SHARING = 30
# The field that counts the items at a rate, so that the signature can list the rates.
_AT_RATE = "at_rate_"
_TO_SCORE_ANYWAY = " (check_words=false scores it anyway)"


class PairScorer(Scorer):
    """Compares two clips moment by moment, unless a subclass says otherwise."""

    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("true_audio", AUDIO, ("references",)),
    )
    own_options: ClassVar[Mapping[str, Option]] = PAIR_OPTIONS
    # In seconds, of what the two clips share.
    shortest: ClassVar[float]
    to_make_alike = "Score both again, against true recordings resampled to the lower rate."

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=IN_STEP in columns)

    @abstractmethod
    def comparison(self) -> Compare:
        """It runs in another process, and may raise BadItem."""

    def rate_for(self, pair: Pair) -> int:
        return pair.rate

    def samples_of(self, pair: Pair) -> tuple[Samples, Samples]:
        return pair.in_step(self.rate_for(pair), self.delay_removed(pair))

    def delay_of(self, pair: Pair) -> float | None:
        return pair.delay

    def delay_removed(self, pair: Pair) -> float:
        return (self.delay_of(pair) or 0.0) if self.options["align"] else 0.0

    def check(self, item: Item) -> None:
        for name, column in self.columns.items():
            header = item[name].header()
            if header.rate < LOWEST_RATE:
                cause = f"has a rate of {header.rate} Hz, and the lowest is {LOWEST_RATE}"
            elif header.duration > LONGEST_SECONDS:
                cause = (
                    f"lasts {header.duration:.1f} s, over the limit of {LONGEST_SECONDS} s for a "
                    "pair: cut both clips into sentences"
                )
            else:
                continue
            raise BadItem(f"{column} {item[name].problem(cause)}")

    def check_samples(self, item: Item) -> None:
        for name, column in self.columns.items():
            facts = item[name].facts()
            if facts.silent:
                raise BadItem(f"{column} {item[name].problem('is silent')}")
            if facts.duration < self.shortest:
                cause = f"is too short: it {self._too_short(facts.duration)}"
                raise BadItem(f"{column} {item[name].problem(cause)}")
        pair = _pair_of(item)
        if self.options["check_words"] and (cause := self.mismatch(pair)):
            problem = pair.output.problem(cause + advice(_TO_SCORE_ANYWAY))
            raise BadItem(f"{self.columns['audio']} {problem}")
        if (shared := pair.shared_seconds(self.delay_removed(pair))) < self.shortest:
            raise BadItem(f"what the two clips share {self._too_short(shared)}")

    def mismatch(self, pair: Pair) -> str:
        """Why the output is not what the true recording can judge, if it is not."""
        if pair.delay is None:
            if pair.is_steady:
                no_delay = f"has nothing in common with {named(pair)}, and neither has speech"
                return no_delay if self.options["align"] else ""
            if pair.has_same_words:
                return f"does not follow {named(pair)} moment by moment: mcd takes other readings"
            return other_words(pair)
        extra, missing = pair.spare_speech if self.options["align"] else (0, 0)
        if missing:
            return f"lacks {missing:.1f} s of the speech in {named(pair)}"
        return f"has {extra:.1f} s of speech that is not in {named(pair)}" if extra else ""

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        pairs = [*map(_pair_of, items)]
        work = partial(_values_or_problem, self.comparison())
        given = ((*self.samples_of(pair), self.rate_for(pair)) for pair in pairs)
        is_much = sum(pair.true.facts().duration for pair in pairs) > _SECONDS_WORTH_SHARING
        found: Iterator[Any] = in_processes(work, given) if is_much else starmap(work, given)
        rows: list[Row | BadItem] = []
        for pair, values in zip(pairs, found, strict=True):
            rows.append(values if isinstance(values, BadItem) else self._row(pair, values))
            current_step().did(1 / len(pairs))
        return rows

    def signature(self) -> Mapping[str, Any]:
        is_checked = self.options["check_words"]
        return {"align": self.options["align"], "check_words": None if is_checked else False}

    def signed_rates(self, totals: Totals) -> set[int]:
        return {int(f.removeprefix(_AT_RATE)) for f in totals if _AT_RATE in f and totals[f]}

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return f"{signature}|rate:{','.join(map(str, sorted(self.signed_rates(totals))))}"

    def notes(self, totals: Totals) -> list[str]:
        notes = []
        for way in ("late", "early"):
            if count := totals[way]:
                done = "removed" if self.options["align"] else "left in, as align is false"
                mean = totals[f"{way}_ms"] / count
                notes.append(f"{counted(count, 'item')} {way} by {mean:.1f} ms on average, {done}.")
        return notes

    def _row(self, pair: Pair, values: Mapping[str, Any]) -> Row:
        found = self.delay_of(pair)
        delay = 1000 * (found or 0)
        timing = {"late": delay > 0, "late_ms": max(delay, 0)}
        timing |= {"early": delay < 0, "early_ms": max(-delay, 0)}
        return Row(
            {**values, **timing, "items": 1, f"{_AT_RATE}{self.rate_for(pair)}": 1},
            {"delay_ms": None if found is None else round(delay, 3)},
        )

    def _too_short(self, seconds: float) -> str:
        return f"lasts {int(seconds * 1000)} ms, and {self.name} needs {self.shortest * 1000:g} ms"


def named(pair: Pair) -> str:
    return f"the true recording {pair.true.name}".rstrip()


def other_words(pair: Pair) -> str:
    return f"does not seem to say the same as {named(pair)}: one may be a prompt, or misnamed"


def _pair_of(item: Item) -> Pair:
    return Pair(item["audio"], item["true_audio"])


def _values_or_problem(
    compare: Compare, output: Samples, true: Samples, rate: int
) -> Mapping[str, Any] | BadItem:
    try:
        if is_silent(output, rate) or is_silent(true, rate):
            raise BadItem("one clip is silent for as long as the other lasts")
        return compare(output, true, rate)
    except BadItem as problem:
        return problem.with_traceback(None)
