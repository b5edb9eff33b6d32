"""One utterance's trace, under multimetriceval's attribute names."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import soundfile

from speechgauge.audio.cells import read_clip
from speechgauge.latency.trace import count_units, parse_trace
from speechgauge.streaming.agents import DEFAULT_RATE, Segment, has_content
from speechgauge.streaming.feeding import Feeding, Settings
from speechgauge.streaming.logs import LogFolder
from speechgauge.streaming.utterances import Utterance, trace_of


class Instance:
    """LatencyEvaluator fills one in. ``send_source`` and ``receive_prediction`` do so by hand."""

    task: ClassVar[str]

    def __init__(
        self,
        index: int,
        source_path: Any,
        reference: str | None = None,
        output_dir: str | os.PathLike[str] = "./output",
    ) -> None:
        self.index, self.source_path, self.reference = index, source_path, reference
        self.output_dir = Path(output_dir).expanduser().absolute()
        self._wav = str(LogFolder(output_dir).wav(index))
        self._clip = read_clip(source_path, {})
        self._settings = Settings(self.task, keep_gaps=False)
        self.sample_rate = self._clip.facts().rate
        self.source_length = 1000 * self._clip.facts().frames / self.sample_rate
        self.reset()

    def reset(self) -> None:
        vars(self).pop("_feeding", None)
        self.delays: list[float] = []
        self.elapsed: list[float] = []
        self.durations: list[float] = []
        self.total_inference_time = 0.0
        self.finish_prediction = False

    @property
    def samples(self) -> list[float]:
        return self._clip.samples().tolist()

    def send_source(self, segment_size: float = 10) -> Segment:
        return self._feeding.next_segment(segment_size)

    def add_inference_time(self, time_spent_in_seconds: float) -> None:
        self.total_inference_time += time_spent_in_seconds

    def receive_prediction(self, seg: Segment) -> None:
        if self.finish_prediction:
            return
        if has_content(seg) or seg.finished:
            self._feeding.computation = 1000 * self.total_inference_time
            self._feeding.receive(seg)
            utterance = Utterance(self.index, self._clip, self.reference)
            wav = LogFolder(self.output_dir).wav(self.index)
            self.take(trace_of(utterance, self._feeding, self._settings, wav), seg.finished)

    def take(self, trace: Mapping[str, Any], finished: bool = True) -> None:
        self.delays, self.elapsed = trace["delays"], trace["elapsed"]
        self.durations = trace.get("durations", [])
        self.source_length = trace["source_length"]
        self.total_inference_time = trace["computation"] / 1000
        self.finish_prediction = finished

    def get_prediction_content(self) -> str:
        raise NotImplementedError

    def summarize(self) -> dict[str, Any]:
        """A trace, which ``simul_latency`` reads."""
        return {
            "index": self.index,
            "source": (self._clip.name, ""),
            "source_length": self.source_length,
            "reference": self.reference,
            "prediction": self.get_prediction_content(),
            "prediction_length": len(self.delays),
            "delays": self.delays,
            "elapsed": self.elapsed,
            "durations": self.durations,
            "computation": 1000 * self.total_inference_time,
        }

    @cached_property
    def _feeding(self) -> Feeding:
        return Feeding(self._clip.samples(), self.sample_rate, self._settings)


class SpeechToTextInstance(Instance):
    """``prediction_list`` has the words or, for Chinese and Japanese, the characters."""

    task = "s2t"

    def reset(self) -> None:
        super().reset()
        self.prediction_list: list[str] = []
        self._unit = "word"

    def take(self, trace: Mapping[str, Any], finished: bool = True) -> None:
        super().take(trace, finished)
        self._unit = trace["latency_unit"]
        self.prediction_list = list(parse_trace(trace, self._unit).units)

    def get_prediction_content(self) -> str:
        return (" " if self._unit == "word" else "").join(self.prediction_list)

    def get_prediction_raw(self) -> list[str]:
        return self.prediction_list

    @property
    def reference_length(self) -> int:
        return count_units(self.reference or "", self._unit)


class SpeechToSpeechInstance(Instance):
    """The speech stays in its wav file until ``prediction_list`` is asked for."""

    task = "s2s"

    def take(self, trace: Mapping[str, Any], finished: bool = True) -> None:
        super().take(trace, finished)
        self._wav = trace["prediction"]

    def get_prediction_content(self) -> str:
        return self._wav

    def get_prediction_raw(self) -> str:
        return self.get_prediction_content()

    @property
    def target_sample_rate(self) -> int:
        path = self.get_prediction_content()
        return soundfile.info(path).samplerate if self.durations else DEFAULT_RATE

    @property
    def prediction_list(self) -> list[list[float]]:
        if not self.durations:
            return []
        with soundfile.SoundFile(self.get_prediction_content()) as wav:
            return [wav.read(round(ms * wav.samplerate / 1000)).tolist() for ms in self.durations]

    @property
    def reference_length(self) -> int:
        return len(self.durations)
