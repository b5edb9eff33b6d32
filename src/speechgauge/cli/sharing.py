"""Scoring a corpus as shards, on Slurm or on this machine's devices, and merging them."""

import argparse
import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from speechgauge.cli.cluster import SPEECHGAUGE, require_done, run_on_slurm, shard_command
from speechgauge.cli.display import say
from speechgauge.core.errors import InputError, OptionError, needs
from speechgauge.core.options.table import parse_options
from speechgauge.io.run_format import DESCRIPTION, SHARDS, Reporting
from speechgauge.io.run_reading import Run, open_run
from speechgauge.io.run_shard import WHOLE, Shard, all_shards
from speechgauge.io.run_writing import make_way
from speechgauge.runner.inputs import Inputs
from speechgauge.runner.plan import Plan
from speechgauge.runner.scoring import describe


def read_devices(spelling: str) -> list[str]:
    if spelling.strip().lower() != "all":
        return [parse_options({"device": name})["device"] for name in spelling.split(",")]
    with needs("speech", "torch"):
        import torch
    if not torch.cuda.device_count():
        raise OptionError("--devices all finds no GPU. cpu,cpu shares the work between processes.")
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def already_scored(folder: Path, plan: Plan, reporting: Reporting, *, overwrite: bool) -> bool:
    """Whether the folder holds this very run, finished. A different run is refused."""
    if not (folder / DESCRIPTION).exists() and not folder.is_file():
        return False
    description, _ = describe(plan, Inputs(plan), WHOLE, reporting)
    try:
        return bool(make_way(folder, description, overwrite=False)) and _is_done(folder, plan)
    except InputError:
        # A run that is to be replaced stays until the shards are merged.
        if overwrite and folder.is_dir():
            return False
        raise


def score_in_shards(
    arguments: argparse.Namespace, folder: Path, plan: Plan, reporting: Reporting
) -> list[Run]:
    """Each shard's finished run, under ``folder``. Those that are already there are kept."""
    devices = read_devices(arguments.devices) if arguments.devices else []
    shards = all_shards(len(devices) or arguments.slurm)
    places = {shard: (folder / SHARDS / shard.name).absolute() for shard in shards}
    # Finding the models here downloads each once, on a machine that can reach them.
    metrics = dict.fromkeys(table.metric for table in plan.headers().values())
    if not metrics:
        return []
    inputs = Inputs(plan)
    for shard, place in places.items():
        if (place / DESCRIPTION).exists():
            description, _ = describe(plan, inputs, shard, reporting)
            make_way(place, description, overwrite=arguments.overwrite)

    def command(shard: Shard) -> list[str]:
        device = [f"--set=device={devices[shard.number - 1]}"] if devices else []
        return shard_command(arguments, shard, f"--output={places[shard]}", "--worker", *device)

    def is_done(shard: Shard) -> bool:
        return _is_done(places[shard], plan)

    if devices:
        say(f"Sharing {len(plan.corpus):,} items between {', '.join(devices)}.")
        _run_here([shard for shard in shards if not is_done(shard)], folder, command, is_done)
    else:
        run_on_slurm(arguments, folder / "logs", command, is_done)
    return [open_run(place) for place in places.values()]


def _is_done(folder: Path, plan: Plan) -> bool:
    """A metric whose model cannot be found here either is no reason to run a shard again."""
    try:
        return set(open_run(folder).result["errors"]) <= set(plan.errors)
    except InputError:
        return False


def _run_here(
    shards: Sequence[Shard],
    folder: Path,
    command: Callable[[Shard], Sequence[str]],
    is_done: Callable[[Shard], bool],
) -> None:
    logs = {shard: folder / "logs" / f"{shard.name}.log" for shard in shards}
    threads = max(1, (os.cpu_count() or 1) // max(1, len(shards)))
    environment = {"OMP_NUM_THREADS": str(threads), **os.environ}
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
