"""What an agent's policy decides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.streaming.segments import DEFAULT_RATE, Segment, SpeechSegment, TextSegment


class Action(ABC):
    @abstractmethod
    def is_read(self) -> bool: ...


@dataclass
class ReadAction(Action):
    """Ask for the next segment of the source."""

    def is_read(self) -> bool:
        return True


@dataclass
class WriteAction(Action):
    """Write text, a segment, or samples (a list, array or tensor) at ``sample_rate``.

    ``finished`` ends the utterance.
    """

    content: Any
    finished: bool = False
    sample_rate: int = DEFAULT_RATE

    def is_read(self) -> bool:
        return False


def written_segment(action: WriteAction) -> Segment:
    content, finished = action.content, bool(action.finished)
    if isinstance(content, Segment):
        return replace(content, finished=finished or content.finished)
    if isinstance(content, str):
        return TextSegment(content=content, finished=finished)
    if isinstance(content, list | tuple) or getattr(content, "ndim", 0) > 0:
        return SpeechSegment(content=content, finished=finished, sample_rate=action.sample_rate)
    raise TypeError(f"a WriteAction holds text, samples or a segment, not {type(content).__name__}")
