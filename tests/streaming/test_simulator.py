import itertools
import json
import math
import signal
import time

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.latency.trace import parse_trace
from speechgauge.streaming import (
    AgentError,
    AgentPipeline,
    EmptySegment,
    GenericAgent,
    ReadAction,
    SpeechSegment,
    TextSegment,
    WriteAction,
    simulate,
)
from speechgauge.streaming.logs import LogFolder
from support.agents import Fragile, Scheduled, Speaking, agent_of, tone

SECOND = (16000, tone(1, 16000))


def one(agent, source=SECOND, reference=None, **options):
    return simulate(agent, [source], [reference], **options)[0]


def logged(folder):
    return [json.loads(line) for line in (folder / "instances.log").read_bytes().splitlines()]


def test_several_writes_between_two_reads_share_a_delay():
    trace = one(Scheduled())
    assert trace["prediction"] == "one two three four"
    assert trace["delays"] == [500, 500, 500, 1000]
    assert trace["source_length"] == 1000


def test_in_lockstep_each_write_costs_a_segment():
    assert one(Scheduled(), lockstep=True)["delays"] == [500, 500, 520, 1000]


@given(
    st.sampled_from([8000, 16000, 22050, 44100]),
    st.floats(0.01, 5000),
    st.integers(1, 3000),
)
def test_every_sample_arrives_once_at_any_segment_size(rate, size, length):
    samples, sizes = np.linspace(-1, 1, length, dtype=np.float32), []

    def decide(states):
        sizes.append(len(states.source))
        return WriteAction("end", True) if states.source_finished else ReadAction()

    agent = agent_of(decide)
    trace = one(agent, (rate, samples), segment_size=size)
    assert agent.states.source == samples.tolist()
    assert sizes[0] == min(length, math.ceil(size * rate / 1000))
    assert trace["delays"] == [trace["source_length"]] == [1000 * length / rate]


def test_a_stereo_source_is_mixed_and_resampled_for_an_agent_that_asks():
    agent = Scheduled()
    agent.source_sample_rate = 16000
    trace = one(agent, (48000, np.stack([tone(1, 48000)] * 2, axis=1)))
    assert np.allclose(agent.states.source[100:-100], SECOND[1][100:-100], atol=1e-3)
    assert trace["delays"] == [500, 500, 500, 1000]


def test_elapsed_adds_the_time_of_every_call_so_far():
    ticks = itertools.count()
    trace = one(Scheduled(), segment_size=250, clock=lambda: next(ticks) / 100)
    # Calls of 10 ms: read, write, write, read, read, write.
    assert trace["elapsed"] == pytest.approx([520, 520, 530, 1060])


@pytest.mark.parametrize(
    ("writes", "reference", "options", "prediction", "count"),
    [
        (["你好，", "世 界"], None, {}, "你好，世界", 5),
        (["こんにちは", "世界"], None, {}, "こんにちは世界", 7),
        (["iPhone Pro Max", "很好"], "这个手机很好", {}, "iPhoneProMax很好", 14),
        (["Go to", "北京大学"], "Go to Peking University", {}, "Go to 北京大学", 3),
        (["好的", "！"], "OK!", {}, "好的！", 3),
        (["안녕하세요 세계", "입니다"], None, {}, "안녕하세요 세계 입니다", 3),
        (["hello", "world"], "你好", {}, "hello world", 2),
        (["OK", "Go"], None, {"lang": "Chinese"}, "OKGo", 4),
        (["你好", "世界"], None, {"latency_unit": "word"}, "你好 世界", 2),
    ],
)
def test_the_unit_follows_the_output(writes, reference, options, prediction, count):
    trace = one(Scheduled([(300, text) for text in writes]), reference=reference, **options)
    assert (trace["prediction"], trace["delays"]) == (prediction, [300] * count)
    assert parse_trace(trace).unit == trace["latency_unit"]


@pytest.mark.parametrize("has_output", [False, True])
@pytest.mark.parametrize(
    ("outputs", "unit", "odd_one", "delays"),
    [
        ([("OK", "Go"), ("你好", "世界"), ("再见", "朋友")], "char", "OKGo", [300, 300, 600, 600]),
        ([("你好", "世界"), ("a b", "c"), ("d", "e")], "word", "你好 世界", [300, 600]),
    ],
)
def test_a_run_has_one_unit(outputs, unit, odd_one, delays, has_output, tmp_path):
    class Listed(Scheduled):
        def __init__(self):
            self.outputs, self.rate = iter(outputs), 16000

        def reset(self):
            self.left = list(zip((300, 600), next(self.outputs), strict=True))

    traces = simulate(Listed(), [SECOND] * 3, output=tmp_path if has_output else None)
    assert [parse_trace(trace).unit for trace in traces] == [unit] * 3
    assert (traces[0]["prediction"], traces[0]["delays"]) == (odd_one, delays)


def test_an_empty_write_is_a_read_and_can_finish():
    trace = one(agent_of(lambda states: WriteAction(" ", states.source_finished)))
    assert (trace["prediction"], trace["delays"]) == ("", [])


def test_agents_of_other_shapes_work():
    class Forgetful(GenericAgent):
        def __init__(self):
            pass

        def reset(self):
            pass

        def policy(self):
            done = self.states.source_finished
            return WriteAction(TextSegment(content="a"), True) if done else ReadAction()

    class WithoutPolicy(GenericAgent):
        def pushpop(self, segment):
            if not segment.finished:
                return EmptySegment()
            return TextSegment(content="" if segment.content else "a", finished=segment.is_empty)

    for agent in (Forgetful(), WithoutPolicy()):
        assert [trace["delays"] for trace in simulate(agent, [SECOND] * 2)] == [[1000]] * 2


class Doubling(GenericAgent):
    """Waits for ``lag`` pieces more, then writes each piece twice."""

    def __init__(self, lag):
        self.lag = lag
        super().__init__()

    def policy(self, states):
        at, ended = len(states.target) // 2, states.source_finished
        if at + (0 if ended else self.lag) < len(states.source):
            return WriteAction(states.source[at])
        return WriteAction("", True) if ended else ReadAction()


@pytest.mark.parametrize("nested", [False, True])
def test_a_pipeline_drains_every_stage_before_it_reads(nested):
    first = Scheduled([(200, "a"), (200, "b"), (600, "c"), (9000, "")])
    stages = [first, Doubling(1), Doubling(0)]
    agent = AgentPipeline([AgentPipeline(stages[:2]), stages[2]] if nested else stages)
    for trace in simulate(agent, [SECOND] * 2):
        assert trace["prediction"].split() == list("aaaabbbbcccc")
        assert trace["delays"] == [200] * 4 + [600] * 4 + [1000] * 4


def test_speech_keeps_its_rate_and_its_gaps(tmp_path):
    trace = one(Speaking(), task="s2s", output=tmp_path)
    assert (trace["delays"], trace["durations"]) == ([200, 1000], [300, 500])
    assert trace["intervals"] == [[200, 300], [1000, 500]]
    samples, rate = soundfile.read(trace["prediction"])
    assert rate == 24000
    expected = np.concatenate([tone(0.3, rate), np.zeros(12000), tone(0.5, rate)])
    assert np.allclose(samples, expected, atol=1e-4)


def test_chunks_may_differ_in_rate_and_type_and_share_a_buffer(tmp_path):
    buffer = np.zeros(8000, np.float32)

    def decide(states):
        buffer[:] = 0.25 * (len(states.target) // 8000 + 1)
        if len(states.target) < 16000:
            return WriteAction(buffer, sample_rate=8000)
        return WriteAction(SpeechSegment(content=np.full(16000, 8192, np.int16)), finished=True)

    trace = one(agent_of(decide), task="s2s", output=tmp_path)
    samples, rate = soundfile.read(trace["prediction"])
    assert (rate, len(samples), trace["durations"]) == (8000, 24000, [1000] * 3)
    assert samples[4000::8000] == pytest.approx([0.25, 0.5, 0.25], abs=1e-3)


@pytest.mark.parametrize(
    ("decide", "task", "message"),
    [
        (lambda _: 1 / 0, "s2t", r"raised ZeroDivisionError.*agents.py, line \d+"),
        (lambda _: exit(0), "s2t", "raised SystemExit"),
        (lambda _: None, "s2t", "policy returned None"),
        (lambda _: WriteAction(3), "s2t", "holds text, samples or a segment, not int"),
        (lambda _: ReadAction(), "s2t", "never finished.* wrote 0 times"),
        (lambda _: WriteAction("again"), "s2t", "never read again.*lockstep"),
        (lambda s: WriteAction("a" * s.source_finished), "s2t", "never with finished=True"),
        (lambda _: WriteAction([0.1], True), "s2t", "needs the task s2s"),
        (lambda _: WriteAction("a", True), "s2s", "needs the task s2t"),
        (lambda _: WriteAction([math.nan], True), "s2s", "NaN"),
        (lambda _: WriteAction([0.1], True, 0), "s2s", "sampling rate 0"),
    ],
)
def test_a_failure_names_the_utterance(decide, task, message, wavs, tmp_path):
    with pytest.raises(AgentError, match=message) as failure:
        simulate(agent_of(decide), wavs, task=task, output=tmp_path / "out")
    assert f"utterance 0 ({wavs[0]})" in str(failure.value)


def test_a_pipeline_whose_first_stage_never_reads_is_stopped():
    stages = [agent_of(lambda _: WriteAction("a")), agent_of(lambda _: ReadAction())]
    with pytest.raises(AgentError, match="never read again"):
        one(AgentPipeline(stages))


def test_a_call_that_hangs_is_stopped():
    with pytest.raises(AgentError, match=r"utterance 0.*timeout of 0.05 s"):
        one(agent_of(lambda _: time.sleep(60)), timeout=0.05)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_a_run_resumes_after_a_failure_and_a_cut_line(wavs, tmp_path):
    trap, output = tmp_path / "trap", tmp_path / "out"
    trap.touch()
    with pytest.raises(AgentError, match=r"utterance 1 .*out of memory.*keeps 1 trace"):
        simulate(Fragile(trap), wavs, output=output)
    [kept] = logged(output)
    with (output / "instances.log").open("ab") as log:
        log.write('{"index": 1, "prediction": "你'.encode()[:-1])
    trap.unlink()
    with pytest.warns(SpeechgaugeWarning, match="Kept 1 trace"):
        traces = simulate(Fragile(trap), wavs, output=output)
    assert traces == logged(output)
    assert traces[0] == kept
    assert [trace["delays"][-1] for trace in traces] == [1000, 2000, 1500]


def test_a_lost_wav_is_made_again(wavs, tmp_path):
    first = simulate(Speaking(), wavs, task="s2s", output=tmp_path)
    (tmp_path / "wavs/1_pred.wav").unlink()
    with pytest.warns(SpeechgaugeWarning, match="Kept 2 traces"):
        second = simulate(Speaking(), wavs, task="s2s", output=tmp_path)
    assert logged(tmp_path) == second == [first[0], second[1], first[2]]
    assert (tmp_path / "wavs/1_pred.wav").is_file()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda wavs: {"segment_size": 40}, "segment_size 20.0, not 40.0"),
        (lambda wavs: {"agent": Fragile("absent")}, "agent 'Scheduled', not 'Fragile'"),
        (lambda wavs: {"sources": wavs[::-1]}, "utterance 0 .* has other audio"),
        (lambda wavs: {"sources": wavs[:2]}, "more traces than the 2 sources"),
        (lambda wavs: {"references": list("abc")}, "another reference"),
    ],
)
def test_another_run_is_not_mixed_in(change, message, wavs, tmp_path):
    call = {"agent": Scheduled(), "sources": wavs, "output": tmp_path}
    first = simulate(**call)
    call |= change(wavs)
    with pytest.raises(InputError, match=message):
        simulate(**call)
    assert logged(tmp_path) == first
    assert simulate(**call, overwrite=True) == logged(tmp_path) != first


def test_other_files_in_the_folder_are_left_alone(wavs, tmp_path):
    (tmp_path / "config.yaml").write_text("layers: 6\n")
    (tmp_path / "instances.log").write_text('{"index": 0}\n')
    with pytest.raises(InputError, match=r"has a log but no simulation\.json"):
        simulate(Scheduled(), wavs, output=tmp_path)
    simulate(Scheduled(), wavs, output=tmp_path, overwrite=True)
    assert (tmp_path / "config.yaml").read_text() == "layers: 6\n"


def test_two_runs_cannot_write_one_log(wavs, tmp_path):
    with LogFolder(tmp_path).claimed(), pytest.raises(InputError, match="Another simulation"):
        simulate(Scheduled(), wavs, output=tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"sources": ["a.wav", SECOND, b"x"]}, r"(?s)item 0: source a.wav does not.*item 2"),
        ({"sources": "a.wav"}, "are a list"),
        ({"sources": []}, "no sources"),
        ({"references": ["a", "b"]}, "1 source but 2 references"),
        ({"references": [3]}, "item 0: reference is of type int"),
        ({"agent": Scheduled}, "not the class Scheduled"),
        ({"agent": type("Slow", (Scheduled,), {"source_sample_rate": 16})()}, "Hz, not 16"),
        ({"segment_size": 0}, "positive number of ms"),
        ({"task": "t2t"}, "s2t or s2s"),
        ({"task": "s2s"}, "needs output"),
    ],
)
def test_bad_input_is_refused_before_the_agent_runs(call, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"agent": agent_of(lambda _: 1 / 0), "sources": [SECOND], **call})
