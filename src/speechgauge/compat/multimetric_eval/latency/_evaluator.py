"""``LatencyEvaluator``."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import read_corpus
from speechgauge.compat.multimetric_eval.latency._word_times import aligned_scores
from speechgauge.compat.multimetric_eval.latency.instance import (
    Instance,
    SpeechToSpeechInstance,
    SpeechToTextInstance,
)
from speechgauge.compat.multimetric_eval.latency.metrics import (
    SCORERS,
    ATDScorer,
    CustomATD,
    RTFScorer,
    StartOffset,
    latency_scores,
)
from speechgauge.compat.multimetric_eval.latency.utils import Visualizer
from speechgauge.core.errors import InputError
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.feeding import Clock, Settings
from speechgauge.streaming.logs import LogFolder
from speechgauge.streaming.simulator import (
    Utterance,
    checked_utterances,
    require_agent,
    resumed,
    simulate_rest,
    unit_of_language,
)

_HEADLINES = {
    "StartOffset": "First_Audio_Delay_(ALAL_ms)",
    "ATD": "Overall_Translation_Delay_(ATD_ms)",
    "CustomATD": "End_Action_Delay_(CustomATD_ms)",
    "RTF": "Real_Time_Factor_(RTF)",
}
_ALIGNED = (StartOffset, ATDScorer, CustomATD)


class LatencyEvaluator:
    """The keyword-only arguments are additions. ``asr_model`` times the words of speech output."""

    def __init__(
        self,
        agent: GenericAgent,
        segment_size: float = 20,
        *,
        lang: str | None = None,
        asr_model: str | None = None,
        clock: Clock = time.perf_counter,
    ) -> None:
        self.agent, self.segment_size = agent, segment_size
        self.lang, self.asr_model, self.clock = lang, asr_model, clock
        self.instances: dict[int, Instance] = {}

    def run(
        self,
        source_files: Any,
        ref_files: Any = None,
        task: str = "s2t",
        output_dir: str | os.PathLike[str] = "./output",
        visualize: bool = False,
    ) -> dict[int, Instance]:
        """``ref_files`` are the reference texts. An earlier run in ``output_dir`` is replaced."""
        require_agent(self.agent)
        corpus = read_corpus(audio=source_files, references=ref_files)
        utterances = checked_utterances(corpus.columns["audio"], corpus.columns.get("references"))
        self._simulate(utterances, task, output_dir)
        for instance in self.instances.values():
            if task == "s2s":
                _write_transcript(instance)
            if visualize:
                Visualizer(instance.output_dir).plot(instance.summarize())
        return self.instances

    def compute_latency(
        self,
        computation_aware: bool = False,
        output_dir: str | os.PathLike[str] | None = None,
        show_all_metrics: bool = False,
    ) -> dict[str, Any]:
        """A headline is word-aligned where word times exist. ``output_dir`` defaults to run's."""
        if not self.instances:
            raise InputError("There is nothing to score yet: call run first.")
        first = next(iter(self.instances.values()))
        folder = Path(output_dir or first.output_dir).expanduser()
        scores, aligned = latency_scores(self.instances), {}
        if first.task == "s2s":
            aligned = aligned_scores(self.instances, folder, self.lang, self.asr_model)

        detailed: dict[str, Any] = {}
        for name, scorer in SCORERS.items():
            if scorer in (*_ALIGNED, RTFScorer):
                detailed[name] = scorer(computation_aware).pick(scores)
            else:
                place = {"output_dir": folder} if "Align" in name else {}
                own = scorer(computation_aware=computation_aware, **place)
                detailed[name] = own(self.instances)
            if scorer in _ALIGNED:
                value = scorer(computation_aware).pick(aligned, aligned=True)
                detailed[f"{name}_SpeechAlign"] = None if math.isnan(value) else value

        result: dict[str, Any] = {}
        for name, headline in _HEADLINES.items():
            by_words = detailed.get(f"{name}_SpeechAlign")
            result[headline] = detailed[name] if by_words is None else by_words
        if show_all_metrics:
            suffix = "_CA" if computation_aware else ""
            result["detailed_all_metrics"] = {name + suffix: v for name, v in detailed.items()}
        return result

    def _simulate(
        self, utterances: Sequence[Utterance], task: str, output_dir: str | os.PathLike[str]
    ) -> None:
        unit = unit_of_language(self.lang)
        # The original sends a segment at every call, and its agents may tell the time by that.
        settings = Settings(
            task, self.segment_size, unit, lockstep=True, clock=self.clock, keep_gaps=False
        )
        kind = SpeechToSpeechInstance if task == "s2s" else SpeechToTextInstance
        folder, self.instances = LogFolder(output_dir), {}

        def keep(trace: Mapping[str, Any]) -> None:
            utterance = utterances[trace["index"]]
            instance = kind(utterance.index, utterance.clip, utterance.reference, folder.path)
            instance.source_path = utterance.clip.name
            instance.take(trace)
            self.instances[utterance.index] = instance

        with resumed(folder, utterances, settings, type(self.agent).__name__, overwrite=True):
            simulate_rest(self.agent, utterances, settings, folder, {}, keep)


def _write_transcript(instance: Instance) -> None:
    """The Montreal Forced Aligner reads the text beside each wav file."""
    path = Path(instance.get_prediction_content()).with_suffix(".txt")
    if instance.reference:
        path.write_text(instance.reference, encoding="utf-8")
    else:
        path.unlink(missing_ok=True)
