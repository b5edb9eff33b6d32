"""Running a command once for each shard, as a Slurm job array."""

import hashlib
import math
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechgauge.core.errors import InputError, OptionError, SpeechgaugeError, counted, needs, some
from speechgauge.runs.folder.layout import Shard, all_shards

SPEECHGAUGE = (sys.executable, "-m", "speechgauge")
_SITE_VARIABLES = ("SLURM_CONF", "SLURM_CLUSTERS", "SBATCH_")
_LONGEST_PAUSE, _QUEUE_PATIENCE = 30, 600
_LOGS_SHOWN, _LOG_LINES = 3, 8


@dataclass(frozen=True)
class Slurm:
    """One job for each of ``shards``. ``time`` is in minutes, and ``sbatch`` holds NAME=VALUE."""

    shards: int
    partition: str | None = None
    gpus: int | None = None
    time: int | None = None
    sbatch: Sequence[str] = ()


def minutes(spelling: str) -> int:
    """Slurm's spellings: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    found = re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", spelling)
    if not found:
        raise OptionError(f"--time must be minutes, H:MM:SS or D-HH:MM:SS, not {spelling!r}.")
    parts = [int(part) for part in found[2].split(":")]
    seconds = (3600, 60, 1) if found[1] or len(parts) == 3 else (60, 1)
    total = sum(part * size for part, size in zip(parts, seconds, strict=False))
    return int(found[1] or 0) * 1440 + math.ceil(total / 60)


def slurm_of(shards: int | None, **settings: Any) -> Slurm | None:
    """From the flags as the user gave them."""
    given = {name: value for name, value in settings.items() if value not in (None, [], ())}
    if shards is None:
        if given:
            raise OptionError(f"--{next(iter(given))} has a meaning only with --slurm N.")
        return None
    if "time" in given:
        given["time"] = minutes(str(given["time"]))
    return Slurm(shards, **given)


def run_on_slurm(
    slurm: Slurm,
    logs: Path,
    command: Callable[[Shard], Sequence[str]],
    is_done: Callable[[Shard], bool],
    say: Callable[[str], None],
) -> None:
    """Run ``speechgauge *command(shard)`` for each shard that is not done, and wait for them all.

    Raises if any is then still not done. ``logs`` must be on a file system that the nodes share.
    """
    shards, logs = all_shards(slurm.shards), logs.absolute()
    if all(map(is_done, shards)):
        return
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise OptionError("--slurm needs Slurm's commands, and sbatch, squeue or srun is missing.")
    # The name lets a later call find these jobs, even after this one was killed.
    name = f"speechgauge-{hashlib.sha256(os.fsencode(logs.resolve())).hexdigest()[:10]}"
    if _queued(name):
        say("Waiting for the jobs that an earlier call submitted.")
        _wait(name, say)
    pending = [shard for shard in shards if not is_done(shard)]
    if not pending:
        return
    jobs = _submit(slurm, logs, name, [[*SPEECHGAUGE, *command(shard)] for shard in pending])
    say(
        f"Submitted {len(pending)} of {counted(len(shards), 'shard')} "
        f"({some([shard.number for shard in pending], 20)}) as Slurm job "
        f"{jobs[0].job_id.partition('_')[0]}. The logs are in {logs}."
    )
    _wait(name, say)
    ended = zip(pending, jobs, strict=True)
    require_done({shard: job.paths.stderr for shard, job in ended if not is_done(shard)})


def require_done(failed: Mapping[Shard, Path], *, bad_input: bool = False) -> None:
    """Raise if any shard failed, with the end of its log."""
    if not failed:
        return
    lines = [f"{counted(len(failed), 'shard')} failed: {some(list(failed), 20)}."]
    for shard, log in list(failed.items())[:_LOGS_SHOWN]:
        lines += [f"Shard {shard} ({log}):", *(f"  {line}" for line in _last_words(log))]
    lines.append("The same command again reruns only the shards that failed.")
    raise (InputError if bad_input else SpeechgaugeError)("\n".join(lines))


def _submit(slurm: Slurm, logs: Path, name: str, commands: list[list[str]]) -> list[Any]:
    # Otherwise importing it closes every logging handler of this process. Jobs do not inherit it.
    os.environ.setdefault("SUBMITIT_LOG_LEVEL", "NOCONFIG")
    with needs("slurm", "submitit"):
        import submitit
        from submitit.core.utils import FailedJobError
    others = [setting.lstrip("-").partition("=") for setting in slurm.sbatch]
    if any(key in ("job-name", "array", "output", "error") for key, _, _ in others):
        raise OptionError("--sbatch cannot set job-name, array, output or error.")
    executor = submitit.SlurmExecutor(logs)
    executor.update_parameters(
        job_name=name,
        partition=slurm.partition,
        gpus_per_node=slurm.gpus or None,
        time=slurm.time,
        signal_delay_s=0,
        additional_parameters={key: value if equals else True for key, equals, value in others},
    )
    site = {key: value for key, value in os.environ.items() if key.startswith(_SITE_VARIABLES)}
    try:
        # Inside an allocation, its own SLURM_ variables would steer the new jobs.
        with submitit.helpers.clean_env():
            os.environ.update(site)
            return executor.map_array(subprocess.call, commands)
    except FailedJobError as error:
        raise SpeechgaugeError(f"Slurm refused the jobs: {str(error).strip()}") from None


def _wait(name: str, say: Callable[[str], None]) -> None:
    """Asks the queue: submitit's own wait never ends for a killed job where sacct is not set up."""
    start, last = time.monotonic(), 0
    try:
        while left := _queued(name):
            if last and left != last:
                say(f"{counted(left, 'job')} still waiting or running.")
            last = left
            time.sleep(min(_LONGEST_PAUSE, 0.5 + (time.monotonic() - start) / 20))
    except KeyboardInterrupt:
        say(f"The jobs go on. Call again to wait for them, or stop them: scancel --name {name}")
        raise


def _queued(name: str) -> int:
    command = ["squeue", "--noheader", "--all", "--array", f"--name={name}", "--format=%i"]
    start = time.monotonic()
    while True:
        answer = subprocess.run(command, capture_output=True, text=True)
        if not answer.returncode:
            return len(answer.stdout.split())
        # A busy controller times out now and then.
        if "timed out" not in answer.stderr or time.monotonic() - start > _QUEUE_PATIENCE:
            raise SpeechgaugeError(f"Slurm's queue cannot be read: {answer.stderr.strip()}")
        time.sleep(_LONGEST_PAUSE)


def _last_words(log: Path) -> list[str]:
    try:
        lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    except OSError:
        return ["It left no log: it never started, or the nodes do not share this folder."]
    errors = [at for at, line in enumerate(lines) if line.startswith("error:")]
    return lines[errors[0] :][:_LOG_LINES] if errors else lines[-_LOG_LINES:]
