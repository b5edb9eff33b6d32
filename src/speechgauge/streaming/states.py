"""What an agent has read and written of one utterance."""

from typing import Any

from speechgauge.audio.decoding import decode_array
from speechgauge.streaming.segments import DEFAULT_RATE, Segment, SpeechSegment, has_content


class AgentStates:
    """``source`` and ``target`` are lists: of samples for speech, of one string a write for text.

    An agent may shorten them, as the simulator keeps its own record.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.source: list[Any] = []
        self.target: list[Any] = []
        self.source_finished = self.target_finished = False
        self.source_sample_rate = self.target_sample_rate = DEFAULT_RATE
        # In a pipeline, the states of the agents before this one.
        self.upstream_states: list[Any] = []

    def update_source(self, segment: Segment) -> None:
        self.source_finished = segment.finished
        self.source += _entries(segment)
        if isinstance(segment, SpeechSegment):
            self.source_sample_rate = segment.sample_rate

    def update_target(self, segment: Segment) -> None:
        self.target_finished = segment.finished
        self.target += _entries(segment)
        if isinstance(segment, SpeechSegment):
            self.target_sample_rate = segment.sample_rate


def _entries(segment: Segment) -> list[Any]:
    if not has_content(segment):
        return []
    if not isinstance(segment, SpeechSegment):
        return [segment.content]
    if isinstance(segment.content, list):
        return segment.content
    return decode_array(segment.content, segment.sample_rate)[0].tolist()
