"""Scoring a corpus as shards, on Slurm or on this machine's devices, and merging them."""

import json
import os
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.audio.clip import warn_of_oddities
from speechgauge.core.cores import cores
from speechgauge.core.corpus import file_name
from speechgauge.core.errors import InputError, OptionError, needs
from speechgauge.core.files import write_atomically
from speechgauge.core.progress import Say
from speechgauge.core.signature import short_digest
from speechgauge.engine.plan import Plan
from speechgauge.inputs.sources import Sources, is_path
from speechgauge.metrics.registry import parse_options
from speechgauge.runs.folder.claiming import held_run, locked, require_usable, writing
from speechgauge.runs.folder.identity import Inputs
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    OUR_PREFIX,
    SHARDS,
    WHOLE,
    Shard,
    all_shards,
    entries_of,
    is_audio_cell,
)
from speechgauge.runs.folder.reading import Folder, item_offsets, stamp_of
from speechgauge.runs.guarding import files_named, places_of
from speechgauge.runs.merging import keep_merged, merge
from speechgauge.runs.opening import open_folder
from speechgauge.runs.request import Metric, Request, as_list
from speechgauge.runs.run import Run
from speechgauge.runs.slurm import SPEECHGAUGE, require_done, run_on_slurm
from speechgauge.runs.work import Work

_NEEDS_FILES = (
    "devices and slurm start other processes, which read files. Save the data as a manifest, and "
    'give a function or a class as "file.py:name".'
)


def read_devices(given: Any) -> list[str]:
    """From names or numbers, in a list or parted by commas, or from "all"."""
    names = as_list(given)
    if [str(name).lower() for name in names] != ["all"]:
        return [parse_options({"device": name})["device"] for name in names]
    with needs("speech", "torch"):
        import torch
    if not torch.cuda.device_count():
        raise OptionError("--devices all finds no GPU. cpu,cpu shares the work between processes.")
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def scored_by_workers(work: Work) -> Run | None:
    """None if the folder holds this very run, finished. A different run is refused."""
    request, order, plan = work.request, _order(work), work.plan()
    inputs = Inputs(plan)
    if (
        work.folder
        and _is_kept(work, plan, inputs, WHOLE, work.folder)
        and _is_done(work.folder, plan)
    ):
        return None
    # Finding the models here downloads each once, on a machine that can reach them.
    if not plan.headers():
        return Run(work.corpus, {}, work.reporting, plan.errors)
    with _workplace(work.folder) as folder:
        shards = _score_in_shards(work, plan, inputs, order, folder)
        run = merge([open_folder(place) for place in shards], work.reporting)
        named = places_of(files_named(request))
        read_from = [*(path for own in run.stored_in for path in own.description.read_from), *named]
        if work.keeps_details:
            run = run.in_memory()
        run = keep_merged(run, work.folder, overwrite=request.overwrite, read_from=read_from)
    # What the shards found out about the clips, they told only their logs.
    warn_of_oddities(
        (file_name(cell) or run.corpus.label(item), cell.get("oddities", ()))
        for cells in run.corpus.columns.values()
        for item, own in zip(run.corpus.ids, cells, strict=True)
        for cell in entries_of(own)
        if is_audio_cell(cell)
    )
    return run


def as_ordered(request: Request, file: Path) -> Request:
    """In a worker: what to score is in the file, and its shard, folder and device are its own."""
    order = json.loads(file.read_bytes())
    own = {name: value for name, value in request.options.items() if value is not None}
    return replace(
        request,
        data=Sources(**order["data"]),
        metrics=[Metric(*metric) for metric in order["metrics"]],
        options={**order["options"], **own},
        by=order["by"],
        resample_by=order["resample_by"],
    )


def _order(work: Work) -> str:
    """The request as JSON, for its workers."""
    request, sources = work.request, work.request.data
    assert isinstance(sources, Sources)
    files = [sources.manifest, sources.documents, sources.segmentation]
    files += [source for _, source in sources.given]
    if not all(source is None or is_path(source) for source in files):
        raise OptionError(_NEEDS_FILES)
    asked = {name: getattr(request, name) for name in ("metrics", "options", "by", "resample_by")}
    data = {**vars(sources), "system": work.system or sources.system}
    return json.dumps({"data": data, **asked}, default=_for_json)


def _for_json(value: Any) -> Any:
    if callable(value):
        raise OptionError(_NEEDS_FILES)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    return str(value)


@contextmanager
def _workplace(folder: Path | None) -> Iterator[Path]:
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="speechgauge-") as scratch:
            yield Path(scratch)
    else:
        with locked(folder):
            yield folder


def _score_in_shards(
    work: Work, plan: Plan, inputs: Inputs, order: str, folder: Path
) -> Iterable[Path]:
    """Each shard's finished run, under the folder. Those that are already there are kept."""
    request, devices, say = work.request, work.request.devices, work.request.say
    shards = all_shards(request.slurm.shards if request.slurm else len(devices))
    places = {shard: (folder / SHARDS / shard.name).absolute() for shard in shards}
    # Each of these stays until its worker has scored, and is not done until then.
    outdated = {
        shard: stamp_of(place)
        for shard, place in places.items()
        if not _is_kept(work, plan, inputs, shard, place)
    }
    # Named for its content, as the jobs of an earlier call may still wait for theirs.
    order_file = (folder / SHARDS / f"{OUR_PREFIX}{short_digest(order)}.json").absolute()
    with writing(folder):
        write_atomically(order_file, order.encode())

    def command(shard: Shard) -> list[str]:
        words = ["score", f"--worker={order_file}", f"--shard={shard}", f"--output={places[shard]}"]
        if devices:
            words.append(f"--set=device={devices[shard.number - 1]}")
        return [*words, "--overwrite"] if request.overwrite else words

    def is_done(shard: Shard) -> bool:
        return stamp_of(places[shard]) != outdated.get(shard) and _is_done(places[shard], plan)

    if request.slurm:
        run_on_slurm(request.slurm, folder / "logs", command, is_done, say)
    else:
        say(f"Sharing {len(plan.corpus):,} items between {', '.join(devices)}.")
        _run_here([shard for shard in shards if not is_done(shard)], folder, command, is_done, say)
    return places.values()


def _is_kept(work: Work, plan: Plan, inputs: Inputs, shard: Shard, folder: Path) -> bool:
    """Whether the folder holds this run, with rows that can be used again."""
    require_usable(folder)
    # Describing the inputs decodes their audio, so it waits until there is a run to compare.
    if not (folder / DESCRIPTION).exists():
        return False
    described = inputs.describe(shard, work.reporting)
    _, is_same = held_run(folder, *described, overwrite=work.request.overwrite)
    return is_same and all(job.rows_can_be_reused for job in plan.headers())


def _is_done(path: Path, plan: Plan) -> bool:
    """A metric whose model cannot be found here either is no reason to run a shard again."""
    try:
        folder = Folder(path)
        for name in folder.tables:
            item_offsets(folder.items_file(name))
    except InputError:
        return False
    wanted = {task.name for task in plan.tasks} - set(plan.errors)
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
