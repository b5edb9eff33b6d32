"""The simulator's own cost, as a share of the audio's duration, with agents that do no work."""

import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from timing import SPEECHGAUGE, figure, heading, timed

from speechgauge.streaming import GenericAgent, ReadAction, WriteAction, simulate

RATE, SEGMENT_MS = 16000, 20
# An output for each 300 ms of source: a word, or as much speech.
STRIDE = 4800
SPEECH = np.zeros(STRIDE, np.float32)


class Writing(GenericAgent):
    content = "word"

    def reset(self):
        super().reset()
        self.writes = 0

    def policy(self, states):
        if len(states.source) < STRIDE * (self.writes + 1) and not states.source_finished:
            return ReadAction()
        self.writes += 1
        return WriteAction(self.content, states.source_finished)


class Speaking(Writing):
    content = SPEECH


def recordings(folder, count, seconds):
    folder.mkdir()
    noise = np.random.default_rng(0)
    for number in range(count):
        soundfile.write(folder / f"{number}.wav", noise.uniform(-0.5, 0.5, seconds * RATE), RATE)
    return sorted(folder.iterdir())


def report(name, seconds, audio_seconds):
    figure(name, 100 * seconds / audio_seconds, "% of the audio", "under 1")


def main():
    heading(f"The simulator at {SEGMENT_MS} ms segments, with decoding and writing")
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        clips, talk = recordings(root / "clips", 200, 6), recordings(root / "talk", 1, 600)
        for name, agent, sources, task, audio_seconds in (
            ("200 clips of 6 s, to text", Writing(), clips, "s2t", 1200),
            ("200 clips of 6 s, to speech", Speaking(), clips, "s2s", 1200),
            ("one talk of 10 minutes, to text", Writing(), talk, "s2t", 600),
        ):
            start = time.perf_counter()
            simulate(agent, sources, output=root / name, task=task, segment_size=SEGMENT_MS)
            report(name, time.perf_counter() - start, audio_seconds)
        whole = timed(
            *SPEECHGAUGE,
            *("simulate", "--agent-script", __file__, "--agent-class", "Writing"),
            *("--source", root / "clips", "--output", root / "command"),
        )
        report("the same clips through the command, with its start", whole.seconds, 1200)


if __name__ == "__main__":
    main()
