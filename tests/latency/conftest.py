import json

import pytest

from speechgauge.core.corpus import Corpus
from speechgauge.engine.measuring import score_corpus
from speechgauge.engine.plan import Task
from speechgauge.engine.summary import Reporting
from speechgauge.metrics.latency.simul_latency import SimulLatency
from speechgauge.metrics.registry import parse_options


@pytest.fixture
def latency():
    """What ``compute`` gives, with its warnings under "notes", without the import of evaluate."""

    def score(traces, references=None, **options):
        columns = {"traces": traces, **({"references": references} if references else {})}
        task = Task(SimulLatency, parse_options(options))
        scored = score_corpus(Corpus(columns), [task], stop_at_failure=True)
        result = scored.result(Reporting.of(task.options))
        return {**result.overall.scores(), "notes": "\n".join(map(str, result.notes))}

    return score


@pytest.fixture
def write_log(tmp_path):
    def write(*traces):
        lines = [t if isinstance(t, str) else json.dumps(t, ensure_ascii=False) for t in traces]
        (tmp_path / "instances.log").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "instances.log"

    return write
