"""Worker processes, when one of them or their parent dies."""

import os
import subprocess
import sys

import pytest

_KILLED_PARENT = """
import os, signal
from speechgauge.core.processes import in_processes

print(os.getpid() in list(in_processes(os.getpid, [()] * 4)), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
_KILLED_WORKER = """
import os
from speechgauge import ModelError
from speechgauge.core.processes import in_processes

try:
    list(in_processes(os._exit, [(1,)] * 2))
except ModelError as error:
    print(error)
print(list(in_processes(abs, [(-1,), (-2,)])))
"""

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="one core has no workers")


def printed(script):
    """Returns only when every process has closed the output. An idle worker waits 300 s."""
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    return subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=120
    ).stdout


def test_workers_end_with_a_killed_parent():
    assert printed(_KILLED_PARENT) == "False\n"


def test_a_dead_worker_is_an_error_and_the_next_call_works():
    error, later = printed(_KILLED_WORKER).splitlines()
    assert (error.startswith("A worker process crashed"), later) == (True, "[1, 2]")
