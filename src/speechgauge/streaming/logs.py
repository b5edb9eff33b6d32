"""The folder that a simulation writes: its record, its log, and the logs of its shards."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from speechgauge.core.errors import InputError
from speechgauge.core.files import write_atomically

Trace = dict[str, Any]
Traces = dict[int, Trace]

_SHARD_LOG = re.compile(r"instances\.\d+-of-\d+\.log")


class LogFolder:
    """Each process appends to a log of its own: ``instances.log``, or that of its ``shard``.

    ``speech`` is the folder within it for wav files.
    """

    def __init__(
        self, path: str | os.PathLike[str], shard: str | None = None, speech: str = "wavs"
    ) -> None:
        self.path, self.shard = Path(path).expanduser().absolute(), shard
        self.log, self.record_file = self.path / "instances.log", self.path / "simulation.json"
        self._own_log = self.path / f"shards/instances.{shard}.log" if shard else self.log
        self._speech = self.path / speech

    def wav(self, index: int) -> Path:
        return self._speech / f"{index}_pred.wav"

    def picture(self, index: int, suffix: str) -> Path:
        return self.path / "visual" / f"{index}.{suffix}"

    def logs(self) -> list[Path]:
        shards = (log for log in self.path.glob("shards/*") if _SHARD_LOG.fullmatch(log.name))
        return [*shards, *self.path.glob(self.log.name)]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The lock goes with the process, however that ends."""
        try:
            self._own_log.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder {self.path} cannot be made: {error.strerror}.") from None
        lock = _lock_of(self._own_log)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another simulation is writing {self._own_log}.") from None
        try:
            yield
        finally:
            lock.release()

    def record_lock(self) -> FileLock:
        """Shards take turns at what they share: the record, and the joined log."""
        return _lock_of(self.record_file)

    def record(self) -> dict[str, Any] | None:
        """How the traces were made."""
        try:
            record = json.loads(self.record_file.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            record = None
        if not isinstance(record, dict) or not record.keys() >= {"agent", "task", "segment_size"}:
            raise InputError(
                f"{self.record_file} is not a simulation's record. Move it, or choose another "
                "folder."
            )
        return record

    def write_record(self, record: Mapping[str, Any]) -> None:
        if record != self.record():
            write_atomically(self.record_file, json.dumps(record, indent=2).encode() + b"\n")

    def write_config(self, task: str) -> None:
        """For SimulEval's --score-only. A model's own config.yaml is never replaced."""
        config = self.path / "config.yaml"
        texts = {
            own: f"source_type: speech\ntarget_type: {target}\n".encode()
            for own, target in (("s2t", "text"), ("s2s", "speech"))
        }
        if not config.exists() or config.read_bytes() in texts.values():
            write_atomically(config, texts[task])

    def traces(self) -> Traces:
        """Every finished trace, whichever shard made it."""
        traces: Traces = {}
        # An utterance whose wav was lost is simulated again, and its later trace counts.
        for log in sorted(self.logs(), key=lambda log: log.stat().st_mtime_ns):
            traces.update(_traces_in(log))
        return dict(sorted(traces.items()))

    def drop(self, indexes: Collection[int]) -> None:
        """Take these out of the own log, and the half line that a kill may have left."""
        if self._own_log.exists():
            traces = _traces_in(self._own_log).values()
            _write_log(self._own_log, (trace for trace in traces if trace["index"] not in indexes))

    def append(self, trace: Trace) -> None:
        self._own_log.parent.mkdir(exist_ok=True)
        with self._own_log.open("ab") as file:
            file.write(_line(trace))
            file.flush()
            os.fsync(file.fileno())

    def write_log(self, traces: Iterable[Trace]) -> None:
        _write_log(self.log, traces)


def whole_lines(log: Path) -> list[bytes]:
    return log.read_bytes().split(b"\n")[:-1]


def parsed(line: bytes) -> Trace | None:
    try:
        trace = json.loads(line)
    except ValueError:
        return None
    return trace if isinstance(trace, dict) and isinstance(trace.get("index"), int) else None


def _traces_in(log: Path) -> Traces:
    traces = {}
    for number, line in enumerate(whole_lines(log), 1):
        if trace := parsed(line):
            traces[trace["index"]] = trace
        elif line.strip():
            raise InputError(
                f"{log}, line {number} is not a trace. Delete it to simulate that utterance again."
            )
    return traces


def _write_log(log: Path, traces: Iterable[Trace]) -> None:
    content = b"".join(map(_line, traces))
    if not log.exists() or log.read_bytes() != content:
        write_atomically(log, content)


def _line(trace: Trace) -> bytes:
    return json.dumps(trace, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _lock_of(file: Path) -> FileLock:
    return FileLock(file.with_name(f".{file.name}.lock"))
