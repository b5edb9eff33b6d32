"""``--slurm``: submit the command as one job, and return at once."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from speechgauge.core.errors import OptionError, SpeechgaugeError
from speechgauge.core.files import write_atomically

_CPUS = 4
_UNDER_TWO_HOURS = r"(1:)?\d+:\d+"


def submit(command: Sequence[str], folder: Path) -> str:
    """Writes ``run.sh`` in the folder. Returns what sbatch says."""
    if not shutil.which("sbatch"):
        raise OptionError("--slurm needs Slurm's commands, and sbatch is missing.")
    folder = folder.expanduser().absolute()
    log = str(folder / "slurm.log").replace("%", "%%")
    options = ["job-name=latency_eval", f"output={shlex.quote(log)}", *_resources()]
    lines = ["#!/bin/bash", *(f"#SBATCH --{option}" for option in options), shlex.join(command), ""]
    write_atomically(folder / "run.sh", "\n".join(lines).encode(errors="surrogateescape"))
    done = subprocess.run(["sbatch", str(folder / "run.sh")], capture_output=True, text=True)
    if done.returncode:
        raise SpeechgaugeError(f"Slurm refused {folder / 'run.sh'}: {done.stderr.strip()}")
    return done.stdout.strip()


def _resources() -> list[str]:
    """One GPU, four CPUs and two hours, or less if the default partition could never give them."""
    cpus, has_gpu, limit = _CPUS, True, "2:00:00"
    if nodes := _default_partition():
        cpus = min(cpus, max(int(node["cpus"]) for node in nodes))
        has_gpu = any("gpu" in node["others"] for node in nodes)
        if re.fullmatch(_UNDER_TWO_HOURS, nodes[0]["limit"]):
            limit = nodes[0]["limit"]
    return [f"time={limit}", f"cpus-per-task={cpus}", *["gpus-per-node=1"] * has_gpu]


def _default_partition() -> list[re.Match[str]]:
    if not shutil.which("sinfo"):
        return []
    command = ["sinfo", "--noheader", "--exact", "--format=%P %l %c %G"]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    return list(re.finditer(r"(?m)^\S+\* (?P<limit>\S+) (?P<cpus>\d+)(?P<others>.*)$", listing))
