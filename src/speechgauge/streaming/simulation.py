"""A simulation in its folder: which traces are already there, and keeping each new one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechgauge.core.errors import InputError, counted
from speechgauge.latency.drawing import is_timeline
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.feeding import AgentError, Settings
from speechgauge.streaming.fingerprint import Fingerprint, digests_today
from speechgauge.streaming.logs import LogFolder, Trace, Traces
from speechgauge.streaming.outputs import in_one_unit
from speechgauge.streaming.replacing import (
    aside,
    discard_aside,
    finish_taking_over,
    own_files,
    take_over,
)
from speechgauge.streaming.utterances import Utterance, simulate_one

_START_AGAIN = "Choose another folder, or start again with --overwrite (overwrite=True in Python)."
_GO_ON = "If its output is the same, --resume (resume=True) keeps those traces."


@dataclass(frozen=True)
class Simulation:
    """``utterances`` are this process's share of ``count``.

    With ``resume``, the user says that the agent is as good as the one that began. ``inputs`` are
    the files that were read, beside the recordings, and ``pictures`` the suffixes that are drawn.
    """

    folder: LogFolder
    utterances: Sequence[Utterance]
    count: int
    settings: Settings
    fingerprint: Fingerprint
    overwrite: bool = False
    resume: bool = False
    inputs: Sequence[str | os.PathLike[str]] = ()
    pictures: Sequence[str] = ()

    @contextmanager
    def opened(self) -> Iterator["Progress"]:
        """Holds the folder. If all the traces are there at the end, they become its log."""
        folder = self.folder
        with folder.claimed():
            with folder.record_lock():
                finish_taking_over(folder)
                obsolete = own_files(folder, ("svg", *self.pictures))
                self._protect(obsolete)
                progress = Progress(self, self._place(obsolete))
            yield progress
            with folder.record_lock():
                is_whole = progress.join()
                # The other shards may still be reading what is aside.
                if is_whole and progress.folder is not folder and not folder.shard:
                    take_over(folder, obsolete)

    def stated_settings(self) -> dict[str, Any]:
        return {
            "task": self.settings.task,
            "segment_size": float(self.settings.segment_size),
            "latency_unit": self.settings.latency_unit,
            "lockstep": bool(self.settings.lockstep),
        }

    def other_settings(self, record: Mapping[str, Any]) -> str | None:
        """How the record differs, in words that follow "made"."""
        for name, value in self.stated_settings().items():
            if record.get(name) != value:
                return f"with {name} {record.get(name)!r}, not {value!r}"
        return None

    def _place(self, obsolete: Sequence[Path]) -> LogFolder:
        """Where the traces go: aside, if they are to replace others."""
        new = aside(self.folder)
        if self.overwrite:
            discard_aside(self.folder)
            return new if obsolete else self.folder
        # What an earlier overwrite began is taken up, if it got as far as a trace.
        if not (self.folder.shard or (new.record() and new.logs())):
            discard_aside(self.folder)
        begun = new.record()
        if begun is None or self.other_settings(begun):
            return self.folder
        is_same = self.resume or not self.fingerprint.change_since(begun)
        return new if is_same else self.folder

    def _protect(self, obsolete: Sequence[Path]) -> None:
        """No input is replaced, nor anything else of the user's without ``overwrite``."""
        folder, indexes = self.folder, [utterance.index for utterance in self.utterances]
        outputs = [folder.log, folder.record_file]
        outputs += [folder.wav(index) for index in indexes if self.settings.task == "s2s"]
        outputs += [folder.picture(index, end) for index in indexes for end in self.pictures]
        outputs = [file for file in outputs if file.exists()]
        inputs = [*self.inputs, *(utterance.clip.name for utterance in self.utterances)]
        read = {os.path.realpath(Path(file).expanduser()) for file in inputs if file}
        for file in (*outputs, *obsolete):
            if os.path.realpath(file) in read:
                raise InputError(
                    f"{file} is an input, and the simulation would replace it. Choose another "
                    "folder."
                )
        is_ours = folder.record() or aside(folder).record()
        if not (is_ours or self.overwrite) and folder.logs():
            raise InputError(f"{folder.path} has a log but no simulation.json. {_START_AGAIN}")
        for file in () if self.overwrite else outputs:
            if not (is_timeline(file) if file.suffix == ".svg" else is_ours):
                raise InputError(f"{file} is not a simulation's. {_START_AGAIN}")


class Progress:
    """The traces of a simulation that are ``done``, in the ``folder`` that takes the rest."""

    def __init__(self, simulation: Simulation, folder: LogFolder) -> None:
        self._simulation, self._fingerprint = simulation, simulation.fingerprint
        self._is_vouched_for = simulation.resume
        self.folder = folder
        self._values = self._fingerprint.values
        if logged := folder.traces():
            record = folder.record() or {}
            self._require_same_run(record, logged)
            if not simulation.resume:
                self._values = record.get("values", {})
        else:
            folder.write_record(self._record({}))
            folder.write_config(simulation.settings.task)
        self.done = self.finished(simulation.utterances)
        folder.drop({utterance.index for utterance in simulation.utterances} - self.done.keys())

    def finished(self, utterances: Iterable[Utterance]) -> Traces:
        logged = self.folder.traces()
        return {
            index: logged[index]
            for index in (utterance.index for utterance in utterances)
            if index in logged
            if "durations" not in logged[index] or self.folder.wav(index).is_file()
        }

    def run(self, agent: GenericAgent, on_trace: Callable[[Trace], object] | None = None) -> None:
        """Each trace that is not done is logged as soon as it is made."""
        settings = self._simulation.settings
        self._fingerprint.add_modules()
        try:
            for utterance in self._simulation.utterances:
                if utterance.index not in self.done:
                    wav = self.folder.wav(utterance.index)
                    self._keep(trace := simulate_one(agent, utterance, settings, wav))
                    if on_trace:
                        on_trace(trace)
        except AgentError as error:
            if self.done:
                kept = counted(len(self.done), "trace")
                error.args = (f"{error} {self.folder.path} keeps {kept}.",)
            raise
        finally:
            self._fingerprint.remember_what_is_left(self._values)

    def join(self) -> bool:
        """Write ``instances.log`` in order, if all the traces are there."""
        traces, count = self.folder.traces(), self._simulation.count
        if list(traces) != list(range(count)):
            return False
        self.folder.write_log(in_one_unit(list(traces.values())))
        self.folder.write_record({**(self.folder.record() or {}), "utterances": count})
        return True

    def _keep(self, trace: Trace) -> None:
        """The record is looked at again, as a shard with another agent may have begun meanwhile."""
        fingerprint = self._fingerprint
        fingerprint.drop_own_outputs()
        fingerprint.add_modules()
        with self._simulation.folder.record_lock():
            record = self.folder.record() or {}
            files = record.get("files", {})
            if self._is_vouched_for:
                files, self._is_vouched_for = digests_today(files), False
            elif record.get("agent") != fingerprint.name or any(
                files.get(path, digest) != digest for path, digest in fingerprint.files.items()
            ):
                self._refuse("by another process, whose agent is not this one")
            if other := self._simulation.other_settings(record):
                self._refuse(other)
            self.folder.write_record(self._record({**files, **fingerprint.files}))
            self.folder.append(trace)
        self.done[trace["index"]] = trace

    def _record(self, files: Mapping[str, str]) -> dict[str, Any]:
        return {
            "agent": self._fingerprint.name,
            **self._simulation.stated_settings(),
            "utterances": self._simulation.count,
            "files": files,
            "values": self._values,
        }

    def _require_same_run(self, record: Mapping[str, Any], logged: Traces) -> None:
        simulation, fingerprint, path = self._simulation, self._fingerprint, self.folder.path
        if not record:
            raise InputError(f"{path} has a log but no simulation.json. {_START_AGAIN}")
        if other := simulation.other_settings(record):
            self._refuse(other)
        if max(logged) >= simulation.count:
            sources = counted(simulation.count, "source")
            raise InputError(f"{path} has more traces than the {sources}. {_START_AGAIN}")
        for utterance in simulation.utterances:
            trace = logged.get(utterance.index)
            if trace and trace.get("source_digest") != utterance.digest:
                raise InputError(f"In {path}, {utterance} has other audio. {_START_AGAIN}")
            if trace and trace.get("reference") != utterance.reference:
                raise InputError(f"In {path}, {utterance} has another reference. {_START_AGAIN}")
        if not simulation.resume and (
            change := fingerprint.change_since(record) or fingerprint.doubt_of(record)
        ):
            self._refuse(change, _GO_ON)

    def _refuse(self, how: str, *advice: str) -> None:
        made = f"The traces in {self.folder.path} were made {how}."
        raise InputError(" ".join([made, _START_AGAIN, *advice]))
