"""Which scores of some runs are shown, and under which titles and units."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.scorer import Key
from speechgauge.engine.measured import Measured
from speechgauge.runs.run import Run


def shown_keys(runs: Sequence[Run]) -> dict[Run, dict[str, list[Key]]]:
    """Each run's scores by metric. Two scores that have one title go by their names."""
    found = {run: {name: own.score_keys for name, own in run.metrics.items()} for run in runs}
    titles = {
        key.name: key.title for own in found.values() for keys in own.values() for key in keys
    }
    uses = Counter(titles.values())
    for own in found.values():
        for name, keys in own.items():
            own[name] = [replace(key, title="") if uses[key.title] > 1 else key for key in keys]
    return found


def asked_scores(names: Collection[str], metrics: Iterable[Measured]) -> list[str]:
    """A name means the score that has it, and else every score of the metric that has it."""
    known = {m.name: [key.name for key in m.keys if not key.count] for m in metrics}
    known.update({score: [score] for scores in known.values() for score in scores})
    for name in names:
        if name not in known:
            raise OptionError(f"The runs share no score {name!r}. {did_you_mean(str(name), known)}")
    return list(dict.fromkeys(score for name in names for score in known[name]))


def whole_metrics(names: Sequence[str], runs: Sequence[Run]) -> list[str]:
    """The names, with that of a metric replaced by all its scores."""
    scores = {
        name: [key.name for key in metric.keys if not key.count]
        for run in runs
        for name, metric in run.metrics.items()
    }
    return [score for name in names for score in scores.get(name, [name])]
