"""Streaming agents whose traces can be worked out by hand. The command also loads this file."""

import os
import signal
from pathlib import Path

import numpy as np

from speechgauge.streaming import GenericAgent, ReadAction, WriteAction


class Scheduled(GenericAgent):
    """Writes each ``(ms, content)`` once that much is read, or at the end of the source."""

    def __init__(self, schedule=((500, "one two"), (500, "three"), (9000, "four")), rate=16000):
        self.schedule, self.rate = schedule, rate
        super().__init__()

    def reset(self):
        super().reset()
        self.left = list(self.schedule)

    def policy(self, states):
        read = 1000 * len(states.source) / states.source_sample_rate
        if read < self.left[0][0] and not states.source_finished:
            return ReadAction()
        return WriteAction(self.left.pop(0)[1], not self.left, self.rate)


class Fragile(Scheduled):
    """While the file ``trap`` exists, it fails on a source of over 1.8 s."""

    def __init__(self, trap, kill=False):
        self.trap, self.kill = Path(trap), kill
        super().__init__()

    def policy(self, states):
        if len(states.source) > 1.8 * 16000 and self.trap.exists():
            if self.kill:
                os.kill(os.getpid(), signal.SIGKILL)
            raise RuntimeError("out of memory")
        return super().policy(states)


class Speaking(Scheduled):
    def __init__(self):
        super().__init__([(200, tone(0.3, 24000)), (9000, tone(0.5, 24000))], 24000)


def tone(seconds, rate):
    return 0.5 * np.sin(np.arange(round(seconds * rate)) * 2 * np.pi * 440 / rate)


def agent_of(decide):
    class Agent(GenericAgent):
        def policy(self, states):
            return decide(states)

    return Agent()
