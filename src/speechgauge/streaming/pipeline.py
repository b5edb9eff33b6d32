"""Agents in series, such as a recogniser, a translator and a synthesiser."""

from collections.abc import Iterable

from speechgauge.core.errors import InputError
from speechgauge.streaming.agents import GenericAgent, ask_again, restart
from speechgauge.streaming.segments import EmptySegment, Segment, Working, has_content
from speechgauge.streaming.states import AgentStates


class AgentPipeline(GenericAgent):
    """Each agent reads what the one before writes. The pipeline reads when all of them do."""

    def __init__(self, agents: Iterable[GenericAgent]) -> None:
        self.pipeline = list(agents)
        if not self.pipeline or not all(isinstance(a, GenericAgent) for a in self.pipeline):
            raise InputError("An AgentPipeline takes a list of one or more GenericAgent objects.")
        self.source_sample_rate = self.source_sample_rate or self.pipeline[0].source_sample_rate
        self._restart_stages()

    def reset(self) -> None:
        self._restart_stages()

    def push(self, segment: Segment, states: AgentStates | None = None) -> None:
        self._source_finished[0] = segment.finished
        self.pipeline[0].push(segment)

    def pop(self, states: AgentStates | None = None) -> Segment:
        """The last agent that may have more to write goes first, so that nothing queues."""
        stage = max(self._writing, default=0)
        output = ask_again(self.pipeline[stage], self._source_finished[stage])
        return self._pass_on(stage, output)

    def pushpop(self, segment: Segment) -> Segment:
        self._source_finished[0] = segment.finished
        return self._pass_on(0, self.pipeline[0].pushpop(segment))

    def _pass_on(self, stage: int, output: Segment) -> Segment:
        while has_content(output) or output.finished:
            if output.finished:
                self._writing.discard(stage)
            else:
                self._writing.add(stage)
            stage += 1
            if stage == len(self.pipeline):
                return output
            self._source_finished[stage] = output.finished
            output = self.pipeline[stage].pushpop(output)
        if isinstance(output, Working):
            self._writing.add(stage)
        else:
            self._writing.discard(stage)
        return Working() if self._writing else EmptySegment()

    def _restart_stages(self) -> None:
        for agent in self.pipeline:
            restart(agent)
        self.states = [agent.states for agent in self.pipeline]
        for stage, states in enumerate(self.states):
            if isinstance(states, AgentStates):
                states.upstream_states = self.states[:stage]
        self._writing: set[int] = set()
        self._source_finished = [False] * len(self.pipeline)
