"""Which keywords were missed, from the details of a run's items."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from speechgauge.core.errors import some

# One item's keywords, as the error rates list them.
Outcomes = Sequence[Mapping[str, str]]

_MOST_MISHEARINGS = 3


@dataclass
class KeywordTally:
    """``written`` counts what the prediction has where the keyword was missed."""

    keyword: str
    said: int = 0
    inserted: int = 0
    written: Counter[str] = field(default_factory=Counter)

    @property
    def missed(self) -> int:
        return self.written.total()

    @property
    def written_as(self) -> str:
        ranked = sorted(self.written.items(), key=lambda entry: (-entry[1], entry[0]))
        texts = [_shown(text) if n == 1 else f"{_shown(text)} ({n:,})" for text, n in ranked]
        return some(texts, _MOST_MISHEARINGS)


def keyword_tallies(items: Iterable[Outcomes | None]) -> list[KeywordTally]:
    """Of every keyword that was said or inserted, the most often wrong first."""
    tallies: dict[str, KeywordTally] = {}
    for own in (own for outcomes in items for own in outcomes or ()):
        tally = tallies.setdefault(own["keyword"], KeywordTally(own["keyword"]))
        if own["outcome"] == "inserted":
            tally.inserted += 1
        else:
            tally.said += 1
        if own["outcome"] == "missed":
            tally.written[own["prediction"]] += 1
    return sorted(tallies.values(), key=lambda t: (-t.missed - t.inserted, t.said, t.keyword))


def keyword_facts(outcomes: Outcomes | None) -> dict[str, str]:
    """One item's wrong keywords, under their labels."""
    wrong: dict[str, list[str]] = {"missed": [], "inserted": []}
    for own in outcomes or ():
        if own["outcome"] == "missed":
            wrong["missed"].append(f"{own['keyword']} ==> {_shown(own['prediction'])}")
        elif own["outcome"] == "inserted":
            wrong["inserted"].append(own["keyword"])
    return {f"{outcome} keywords": "; ".join(own) for outcome, own in wrong.items() if own}


def _shown(prediction: str) -> str:
    return prediction or "(nothing)"
