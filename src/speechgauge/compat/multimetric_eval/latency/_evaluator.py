"""``LatencyEvaluator``, and where its ``_SpeechAlign`` scores get their word times."""

import math
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from shutil import which
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import read_corpus
from speechgauge.compat.multimetric_eval.latency.instance import (
    Instance,
    SpeechToSpeechInstance,
    SpeechToTextInstance,
)
from speechgauge.compat.multimetric_eval.latency.metrics import (
    SCORERS,
    ATDScorer,
    CustomATD,
    Instances,
    RTFScorer,
    StartOffset,
    latency_scores,
)
from speechgauge.compat.multimetric_eval.latency.utils import Visualizer
from speechgauge.core.errors import InputError, ModelError, OptionError, some, warn
from speechgauge.core.files import write_atomically
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.feeding import Clock, Settings
from speechgauge.streaming.fingerprint import Fingerprint
from speechgauge.streaming.logs import LogFolder
from speechgauge.streaming.simulation import Simulation
from speechgauge.streaming.simulator import require_agent, unit_of_language
from speechgauge.streaming.utterances import checked_utterances
from speechgauge.text.languages import UNKNOWN, detect_language, language_code

_HEADLINES = {
    "StartOffset": "First_Audio_Delay_(ALAL_ms)",
    "ATD": "Overall_Translation_Delay_(ATD_ms)",
    "CustomATD": "End_Action_Delay_(CustomATD_ms)",
    "RTF": "Real_Time_Factor_(RTF)",
}
_ALIGNED = (StartOffset, ATDScorer, CustomATD)


def language_of(instances: Instances, lang: str | None) -> str:
    references = [instance.reference or "" for instance in instances.values()]
    return language_code(lang) if lang else detect_language(references)


def spoken_language(instances: Instances, lang: str | None) -> str:
    """A recogniser that is told the wrong language writes other words."""
    if (code := language_of(instances, lang)) == UNKNOWN:
        raise OptionError("The recogniser needs the output's language. Give lang (--lang), as en.")
    return code


def aligned_scores(
    instances: Instances, folder: Path, lang: str | None, asr_model: str | None
) -> dict[str, Any]:
    """By the recogniser if one is named, else by TextGrid files. Empty if there are neither."""
    if asr_model:
        spoken = spoken_language(instances, lang)
        return latency_scores(instances, word_times="asr", asr_model=asr_model, lang=spoken)
    textgrids = folder / "align"
    wavs = [Path(instance.get_prediction_content()) for instance in instances.values()]
    grids = {wav: textgrids / f"{wav.stem}.TextGrid" for wav in wavs}
    made = {wav: grid for wav, grid in grids.items() if grid.exists()}
    stale = [grid for wav, grid in made.items() if grid.stat().st_mtime < wav.stat().st_mtime]
    if (stale or not made) and language_of(instances, lang) in ("en", UNKNOWN) and which("mfa"):
        _run_mfa(wavs[0].parent, list(grids.values()), folder / "mfa_temp")
    elif stale:
        raise InputError(
            f"{stale[0]} is older than the speech that it aligns. Align the speech again, remove "
            "the TextGrid files, or give LatencyEvaluator an asr_model (--asr-model)."
        )
    elif not made:
        warn(
            "The _SpeechAlign scores are None, and the headlines are by chunks of speech. For word "
            "times, give LatencyEvaluator an asr_model (--asr-model), put TextGrid files in "
            f"{textgrids}, or install the Montreal Forced Aligner."
        )
        return {}
    return latency_scores(instances, word_times=str(textgrids))


def _run_mfa(wavs: Path, grids: Sequence[Path], temporary: Path) -> None:
    """The files in ``grids`` are replaced once every utterance has aligned."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["mfa", "align", str(wavs), "english_mfa", "english_mfa", scratch, "--clean"]
        command += ["--overwrite", "--temporary_directory", str(temporary)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        lacking = [grid.stem for grid in grids if not Path(scratch, grid.name).exists()]
        if done.returncode or lacking:
            raise ModelError(
                f"mfa did not align {some(lacking) or wavs}. Mend that, or give LatencyEvaluator "
                f"an asr_model (--asr-model). {(done.stderr or done.stdout).strip()[-500:]}"
            )
        for grid in grids:
            write_atomically(grid, Path(scratch, grid.name).read_bytes())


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
        self._simulate(source_files, ref_files, task, LogFolder(output_dir))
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

    def _simulate(self, sources: Any, references: Any, task: str, folder: LogFolder) -> None:
        corpus = read_corpus(audio=sources, references=references)
        utterances = checked_utterances(corpus.columns["audio"], corpus.columns.get("references"))
        unit = unit_of_language(self.lang)
        # The original sends a segment at every call, and its agents may tell the time by that.
        settings = Settings(
            task, self.segment_size, unit, lockstep=True, clock=self.clock, keep_gaps=False
        )
        kind = SpeechToSpeechInstance if task == "s2s" else SpeechToTextInstance
        self.instances = {}

        def keep(trace: Mapping[str, Any]) -> None:
            utterance = utterances[trace["index"]]
            instance = kind(utterance.index, utterance.clip, utterance.reference, folder.path)
            instance.source_path = utterance.clip.name
            instance.take(trace)
            self.instances[utterance.index] = instance

        simulation = Simulation(
            folder,
            utterances,
            len(utterances),
            settings,
            # Named apart, as speech without its gaps must not be resumed with them.
            Fingerprint(f"{type(self.agent).__name__} in LatencyEvaluator", folder.path),
            overwrite=True,
            inputs=[file for file in (sources, references) if isinstance(file, str | os.PathLike)],
            pictures=("svg", "png"),
        )
        with simulation.opened() as progress:
            progress.run(self.agent, keep)
        # At the end, the speech has moved into place and all the traces have one unit.
        for index, trace in folder.traces().items():
            self.instances[index].take(trace)


def _write_transcript(instance: Instance) -> None:
    """The Montreal Forced Aligner reads the text beside each wav file."""
    path = Path(instance.get_prediction_content()).with_suffix(".txt")
    if instance.reference:
        write_atomically(path, instance.reference.encode(), durable=False)
    else:
        path.unlink(missing_ok=True)
