"""What is asked for. The command, Python, the apps, the modules and the Trainer all fill this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import OptionError
from speechgauge.core.options import Options
from speechgauge.core.progress import Say
from speechgauge.engine.job import Task
from speechgauge.engine.measuring import Progress, unseen
from speechgauge.engine.plan import Part
from speechgauge.inputs.sources import Sources
from speechgauge.runs.folder.layout import WHOLE, Shard
from speechgauge.runs.run import Run
from speechgauge.runs.slurm import Slurm


class Metric(NamedTuple):
    """As a user gives one: a name, ``column:NAME``, ``file.py:name``, a function or a class.

    ``options`` hold for it alone, and a ``label`` tells it from the same metric with others.
    """

    given: Any
    label: str
    options: Options


class ErrorReport(NamedTuple):
    """With no ``path`` it is printed, and with no ``rate`` it is of the first that is scored."""

    path: Path | None
    rate: str | None


class Rank(Protocol):
    """This process, among several that score together."""

    @property
    def part(self) -> Part: ...

    def gather(self, measure: Callable[[], Run]) -> Run:
        """Measure this process's items, and join them with those of the others."""


@dataclass(frozen=True)
class Request:
    """A Run as the ``data`` gets the metrics added. With no ``metrics``, the columns choose them.

    ``options`` hold for every metric, and are not yet parsed. A Task has all of its own, parsed.
    """

    data: Sources | Run | Corpus
    metrics: Sequence[Metric | Task] = ()
    options: Options = field(default_factory=dict)
    by: Sequence[str] = ()
    resample_by: Sequence[str] = ()

    # What is kept. A run that is ``in_memory`` has all that its folder would, and can be saved.
    folder: Path | None = None
    overwrite: bool = False
    in_memory: bool = False
    error_report: ErrorReport | None = None

    # Who measures: this process, for a shard or as one rank, or a worker on each device or job.
    shard: Shard = WHOLE
    rank: Rank | None = None
    devices: Sequence[str] = ()
    slurm: Slurm | None = None

    # A model that fails then raises, where else it costs only its own metric.
    stop_at_failure: bool = False
    progress: Progress = unseen
    say: Say = lambda message: None

    def __post_init__(self) -> None:
        if bool(self.devices) + bool(self.slurm) + (self.shard != WHOLE) > 1:
            raise OptionError("Give only one of shard, devices and slurm.")
        if self.slurm and not self.folder:
            raise OptionError("--slurm needs --output, a folder that all the nodes can reach.")
        if self.earlier and (self.has_workers or self.shard != WHOLE):
            raise OptionError("A metric is added to a run in one process, and not in shards.")

    @property
    def earlier(self) -> Run | None:
        return self.data if isinstance(self.data, Run) else None

    @property
    def keeps_details(self) -> bool:
        """Whether transcripts and the like stay in memory, as well as in any folder."""
        return self.in_memory or self.error_report is not None or self.earlier is not None

    @property
    def has_workers(self) -> bool:
        return bool(self.devices or self.slurm)


def as_metrics(given: Any) -> list[Metric]:
    """From one metric, a list, names parted by commas, or a dict by label.

    Each can be paired with a dict of its options, and a name can be written ``LABEL=NAME``.
    """
    if isinstance(given, Mapping):
        return [as_metric(own)._replace(label=str(label)) for label, own in given.items()]
    return [as_metric(own) for own in ([given] if _is_pair(given) else as_list(given))]


def as_metric(given: Any) -> Metric:
    metric, options = given if _is_pair(given) else (given, {})
    label, equals, name = metric.partition("=") if isinstance(metric, str) else ("", "", "")
    if equals and ":" not in label and "/" not in label:
        return Metric(name.strip(), label.strip(), options)
    return Metric(metric, "", options)


def as_list(given: Any) -> list[Any]:
    """From one thing, several, or names parted by commas."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return [] if given is None else list(given) if hasattr(given, "__iter__") else [given]


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping)
