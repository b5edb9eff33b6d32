"""Actions, segments and states, where multimetriceval has them."""

from speechgauge.streaming.actions import Action, ReadAction, WriteAction
from speechgauge.streaming.segments import EmptySegment, Segment, SpeechSegment, TextSegment
from speechgauge.streaming.states import AgentStates

__all__ = [
    "Action",
    "AgentStates",
    "EmptySegment",
    "ReadAction",
    "Segment",
    "SpeechSegment",
    "TextSegment",
    "WriteAction",
]
