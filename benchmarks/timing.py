"""What the benchmarks share: timing whole processes, and printing the figures."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SPEECHGAUGE = (sys.executable, "-m", "speechgauge")


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def timed(*command: object, **environment: object) -> Timed:
    """Run a process to its end. Keyword arguments are added to its environment."""
    variables = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], stdout=output, stderr=errors, env=variables
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
        return Timed(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()
        )


def data_folder() -> Path:
    if not os.environ.get("SPEECHGAUGE_TEST_DATA"):
        raise SystemExit("Set SPEECHGAUGE_TEST_DATA to the folder of test data.")
    return Path(os.environ["SPEECHGAUGE_TEST_DATA"]).absolute()


def heading(title: str) -> None:
    machine = f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"\n{title} ({machine}, Python {platform.python_version()})", flush=True)


def figure(name: str, value: float, unit: str = "", target: str = "") -> None:
    aim = f"  (target: {target})" if target else ""
    print(f"  {name:<60}{value:>10.2f} {unit}{aim}", flush=True)
