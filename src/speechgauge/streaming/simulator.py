"""Running an agent over a corpus. The result is traces, and no score."""

import numbers
import os
import time
from collections.abc import Iterable
from typing import Any

from speechgauge.core.errors import InputError, OptionError, counted, warn
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.feeding import Clock, Settings
from speechgauge.streaming.fingerprint import Fingerprint
from speechgauge.streaming.logs import LogFolder
from speechgauge.streaming.outputs import in_one_unit
from speechgauge.streaming.simulation import Simulation
from speechgauge.streaming.utterances import checked_utterances, simulate_one
from speechgauge.text.languages import language_code, written_with_spaces


def simulate(
    agent: GenericAgent,
    sources: Iterable[Any],
    references: Iterable[str | None] | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    task: str = "s2t",
    segment_size: float = 20,
    lang: str | None = None,
    latency_unit: str | None = None,
    lockstep: bool = False,
    timeout: float | None = None,
    overwrite: bool = False,
    resume: bool = False,
    clock: Clock = time.perf_counter,
) -> list[dict[str, Any]]:
    """One trace for each of ``sources``, which are audio in any form.

    With ``output``, each trace is added to ``instances.log`` in that folder as it is made, and
    those that this agent already made there are not made again. ``resume`` says that it is the
    same agent, where that cannot be seen.
    """
    require_agent(agent)
    unit = latency_unit or unit_of_language(lang)
    settings = Settings(task, segment_size, unit, lockstep, timeout, clock)
    utterances = checked_utterances(sources, references)
    if output is None:
        if task == "s2s":
            raise OptionError("The task s2s needs output, a folder for its wav files.")
        return in_one_unit([simulate_one(agent, one, settings, None) for one in utterances])
    folder = LogFolder(output)
    fingerprint = Fingerprint.of_agent(agent, folder.path)
    simulation = Simulation(
        folder, utterances, len(utterances), settings, fingerprint, overwrite, resume
    )
    with simulation.opened() as progress:
        if kept := len(progress.done):
            warn(f"Kept {counted(kept, 'trace')} from {progress.folder.log}.")
        progress.run(agent)
    return list(folder.traces().values())


def require_agent(agent: object) -> None:
    if not isinstance(agent, GenericAgent):
        kind = f"the class {agent.__name__}" if isinstance(agent, type) else type(agent).__name__
        raise InputError(
            f"The agent must be an instance of speechgauge.streaming.GenericAgent, not {kind}."
        )
    rate = agent.source_sample_rate
    if rate is not None and not (isinstance(rate, numbers.Real) and float(rate) >= 1000):
        raise InputError(f"The agent's source_sample_rate is a number of Hz, not {rate!r}.")


def unit_of_language(lang: str | None) -> str | None:
    if not lang:
        return None
    return "word" if written_with_spaces(language_code(lang)) else "char"
