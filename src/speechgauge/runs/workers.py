"""Scoring a corpus as shards, on Slurm or on this machine's devices, and merging them."""

import os
import subprocess
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from speechgauge.core.errors import InputError, OptionError, needs
from speechgauge.engine.plan import Plan
from speechgauge.engine.summary import Reporting
from speechgauge.metrics.registry import parse_options
from speechgauge.models.devices import cores, means_cuda
from speechgauge.runs.folder.claiming import held_run, require_usable
from speechgauge.runs.folder.identity import Inputs
from speechgauge.runs.folder.layout import DESCRIPTION, SHARDS, WHOLE, Shard, all_shards
from speechgauge.runs.folder.reading import Folder, item_offsets, stamp_of
from speechgauge.runs.keeping import Destination, Say
from speechgauge.runs.slurm import SPEECHGAUGE, Slurm, require_done, run_on_slurm

# The flags that share work out. Each takes one value, and none is passed on to a shard.
_SHARING_FLAGS = ("--slurm", "--partition", "--gpus", "--time", "--sbatch", "--devices")


@dataclass(frozen=True)
class Sharing:
    """``words`` are the command that scores the whole corpus. Each shard is started with them."""

    words: Sequence[str]
    devices: Sequence[str] = ()
    slurm: Slurm | None = None

    @property
    def has_gpus(self) -> bool:
        return bool(self.slurm.gpus) if self.slurm else any(map(means_cuda, self.devices))

    def of_system(self, name: str) -> "Sharing":
        return replace(self, words=with_flags(self.words, f"--system={name}"))


def sharing_of(
    words: Sequence[str], devices: str | None, slurm: Slurm | None, folder: Path | None
) -> Sharing | None:
    if slurm and not folder:
        raise OptionError("--slurm needs --output, a folder that all the nodes can reach.")
    return (
        Sharing(words, read_devices(devices) if devices else (), slurm)
        if devices or slurm
        else None
    )


def with_flags(words: Sequence[str], *flags: str) -> list[str]:
    """The user's command for a worker. ``flags``, such as another ``--output``, win."""
    kept: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return [*kept, *flags, word, *rest]
        if word in _SHARING_FLAGS:
            next(rest)
        elif word.partition("=")[0] not in _SHARING_FLAGS:
            kept.append(word)
    return [*kept, *flags]


def read_devices(spelling: str) -> list[str]:
    if spelling.strip().lower() != "all":
        return [parse_options({"device": name})["device"] for name in spelling.split(",")]
    with needs("speech", "torch"):
        import torch
    if not torch.cuda.device_count():
        raise OptionError("--devices all finds no GPU. cpu,cpu shares the work between processes.")
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def already_scored(to: Destination, plan: Plan, reporting: Reporting) -> bool:
    """Whether the folder holds this very run, finished. A different run is refused."""
    assert to.folder is not None
    is_same = _is_taken_up(to, Inputs(plan), WHOLE, reporting)
    return is_same and _can_be_reused(plan) and _is_done(to.folder, plan)


def score_in_shards(
    sharing: Sharing, to: Destination, plan: Plan, reporting: Reporting, say: Say
) -> list[Folder]:
    """Each shard's finished run, under the folder. Those that are already there are kept."""
    folder, devices, inputs = to.folder, sharing.devices, Inputs(plan)
    assert folder is not None
    shards = all_shards(sharing.slurm.shards if sharing.slurm else len(devices))
    places = {shard: (folder / SHARDS / shard.name).absolute() for shard in shards}
    # Each of these stays until its worker has scored, and is not done until then.
    outdated = {
        shard: stamp_of(place)
        for shard, place in places.items()
        if not _is_taken_up(replace(to, folder=place), inputs, shard, reporting)
        or not _can_be_reused(plan)
    }

    def command(shard: Shard) -> list[str]:
        flags = [f"--shard={shard}", f"--output={places[shard]}", "--worker"]
        if devices:
            flags.append(f"--set=device={devices[shard.number - 1]}")
        if to.overwrite:
            flags.append("--overwrite")
        return with_flags(sharing.words, *flags)

    def is_done(shard: Shard) -> bool:
        return stamp_of(places[shard]) != outdated.get(shard) and _is_done(places[shard], plan)

    if sharing.slurm:
        run_on_slurm(sharing.slurm, folder / "logs", command, is_done, say)
    else:
        say(f"Sharing {len(plan.corpus):,} items between {', '.join(devices)}.")
        _run_here([shard for shard in shards if not is_done(shard)], folder, command, is_done, say)
    return [Folder(place) for place in places.values()]


def _is_taken_up(to: Destination, inputs: Inputs, shard: Shard, reporting: Reporting) -> bool:
    """Describing the inputs decodes their audio, so it waits until there is a run to compare."""
    assert to.folder is not None
    require_usable(to.folder)
    if not (to.folder / DESCRIPTION).exists():
        return False
    return held_run(to.folder, *inputs.describe(shard, reporting), overwrite=to.overwrite)[1]


def _can_be_reused(plan: Plan) -> bool:
    return all(job.scorer.rows_can_be_reused() for job in plan.headers())


def _is_done(path: Path, plan: Plan) -> bool:
    """A metric whose model cannot be found here either is no reason to run a shard again."""
    try:
        folder = Folder(path)
        for name in folder.tables:
            item_offsets(folder.items_file(name))
    except InputError:
        return False
    wanted = {task.scorer.name for task in plan.tasks} - set(plan.errors)
    return wanted <= set(folder.description.metrics) - set(folder.result["errors"])


def _run_here(
    shards: Sequence[Shard],
    folder: Path,
    command: Callable[[Shard], Sequence[str]],
    is_done: Callable[[Shard], bool],
    say: Say,
) -> None:
    # A name of its own replaces no file of the user's.
    call = uuid.uuid4().hex[:8]
    logs = {shard: folder / "logs" / f"{shard.name}.{call}.log" for shard in shards}
    threads = max(1, cores() // max(1, len(shards)))
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    with ExitStack() as stack:
        workers = {}
        for shard, log in logs.items():
            log.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(log.open("wb"))
            words = [*SPEECHGAUGE, *command(shard)]
            worker = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment
            )
            workers[shard] = stack.enter_context(worker)
            stack.callback(worker.terminate)
        for shard, worker in workers.items():
            worker.wait()
            say(f"Shard {shard} {'is done' if is_done(shard) else 'failed'}.")
    failed = {shard: log for shard, log in logs.items() if not is_done(shard)}
    require_done(failed, bad_input=all(workers[shard].returncode == 2 for shard in failed))
