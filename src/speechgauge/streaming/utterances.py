"""The utterances of a simulation, and the trace of one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, InputError, counted, list_problems
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.feeding import AgentError, Feeding, Settings
from speechgauge.streaming.outputs import recountable_fields, speech_fields, text_fields, unit_of
from speechgauge.text.cells import read_text


@dataclass(frozen=True)
class Utterance:
    index: int
    clip: Clip
    reference: str | None = None
    id: str | None = None

    def __str__(self) -> str:
        name = ", ".join(filter(None, [self.id, self.clip.name]))
        return f"utterance {self.index}" + (f" ({name})" if name else "")

    @property
    def digest(self) -> str:
        return self.clip.facts().digest[:16]


def checked_utterances(
    sources: Iterable[Any],
    references: Iterable[Any] | None,
    ids: Sequence[str] | None = None,
    positions: Iterable[int] | None = None,
) -> list[Utterance]:
    """Every bad item is named at once, before the agent runs."""
    cells = _as_list(sources, "sources")
    texts = [None] * len(cells) if references is None else _as_list(references, "references")
    if len(texts) != len(cells):
        sizes = f"{counted(len(cells), 'source')} but {counted(len(texts), 'reference')}"
        raise InputError(f"There are {sizes}.")
    if not cells:
        raise InputError("There are no sources to simulate.")
    utterances, problems = [], {}
    for at in range(len(cells)) if positions is None else positions:
        name = ids[at] if ids and ids[at] != str(at) else None
        try:
            utterances.append(Utterance(at, _clip(cells[at]), _reference(texts[at]), name))
        except BadItem as problem:
            problems[name or str(at)] = str(problem)
    if problems:
        count = counted(len(problems), "utterance")
        raise InputError(f"Cannot simulate {count}:\n{list_problems(problems)}")
    return utterances


def simulate_one(
    agent: GenericAgent, utterance: Utterance, settings: Settings, wav: Path | None
) -> dict[str, Any]:
    clip = utterance.clip
    rate = agent.source_sample_rate or clip.facts().rate
    samples = clip.samples(rate)
    if not len(samples):
        raise InputError(f"The source of {utterance} is shorter than one sample at {rate} Hz.")
    feeding = Feeding(samples, rate, settings)
    try:
        feeding.run(agent)
    except AgentError as error:
        place = f"On {utterance}, after {feeding.delay:,.0f} of {feeding.source_length:,.0f} ms"
        error.args = (f"{place}, the agent {error}.",)
        raise
    return trace_of(utterance, feeding, settings, wav)


def trace_of(
    utterance: Utterance, feeding: Feeding, settings: Settings, wav: Path | None
) -> dict[str, Any]:
    length = feeding.source_length
    if settings.task == "s2s" and wav is not None:
        output = speech_fields(feeding.writes, wav, length, settings.keep_gaps)
    elif settings.latency_unit:
        output = text_fields(feeding.writes, settings.latency_unit)
    else:
        output = recountable_fields(feeding.writes, unit_of(feeding.writes, utterance.reference))
    trace = {
        "index": utterance.index,
        "id": utterance.id,
        **output,
        "computation": feeding.computation,
        "reference": utterance.reference,
        "source": [utterance.clip.name],
        "source_length": length,
        "source_digest": utterance.digest,
    }
    return {name: value for name, value in trace.items() if value is not None}


def _as_list(cells: Any, name: str) -> list[Any]:
    if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
        raise InputError(f"The {name} are a list, one an utterance, not {type(cells).__name__}.")
    return list(cells)


def _clip(cell: Any) -> Clip:
    try:
        if isinstance(cell, BadItem):
            raise cell
        clip = read_clip(cell, {})
        clip.facts()
    except BadItem as problem:
        raise BadItem(f"source {problem}") from None
    return clip


def _reference(cell: Any) -> str | None:
    if isinstance(cell, list | tuple) and cell:
        # A trace has one reference, whose length the lagging scores use.
        cell = cell[0]
    try:
        if isinstance(cell, BadItem):
            raise cell
        return None if cell is None else read_text(cell, {})
    except BadItem as problem:
        raise BadItem(f"reference {problem}") from None
