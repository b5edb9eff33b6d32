"""Streaming agents, and a simulator that records when they write."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from speechgauge.streaming.actions import Action, ReadAction, WriteAction
    from speechgauge.streaming.agents import GenericAgent
    from speechgauge.streaming.failures import AgentError
    from speechgauge.streaming.pipeline import AgentPipeline
    from speechgauge.streaming.segments import EmptySegment, Segment, SpeechSegment, TextSegment
    from speechgauge.streaming.simulator import simulate
    from speechgauge.streaming.states import AgentStates
    from speechgauge.streaming.timeline import timeline_svg

__all__ = [
    "Action",
    "AgentError",
    "AgentPipeline",
    "AgentStates",
    "EmptySegment",
    "GenericAgent",
    "ReadAction",
    "Segment",
    "SpeechSegment",
    "TextSegment",
    "WriteAction",
    "simulate",
    "timeline_svg",
]

# Imported on first use, as scoring a trace needs none of them.
_FILES = {
    "Action": "actions",
    "AgentError": "failures",
    "AgentPipeline": "pipeline",
    "AgentStates": "states",
    "EmptySegment": "segments",
    "GenericAgent": "agents",
    "ReadAction": "actions",
    "Segment": "segments",
    "SpeechSegment": "segments",
    "TextSegment": "segments",
    "WriteAction": "actions",
    "simulate": "simulator",
    "timeline_svg": "timeline",
}


def __getattr__(name: str) -> object:
    if name not in _FILES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(f"{__name__}.{_FILES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
