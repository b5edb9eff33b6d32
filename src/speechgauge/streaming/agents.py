"""The base of every streaming agent."""

import inspect
from functools import cached_property
from typing import Any

from speechgauge.streaming.actions import Action, ReadAction, WriteAction, written_segment
from speechgauge.streaming.segments import EmptySegment, Segment
from speechgauge.streaming.states import AgentStates


class GenericAgent:
    """Subclass this and write ``policy``. Override ``reset`` to clear anything else you keep."""

    # Set this to have the source resampled. Otherwise it comes at its file's rate.
    source_sample_rate: int | None = None

    def __init__(self) -> None:
        self.states: Any = AgentStates()
        self.reset()

    def reset(self) -> None:
        """Called before each utterance."""
        self.states.reset()

    def policy(self, states: Any = None) -> Action:
        """Return a ReadAction or a WriteAction. An override may leave out ``states``."""
        raise NotImplementedError(f"{type(self).__name__} has no policy method")

    def push(self, segment: Segment, states: AgentStates | None = None) -> None:
        (states or self.states).update_source(segment)

    def pop(self, states: AgentStates | None = None) -> Segment:
        """Ask the policy once. A read gives an empty segment."""
        states = states or self.states
        if states.target_finished:
            return EmptySegment(finished=True)
        action = self.policy(states) if self._policy_takes_states else self.policy()
        if isinstance(action, ReadAction):
            return EmptySegment()
        if not isinstance(action, WriteAction):
            raise TypeError(f"policy returned {action!r:.60}, not ReadAction() or WriteAction(...)")
        segment = written_segment(action)
        states.update_target(segment)
        return segment

    def pushpop(self, segment: Segment) -> Segment:
        self.push(segment)
        return self.pop()

    @cached_property
    def _policy_takes_states(self) -> bool:
        return bool(inspect.signature(self.policy).parameters)


def restart(agent: GenericAgent) -> None:
    """Clear the states too: after a ``reset`` that forgot to, every output would be empty."""
    if not hasattr(agent, "states"):
        agent.states = AgentStates()
    if isinstance(agent.states, AgentStates):
        agent.states.reset()
    agent.reset()


def ask_again(agent: GenericAgent, source_finished: bool) -> Segment:
    """The agent's next output, with no new source."""
    kind = type(agent)
    if kind.pop is GenericAgent.pop and kind.pushpop is not GenericAgent.pushpop:
        # This agent does its work in pushpop, and may have no policy.
        return agent.pushpop(EmptySegment(finished=source_finished))
    return agent.pop()
