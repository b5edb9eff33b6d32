"""multimetriceval's scorers, each a key of ``simul_latency``, and the way to add one."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from speechgauge.compat.multimetric_eval.latency.instance import Instance
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import warn
from speechgauge.core.options.table import parse_options
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.job import Job
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise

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
    traces = [instance.summarize() for instance in instances.values()]
    corpus = Corpus({"traces": traces}, [str(index) for index in instances])
    job = Job(scorer_class("simul_latency"), corpus, parse_options(options))
    check_all([job], range(len(corpus)))
    summary = summarise(job.scorer, measure_all([job], range(len(corpus)))[job], job.scorer.options)
    # The other notes are about scores that multimetriceval does not have.
    for note in summary.notes:
        if "left out" in note:
            warn(note)
    return summary.scores


class LatencyScorer:
    """A subclass defines ``__call__(instances)``."""

    def __init__(
        self, computation_aware: bool = False, output_dir: str | os.PathLike[str] = "./output"
    ) -> None:
        self.computation_aware, self.output_dir = computation_aware, output_dir

    def get_delays(self, ins: Instance) -> list[float]:
        return ins.elapsed if self.computation_aware else ins.delays


class KeyScorer(LatencyScorer):
    key: ClassVar[str]

    def __call__(self, instances: Instances) -> float:
        return self.pick(latency_scores(instances))

    def pick(self, scores: Mapping[str, Any], aligned: bool = False) -> float:
        key = self.key + "_aligned" * aligned + "_ca" * bool(self.computation_aware)
        return scores.get(key, math.nan)


@register("StartOffset")
class StartOffset(KeyScorer):
    key = "start_offset"


@register("ATD")
class ATDScorer(KeyScorer):
    key = "atd"


@register("CustomATD")
class CustomATD(KeyScorer):
    key = "custom_atd"


@register("RTF")
class RTFScorer(KeyScorer):
    key = "rtf"
