import json

import pytest

from speechgauge.core.corpus import Corpus
from support.scoring import run_of


@pytest.fixture
def latency():
    """What ``compute`` gives, with its warnings under "notes", without the import of evaluate."""

    def score(traces, references=None, **options):
        columns = {"traces": traces, **({"references": references} if references else {})}
        run = run_of(Corpus(columns), ["simul_latency"], options)
        return {**run.flat(), "notes": "\n".join(run.notes)}

    return score


@pytest.fixture
def write_log(tmp_path):
    def write(*traces):
        lines = [t if isinstance(t, str) else json.dumps(t, ensure_ascii=False) for t in traces]
        (tmp_path / "instances.log").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "instances.log"

    return write
