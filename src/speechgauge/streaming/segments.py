"""The pieces of speech or text that pass to, from and between agents."""

from dataclasses import dataclass, field
from typing import Any

DEFAULT_RATE = 16000


@dataclass
class Segment:
    """``finished`` marks the last segment of an utterance."""

    index: int = 0
    content: Any = field(default_factory=list)
    finished: bool = False
    is_empty: bool = False
    data_type: str | None = None
    config: dict[str, Any] = field(default_factory=dict)


@dataclass
class EmptySegment(Segment):
    is_empty: bool = True


@dataclass
class TextSegment(Segment):
    content: str = ""
    data_type: str | None = "text"


@dataclass
class SpeechSegment(Segment):
    """``content`` is mono samples from -1 to 1. The simulator sends a list of floats."""

    data_type: str | None = "speech"
    sample_rate: int = DEFAULT_RATE


@dataclass
class Working(EmptySegment):
    """A pipeline has nothing to show yet, and is to be asked again before more source is sent."""


def has_content(segment: Segment) -> bool:
    if segment.is_empty:
        return False
    content = segment.content
    return len(content.strip() if isinstance(content, str) else content) > 0
