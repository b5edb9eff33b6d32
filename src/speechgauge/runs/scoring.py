"""The one way from a request to a run."""

from collections.abc import Iterator

from speechgauge.engine.measuring import check_plan, measure_plan
from speechgauge.runs.keeping import Keeper
from speechgauge.runs.request import Request
from speechgauge.runs.run import Run
from speechgauge.runs.work import Work, work_of
from speechgauge.runs.workers import scored_by_workers


def score_request(request: Request) -> Iterator[Run]:
    """A run for each system in the data. All are checked before the first is scored."""
    works = work_of(request)
    if not request.has_workers:
        for later in works[1:]:
            check_plan(later.plan(), later.part, request.progress)
    for work in works:
        run = scored_by_workers(work) if request.has_workers else None
        if run is None:
            run = _scored_here(work)
        run.system = work.system
        yield run


def _scored_here(work: Work) -> Run:
    request, corpus, part = work.request, work.corpus, work.part
    if part is not None:
        corpus = corpus.take([at for at in range(len(corpus)) if at in part])
    with Keeper(work) as keeper:

        def measure() -> Run:
            plan = work.plan()
            metrics = measure_plan(plan, part, keeper, request.progress)
            return Run(corpus, metrics, work.reporting, plan.errors)

        return keeper.finish(request.rank.gather(measure) if request.rank else measure())
