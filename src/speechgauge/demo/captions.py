"""A small streaming system for the demo: live captions."""

import numpy as np

from speechgauge.audio.cells import read_clip
from speechgauge.core.errors import BadItem
from speechgauge.models.asr.recogniser import RATE, Recogniser
from speechgauge.streaming.agents import Action, AgentStates, GenericAgent, ReadAction, WriteAction


class LiveCaptions(GenericAgent):
    """Transcribes all the speech so far at each step, and holds back the last word."""

    source_sample_rate = RATE

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        super().__init__()

    def reset(self) -> None:
        super().reset()
        self._written = 0

    def policy(self, states: AgentStates | None = None) -> Action:
        states = states or self.states
        if not states.source:
            return ReadAction()
        clip = read_clip((RATE, np.array(states.source, dtype=np.float32)), {})
        [heard] = self._recogniser.loop().outputs([clip])
        if isinstance(heard, BadItem):
            raise heard
        words = heard["text"].split()[self._written : None if states.source_finished else -1]
        self._written += len(words)
        if words or states.source_finished:
            return WriteAction(" ".join(words), states.source_finished)
        return ReadAction()
