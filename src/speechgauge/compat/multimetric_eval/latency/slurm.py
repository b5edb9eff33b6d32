"""``--slurm``: submit the command as one job, and return at once."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from speechgauge.core.errors import OptionError, SpeechgaugeError
from speechgauge.core.files import write_atomically

_CPUS = 4


def submit(command: Sequence[str], folder: Path) -> str:
    """Writes ``run.sh`` in the folder. Returns what sbatch says."""
    if not shutil.which("sbatch"):
        raise OptionError("--slurm needs Slurm's commands, and sbatch is missing.")
    folder = folder.expanduser().absolute()
    log = str(folder / "slurm.log").replace("%", "%%")
    options = ["job-name=latency_eval", f"output={shlex.quote(log)}", "time=2:00:00", *_resources()]
    lines = ["#!/bin/bash", *(f"#SBATCH --{option}" for option in options), shlex.join(command), ""]
    write_atomically(folder / "run.sh", "\n".join(lines).encode(errors="surrogateescape"))
    done = subprocess.run(["sbatch", str(folder / "run.sh")], capture_output=True, text=True)
    if done.returncode:
        raise SpeechgaugeError(f"Slurm refused {folder / 'run.sh'}: {done.stderr.strip()}")
    return done.stdout.strip()


def _resources() -> list[str]:
    """One GPU and four CPUs, unless no node has them: Slurm would refuse the job."""
    nodes = []
    if shutil.which("sinfo"):
        command = ["sinfo", "--noheader", "--exact", "--format=%c %G"]
        listing = subprocess.run(command, capture_output=True, text=True).stdout
        nodes = [line.partition(" ") for line in listing.splitlines()]
    most = max((int(cpus) for cpus, _, _ in nodes if cpus.isdecimal()), default=_CPUS)
    has_gpu = not nodes or any("gpu" in others for _, _, others in nodes)
    return [f"cpus-per-task={min(_CPUS, most)}", *["gpus-per-node=1"] * has_gpu]
