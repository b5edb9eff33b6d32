import json

import pytest

from speechgauge.core.corpus import Corpus
from speechgauge.core.options.table import parse_options
from speechgauge.metrics.simul_latency import SimulLatency
from speechgauge.runner.job import Job
from speechgauge.runner.summary import summarise


@pytest.fixture
def latency():
    """What ``compute`` gives, with its warnings under "notes", without the import of evaluate."""

    def score(traces, references=None, **options):
        columns = {"traces": traces, **({"references": references} if references else {})}
        job = Job(SimulLatency, Corpus(columns), parse_options(options))
        job.check(range(len(traces)))
        job.enforce()
        summary = summarise(job.scorer, job.measure(range(len(traces))), job.scorer.options)
        return {**summary.scores, "notes": "\n".join(summary.notes)}

    return score


@pytest.fixture
def write_log(tmp_path):
    def write(*traces):
        lines = [t if isinstance(t, str) else json.dumps(t, ensure_ascii=False) for t in traces]
        (tmp_path / "instances.log").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "instances.log"

    return write
