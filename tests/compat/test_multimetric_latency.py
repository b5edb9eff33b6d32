import ast
import itertools
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from speechgauge import InputError, ModelError, SpeechgaugeWarning
from speechgauge.compat.multimetric_eval.latency import (
    GenericAgent,
    LatencyEvaluator,
    ReadAction,
    SpeechToSpeechInstance,
    SpeechToTextInstance,
    TextSegment,
    WriteAction,
    cli,
    metrics,
    register,
)
from speechgauge.streaming import AgentError
from support.agents import Fragile, Scheduled, Speaking, agent_of, tone
from support.samples import AUDIO, ROOT, TEXTS, TINY

FIRST, ATD, CUSTOM, RTF = HEADLINES = [
    "First_Audio_Delay_(ALAL_ms)",
    "Overall_Translation_Delay_(ATD_ms)",
    "End_Action_Delay_(CustomATD_ms)",
    "Real_Time_Factor_(RTF)",
]
DETAILED = [
    *("StartOffset", "StartOffset_SpeechAlign", "ATD", "ATD_SpeechAlign"),
    *("CustomATD", "CustomATD_SpeechAlign", "RTF"),
]
# Words that end 0.2 s into the first chunk of Speaking, and 0.4 s into its second.
TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"
0 0.8 <exists> 1
"IntervalTier" "words" 0 0.8 4
0 0.2 "one" 0.2 0.3 "" 0.3 0.7 "two" 0.7 0.8 ""
"""


class MyAgent(GenericAgent):
    """The manual's agent."""

    def policy(self, states=None):
        states = states or self.states
        if not states.source_finished:
            return ReadAction()
        if not states.target_finished:
            return WriteAction("hello world", finished=True)
        return ReadAction()


class Repeating(GenericAgent):
    """Says what it heard, at the end."""

    def policy(self, states):
        return WriteAction(list(states.source), True) if states.source_finished else ReadAction()


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", tone(1, 16000), 16000)
    soundfile.write("b.wav", tone(2, 16000), 16000)
    Path("source.txt").write_text("a.wav\nb.wav\n")
    Path("ref.txt").write_text("one two three four\n\n")


def ran(agent, sources=("a.wav",), references=None, task="s2t", **options):
    evaluator = LatencyEvaluator(agent, **options)
    evaluator.run(list(sources), references, task)
    return evaluator


def detailed(evaluator, aware=False):
    return evaluator.compute_latency(aware, show_all_metrics=True)["detailed_all_metrics"]


def program(name, script, monkeypatch):
    path = Path("bin", name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)


@pytest.mark.filterwarnings("error::speechgauge.SpeechgaugeWarning")
def test_the_manuals_example():
    evaluator = LatencyEvaluator(MyAgent(), segment_size=20)
    instances = evaluator.run(
        source_files=["./a.wav", "./b.wav"],
        ref_files=["你好", "世界"],
        task="s2t",
        output_dir="./latency_output",
    )
    assert isinstance(instances[1], SpeechToTextInstance)
    assert instances[1].prediction_list == ["hello", "world"]
    assert (instances[1].delays, instances[1].source_path) == ([2000, 2000], "./b.wav")
    scores = evaluator.compute_latency(
        computation_aware=True, output_dir="./latency_output", show_all_metrics=False
    )
    assert list(scores) == HEADLINES
    assert scores[FIRST] > evaluator.compute_latency()[FIRST] == 1500
    assert list(detailed(evaluator)) == DETAILED
    assert list(detailed(evaluator, aware=True)) == [f"{name}_CA" for name in DETAILED]
    assert detailed(evaluator)["ATD_SpeechAlign"] is None


def test_atd_is_the_published_one():
    agent = Scheduled([(500, "a b c d"), (1000, "e f g"), (2000, "h")])
    assert ran(agent, ["b.wav"]).compute_latency()[ATD] == pytest.approx(137.5)


def test_rtf_counts_the_computation_after_the_last_write():
    ticks = iter(range(1000))
    agent = Scheduled([(500, "a"), (9000, "")])
    evaluator = ran(agent, segment_size=500, clock=lambda: next(ticks) / 10)
    assert evaluator.instances[0].total_inference_time == pytest.approx(0.2)
    assert evaluator.compute_latency()[RTF] == pytest.approx(0.2)


def test_an_empty_output_is_not_zero_delay():
    def decide(states):
        text = "late" if len(states.source) > 16000 else ""
        return WriteAction(text, True) if states.source_finished else ReadAction()

    with pytest.warns(SpeechgaugeWarning, match="1 empty output"):
        assert ran(agent_of(decide), ["a.wav", "b.wav"]).compute_latency()[FIRST] == 2000
        assert all(map(math.isnan, ran(agent_of(decide)).compute_latency().values()))


def test_an_agent_that_counts_its_calls_gets_a_segment_at_each():
    calls = itertools.count(1)
    agent = agent_of(
        lambda states: (
            ReadAction() if next(calls) % 25 else WriteAction("a", states.source_finished)
        )
    )
    assert ran(agent, ["b.wav"]).instances[0].delays == [500, 1000, 1500, 2000]


def test_a_second_run_replaces_the_first_and_a_failure_keeps_the_finished():
    evaluator = ran(Fragile("trap"), ["a.wav", "b.wav"])
    Path("trap").touch()
    with pytest.raises(AgentError, match=r"utterance 1 \(b.wav\)"):
        evaluator.run(["a.wav", "b.wav"], None)
    assert list(evaluator.instances) == [0]


def test_unequal_lists_are_refused():
    with pytest.raises(InputError, match="differ in length"):
        ran(MyAgent(), ["a.wav", "b.wav"], ["one"])


def test_pictures():
    evaluator = LatencyEvaluator(Scheduled([(500, "你好"), (900, "世界")]))
    instances = evaluator.run(["a.wav"], ["你好世界"], visualize=True)
    assert instances[0].delays == [500, 500, 900, 900]
    assert Path("output/visual/0.png").read_bytes().startswith(b"\x89PNG")
    assert ">世界<" in Path("output/visual/0.svg").read_text(encoding="utf-8")


def test_a_registered_scorer_is_shown_and_its_failure_is_not_hidden(monkeypatch):
    monkeypatch.setitem(metrics.SCORERS, "Last", None)

    @register("Last")
    class Last(metrics.LatencyScorer):
        def __call__(self, instances):
            return self.get_delays(instances[1])[-1]

    assert detailed(ran(Scheduled(), ["a.wav", "b.wav"]))["Last"] == 2000
    with pytest.raises(KeyError):
        ran(Scheduled()).compute_latency()


def test_an_instance_can_be_driven_by_hand():
    instance = SpeechToTextInstance(0, "a.wav", "one two")
    assert len(instance.send_source(400).content) == 6400
    instance.add_inference_time(0.1)
    instance.receive_prediction(TextSegment(content="one two", finished=True))
    assert (instance.delays, instance.elapsed) == ([400, 400], [500, 500])
    assert (instance.finish_prediction, instance.reference_length) == (True, 2)
    assert metrics.StartOffset(computation_aware=True)({0: instance}) == 500


def test_speech_output_without_word_times():
    evaluator = ran(Speaking(), references=["one two"], task="s2s")
    instance = evaluator.instances[0]
    assert isinstance(instance, SpeechToSpeechInstance)
    assert instance.get_prediction_content() == str(Path("output/wavs/0_pred.wav").absolute())
    assert Path("output/wavs/0_pred.txt").read_text() == "one two"
    assert (instance.target_sample_rate, instance.durations) == (24000, [300, 500])
    assert np.allclose(instance.prediction_list[1], tone(0.5, 24000), atol=1e-4)
    with pytest.warns(SpeechgaugeWarning, match="_SpeechAlign scores are None"):
        scores = detailed(evaluator)
    assert (scores["StartOffset"], scores["StartOffset_SpeechAlign"]) == (200, None)


def test_the_aligners_word_times_give_the_headlines(monkeypatch):
    Path("grid").write_text(TEXTGRID)
    program("mfa", 'echo "$1 $3 $4" >> calls; cp grid "$5/0_pred.TextGrid"', monkeypatch)
    evaluator = ran(Speaking(), references=["one two"], task="s2s")
    scores = evaluator.compute_latency(show_all_metrics=True)
    assert scores[FIRST] == scores["detailed_all_metrics"]["StartOffset_SpeechAlign"] == 400
    assert scores[ATD] == scores["detailed_all_metrics"]["ATD_SpeechAlign"]
    assert evaluator.compute_latency(show_all_metrics=True) == scores
    assert evaluator.instances[0].delays == [200, 1000]
    assert Path("calls").read_text() == "align english_mfa english_mfa\n"


def test_word_times_for_only_some_utterances_give_no_score():
    evaluator = ran(Speaking(), ["a.wav", "b.wav"], task="s2s")
    Path("output/align").mkdir()
    Path("output/align/0_pred.TextGrid").write_text(TEXTGRID)
    with pytest.raises(InputError, match=r"item 1: needs one 1_pred\.TextGrid"):
        evaluator.compute_latency()


def test_the_word_times_of_an_earlier_run_give_no_score(monkeypatch):
    evaluator = ran(Speaking(), task="s2s")
    grid = Path("output/align/0_pred.TextGrid")
    grid.parent.mkdir()
    grid.write_text(TEXTGRID)
    assert evaluator.compute_latency()[FIRST] == 400
    os.utime(grid, (0, 0))
    with pytest.raises(InputError, match=r"0_pred\.TextGrid is older than the speech"):
        evaluator.compute_latency()
    program("mfa", "echo 'no such model' >&2; exit 1", monkeypatch)
    with pytest.raises(ModelError, match=r"mfa did not align 0_pred.*no such model"):
        evaluator.compute_latency()
    assert grid.read_text() == TEXTGRID


def test_a_second_run_of_speech_names_its_own_files():
    evaluator = ran(Speaking(), task="s2s")
    evaluator.agent = Repeating()
    [instance] = evaluator.run(["a.wav"], None, "s2s").values()
    assert instance.get_prediction_content() == str(Path("output/wavs/0_pred.wav").absolute())
    assert np.allclose(instance.prediction_list[0], tone(1, 16000), atol=1e-3)


def test_a_recogniser_is_not_told_a_language_that_was_guessed():
    evaluator = ran(Speaking(), references=["eins zwei"], task="s2s", asr_model=TINY)
    with pytest.raises(InputError, match="needs the output's language"):
        evaluator.compute_latency()


def test_a_recogniser_gives_word_times():
    scores = detailed(ran(Repeating(), AUDIO[:1], TEXTS[:1], "s2s", asr_model=TINY, lang="en"))
    assert 0 < scores["StartOffset_SpeechAlign"] - scores["StartOffset"] < 1000


COMMAND = [
    *("--source", "source.txt", "--target", "ref.txt", "--output", "out put", "--task", "s2t"),
    *("--agent-script", str(ROOT / "tests/support/agents.py"), "--agent-class", "Scheduled"),
    *("--segment-size", "20"),
]


def test_the_command_keeps_an_empty_reference():
    done = subprocess.run(
        [sys.executable, "-m", cli.__name__, *COMMAND, "--computation-aware", "--visualize"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    scores = dict(line.split(":") for line in done.stdout.splitlines()[2:])
    assert [key.strip() for key in scores] == HEADLINES
    assert float(scores[FIRST]) > 500
    assert Path("out put/visual/1.png").is_file()


def test_quality_of_text(capsys):
    Path("ref.txt").write_text("one two three four\n" * 2)
    assert cli.main([*COMMAND, "--quality"]) == 0
    quality = ast.literal_eval(capsys.readouterr().out.splitlines()[-1])
    assert quality == {"sacreBLEU": pytest.approx(100)}


@pytest.mark.filterwarnings("ignore:The _SpeechAlign")
def test_quality_of_speech(capsys):
    Path("source.txt").write_text(AUDIO[0])
    Path("ref.txt").write_text(TEXTS[0].replace("yellow", "red"))
    agent = ["--agent-script", __file__, "--agent-class", "Repeating", "--task", "s2s"]
    assert cli.main([*COMMAND, *agent, "--quality", "--lang", "en"]) == 0
    quality = ast.literal_eval(capsys.readouterr().out.splitlines()[-1])
    assert quality == {"WER_Consistency": pytest.approx(1 / 7, abs=1e-3)}


def test_bad_input_exits_2(capsys):
    assert cli.main([*COMMAND, "--source", "absent.txt"]) == 2
    assert "absent.txt" in capsys.readouterr().err


def test_a_refused_job_is_an_error(monkeypatch, capsys):
    program("sinfo", "echo 'main* 2-00:00:00 64 gpu:a100:8'", monkeypatch)
    program("sbatch", "echo 'no such account' >&2; exit 1", monkeypatch)
    assert cli.main([*COMMAND, "--slurm"]) == 1
    assert "no such account" in capsys.readouterr().err
    words = Path("out put/run.sh").read_text().split()
    assert {"--time=2:00:00", "--cpus-per-task=4", "--gpus-per-node=1"} <= set(words)


@pytest.mark.slurm
def test_slurm_runs_the_command():
    assert cli.main([*COMMAND, "--slurm"]) == 0
    deadline = time.monotonic() + 60
    while subprocess.check_output(["squeue", "--noheader", "--name=latency_eval"]):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    assert f"{FIRST}: 500.0000" in Path("out put/slurm.log").read_text()


# Prints the same facts with either package, on agents for which the original is right.
COMPARED = """
import importlib.util, json, sys, types
if "PACKAGE" == "multimetric_eval":
    # Its other evaluators play no part, and need a torchaudio that does not load beside CPU torch.
    sys.modules["PACKAGE"] = importlib.util.module_from_spec(importlib.util.find_spec("PACKAGE"))
    sys.modules["PACKAGE.translation_evaluator"] = types.SimpleNamespace(TranslationEvaluator=None)
from PACKAGE.latency import *

class Paced(GenericAgent):
    def __init__(self, content, stride):
        self.content, self.stride = content, stride
        super().__init__()
    def reset(self):
        super().reset()
        self.writes = 0
    def policy(self, states):
        if len(states.source) < self.stride * (self.writes + 1) and not states.source_finished:
            return ReadAction()
        self.writes += 1
        return WriteAction(self.content, finished=states.source_finished)

class Eager(GenericAgent):
    def policy(self):
        return WriteAction("word", finished=self.states.source_finished)

facts = []
for agent, task, size in [
    (Paced("word", 5000), "s2t", 20),
    (Paced("word", 7000), "s2t", 130),
    (Paced("word", 2000), "s2t", 500),
    (Eager(), "s2t", 320),
    (Paced([0.1] * 7000, 6000), "s2s", 20),
    (AgentPipeline([Paced("word", 3000), Paced([0.1] * 3000, 2)]), "s2s", 40),
    (AgentPipeline([Paced("word", 3000), Eager()]), "s2t", 40),
]:
    evaluator = LatencyEvaluator(agent, size)
    for i in evaluator.run(["a.wav", "b.wav"], ["one two", "three"], task).values():
        facts.append([i.delays, i.durations, i.get_prediction_content(), i.reference_length])
    scores = evaluator.compute_latency(show_all_metrics=True)["detailed_all_metrics"]
    facts.append({k: v and round(v, 6) for k, v in scores.items() if k != "RTF"})
print(json.dumps(facts))
"""


@pytest.fixture
def compared():
    """Our facts and the original's, each with its CustomATD values apart."""
    results = []
    for python, package in (
        (sys.executable, "speechgauge.compat.multimetric_eval"),
        (os.environ["SPEECHGAUGE_UPSTREAM_PYTHON"], "multimetric_eval"),
    ):
        printed = subprocess.check_output([python, "-c", COMPARED.replace("PACKAGE", package)])
        facts = json.loads(printed.splitlines()[-1])
        results.append((facts, [fact.pop("CustomATD") for fact in facts if isinstance(fact, dict)]))
    return results


@pytest.mark.upstream
def test_results_equal_the_originals(compared):
    (ours, _), (theirs, _) = compared
    assert ours == theirs


@pytest.mark.upstream
def test_custom_atd_equals_the_originals(compared):
    (_, ours), (_, theirs) = compared
    assert ours == theirs
