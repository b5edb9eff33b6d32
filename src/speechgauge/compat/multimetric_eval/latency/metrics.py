"""multimetriceval's scorers, each a key of ``simul_latency``, and the way to add one."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from speechgauge.compat.multimetric_eval._bridge import score
from speechgauge.compat.multimetric_eval.latency.instance import Instance
from speechgauge.core.corpus import Corpus

Instances = Mapping[int, Instance]
Scorer = TypeVar("Scorer")

SCORERS: dict[str, Any] = {}


def register(name: str) -> Callable[[Scorer], Scorer]:
    """Adds a scorer class, whose score ``show_all_metrics`` then shows under ``name``."""

    def add(scorer: Scorer) -> Scorer:
        SCORERS[name] = scorer
        return scorer

    return add


def latency_scores(instances: Instances, **options: Any) -> dict[str, Any]:
    """multimetriceval takes each recording as one segment, however long."""
    traces = [instance.summarize() for instance in instances.values()]
    corpus = Corpus({"traces": traces}, [str(index) for index in instances])
    return score({"simul_latency": True}, corpus, single_segments=True, **options)


class LatencyScorer:
    """A subclass defines ``__call__(instances)``."""

    def __init__(
        self, computation_aware: bool = False, output_dir: str | os.PathLike[str] = "./output"
    ) -> None:
        self.computation_aware, self.output_dir = computation_aware, output_dir

    def get_delays(self, ins: Instance) -> list[float]:
        return ins.elapsed if self.computation_aware else ins.delays


class _KeyScorer(LatencyScorer):
    key: ClassVar[str]

    def __call__(self, instances: Instances) -> float:
        return self.pick(latency_scores(instances))

    def pick(self, scores: Mapping[str, Any], aligned: bool = False) -> float:
        key = f"{self.key}_aligned" if aligned else self.key
        return scores.get(f"{key}_ca" if self.computation_aware else key, math.nan)


@register("StartOffset")
class StartOffset(_KeyScorer):
    key = "start_offset"


@register("ATD")
class ATDScorer(_KeyScorer):
    key = "atd"


@register("CustomATD")
class CustomATD(_KeyScorer):
    key = "custom_atd"


@register("RTF")
class RTFScorer(_KeyScorer):
    key = "rtf"
