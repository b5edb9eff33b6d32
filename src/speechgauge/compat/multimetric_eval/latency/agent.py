"""The agent classes, where multimetriceval has them."""

from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.pipeline import AgentPipeline

__all__ = ["AgentPipeline", "GenericAgent"]
