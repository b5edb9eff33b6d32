"""multimetriceval's ``latency`` package, on speechgauge's simulator and latency scores."""

from speechgauge.compat.multimetric_eval.latency._evaluator import LatencyEvaluator
from speechgauge.compat.multimetric_eval.latency.instance import (
    SpeechToSpeechInstance,
    SpeechToTextInstance,
)
from speechgauge.compat.multimetric_eval.latency.metrics import register
from speechgauge.streaming.actions import ReadAction, WriteAction
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.pipeline import AgentPipeline
from speechgauge.streaming.segments import SpeechSegment, TextSegment

__all__ = [
    "AgentPipeline",
    "GenericAgent",
    "LatencyEvaluator",
    "ReadAction",
    "SpeechSegment",
    "SpeechToSpeechInstance",
    "SpeechToTextInstance",
    "TextSegment",
    "WriteAction",
    "register",
]
