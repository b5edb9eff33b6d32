"""The folder that a simulation writes: its settings, its log, and the logs of its shards."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from speechgauge.core.errors import InputError
from speechgauge.core.files import write_atomically

Traces = dict[int, dict[str, Any]]

START_AGAIN = "Choose another folder, or start again with --overwrite (overwrite=True in Python)."
# Everything that a simulation writes, and nothing else that its folder may hold.
_WRITTEN = (
    "instances.log",
    "shards/instances.*.log",
    "wavs/[0-9]*_pred.wav",
    "visual/[0-9]*.svg",
    "visual/[0-9]*.png",
    "simulation.json",
)


class LogFolder:
    """Each process appends to a log of its own: ``instances.log``, or that of its ``shard``."""

    def __init__(self, path: str | os.PathLike[str], shard: str | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.log = self.path / "instances.log"
        self._own_log = self.path / f"shards/instances.{shard}.log" if shard else self.log
        try:
            self._own_log.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder {path} cannot be made: {error.strerror}.") from None

    def wav(self, index: int) -> Path:
        return wav_path(self.path, index)

    def picture(self, index: int, suffix: str) -> Path:
        return self.path / "visual" / f"{index}.{suffix}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The lock goes with the process, however that ends."""
        lock = FileLock(self._own_log.with_name(f".{self._own_log.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another simulation is writing {self._own_log}.") from None
        try:
            yield
        finally:
            lock.release()

    def clear(self) -> None:
        for pattern in _WRITTEN:
            for file in self.path.glob(pattern):
                file.unlink()

    def require_settings(self, settings: Mapping[str, Any]) -> None:
        """Traces that were made in different ways never share a log."""
        file = self.path / "simulation.json"
        if not self.traces():
            write_atomically(file, json.dumps(settings, indent=2).encode() + b"\n")
            # SimulEval's --score-only reads this file.
            target = "speech" if settings["task"] == "s2s" else "text"
            config = f"source_type: speech\ntarget_type: {target}\n"
            if _is_absent_or_types(self.path / "config.yaml"):
                write_atomically(self.path / "config.yaml", config.encode())
            return
        try:
            before = dict(json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            raise InputError(f"{self.path} has a log but no {file.name}. {START_AGAIN}") from None
        for name, value in settings.items():
            if before.get(name) != value:
                raise InputError(
                    f"The traces in {self.path} were made with {name} {before.get(name)!r}, "
                    f"not {value!r}. {START_AGAIN}"
                )

    def traces(self) -> Traces:
        """Every finished trace, whichever shard made it."""
        traces: Traces = {}
        logs = [*self.path.glob("shards/instances.*.log"), *self.path.glob(self.log.name)]
        # An utterance whose wav was lost is simulated again, and its later trace counts.
        for log in sorted(logs, key=lambda log: log.stat().st_mtime_ns):
            for number, line in enumerate(_whole_lines(log).split(b"\n"), 1):
                if line.strip():
                    trace = _parsed(line, f"{log}, line {number}")
                    traces[trace["index"]] = trace
        return dict(sorted(traces.items()))

    def drop_cut_line(self) -> None:
        """A kill may have left half a line, to which nothing must be appended."""
        if self._own_log.exists():
            os.truncate(self._own_log, len(_whole_lines(self._own_log)))

    def append(self, trace: Mapping[str, Any]) -> None:
        with self._own_log.open("ab") as file:
            file.write(_line(trace))
            file.flush()
            os.fsync(file.fileno())

    def join(self, count: int) -> bool:
        """Write ``instances.log`` in order, if all ``count`` traces are there."""
        traces = self.traces()
        if list(traces) != list(range(count)):
            return False
        content = b"".join(map(_line, traces.values()))
        if content != _whole_lines(self.log):
            write_atomically(self.log, content)
        return True


def wav_path(folder: Path, index: int) -> Path:
    return folder / "wavs" / f"{index}_pred.wav"


def _line(trace: Mapping[str, Any]) -> bytes:
    return json.dumps(trace, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _whole_lines(log: Path) -> bytes:
    try:
        content = log.read_bytes()
    except FileNotFoundError:
        return b""
    return content[: content.rfind(b"\n") + 1]


def _parsed(line: bytes, place: str) -> dict[str, Any]:
    try:
        trace = json.loads(line)
    except ValueError:
        trace = None
    if not isinstance(trace, dict) or not isinstance(trace.get("index"), int):
        raise InputError(f"{place} is not a trace. Delete it to simulate that utterance again.")
    return trace


def _is_absent_or_types(config: Path) -> bool:
    """A model's own config.yaml may be in the folder, and is never replaced."""
    lines = config.read_bytes().splitlines() if config.exists() else []
    return all(line.startswith((b"source_type:", b"target_type:")) for line in lines)
